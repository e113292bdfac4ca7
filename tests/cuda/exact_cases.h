/* Arguments at which a power, a root or a logarithm is exactly representable. */
#ifndef CEXEC_TESTS_CUDA_EXACT_CASES_H
#define CEXEC_TESTS_CUDA_EXACT_CASES_H

enum { POW, EXP2, EXP10, LOG2, LOG10, CBRT, HYPOT, EXACT_FUNCTION_COUNT };

/* The initialiser of an array with the result of each. */
#define EXACT_FUNCTIONS(prefix, suffix, x, y)                                                              \
  {                                                                                                        \
    prefix##pow##suffix(x, y), prefix##exp2##suffix(x), prefix##exp10##suffix(x), prefix##log2##suffix(x), \
        prefix##log10##suffix(x), prefix##cbrt##suffix(x), prefix##hypot##suffix(x, y)                     \
  }

typedef struct exact_case {
  int function;
  double x, y, wanted;
} exact_case;

typedef void exact_case_fn(const exact_case *c, void *user);
void exact_cases_visit(exact_case_fn *visit, void *user);

/* `as_float` is ignored unless all numbers of the case are floats. */
void exact_case_check(const exact_case *c, double as_double, float as_float);

#endif
