/* Filling and moving, with one iteration for each element. */
#include "algorithm/generic/versions.h"

/* Without `from`, the value is in `how`. */
CX_FOR_KERNEL(fill, (i), ((cx_how_, how), (void *, out), (const void *, from)), {
  if (from) cx_move_key_(&how, out, i, from, 0);
  else cx_move_key_(&how, out, i, how.args, 0);
})

cx_sender *compose_fill(composer *c) {
  const cx_algorithm *a = c->a;
  const bool is_large = a->n > 0 && a->out.element_size > sizeof c->how.args;
  return cx_pipe(is_large ? cx_copy(a->out.data, a->constants, a->out.element_size) : cx_pass(),
                 compose_step(c, CX_FOR(fill, cx_slice(is_large, a->n), .how = c->how, .out = a->out.data,
                                        .from = is_large ? a->out.data : NULL)));
}

CX_FOR_KERNEL(sequence, (i), ((cx_how_, how), (void *, out)), { cx_count_up_(&how, out, i); })

cx_sender *compose_sequence(composer *c) {
  return compose_step(c, CX_FOR(sequence, cx_range1(c->a->n), .how = c->how, .out = c->a->out.data));
}

CX_FOR_KERNEL(permute, (i),
              ((cx_how_, how), (void *, out), (const void *, in), (const void *, indices), (bool, gathers)), {
                const int64_t there = cx_get_index_(&how, indices, i);
                cx_move_key_(&how, out, gathers ? i : there, in, gathers ? there : i);
              })

cx_sender *compose_permute(composer *c) {
  const cx_algorithm *a = c->a;
  return compose_step(c, CX_FOR(permute, cx_range1(a->n), .how = c->how, .out = a->out.data, .in = a->in.data,
                                .indices = a->other.data, .gathers = a->kind == CX_ALGORITHM_GATHER));
}

CX_FOR_KERNEL(reverse, (i), ((cx_how_, how), (void *, out), (const void *, in), (int64_t, last)), {
  if (out == in) cx_swap_keys_(&how, out, i, out, last - i);
  else cx_move_key_(&how, out, i, in, last - i);
})

cx_sender *compose_reverse(composer *c) {
  const cx_algorithm *a = c->a;
  return compose_step(c, CX_FOR(reverse, cx_range1(a->out.data == a->in.data ? a->n / 2 : a->n), .how = c->how,
                                .out = a->out.data, .in = a->in.data, .last = a->n - 1));
}
