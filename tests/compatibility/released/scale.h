/* For CX_INCLUDE. FACTOR comes from outside. */
#ifndef TESTS_COMPATIBILITY_RELEASED_SCALE_H
#define TESTS_COMPATIBILITY_RELEASED_SCALE_H

static inline int64_t scaled(int64_t x) { return FACTOR * x; }

#endif
