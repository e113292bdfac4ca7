/* The cases, and the test that runs them in a kernel. */
#include "exact_cases.h"

#include "support.h"

#include <math.h>

typedef struct visitor {
  exact_case_fn *visit;
  void *user;
} visitor;

static void add(const visitor *v, int function, double x, double y, double wanted) {
  v->visit(&(exact_case){function, x, y, wanted}, v->user);
}

/* (root ^ degree) ^ (n / degree), for roots such as 3, -3 and 3/4. */
static void add_powers(const visitor *v, int odd, int twos) {
  double powers[35] = {1};
  int count = 1;
  for (; powers[count - 1] * odd < 0x1p53; ++count) powers[count] = powers[count - 1] * odd;
  for (int n = 0; n < count; ++n) {
    const double wanted = ldexp(powers[n], twos * n);
    add(v, POW, -ldexp(odd, twos), n, n % 2 ? -wanted : wanted);
    for (int degree = 1; degree < count; degree *= 2)
      add(v, POW, ldexp(powers[degree], twos * degree), (double)n / degree, wanted);
  }
}

static void add_powers_of_two(const visitor *v) {
  for (int n = -1074; n <= 1023; ++n) {
    const double power = ldexp(1, n);
    add(v, POW, 2, n, power);
    add(v, POW, -0.5, -n, n % 2 ? -power : power);
    add(v, POW, 16, n / 4.0, power);
    add(v, POW, 0x1p-1024, -n / 1024.0, power);
    add(v, EXP2, n, 0, power);
    add(v, LOG2, power, 0, n);
  }
}

static void add_powers_of_ten(const visitor *v) {
  double power = 1;
  for (int n = 0; n <= 22; ++n) {
    add(v, EXP10, n, 0, power);
    add(v, LOG10, power, 0, n);
    add(v, LOG10, 1 / power, 0, -n);
    power *= 10;
  }
}

static void add_roots(const visitor *v, int twos) {
  for (int64_t n = 1; n < 208063; n += 1 + n / 64) {
    add(v, CBRT, ldexp((double)(n * n * n), 3 * (twos / 3)), 0, ldexp((double)n, twos / 3));
    add(v, CBRT, (double)(-n * n * n), 0, (double)-n);
  }
  /* Pythagorean triples of all shapes and sizes. The last m gives the nearest thing to half a square. */
  for (int64_t n = 1; n < 30000000; n += 1 + n / 8) {
    const int64_t ms[] = {n + 1, 2 * n + 1, 3 * n - 1, (int64_t)((1 + M_SQRT2) * (double)n + 0.5)};
    for (size_t k = 0; k < COUNT_OF(ms); ++k) {
      const int64_t m = ms[k];
      add(v, HYPOT, ldexp((double)(n * n - m * m), twos), ldexp((double)(2 * m * n), twos),
          ldexp((double)(m * m + n * n), twos));
    }
  }
}

void exact_cases_visit(exact_case_fn *visit, void *user) {
  const visitor v = {visit, user};
  for (int odd = 3; odd < 94906265; odd += 2 + odd / 16 * 2)
    for (int twos = -2; twos <= 1; ++twos) add_powers(&v, odd, twos);
  add_powers_of_two(&v);
  add_powers_of_ten(&v);
  static const int scales[] = {0, -1074, -1000, -149, -60, 90, 960};
  for (size_t k = 0; k < COUNT_OF(scales); ++k) add_roots(&v, scales[k]);
}

static bool is_float(double x) { return fabs(x) < 0x1p128 && (double)(float)x == x; }

void exact_case_check(const exact_case *c, double as_double, float as_float) {
  const bool float_is_wrong = is_float(c->x) && is_float(c->y) && is_float(c->wanted) && as_float != c->wanted;
  if (as_double != c->wanted || float_is_wrong)
    FAIL("function %d of %a and %a is %a, and %a as a float, but should be %a", c->function, c->x, c->y, as_double,
         as_float, c->wanted);
}

CX_SHARED(typedef struct trial {
  int function;
  double x, y, wanted, as_double;
  float as_float;
} trial;)

CX_FOR_KERNEL(evaluate, (i), ((trial *, trials)), {
  trial *t = &trials[i];
  const double doubles[] = EXACT_FUNCTIONS(, , t->x, t->y);
  const float floats[] = EXACT_FUNCTIONS(, f, (float)t->x, (float)t->y);
  t->as_double = doubles[t->function];
  t->as_float = floats[t->function];
})

static void count_case(const exact_case *c, void *count) { *(int64_t *)count += c != NULL; }

static void store_case(const exact_case *c, void *next) {
  *(*(trial **)next)++ = (trial){c->function, c->x, c->y, c->wanted, 0, 0};
}

TEST_ON(representable_powers_roots_and_logarithms_are_exact, ON_CUDA_STREAM) {
  int64_t count = 0;
  exact_cases_visit(count_case, &count);
  trial *trials = pinned_bytes(s, (size_t)count * sizeof *trials), *end = trials;
  exact_cases_visit(store_case, (void *)&end);
  CHECK_RUN(s, CX_FOR(evaluate, cx_range1(count), .trials = trials));
  for (const trial *t = trials; t < end; ++t)
    exact_case_check(&(exact_case){t->function, t->x, t->y, t->wanted}, t->as_double, t->as_float);
}

TEST(exact_functions_compile_for_a_gpu) { check_compiles(CX_FOR(evaluate, cx_range1(1), .trials = NULL)); }
