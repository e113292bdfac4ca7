/* Part of a user's library, which knows nothing of cexec. It has a little of everything that headers have. */
#ifndef LIB_PHYSICS_H
#define LIB_PHYSICS_H

#include "vector.h"

#include <float.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifndef STEPS
#define STEPS 3
#endif

#if defined(__GNUC__) && __STDC_VERSION__ >= 199901L
#define INLINE static inline __attribute__((always_inline))
#else
#define INLINE static
#endif

#define ELEMENTS(X) X(HYDROGEN, 1) X(HELIUM, 4) X(CARBON, 12)
#define AS_NAME(name, mass) ELEMENT_##name,
#define AS_MASS(name, mass) mass,
typedef enum { ELEMENTS(AS_NAME) ELEMENT_COUNT } element;
static const int masses[ELEMENT_COUNT] = {ELEMENTS(AS_MASS)};

struct __attribute__((packed)) record {
  char tag;
  int32_t count;
};

extern double time_step;
static int calls;
double rnorm(int count, const double *values);

static inline void report(FILE *out, vector v) { fprintf(out, "%d: %g\n", ++calls, norm(v) * time_step); }

INLINE int64_t twice(int64_t v);
INLINE int64_t twice(int64_t v) { return 2 * v; }

static inline int64_t weigh(const int64_t *restrict counts, int64_t k) { return counts[k] * masses[k % ELEMENT_COUNT]; }

static inline void advance(int64_t *restrict x, int64_t i) {
#pragma GCC unroll 2
  for (int step = 0; step < STEPS; ++step) {
#ifdef FAST
    x[i] += 10;
#else
    x[i] += 1;
#endif
  }
}

static inline void tell_facts(double out[static 8], real one) {
  const vector v = {.x = 3 * one, .y = 4 * one};
  out[0] = norm(v);
  out[1] = M_PI;
  out[2] = isnan(one * NAN) ? DBL_MAX : 0;
  out[3] = (double)(UINT64_C(1) << 40);
  out[4] = sizeof(struct record) + offsetof(struct record, count);
  out[5] = sizeof(real);
  out[6] = __LINE__;
  out[7] = (out != NULL) == true;
}

enum { LINE_OF_SCALED = __LINE__ + 2 };
static inline double scaled(double v) {
  const double result = v * time_step;
  return result;
}

static inline double first(const void *values) {
  const double *without_cast = values;
  return *without_cast;
}

#ifdef __cplusplus
}
#endif

#endif
