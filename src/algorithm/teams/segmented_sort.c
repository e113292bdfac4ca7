/* A team sorts all the segments that begin in its window, except for a last one that does not fit in the tile. The
 * generic version then sorts all that are long enough to be such, unless there was none. */
#include "algorithm/generic/segments.h"
#include "algorithm/generic/versions.h"
#include "algorithm/teams/tile_sort.h"

CX_SHARED(enum {CX_WINDOW_ = CX_TILE_ * 4 / 5};)

/* The first segment that begins in the window or after it; or `m`. */
CX_FOR_KERNEL(find_first_segments, (t),
              ((cx_how_, how), (const void *, offsets), (int64_t, m), (int64_t *, firsts), (int64_t *, longest)), {
                const int64_t before = t * CX_WINDOW_ - 1;
                const bool is_first = t == 0 || before < cx_offset_(&how, offsets, 0);
                firsts[t] = is_first ? 0 : cx_segment_of_(&how, offsets, 0, m, before) + 1;
                if (t == 0) *longest = 0;
              })

SIZABLE_FOR_KERNEL(sort_short_segments, (t),
                   ((cx_how_, how), (int64_t, n), (void *, keys), (const void *, offsets), (const int64_t *, firsts),
                    (int64_t *, longest)),
                   (n = *live), {
                     const int64_t window = t * CX_WINDOW_, first = firsts[t], after = firsts[t + 1];
                     if (window >= n || first >= after) return;
                     const int64_t room = cx_least_(window + CX_TILE_, n);
                     const int64_t begin = cx_offset_within_(&how, offsets, first, window, room);
                     int64_t end = cx_offset_within_(&how, offsets, after, begin, n);
                     if (end > room) {
                       const int64_t last = cx_offset_within_(&how, offsets, after - 1, begin, room);
                       cx_atomic_max(longest, end - last > CX_TILE_ ? end - last : (int64_t)CX_TILE_);
                       end = last;
                     }
                     cx_key_ tile[CX_TILE_ROOM_];
                     cx_span_ segments[CX_TEAM_];
                     const int count = (int)(end - begin);
                     cx_stage_run_(&how, tile, keys, begin, count);
                     CX_EACH(lane, 0, CX_TEAM_) {
                       const int first_place = (int)lane * CX_SHARE_,
                                 end_place = cx_within_(first_place + CX_SHARE_, 0, count);
                       unsigned linked = 0;
                       cx_span_ around = cx_make_span_(count, count);
                       int64_t s = first;
                       for (int at = first_place, next; at < end_place; at = next) {
                         if (at == first_place || cx_offset_(&how, offsets, s + 1) <= begin + at)
                           s = cx_segment_of_(&how, offsets, s, after, begin + at);
                         const cx_span_ segment =
                             cx_make_span_((int)(cx_offset_within_(&how, offsets, s, begin, begin + at) - begin),
                                           (int)(cx_offset_within_(&how, offsets, s + 1, begin + at + 1, end) - begin));
                         if (at == first_place) around = segment;
                         next = segment.end < end_place ? segment.end : end_place;
                         linked |= cx_places_in_share_((int)lane, at, next - 1);
                       }
                       if (linked) cx_sort_share_(&how, tile, NULL, (int)lane, linked);
                       segments[lane] = around;
                     }
                     cx_merge_shares_(&how, tile, NULL, segments, count);
                     cx_unstage_(&how, keys, begin, tile, count);
                   })

cx_sender *team_segmented_sort(composer *c) {
  const cx_algorithm *a = c->a;
  if (!suits_teams(c) || a->m == 0 || a->n <= 1) return NULL;
  const int64_t count = tile_count(a->n, CX_WINDOW_);
  int64_t *firsts = compose_scratch(c, count + 1, sizeof *firsts), *longest = compose_scratch(c, 1, sizeof *longest);
  cx_sender *search =
      compose_step(c, CX_FOR(find_first_segments, cx_range1(count + 1), .how = c->how, .offsets = a->other.data,
                             .m = a->m, .firsts = firsts, .longest = longest));
  cx_sender *sort = compose_step(c, SIZABLE_FOR(c->live, sort_short_segments, in_teams(each_tile_of(c, count)),
                                                .how = c->how, .n = a->n, .keys = a->keys.data,
                                                .offsets = a->other.data, .firsts = firsts, .longest = longest));
  return cx_pipe(search, sort,
                 a->n > CX_TILE_ ? sort_segments_longer_than(c, CX_TILE_ - CX_WINDOW_, longest) : cx_pass());
}
