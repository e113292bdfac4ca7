/* Merging, and the merge sort. One step finds where each tile of the output starts in the two runs, and the next merges
 * the tiles. */
#include "algorithm/teams/tile_sort.h"

CX_SHARED(
    /* Of `n` keys and `m` others; or with a width, in tiles, of each pair of runs among the `n`. */
    typedef struct {
  int64_t n, m, width; } cx_merges_;

    typedef struct {
  cx_run_ a, b;
  int64_t skipped; /* by the tiles before, of the same runs */
    } cx_merged_runs_;

    static inline cx_merged_runs_ cx_runs_of_tile_(cx_merges_ all, const void *keys, const void *other, int64_t t) {
  const int64_t begin = all.width ? (t & -2 * all.width) * CX_TILE_ : 0;
  const int64_t middle = all.width ? cx_least_(begin + all.width * CX_TILE_, all.n) : all.n;
  const int64_t end = all.width ? cx_least_(middle + all.width * CX_TILE_, all.n) : all.m;
  const cx_merged_runs_ runs = {cx_make_run_(keys, NULL, begin, middle),
                                cx_make_run_(other, NULL, all.width ? middle : 0, end), t * CX_TILE_ - begin};
  return runs;
    }

    /* The origins count the values from `a`, and from the `of_a`-th on, those from `b`. */
    static inline void cx_fetch_values_(const cx_how_ *how, void *to, int64_t begin, const uint16_t *origins, int from, int count,
                                        const void *values, int64_t a, int of_a, int64_t b) {
      CX_EACH(k, 0, origins ? count : 0) {
        const int origin = origins[from + k];
        cx_move_value_(how, to, begin + k, values, origin < of_a ? a + origin : b - of_a + origin);
}
})

#define MERGE_PARAMS (cx_how_, how), (cx_merges_, all), (const void *, keys), (const void *, other)

SIZABLE_FOR_KERNEL(find_splits, (t), (MERGE_PARAMS, (int64_t *, splits)), (all.n = *live), {
  if (t * CX_TILE_ >= all.n + all.m) return;
  const cx_merged_runs_ runs = cx_runs_of_tile_(all, keys, other, t);
  splits[t] = cx_share_of_(&how, runs.a, runs.b, runs.skipped);
})

SIZABLE_FOR_KERNEL(merge_tiles, (t),
                   (MERGE_PARAMS, (const int64_t *, splits), (const void *, values), (void *, to_keys),
                    (void *, to_values)),
                   (all.n = *live), {
  if (t * CX_TILE_ >= all.n + all.m) return;
  cx_key_ tile[2 * CX_TILE_];
  uint16_t room[2 * CX_TILE_], *const origins = cx_has_values_(&how) ? room : NULL;
  const cx_merged_runs_ runs = cx_runs_of_tile_(all, keys, other, t);
  const int64_t split = runs.skipped ? splits[t] : 0;
  const int64_t a = runs.a.begin + split, b = runs.b.begin + runs.skipped - split;
  const int64_t left = runs.a.end - a + runs.b.end - b;
  const int count = (int)cx_least_(left, CX_TILE_);
  /* Runs that are not sorted can give any splits. */
  const int of_a = cx_within_(left > count ? splits[t + 1] - split : count, count - cx_least_(count, runs.b.end - b),
                              cx_least_(count, runs.a.end - a));
  cx_stage_(&how, tile, cx_make_run_(keys, NULL, a, a + of_a), cx_make_run_(other, NULL, b, b + count - of_a));
  cx_number_origins_(origins, count);
  CX_EACH(lane, 0, CX_TEAM_) {
    const cx_span_ own = cx_share_of_lane_((int)lane, count);
    if (own.begin < own.end)
      cx_merge_share_(&how, tile, origins, cx_make_span_(CX_TILE_ + own.begin, CX_TILE_ + own.end),
                      cx_make_span_(0, of_a), cx_make_span_(of_a, count), own.begin);
  }
  cx_unstage_(&how, to_keys, t * CX_TILE_, tile, CX_TILE_, count);
  cx_fetch_values_(&how, to_values, t * CX_TILE_, origins, CX_TILE_, count, values, a, of_a, b);
                   })

/* `to_keys` may be `keys`. */
SIZABLE_FOR_KERNEL(sort_each_tile, (t),
                   ((cx_how_, how), (int64_t, n), (const void *, keys), (const void *, values), (void *, to_keys),
                    (void *, to_values)),
                   (n = *live), {
  const int64_t begin = t * CX_TILE_;
  if (begin >= n) return;
  cx_key_ tile[2 * CX_TILE_];
  uint16_t room[2 * CX_TILE_], *const origins = cx_has_values_(&how) ? room : NULL;
  const int count = (int)cx_least_(n - begin, CX_TILE_);
  cx_stage_run_(&how, tile, keys, begin, count);
  cx_number_origins_(origins, count);
  CX_EACH(lane, 0, CX_TEAM_) cx_insert_(&how, tile, origins, cx_share_of_lane_((int)lane, count));
  const int sorted = cx_merge_shares_(&how, tile, origins, NULL, count);
  cx_unstage_(&how, to_keys, begin, tile, sorted, count);
  cx_fetch_values_(&how, to_values, begin, origins, sorted, count, values, begin, count, 0);
                   })

typedef struct pairs {
  void *keys, *values;
} pairs;

static cx_sender *merge_pass(composer *c, cx_merges_ all, int64_t *splits, pairs from, const void *other, pairs to) {
  const int64_t count = tile_count(all.n + all.m, CX_TILE_);
  const cx_range tiles = each_tile_of(c, count);
  return cx_pipe(count > 1 ? compose_step(c, SIZABLE_FOR(c->live, find_splits, tiles, .how = c->how, .all = all,
                                                         .keys = from.keys, .other = other, .splits = splits))
                           : cx_pass(),
                 compose_step(c, SIZABLE_FOR(c->live, merge_tiles, in_teams(tiles), .how = c->how, .all = all,
                                             .keys = from.keys, .other = other, .splits = splits, .values = from.values,
                                             .to_keys = to.keys, .to_values = to.values)));
}

static int64_t *new_splits(composer *c, int64_t n) {
  return compose_scratch(c, n > CX_TILE_ ? tile_count(n, CX_TILE_) : 0, sizeof(int64_t));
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
  int64_t *splits = new_splits(c, a->n);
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
