/* Snapshots in VTK's legacy format, which ParaView opens as a time series. */
#ifndef APPS_MAXWELL_VTK_H
#define APPS_MAXWELL_VTK_H

#include "maxwell/grid.h"

/** Makes the folder if it is missing, and checks that snapshots can be written there. */
cx_status vtk_prepare(const char *folder, cx_error *err);

/** Writes FOLDER/maxwell_STEP.vtk, whole or not at all. */
cx_status vtk_write(const char *folder, const maxwell_grid *host, int64_t step, cx_error *err);

#endif
