/* Sums. The accumulator's type is known only at connect, so these kernels are put together by hand.
 * Their text takes one element, and their CPU code a whole block, which saves a call for each element. */
#include "algorithm/generic/versions.h"
#include "algorithm/sizing.h"

#define SUM_PARAMS ((cx_how_, how), (const void *, in), (const void *, other))

#define SUM_KERNEL(name, on_cpu, ...)                                                        \
  CX_ARGS_STRUCT_(name, SUM_PARAMS)                                                          \
  static void cx_run_of_##name(const void *packed, int64_t begin, int64_t end, void *part) { \
    const struct cx_args_##name *args = packed;                                              \
    cx_sum_ total;                                                                           \
    cx_start_(&args->how, &total);                                                           \
    on_cpu;                                                                                  \
    cx_move_sum_(&args->how, part, 0, &total, 0);                                            \
  }                                                                                          \
  CX_DESCRIPTOR_(name, CX_KIND_REDUCE_, 1, (i), SUM_PARAMS, (), 0, cx_run_of_##name, NULL, __VA_ARGS__)

SUM_KERNEL(add_up, cx_add_(&args->how, &total, args->in, begin, end),
           { total = cx_join_(total, cx_term_(&how, in, i)); })

SUM_KERNEL(add_up_products, add_products(&args->how, &total, args->in, args->other, begin, end),
           { total = cx_join_(total, cx_multiply_(cx_term_(&how, in, i), cx_term_(&how, other, i))); })

cx_sender *compose_reduce(composer *c) {
  const cx_algorithm *a = c->a;
  cx_sender *step =
      a->kind == CX_ALGORITHM_REDUCE_ARRAY
          ? CX_REDUCE(add_up, each_element(c), .how = c->how, .in = a->in.data, .other = NULL)
          : CX_REDUCE(add_up_products, each_element(c), .how = c->how, .in = a->in.data, .other = a->other.data);
  return compose_typed_step(c, step);
}
