/* Matrix Market files, packed or not. A path may be "-", the standard input. A fault in the text is described as
 * FILE:LINE: cause. */
#ifndef APPS_CG_MTX_MTX_H
#define APPS_CG_MTX_MTX_H

#include "cg/csr.h"

/** Reads a symmetric matrix. The caller destroys `a`, also after a failure.
 *  `*was_full` says that a file called symmetric held both triangles, and that each entry was counted once. */
cx_status mtx_read_matrix(const char *path, csr_matrix *a, bool *was_full, cx_error *err);

/** Reads a column or a row of exactly `n` values, or a plain column of them. */
cx_status mtx_read_vector(const char *path, double *v, int32_t n, cx_error *err);

/** Writes a column as an array, with 17 digits, whole or not at all. */
cx_status mtx_write_vector(const char *path, const double *v, int32_t n, cx_error *err);

#endif
