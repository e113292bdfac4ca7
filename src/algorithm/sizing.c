#include "algorithm/sizing.h"

#include "algorithm/signature.h"

/* The size comes first, and then a count of tiles for each shift. */
enum { MAX_SHIFT = 62, LIVE_WORDS = MAX_SHIFT + 2 };

CX_FOR_KERNEL(read_size, (k), ((int64_t *, live), (const int64_t *, n), (int64_t, most), (int64_t, others)), {
  const int64_t size = *n < 0 ? 0 : *n < most ? *n : most;
  live[k] = k == 0 ? size : size + others == 0 ? 1 : ((size + others - 1) >> (k - 1)) + 1;
})

cx_sender *compose_sizing(composer *c) {
  const cx_algorithm *a = c->a;
  int64_t *live = compose_scratch(c, LIVE_WORDS, sizeof *live);
  const bool merges = argument_role(a, OUT) == KEYS && argument_role(a, OTHER) == KEYS;
  c->live = live;
  return CX_FOR(read_size, cx_range1(LIVE_WORDS), .live = live, .n = a->n_at, .most = a->n,
                .others = merges ? a->m : 0);
}

const int64_t *live_tile_count(const composer *c, int shift) {
  return c->live ? &c->live[1 + (shift < MAX_SHIFT ? shift : MAX_SHIFT)] : NULL;
}

CX_FOR_KERNEL(copy_elements, (i), ((cx_how_, how), (void *, to), (const void *, from), (bool, are_keys)), {
  if (are_keys) cx_move_key_(&how, to, i, from, i);
  else cx_move_value_(&how, to, i, from, i);
})

cx_sender *compose_copy(composer *c, void *room, cx_array array) {
  if (room == array.data) return cx_pass();
  if (!c->live) return cx_copy(room, array.data, (size_t)c->a->n * array.element_size);
  const cx_array key = c->how.types->key;
  return compose_step(c, CX_FOR(copy_elements, each_element(c), .how = c->how, .to = room, .from = array.data,
                                .are_keys = array.type_ == key.type_ && array.element_size == key.element_size &&
                                            array.align_ == key.align_));
}
