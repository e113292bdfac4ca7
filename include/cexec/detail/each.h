/* What CX_EACH and CX_EACH_REDUCE expand to: plain loops, with marks by which the library's front end knows them. */
#ifndef CEXEC_DETAIL_EACH_H
#define CEXEC_DETAIL_EACH_H

#include <cexec/detail/reducer.h>

typedef int64_t cx_round_;

/* It has no body, and is only named under sizeof. */
int cx_folds_(size_t accumulator_bytes_, const char *reducer_, int reducer_is_known_);

#define CX_EACH_LOOP_(k, begin, end, step) for (cx_round_ k = (begin); k < (end); step)
#define CX_FOLDING_STEP_(k, acc, op) (++k, (void)sizeof(cx_folds_(sizeof(acc), #op, CX_KNOWN_(reducer, op))))

#endif
