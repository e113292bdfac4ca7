/* A vector as a plain column of numbers, as NumPy, MATLAB, R and spreadsheets save one. */
#ifndef APPS_CG_MTX_COLUMN_H
#define APPS_CG_MTX_COLUMN_H

#include "cg/mtx/scanner.h"

/** Reads to the end of the file, which must hold exactly `n` numbers. */
cx_status read_plain_column(scanner *in, double *v, int32_t n);

#endif
