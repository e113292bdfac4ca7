/* Merging, and the merge sort. One step finds where each tile of the output starts in the two runs, and the next merges
 * the tiles. */
#include "algorithm/teams/tile_sort.h"

/* clang-format off */
CX_SHARED(
    /* Of `n` keys and `m` others; or with a width, in tiles, of each pair of runs among the `n`. */
    typedef struct { int64_t n, m, width; } cx_merges_;

    /* Where a tile starts in its two runs, and how much of each is left, up to just more than a tile. */
    typedef struct {
      int64_t a, b;
      int left_in_a, left_in_b;
    } cx_split_;

    /* The origins count the values from `a`, and from the `of_a`-th on, those from `b`. */
    static inline void cx_fetch_values_(const cx_how_ *how, void *to, int64_t begin, const uint16_t *origins, int count,
                                        const void *values, int64_t a, int of_a, int64_t b) {
      CX_EACH(k, 0, origins ? count : 0)
        cx_move_value_(how, to, begin + k, values, origins[k] < of_a ? a + origins[k] : b - of_a + origins[k]);
    })

#define MERGE_PARAMS (cx_how_, how), (cx_merges_, all), (const void *, keys), (const void *, other)

SIZABLE_FOR_KERNEL(find_splits, (t), (MERGE_PARAMS, (cx_split_ *, splits)), (all.n = *live), {
  if (t * CX_TILE_ >= all.n + all.m) return;
  const int64_t begin = all.width ? (t & -(2 * all.width)) * CX_TILE_ : 0, skipped = t * CX_TILE_ - begin;
  const int64_t middle = all.width ? cx_least_(begin + all.width * CX_TILE_, all.n) : all.n;
  const cx_run_ a = cx_make_run_(keys, NULL, begin, middle);
  const cx_run_ b = all.width ? cx_make_run_(other, NULL, middle, cx_least_(middle + all.width * CX_TILE_, all.n))
                              : cx_make_run_(other, NULL, 0, all.m);
  const int64_t from_a = a.begin + cx_share_of_(&how, a, b, skipped), from_b = b.begin + skipped - (from_a - a.begin);
  const cx_split_ split = {from_a, from_b, cx_up_to_(a.end - from_a, CX_TILE_ + 1),
                           cx_up_to_(b.end - from_b, CX_TILE_ + 1)};
  splits[t] = split;
})

SIZABLE_FOR_KERNEL(merge_tiles, (t),
                   (MERGE_PARAMS, (const cx_split_ *, splits), (const void *, values), (void *, to_keys),
                    (void *, to_values)),
                   (all.n = *live), {
  const int64_t begin = t * CX_TILE_;
  if (begin >= all.n + all.m) return;
  cx_key_ tile[CX_TILE_ROOM_];
  uint16_t room[CX_TILE_ROOM_], *const origins = cx_has_values_(&how) ? room : NULL;
  const cx_split_ split = splits[t];
  const int64_t next_a = splits[t + (begin + CX_TILE_ < all.n + all.m)].a;
  const int count = cx_within_(split.left_in_a + split.left_in_b, 0, CX_TILE_);
  /* This leaves the last tile of two runs no choice. Runs that are not sorted can give any splits. */
  const int of_a = cx_within_(cx_up_to_(next_a - split.a, count), count - split.left_in_b, split.left_in_a);
  cx_stage_(&how, tile, count, keys, split.a, of_a, other, split.b);
  cx_number_origins_(origins);
  cx_merge_round_(&how, tile, origins, NULL, count, 0, of_a);
  cx_unstage_(&how, to_keys, begin, tile, count);
  cx_fetch_values_(&how, to_values, begin, origins, count, values, split.a, of_a, split.b);
})

/* `to_keys` may be `keys`. */
SIZABLE_FOR_KERNEL(sort_each_tile, (t),
                   ((cx_how_, how), (int64_t, n), (const void *, keys), (const void *, values), (void *, to_keys),
                    (void *, to_values)),
                   (n = *live), {
  const int64_t begin = t * CX_TILE_;
  if (begin >= n) return;
  cx_key_ tile[CX_TILE_ROOM_];
  uint16_t room[CX_TILE_ROOM_], *const origins = cx_has_values_(&how) ? room : NULL;
  const int count = cx_up_to_(n - begin, CX_TILE_);
  cx_stage_run_(&how, tile, keys, begin, count);
  CX_EACH(lane, 0, CX_TEAM_) {
    const unsigned places = cx_places_in_share_((int)lane, 0, count);
    if (places) cx_sort_share_(&how, tile, origins, (int)lane, places >> 1);
  }
  cx_merge_shares_(&how, tile, origins, NULL, count);
  cx_unstage_(&how, to_keys, begin, tile, count);
  cx_fetch_values_(&how, to_values, begin, origins, count, values, begin, count, 0);
})
/* clang-format on */

typedef struct pairs {
  void *keys, *values;
} pairs;

static cx_sender *merge_pass(composer *c, cx_merges_ all, cx_split_ *splits, pairs from, const void *other, pairs to) {
  const cx_range tiles = each_tile_of(c, tile_count(all.n + all.m, CX_TILE_));
  return cx_pipe(compose_step(c, SIZABLE_FOR(c->live, find_splits, tiles, .how = c->how, .all = all, .keys = from.keys,
                                             .other = other, .splits = splits)),
                 compose_step(c, SIZABLE_FOR(c->live, merge_tiles, in_teams(tiles), .how = c->how, .all = all,
                                             .keys = from.keys, .other = other, .splits = splits, .values = from.values,
                                             .to_keys = to.keys, .to_values = to.values)));
}

static cx_split_ *new_splits(composer *c, int64_t n) {
  return compose_scratch(c, tile_count(n, CX_TILE_), sizeof(cx_split_));
}

cx_sender *team_merge(composer *c) {
  const cx_algorithm *a = c->a;
  if (!suits_teams(c)) return NULL;
  return merge_pass(c, (cx_merges_){a->n, a->m, 0}, new_splits(c, a->n + a->m), (pairs){a->in.data, NULL},
                    a->other.data, (pairs){a->out.data, NULL});
}

/* The tiles are sorted into whichever array makes the last merge end in the keys. */
cx_sender *team_sort(composer *c) {
  const cx_algorithm *a = c->a;
  if (!suits_teams(c) || a->n <= 1) return NULL;
  const pairs sides[2] = {{a->keys.data, a->values.data},
                          {compose_room_for(c, a->keys), compose_room_for(c, a->values)}};
  cx_split_ *splits = a->n > CX_TILE_ ? new_splits(c, a->n) : NULL;
  const int64_t count = tile_count(a->n, CX_TILE_);
  bool side = false;
  for (int64_t width = 1; width < count; width *= 2) side = !side;
  const bool saves_values = !side && a->values.element_size > 0;
  cx_sender *passes =
      cx_pipe(saves_values ? compose_copy(c, sides[1].values, a->values) : cx_pass(),
              compose_step(c, SIZABLE_FOR(c->live, sort_each_tile, in_teams(each_tile_of(c, count)), .how = c->how,
                                          .n = a->n, .keys = a->keys.data, .values = sides[saves_values].values,
                                          .to_keys = sides[side].keys, .to_values = sides[side].values)));
  for (int64_t width = 1; width < count; width *= 2, side = !side)
    passes = cx_pipe(passes,
                     merge_pass(c, (cx_merges_){a->n, 0, width}, splits, sides[side], sides[side].keys, sides[!side]));
  return passes;
}
