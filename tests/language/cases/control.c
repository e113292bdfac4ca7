/* Statements, calls and the order of evaluation. */
#include "language/case.h"

#include <math.h>
#include <stdarg.h>

CASE(loops_break_and_continue, {
  int sum = 0, n = 0;
  for (int i = 0, j = 10; i < j; i++, j--) {
    if (i == one) continue;
    for (;;)
      if (++sum % 3 == 0) break;
  }
  do {
    if (++n < 3) continue;
    sum += 100;
  } while (n < 4);
  do {
    if (one) break;
    sum = 0;
  } while (0);
  while (n--) sum += n;
  SHOW(sum, n);
})

CASE(switches_fall_through_and_nest, {
  for (int k = -2 * one; k < 9; ++k) {
    int x = 0;
    switch ((signed char)k) {
      int hidden;
    case -1: x += 1;
    default: x += 2;
    case 1: x += 4; break;
    case 2 ... 4:
      switch (k * 0x100000000) {
      case 0x300000000: continue;
      case 0: x = 99;
      }
      hidden = k;
      x += hidden;
      __attribute__((fallthrough));
    case 'a' - 90: x += 16; break;
    case 256 + 5: x = -1;
    }
    SHOW(x);
  }
})

CASE(a_switch_may_jump_into_a_loop, {
  int left = 2 + one, sum = 0;
  switch (6 * one % 4) {
  case 0: do { sum += 1000;
    case 3: sum += 100;
    case 2:
      sum += 10;
      if (0) {
      case 1: sum = -1;
      }
    } while (--left);
  }
  SHOW(sum);
})

CASE(goto_may_pass_initialisers, {
  int rounds = 0;
  if (one) goto inside;
again:;
  int late = 5;
  {
    double more[2] = {1, 2};
    rounds += late + more[one];
  inside:
    late = 1;
    if (++rounds < 10) goto again;
  }
  for (int i = 0; i < 5; ++i)
    for (int j = 0; j < 5; ++j)
      if (i * j == 6) goto end;
      else ++rounds;
end:
  SHOW(rounds, late);
})

CASE(operators_that_choose_evaluate_one_side, {
  int n = 0, *none = (int *)(long)zero;
  SHOW(zero && ++n, one || ++n, one && n++, zero || n++, n, none && *none, none ? *none : -1, zero ? 1 / zero : 2);
  SHOW(n++ ?: 7, zero ?: n++, n, (n += 2, n *= 3, n - 1), (n++ && n++) + 0, n);
  one ? (void)++n : (void)--n;
  SHOW(n, (n = 0) ? n : n + 5, n++ ? 10 : n);
})

CASE(an_updated_place_is_evaluated_once, {
  int a[4] = {0}, k = zero, *p = a;
  a[k++] += 5;
  a[k++]++;
  *p++ *= 2;
  a[3] = a[2] = k;
  SHOW(k, p - a, a[0], a[1], a[2], a[3], sizeof(k++), k);
})

#define LARGER(a, b)        \
  ({                        \
    __typeof__(a) a_ = (a); \
    typeof(b) b_ = (b);     \
    a_ > b_ ? a_ : b_;      \
  })

CASE(statement_expressions_have_values, {
  int n = one, sum = 0;
  SHOW(LARGER(n++, 0), LARGER(n, 2.5), n, ({ n; }) + ({
                                            int n = 10;
                                            n;
                                          }));
  for (int k = 0; k < 5; ++k)
    sum += ({
      __label__ done;
      int x = k;
      if (k == 1) continue;
      if (k == 4) break;
      if (k == 2) goto done;
      x *= 10;
    done:
      x;
    });
  ({ ++sum; });
  SHOW(sum, ({ (char)sum; }), ({ (struct { int a[2]; }){{1, 2}}; }).a[one]);
  sum = ({
    if (one) return;
    0;
  });
  SHOW(sum);
})

CX_SHARED(
    static inline int next(int *state) { return ++*state; } static inline int pair(int a, int b) {
      return 10 * a + b;
    } static inline int set_without_result(double *p) { *p = 5; } static inline void forward(double *p) {
      return (void)set_without_result(p);
    } static inline unsigned char narrow(unsigned char x) {
      return x + 200;
    } static inline int last_of(const int a[static const 3], int rows[][2]) {
      return a[2] + rows[1][1] + sizeof a;
    } static inline int no_prototype() { return 4; } static int is_odd(unsigned n);
    static int is_even(unsigned n) { return n == 0 || is_odd(n - 1); } static int is_odd(unsigned n) {
      return n != 0 && is_even(n - 1);
    } __attribute__((noinline, pure)) static long fibonacci(int n) {
      return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    } static inline int name_length(void) { return sizeof __func__ + __func__[0]; })

CASE(calls_convert_arguments_and_results, {
  SHOW(narrow(300 * one), narrow(56.5 * one), pair(1.9, 2L), no_prototype(), name_length());
  SHOW(last_of((int[]){1, 2, 3}, (int[][2]){{4, 5}, {6, 7}}));
})

CASE(a_function_may_end_without_its_result, {
  double x = 0;
  forward(&x);
  SHOW(x);
})

CASE(arguments_are_evaluated_in_the_compilers_order, {
  int state = zero;
  SHOW(pair(next(&state), next(&state)));
})

RECURSIVE_CASE(functions_recurse, { SHOW(is_even(7 * one), is_odd(7 * one), fibonacci(8 * one)); })

CX_SHARED(
    typedef double unary(double); static double twice(double x) { return 2 * x; } static unary halve;
    static double halve(double x) { return x / 2; } static double apply(unary f, double x) {
      return (*f)(f(x));
    } static unary *choose(int which) { return which ? &twice : halve; }

    static const struct {
      char symbol;
      unary *run;
    } operations[] = {{'*', twice}, {'/', &halve}, {'r', sqrt}, {'a', fabs}};)

CASE(functions_are_called_through_pointers, {
  double (*local[2])(double) = {halve, floor}, (*(*chooser)(int))(double) = choose;
  int (*integers)(int, int) = one ? pair : NULL;
  for (int k = 0; k < 4 * one; ++k) SHOW(operations[k].run(9), operations[k].run == twice);
  SHOW(apply(twice, 3), apply(local[zero], 3), local[one](2.5), chooser(one)(4), (***halve)(1), integers(1, 2),
       !integers);
})

CX_SHARED(typedef int stepper(int, void *);

          __attribute__((always_inline)) static inline int count_down(int n, void *self) {
            return n ? 1 + ((stepper *)self)(n - 1, self) : 0;
          })

RECURSIVE_CASE(an_inlined_function_may_reach_itself_through_a_pointer, {
  stepper *volatile self = count_down;
  SHOW(count_down(3 * one, self));
})

CX_SHARED(
    typedef struct { long a, b, c; } triple;

    static double add_list(const char *kinds, va_list list) {
      double sum = 0;
      for (; *kinds; ++kinds)
        sum = 2 * sum + (*kinds == 'i'   ? va_arg(list, int)
                         : *kinds == 'd' ? va_arg(list, double)
                         : *kinds == 'p' ? *va_arg(list, int *)
                                         : va_arg(list, triple).c);
      return sum;
    }

    static double add_twice(const char *kinds, ...) {
      va_list list, copy;
      va_start(list, kinds);
      va_copy(copy, list);
      const double sum = add_list(kinds, list) + add_list(kinds, copy);
      va_end(copy);
      va_end(list);
      return sum;
    })

CASE(variadic_functions_take_promoted_arguments, {
  int five = 5;
  SHOW(add_twice(""), add_twice("idpti", (char)-one, 1.5f, &five, (triple){1, 2, 3}, (_Bool)one));
})

CASE(hints_change_nothing, {
  register int n = 3 * one;
  double a[4] __attribute__((unused, aligned(16))) = {1, 2, 3, 4};
  const double *restrict p = __builtin_assume_aligned(a, 16);
  __builtin_prefetch(p + n--, 0, 3);
  __asm__ volatile("" ::: "memory");
  if (n > 5) __builtin_unreachable();
  _Static_assert(sizeof a == 32, "four doubles");
  _Pragma("GCC unroll 2") for (int k = 0; k < 2; ++k) n += p[k];
  SHOW(__builtin_expect(n, 0), __extension__ 1LL, __builtin_constant_p(3 + 4), __builtin_expect(n > 1, n++), n);
})
