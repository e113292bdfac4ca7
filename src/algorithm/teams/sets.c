/* As the generic version, at two levels: the arrays are cut into tiles, and a team cuts its tile into shares. The step
 * that counts keeps those cuts for the step that writes. */
#include "algorithm/generic/sets.h"
#include "algorithm/teams/staging.h"

CX_SHARED(
    /* Where a lane starts within its tile, and the place of what it keeps. A last one stands for the tile's end. */
    typedef struct { uint16_t a, b, place; } cx_lane_start_;

    enum {CX_STARTS_ = CX_TEAM_ + 1, CX_LANES_OF_A_ROW_ = 16};

    static inline cx_cut_ cx_make_cut_(int64_t a, int64_t b) {
      const cx_cut_ cut = {a, b};
      return cut;
    }

    /* Returns the lengths of the two parts. Arrays that are not sorted can give any cuts. */
    static inline cx_cut_ cx_stage_sets_(const cx_how_ *how, void *a, void *b, const void *in, const void *other,
                                         cx_cut_ begin, cx_cut_ end) {
      const int of_a = cx_within_(end.a - begin.a, 0, CX_TILE_), of_b = cx_within_(end.b - begin.b, 0, CX_TILE_ - of_a);
      cx_stage_run_(how, a, in, begin.a, of_a);
      cx_stage_run_(how, b, other, begin.b, of_b);
      return cx_make_cut_(of_a, of_b);
    })

CX_FOR_KERNEL(count_set_tiles, (t),
              (SET_PARAMS, (const cx_cut_ *, cuts), (int, keeps), (int64_t *, counts), (cx_lane_start_ *, starts)), {
                cx_key_ a[CX_TILE_], b[CX_TILE_];
                int from_a[CX_STARTS_], from_b[CX_STARTS_], kept[CX_TEAM_], rows[CX_TEAM_ / CX_LANES_OF_A_ROW_];
                const cx_cut_ size = cx_stage_sets_(&how, a, b, in, other, cuts[t], cuts[t + 1]);
                CX_EACH(lane, 0, CX_STARTS_) {
                  const cx_cut_ cut = cx_balanced_cut_(&how, cx_make_run_(a, NULL, 0, size.a),
                                                       cx_make_run_(b, NULL, 0, size.b), lane * CX_SHARE_);
                  from_a[lane] = (int)cut.a;
                  from_b[lane] = (int)cut.b;
                }
                CX_EACH(lane, 0, CX_TEAM_) {
                  kept[lane] = (int)cx_walk_sets_(&how, NULL, 0, 0, a, b, cx_make_cut_(from_a[lane], from_b[lane]),
                                                  cx_make_cut_(from_a[lane + 1], from_b[lane + 1]), keeps);
                }
                CX_EACH(row, 0, CX_TEAM_ / CX_LANES_OF_A_ROW_) {
                  int total = 0;
                  for (int k = 0; k < CX_LANES_OF_A_ROW_; ++k) total += kept[row * CX_LANES_OF_A_ROW_ + k];
                  rows[row] = total;
                }
                CX_EACH(lane, 0, CX_STARTS_) {
                  const int row = (int)lane / CX_LANES_OF_A_ROW_;
                  int place = 0;
                  for (int k = 0; k < row; ++k) place += rows[k];
                  for (int k = row * CX_LANES_OF_A_ROW_; k < lane; ++k) place += kept[k];
                  const cx_lane_start_ start = {(uint16_t)from_a[lane], (uint16_t)from_b[lane],
                                                (uint16_t)cx_least_(place, CX_TILE_)};
                  starts[t * CX_STARTS_ + lane] = start;
                  if (lane == CX_TEAM_) counts[t] = start.place;
                }
              })

CX_FOR_KERNEL(write_set_tiles, (t),
              (SET_PARAMS, (const cx_cut_ *, cuts), (int, keeps), (const int64_t *, counts),
               (const cx_lane_start_ *, starts), (void *, out), (int64_t, room)),
              {
                const int64_t place = t > 0 ? counts[t - 1] : 0;
                const int count = cx_within_(cx_least_(counts[t], room) - place, 0, CX_TILE_);
                if (count == 0) return;
                cx_key_ a[CX_TILE_], b[CX_TILE_], chosen[CX_TILE_];
                cx_stage_sets_(&how, a, b, in, other, cuts[t], cuts[t + 1]);
                CX_EACH(lane, 0, CX_TEAM_) {
                  const cx_lane_start_ start = starts[t * CX_STARTS_ + lane], end = starts[t * CX_STARTS_ + lane + 1];
                  cx_walk_sets_(&how, chosen, count, start.place, a, b, cx_make_cut_(start.a, start.b),
                                cx_make_cut_(end.a, end.b), keeps);
                }
                cx_unstage_(&how, out, place, chosen, 0, count);
              })

cx_sender *team_set(composer *c) {
  const cx_algorithm *a = c->a;
  const int keeps = kept_by(a->kind);
  if (!suits_teams(c) || room_for_set(a) == 0) return NULL;
  const cx_tiles_ tiles = {a->n + a->m, CX_TILE_ - 1}; /* a cut may come one sooner */
  const int64_t count = tile_count(tiles.n, tiles.size);
  cx_cut_ *cuts = compose_scratch(c, count + 1, sizeof *cuts);
  cx_lane_start_ *starts = compose_scratch(c, count * CX_STARTS_, sizeof *starts);
  int64_t *counts = compose_scratch(c, count, sizeof *counts);
  if (!counts) return cx_pass();
  return cx_pipe(
      compose_cuts(c, tiles, cuts),
      compose_step(c, CX_FOR(count_set_tiles, in_teams(cx_range1(count)), .how = c->how, .in = a->in.data,
                             .other = a->other.data, .cuts = cuts, .keeps = keeps, .counts = counts, .starts = starts)),
      count > 1 ? compose_running_totals(c, counts, count) : cx_pass(),
      compose_step(c, CX_FOR(write_set_tiles, in_teams(each_tile_of(c, count)), .how = c->how, .in = a->in.data,
                             .other = a->other.data, .cuts = cuts, .keeps = keeps, .counts = counts, .starts = starts,
                             .out = a->out.data, .room = room_for_set(a))),
      compose_result(&counts[count - 1]));
}
