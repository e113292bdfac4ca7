/* Division that rounds in one direction, whatever the signs. C's rounds towards zero. */
#ifndef CEXEC_BASE_DIVISION_H
#define CEXEC_BASE_DIVISION_H

#include <stdint.h>

static inline int64_t divide_down(int64_t a, int64_t b) { return a / b - (a % b != 0 && (a < 0) != (b < 0)); }
static inline int64_t divide_up(int64_t a, int64_t b) { return a / b + (a % b != 0 && (a < 0) == (b < 0)); }

#endif
