/* As the generic version, at two levels: the arrays are cut into tiles, and a team cuts its tile into shares. The step
 * that counts keeps those cuts for the step that writes. */
#include "algorithm/teams/sets.h"

/* clang-format off */
CX_SHARED(
    /* Where a lane starts within its tile, and the place of what it keeps. A last one stands for the tile's end. */
    typedef struct { uint16_t a, b, place; } cx_lane_start_;

    enum { CX_STARTS_ = CX_TEAM_ + 1, CX_ROW_ = 16 };

    /* Returns where the two parts end in the tile. Arrays that are not sorted can give any cuts. */
    static inline cx_short_cut_ cx_stage_sets_(const cx_how_ *how, void *tile, const void *in, const void *other,
                                               cx_cut_ begin, cx_cut_ end) {
      const int of_a = cx_up_to_(end.a - begin.a, CX_TILE_);
      const cx_short_cut_ ends = {of_a, of_a + cx_up_to_(end.b - begin.b, CX_TILE_ - of_a)};
      cx_stage_(how, tile, ends.b, in, begin.a, of_a, other, begin.b);
      return ends;
    }

    /* Replaces each of a row of counts by the total of those before it, and returns that of all. */
    static inline int cx_scan_row_(int *counts) {
      int total = 0;
      for (int k = 0; k < CX_ROW_; ++k) {
        const int count = counts[k];
        counts[k] = total;
        total += count;
      }
      return total;
    })
/* clang-format on */

_Static_assert(CX_TEAM_ / CX_ROW_ == CX_ROW_, "the counts of a team's lanes are a square");

CX_FOR_KERNEL(count_set_tiles, (t),
              (SET_PARAMS, (const cx_cut_ *, cuts), (int, keeps), (int64_t *, counts), (cx_lane_start_ *, starts)), {
                cx_key_ tile[CX_TILE_ROOM_];
                cx_short_cut_ from[CX_STARTS_];
                int kept[CX_ROW_][CX_ROW_ + 1], rows[CX_ROW_ + 1];
                const cx_short_cut_ ends = cx_stage_sets_(&how, tile, in, other, cuts[t], cuts[t + 1]);
                CX_EACH(lane, 0, CX_TEAM_) {
                  cx_cut_tile_(&how, &from[lane], tile, ends.a, ends.b, (int)lane * CX_SHARE_);
                  if (lane == 0) from[CX_TEAM_] = ends;
                }
                CX_EACH(lane, 0, CX_TEAM_) {
                  cx_share_ unused;
                  kept[lane / CX_ROW_][lane % CX_ROW_] = __builtin_popcount(cx_walk_share_(
                      &how, &unused, tile, from[lane].a, from[lane].b, from[lane + 1].a, from[lane + 1].b, keeps));
                }
                CX_EACH(row, 0, CX_ROW_) rows[row] = cx_scan_row_(kept[row]);
                CX_EACH(only, 0, 1) rows[CX_ROW_] = cx_scan_row_(rows);
                CX_EACH(lane, 0, CX_STARTS_) {
                  const int place = rows[lane / CX_ROW_] + (lane < CX_TEAM_ ? kept[lane / CX_ROW_][lane % CX_ROW_] : 0);
                  const cx_lane_start_ start = {(uint16_t)from[lane].a, (uint16_t)from[lane].b, (uint16_t)place};
                  starts[t * CX_STARTS_ + lane] = start;
                  if (lane == CX_TEAM_) counts[t] = place;
                }
              })

CX_FOR_KERNEL(write_set_tiles, (t),
              (SET_PARAMS, (const cx_cut_ *, cuts), (int, keeps), (const int64_t *, counts),
               (const cx_lane_start_ *, starts), (void *, out), (int64_t, room)),
              {
                const cx_cut_ begin = cuts[t], end = cuts[t + 1];
                const int64_t place = t > 0 ? counts[t - 1] : 0;
                const int count = cx_up_to_(cx_least_(counts[t], room) - place, CX_TILE_);
                if (count == 0) return;
                cx_key_ tile[CX_TILE_ROOM_];
                cx_share_ keys[CX_TEAM_];
                unsigned kept[CX_TEAM_];
                cx_stage_sets_(&how, tile, in, other, begin, end);
                CX_EACH(lane, 0, CX_TEAM_) {
                  const cx_lane_start_ from = starts[t * CX_STARTS_ + lane], to = starts[t * CX_STARTS_ + lane + 1];
                  cx_share_ own = {0};
                  kept[lane] = cx_walk_share_(&how, &own, tile, from.a, from.b, to.a, to.b, keeps);
                  keys[lane] = own;
                }
                CX_EACH(lane, 0, CX_TEAM_) {
                  const cx_share_ own = keys[lane];
                  int at = starts[t * CX_STARTS_ + lane].place;
                  for (int k = 0; k < CX_SHARE_; ++k)
                    if (kept[lane] & 1U << k) cx_move_key_(&how, tile, at++, own.at, k);
                }
                cx_unstage_(&how, out, place, tile, count);
              })

cx_sender *team_set(composer *c) {
  const cx_algorithm *a = c->a;
  const int keeps = kept_by(a->kind);
  if (!suits_teams(c) || room_for_set(a) == 0) return NULL;
  const cx_tiles_ tiles = tiles_of_sets(a);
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
