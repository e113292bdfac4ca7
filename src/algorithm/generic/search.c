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

/* A GPU looks at the head of a long array first, and at all of it only if that was in vain. */
enum { HEAD_ELEMENTS = 1 << 18, MIN_ELEMENTS_WITH_A_HEAD = 1 << 23 };

CX_THEN_KERNEL(keep_early_find, ((const int64_t *, first), (int64_t, n), (int64_t *, early), (int64_t *, left)), {
  *early = *first;
  *left = *first < n ? 0 : n;
})

CX_THEN_KERNEL(choose_find, ((const int64_t *, first), (const int64_t *, early), (int64_t *, result)),
               { *result = *early < *first ? *early : *first; })

static cx_sender *find_within(composer *c, cx_range range) {
  const cx_algorithm *a = c->a;
  if (a->kind == CX_ALGORITHM_FIND_IF)
    return compose_step(c, SIZABLE_REDUCE(c->live, find_match, range, .how = c->how, .in = a->in.data, .n = a->n));
  return compose_step(c, SIZABLE_REDUCE(c->live, find_mismatch, range, .how = c->how, .in = a->in.data,
                                        .other = a->other.data, .n = a->n));
}

static cx_sender *find_first(composer *c) {
  const int64_t n = c->a->n;
  if (n == 0) return CX_JUST(int64_t, 0);
  if (!c->for_device || c->live || n < MIN_ELEMENTS_WITH_A_HEAD)
    return find_within(c, live_range(live_tile_count(c, 0), n));
  int64_t *early = compose_scratch(c, 1, sizeof *early);
  return cx_pipe(find_within(c, cx_range1(HEAD_ELEMENTS)),
                 CX_THEN(keep_early_find, .first = CX_IN(0, int64_t), .n = n, .early = early, .left = CX_OUT(int64_t)),
                 find_within(c, cx_range_at(CX_IN(0, int64_t), n)),
                 CX_THEN(choose_find, .first = CX_IN(0, int64_t), .early = early, .result = CX_OUT(int64_t)));
}

cx_sender *compose_search(composer *c) {
  const cx_algorithm *a = c->a;
  const cx_range all = each_element(c);
  switch (a->kind) {
  case CX_ALGORITHM_COUNT_IF: return compose_step(c, CX_REDUCE(count_matches, all, .how = c->how, .in = a->in.data));
  case CX_ALGORITHM_FIND_IF:
  case CX_ALGORITHM_MISMATCH: return find_first(c);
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

/* The answer is at most `left` beyond `low`. That length is the same in all of a GPU's lanes. */
#define DEFINE_BOUND(name, Index)                                                                                    \
  static inline Index name(const cx_how_ *how, const void *sorted, Index m, const void *in, int64_t i, bool upper) { \
    Index low = 0;                                                                                                   \
    for (Index left = m; left > 0; left >>= 1) {                                                                     \
      const Index probe = low + (left >> 1);                                                                         \
      if (upper ? !cx_before_(how, in, i, sorted, probe) : cx_before_(how, sorted, probe, in, i))                    \
        low += (left + 1) >> 1;                                                                                      \
    }                                                                                                                \
    return low;                                                                                                      \
  }

CX_SHARED(DEFINE_BOUND(cx_find_bound_, int64_t) DEFINE_BOUND(cx_short_find_bound_, uint32_t))

/* A GPU takes twice as many instructions for indices of 64 bits. */
CX_FOR_KERNEL(find_bound, (i),
              ((cx_how_, how), (void *, out), (const void *, in), (const void *, sorted), (int64_t, m), (bool, upper)),
              {
                if (m > 0x7fffffff) cx_put_index_(&how, out, i, cx_find_bound_(&how, sorted, m, in, i, upper));
                else cx_put_index_(&how, out, i, cx_short_find_bound_(&how, sorted, (uint32_t)m, in, i, upper));
              })

cx_sender *compose_bounds(composer *c) {
  const cx_algorithm *a = c->a;
  return compose_step(c, CX_FOR(find_bound, each_element(c), .how = c->how, .out = a->out.data, .in = a->in.data,
                                .sorted = a->other.data, .m = a->m, .upper = a->kind == CX_ALGORITHM_UPPER_BOUND));
}
