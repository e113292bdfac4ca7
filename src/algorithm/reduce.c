/* Algorithms that send one value. */
#include "algorithm/composer.h"
#include "sender/call.h"

/* ---- Sums. The accumulator's type is known only at connect, so these kernels are put together by hand. ---- */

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

SUM_KERNEL(add_up, cx_add_(&args->how, &total, args->in, begin, end), { total = cx_join_(total, cx_term_(in, i)); })

SUM_KERNEL(add_up_products, add_products(&args->how, &total, args->in, args->other, begin, end),
           { total = cx_join_(total, (cx_sum_)(cx_term_(in, i) * cx_term_(other, i))); })

cx_sender *compose_reduce(composer *c) {
  const cx_algorithm *a = c->a;
  const cx_function_ *op = &c->how.types->function;
  cx_field_ *results = arena_alloc_zero(c->memory, 2 * sizeof *results);
  if (!results) return sender_no_memory(NULL);
  results[0] = (cx_field_){.name = "total", .type_name = "cx_sum_", .reducer = op->name, .type = a->out.type_};
  cx_sender *step =
      a->kind == CX_ALGORITHM_REDUCE_ARRAY
          ? CX_REDUCE(add_up, cx_range1(a->n), .how = c->how, .in = a->in.data, .other = NULL)
          : CX_REDUCE(add_up_products, cx_range1(a->n), .how = c->how, .in = a->in.data, .other = a->other.data);
  cx_kernel_ *kernel = compose_own_kernel(c, step);
  if (!kernel) return step;
  kernel->results = results;
  kernel->results_size = a->out.element_size;
  kernel->fold = op->fold;
  return step;
}

/* ---- Searches ---- */

CX_REDUCE_KERNEL(count_matches, (i), ((cx_how_, how), (const void *, in)), (int64_t, count, CX_SUM),
                 { count += cx_matches_(&how, in, i); })

CX_REDUCE_KERNEL(find_match, (i), ((cx_how_, how), (const void *, in), (int64_t, n)), (int64_t, first, CX_MIN), {
  if (i < first && cx_matches_(&how, in, i)) first = i;
  else if (n < first) first = n;
})

CX_REDUCE_KERNEL(all_equal, (i), ((cx_how_, how), (const void *, in), (const void *, other)), (bool, equal, CX_MIN), {
  if (!cx_same_(&how, in, i, other, i)) equal = false;
})

CX_REDUCE_KERNEL(all_in_order, (i), ((cx_how_, how), (const void *, in)), (bool, sorted, CX_MIN), {
  if (cx_before_(&how, in, i, in, i - 1)) sorted = false;
})

cx_sender *compose_search(composer *c) {
  const cx_algorithm *a = c->a;
  const cx_range all = cx_range1(a->n);
  switch (a->kind) {
  case CX_ALGORITHM_COUNT_IF: return compose_step(c, CX_REDUCE(count_matches, all, .how = c->how, .in = a->in.data));
  case CX_ALGORITHM_FIND_IF:
    if (a->n == 0) return CX_JUST(int64_t, 0);
    return compose_step(c, CX_REDUCE(find_match, all, .how = c->how, .in = a->in.data, .n = a->n));
  case CX_ALGORITHM_EQUAL:
    return compose_step(c, CX_REDUCE(all_equal, all, .how = c->how, .in = a->in.data, .other = a->other.data));
  default: return compose_step(c, CX_REDUCE(all_in_order, cx_slice(1, a->n), .how = c->how, .in = a->in.data));
  }
}

/* ---- The least and the greatest element: rounds of a tournament ---- */

/* Group g has the entrants g * spacing + k * stride, for k < size. In the first round they are the elements. */
CX_FOR_KERNEL(pick_winners, (g),
              ((cx_how_, how), (int64_t *, winners), (const int64_t *, entrants), (const void *, in), (int64_t, count),
               (int64_t, size), (int64_t, spacing), (int64_t, stride), (bool, greatest)),
              {
                int64_t best = entrants ? entrants[g * spacing] : g * spacing;
                for (int64_t k = 1; k < size && g * spacing + k * stride < count; ++k) {
                  const int64_t at = g * spacing + k * stride;
                  const int64_t next = entrants ? entrants[at] : at;
                  const int64_t earlier = next < best ? next : best;
                  const int64_t later = next < best ? best : next;
                  best = cx_before_(&how, in, greatest ? earlier : later, in, greatest ? later : earlier) ? later
                                                                                                          : earlier;
                }
                winners[g] = best;
              })

cx_sender *compose_extreme(composer *c) {
  const cx_algorithm *a = c->a;
  if (a->n <= 1) return CX_JUST(int64_t, 0);
  const int64_t size = compose_tile(c);
  cx_sender *rounds = cx_pass();
  const int64_t *entrants = NULL;
  for (int64_t count = a->n, groups; count > 1; count = groups) {
    groups = tile_count(count, size);
    int64_t *winners = compose_scratch(c, groups, sizeof *winners);
    /* Neighbouring threads of a GPU read neighbouring elements. */
    cx_sender *round = CX_FOR(pick_winners, cx_range1(groups), .how = c->how, .winners = winners, .entrants = entrants,
                              .in = a->in.data, .count = count, .size = size, .spacing = c->for_device ? 1 : size,
                              .stride = c->for_device ? groups : 1, .greatest = a->kind == CX_ALGORITHM_MAX_ELEMENT);
    rounds = cx_pipe(rounds, compose_step(c, round));
    entrants = winners;
  }
  return cx_pipe(rounds, compose_result(entrants));
}
