/* Gives the program's number of a round, where the library has made a loop with other rounds. */
#ifndef CEXEC_SEGMENT_COUNT_ROUNDS_H
#define CEXEC_SEGMENT_COUNT_ROUNDS_H

#include <cexec/kernel.h>

CX_THEN_KERNEL(count_rounds, ((const int64_t *, r), (int64_t, period), (int64_t, offset), (int64_t *, number)),
               { *number = period ? period * *r + offset : offset; })

#endif
