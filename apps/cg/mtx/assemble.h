/* From a list of entries to compressed rows. */
#ifndef APPS_CG_MTX_ASSEMBLE_H
#define APPS_CG_MTX_ASSEMBLE_H

#include "cg/csr.h"
#include "cg/mtx/format.h"

/** Sorts the entries and sums duplicates, in linear time. With `mirror`, each also stands for its transpose. */
cx_status mtx_assemble(csr_matrix *a, int32_t n, const mtx_entries *entries, bool mirror, cx_error *err);

#endif
