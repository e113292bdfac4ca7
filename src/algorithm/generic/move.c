/* Filling and moving, with one iteration for each element. */
#include "algorithm/generic/versions.h"
#include "algorithm/sizing.h"

/* Without `from`, the value is in `how`. */
CX_FOR_KERNEL(fill, (i), ((cx_how_, how), (void *, out), (const void *, from)), {
  if (from) cx_move_key_(&how, out, i, from, 0);
  else cx_move_key_(&how, out, i, how.args, 0);
})

cx_sender *compose_fill(composer *c) {
  const cx_algorithm *a = c->a;
  const bool is_large = a->n > 0 && a->out.element_size > sizeof c->how.args;
  /* A large value is read from the first element, or from scratch if that element may not be written. */
  const bool in_out = is_large && !c->live;
  void *from = in_out ? a->out.data : compose_scratch(c, is_large, a->out.element_size);
  return cx_pipe(is_large ? cx_copy(from, a->constants, a->out.element_size) : cx_pass(),
                 compose_step(c, CX_FOR(fill, in_out ? cx_slice(1, a->n) : each_element(c), .how = c->how,
                                        .out = a->out.data, .from = from)));
}

CX_FOR_KERNEL(sequence, (i), ((cx_how_, how), (void *, out)), { cx_count_up_(&how, out, i); })

cx_sender *compose_sequence(composer *c) {
  return compose_step(c, CX_FOR(sequence, each_element(c), .how = c->how, .out = c->a->out.data));
}

CX_FOR_KERNEL(permute, (i),
              ((cx_how_, how), (void *, out), (const void *, in), (const void *, indices), (bool, gathers)), {
                const int64_t there = cx_get_index_(&how, indices, i);
                cx_move_key_(&how, out, gathers ? i : there, in, gathers ? there : i);
              })

cx_sender *compose_permute(composer *c) {
  const cx_algorithm *a = c->a;
  return compose_step(c, CX_FOR(permute, each_element(c), .how = c->how, .out = a->out.data, .in = a->in.data,
                                .indices = a->other.data, .gathers = a->kind == CX_ALGORITHM_GATHER));
}

SIZABLE_FOR_KERNEL(reverse, (i), ((cx_how_, how), (void *, out), (const void *, in), (int64_t, last)),
                   (last = *live - 1; if (i > last) return ), {
                     if (out == in) cx_swap_keys_(&how, out, i, out, last - i);
                     else cx_move_key_(&how, out, i, in, last - i);
                   })

cx_sender *compose_reverse(composer *c) {
  const cx_algorithm *a = c->a;
  const cx_range range = a->out.data == a->in.data ? live_range(live_tile_count(c, 1), a->n / 2) : each_element(c);
  return compose_step(
      c, SIZABLE_FOR(c->live, reverse, range, .how = c->how, .out = a->out.data, .in = a->in.data, .last = a->n - 1));
}
