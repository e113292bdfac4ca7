/* Algorithms that only look at elements: counting, finding, comparing, and binary searches. */
#include "algorithm/generic/versions.h"
#include "algorithm/sizing.h"

CX_REDUCE_KERNEL(count_matches, (i), ((cx_how_, how), (const void *, in)), (int64_t, count, CX_SUM),
                 { count += cx_matches_(&how, in, i); })

SIZABLE_REDUCE_KERNEL(find_match, (i), ((cx_how_, how), (const void *, in), (int64_t, n)), (int64_t, first, CX_MIN),
                      (n = *live; if (n == 0) first = 0), {
                        if (i < first && cx_matches_(&how, in, i)) first = i;
                        else if (n < first) first = n;
                      })

CX_REDUCE_KERNEL(all_equal, (i), ((cx_how_, how), (const void *, in), (const void *, other)), (bool, equal, CX_MIN), {
  if (!cx_same_(&how, in, i, other, i)) equal = false;
})

/* Faster on a CPU, since no comparator can be given the address of `how`. */
CX_REDUCE_KERNEL(all_numbers_equal, (i), ((cx_how_, how), (const void *, in), (const void *, other)),
                 (bool, equal, CX_MIN), {
                   if (!cx_same_number_(&how, in, i, other, i)) equal = false;
                 })

SIZABLE_REDUCE_KERNEL(all_in_order, (i), ((cx_how_, how), (const void *, in)), (bool, sorted, CX_MIN),
                      (if (i == 0 || i >= *live) return ), {
                        if (cx_before_(&how, in, i, in, i - 1)) sorted = false;
                      })

SIZABLE_REDUCE_KERNEL(find_mismatch, (i), ((cx_how_, how), (const void *, in), (const void *, other), (int64_t, n)),
                      (int64_t, first, CX_MIN), (n = *live; if (n == 0) first = 0), {
                        if (i < first && !cx_same_(&how, in, i, other, i)) first = i;
                        else if (n < first) first = n;
                      })

cx_sender *compose_search(composer *c) {
  const cx_algorithm *a = c->a;
  const cx_range all = each_element(c);
  const cx_range never_empty = live_range(live_tile_count(c, 0), a->n);
  switch (a->kind) {
  case CX_ALGORITHM_COUNT_IF: return compose_step(c, CX_REDUCE(count_matches, all, .how = c->how, .in = a->in.data));
  case CX_ALGORITHM_FIND_IF:
    if (a->n == 0) return CX_JUST(int64_t, 0);
    return compose_step(c,
                        SIZABLE_REDUCE(c->live, find_match, never_empty, .how = c->how, .in = a->in.data, .n = a->n));
  case CX_ALGORITHM_MISMATCH:
    if (a->n == 0) return CX_JUST(int64_t, 0);
    return compose_step(c, SIZABLE_REDUCE(c->live, find_mismatch, never_empty, .how = c->how, .in = a->in.data,
                                          .other = a->other.data, .n = a->n));
  case CX_ALGORITHM_EQUAL:
    if (!c->how.types->function.params)
      return compose_step(c,
                          CX_REDUCE(all_numbers_equal, all, .how = c->how, .in = a->in.data, .other = a->other.data));
    return compose_step(c, CX_REDUCE(all_equal, all, .how = c->how, .in = a->in.data, .other = a->other.data));
  default:
    return compose_step(
        c, SIZABLE_REDUCE(c->live, all_in_order, c->live ? all : cx_slice(1, a->n), .how = c->how, .in = a->in.data));
  }
}

CX_FOR_KERNEL(find_bound, (i),
              ((cx_how_, how), (void *, out), (const void *, in), (const void *, sorted), (int64_t, m), (bool, upper)),
              {
                int64_t low = 0;
                for (int64_t high = m; low < high;) {
                  const int64_t middle = low + (high - low) / 2;
                  if (upper ? !cx_before_(&how, in, i, sorted, middle) : cx_before_(&how, sorted, middle, in, i))
                    low = middle + 1;
                  else high = middle;
                }
                cx_put_index_(&how, out, i, low);
              })

cx_sender *compose_bounds(composer *c) {
  const cx_algorithm *a = c->a;
  return compose_step(c, CX_FOR(find_bound, each_element(c), .how = c->how, .out = a->out.data, .in = a->in.data,
                                .sorted = a->other.data, .m = a->m, .upper = a->kind == CX_ALGORITHM_UPPER_BOUND));
}
