/* What the front end knows of a kernel's array accumulators, and how it changes the tree for a GPU. */
#ifndef CEXEC_LANG_ARRAYS_ARRAYS_H
#define CEXEC_LANG_ARRAYS_ARRAYS_H

#include "lang/lang.h"
#include "lang/tree.h"

fold_facts survey_folds(job *j, const program *whole);

/* For a kernel that only folds: lets threads share a copy. See code_for_arrays in lang/lang.h. */
void make_folds_atomic(job *j, const program *whole);

/* For a kernel that cannot fail: lets a thread with a private copy have many loads in flight. */
void batch_counted_loops(job *j, const program *whole);

#endif
