/* The lesser and the greater of two numbers. */
#ifndef CEXEC_BASE_EXTREMES_H
#define CEXEC_BASE_EXTREMES_H

#include <stddef.h>
#include <stdint.h>

static inline int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
static inline int64_t greatest(int64_t a, int64_t b) { return a > b ? a : b; }
static inline size_t least_size(size_t a, size_t b) { return a < b ? a : b; }

#endif
