/* Ordinary C that version 0.1.0 ran on a GPU. */
#ifndef TESTS_COMPATIBILITY_RELEASED_EVERYDAY_H
#define TESTS_COMPATIBILITY_RELEASED_EVERYDAY_H

#include <iso646.h>

typedef struct {
  int score, length;
} ALIGNMENT;

struct PACK {
  int size;
};

typedef enum { LEFT, RIGHT } ALIGN;

static const volatile int unfolded = 2;

static inline int score_of(int x) {
  const ALIGNMENT a = {x, RIGHT};
  const struct PACK p = {unfolded};
  int bits = compl x bitand 7;
  TRACE(x);
  bits xor_eq 1;
  return a.score > 0 and not(a.length not_eq 1) ? p.size * bits : -1;
}

typedef double transform(double);

typedef struct options {
  transform *hook;
  double scale;
} options;

static inline double square(double x) { return x * x; }
static inline double apply(transform *f, double x) { return f ? f(x) : x; }

static inline int is_less(int a, int b) { return a < b; }
static inline int last_by(int a, int b, int (*before)(int, int)) { return before(a, b) ? b : a; }

#endif
