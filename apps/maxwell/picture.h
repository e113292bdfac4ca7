/* A PNG picture of Ez over the scene. */
#ifndef APPS_MAXWELL_PICTURE_H
#define APPS_MAXWELL_PICTURE_H

#include "maxwell/grid.h"

/** Checks that this build has libpng, and that `path` can be written. */
cx_status picture_prepare(const char *path, cx_error *err);

/** One pixel for each cell, whole or not at all. */
cx_status picture_write(const char *path, const maxwell_grid *host, cx_error *err);

#endif
