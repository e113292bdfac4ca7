/* The least and the greatest element, by a tournament in which a team takes a group of thousands. */
#include "algorithm/sizing.h"
#include "algorithm/teams/versions.h"

/* A group is long enough to repay the meeting of its judges, and the second round is then one team. */
enum { MIN_GROUP_SHIFT = 12, MAX_GROUP_SHIFT = 30, MAX_GROUPS = 2048 };

CX_SHARED(
    enum {CX_JUDGES_ = 256, CX_HEARD_AT_ONCE_ = 8, CX_PANEL_ = 16};

    static inline bool cx_beats_(const cx_how_ *how, bool greatest, const void *a, int i, const void *b, int j) {
      return greatest ? cx_before_(how, b, j, a, i) : cx_before_(how, a, i, b, j);
    }

    /* Finds the best of every CX_JUDGES_-th key from `place`, and returns its place. */
    static inline int cx_judge_(const cx_how_ *how, bool greatest, cx_key_ *best, const void *in, int64_t begin,
                                int place, int size) {
      cx_move_key_(how, best, 0, in, begin + place);
      for (int first = place; first < size; first += CX_HEARD_AT_ONCE_ * CX_JUDGES_) {
        cx_key_ held[CX_HEARD_AT_ONCE_];
        for (int k = 0; k < CX_HEARD_AT_ONCE_; ++k) {
          cx_move_key_(how, held, k, best, 0);
          if (k * CX_JUDGES_ < size - first) cx_move_key_(how, held, k, in, begin + first + k * CX_JUDGES_);
        }
        for (int k = 0; k < CX_HEARD_AT_ONCE_; ++k) {
          if (k * CX_JUDGES_ >= size - first || !cx_beats_(how, greatest, held, k, best, 0)) continue;
          cx_move_key_(how, best, 0, held, k);
          place = first + k * CX_JUDGES_;
        }
      }
      return place;
    }

    /* The winner of a panel's entrants, every `stride`-th from `first`. Among equals it has the least place. */
    static inline int cx_winner_(const cx_how_ *how, bool greatest, const void *keys, const int *places, int first,
                                 int stride, int end) {
      int best = first;
      for (int k = first + stride; k < end && k < first + CX_PANEL_ * stride; k += stride)
        if (places[k] < places[best] ? !cx_beats_(how, greatest, keys, best, keys, k)
                                     : cx_beats_(how, greatest, keys, k, keys, best))
          best = k;
      return best;
    })

/* `entrants` has the indices of the keys, in ascending order; without it, they are the elements. */
SIZABLE_FOR_KERNEL(judge_groups, (g),
                   ((cx_how_, how), (int64_t *, winners), (void *, winning_keys), (const int64_t *, entrants),
                    (const void *, in), (int64_t, count), (int, group), (bool, greatest)),
                   (count = *live), {
                     const int64_t begin = g * group;
                     const int size = count - begin < group ? (int)(count - begin) : group;
                     const int judges = size < CX_JUDGES_ ? size : CX_JUDGES_;
                     cx_key_ keys[CX_JUDGES_];
                     int places[CX_JUDGES_];
                     CX_EACH(judge, 0, judges) {
                       cx_key_ best;
                       places[judge] = greatest ? cx_judge_(&how, true, &best, in, begin, (int)judge, size)
                                                : cx_judge_(&how, false, &best, in, begin, (int)judge, size);
                       cx_move_key_(&how, keys, judge, &best, 0);
                     }
                     CX_EACH(panel, 0, size > CX_PANEL_ ? CX_PANEL_ : 0) {
                       const int best = cx_winner_(&how, greatest, keys, places, (int)panel, CX_PANEL_, judges);
                       if (best != panel) cx_move_key_(&how, keys, panel, keys, best);
                       places[panel] = places[best];
                     }
                     CX_EACH(only, 0, 1) {
                       const int best = cx_winner_(&how, greatest, keys, places, 0, 1, judges);
                       const int64_t at = size > 0 ? begin + places[best] : begin;
                       winners[g] = entrants ? entrants[at] : at;
                       if (size > 0) cx_move_key_(&how, winning_keys, g, keys, best);
                     }
                   })

cx_sender *team_extreme(composer *c) {
  const cx_algorithm *a = c->a;
  if (!suits_teams(c) || a->n <= 1) return NULL;
  cx_sender *rounds = cx_pass();
  const int64_t *entrants = NULL;
  const void *keys = a->in.data;
  int shift = 0; /* an entrant stands for 2^shift elements */
  for (int64_t count = a->n, groups; count > 1; count = groups) {
    int group_shift = MIN_GROUP_SHIFT;
    while (group_shift < MAX_GROUP_SHIFT && (count - 1) >> group_shift >= MAX_GROUPS) ++group_shift;
    groups = tile_count(count, 1 << group_shift);
    int64_t *winners = compose_scratch(c, groups, sizeof *winners);
    void *winning_keys = compose_scratch(c, groups, a->in.element_size);
    const cx_range range = cx_lanes(live_range(live_tile_count(c, shift + group_shift), groups), CX_JUDGES_);
    rounds = cx_pipe(
        rounds,
        compose_step(c, SIZABLE_FOR(live_tile_count(c, shift), judge_groups, range, .how = c->how, .winners = winners,
                                    .winning_keys = winning_keys, .entrants = entrants, .in = keys, .count = count,
                                    .group = 1 << group_shift, .greatest = a->kind == CX_ALGORITHM_MAX_ELEMENT)));
    entrants = winners;
    keys = winning_keys;
    shift += group_shift;
  }
  return cx_pipe(rounds, compose_result(entrants));
}
