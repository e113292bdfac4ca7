/* The least and the greatest element, by a tournament in which a team takes a group of thousands. */
#include "algorithm/sizing.h"
#include "algorithm/teams/versions.h"

CX_SHARED(
    enum {CX_JUDGES_ = 256, CX_ENTRANTS_OF_A_JUDGE_ = 16, CX_GROUP_ = CX_JUDGES_ * CX_ENTRANTS_OF_A_JUDGE_,
          CX_PANEL_ = 16};

    static inline bool cx_beats_(const cx_how_ *how, bool greatest, const void *a, int i, const void *b, int j) {
      return greatest ? cx_before_(how, b, j, a, i) : cx_before_(how, a, i, b, j);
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

/* Without `entrants`, they are the elements. They are in ascending order. */
SIZABLE_FOR_KERNEL(judge_groups, (g),
                   ((cx_how_, how), (int64_t *, winners), (const int64_t *, entrants), (const void *, in),
                    (int64_t, count), (bool, greatest)),
                   (count = *live), {
                     const int64_t begin = g * CX_GROUP_;
                     const int size = count - begin < CX_GROUP_ ? (int)(count - begin) : CX_GROUP_;
                     const int judges = size < CX_JUDGES_ ? size : CX_JUDGES_;
                     cx_key_ keys[CX_JUDGES_];
                     int places[CX_JUDGES_];
                     CX_EACH(judge, 0, size > 1 ? judges : 0) {
                       cx_key_ held[CX_ENTRANTS_OF_A_JUDGE_], best;
                       for (int k = 0; k < CX_ENTRANTS_OF_A_JUDGE_; ++k) {
                         const int place = (int)judge + k * CX_JUDGES_;
                         const int64_t at = begin + (place < size ? place : judge);
                         cx_move_key_(&how, held, k, in, entrants ? entrants[at] : at);
                       }
                       int turn = 0;
                       cx_move_key_(&how, &best, 0, held, 0);
                       for (int k = 1; k < CX_ENTRANTS_OF_A_JUDGE_; ++k) {
                         if (judge + k * CX_JUDGES_ >= size || !cx_beats_(&how, greatest, held, k, &best, 0)) continue;
                         cx_move_key_(&how, &best, 0, held, k);
                         turn = k;
                       }
                       cx_move_key_(&how, keys, judge, &best, 0);
                       places[judge] = (int)judge + turn * CX_JUDGES_;
                     }
                     CX_EACH(panel, 0, size > CX_PANEL_ ? CX_PANEL_ : 0) {
                       const int best = cx_winner_(&how, greatest, keys, places, (int)panel, CX_PANEL_, judges);
                       if (best != panel) cx_move_key_(&how, keys, panel, keys, best);
                       places[panel] = places[best];
                     }
                     CX_EACH(only, 0, 1) {
                       const int64_t at =
                           size > 1 ? begin + places[cx_winner_(&how, greatest, keys, places, 0, 1, judges)] : begin;
                       winners[g] = entrants ? entrants[at] : at;
                     }
                   })

cx_sender *team_extreme(composer *c) {
  const cx_algorithm *a = c->a;
  if (!suits_teams(c) || a->n <= 1) return NULL;
  cx_sender *rounds = cx_pass();
  const int64_t *entrants = NULL;
  int shift = 0; /* an entrant stands for 2^shift elements */
  for (int64_t count = a->n, groups; count > 1; count = groups) {
    groups = tile_count(count, CX_GROUP_);
    const int next_shift = shift + __builtin_ctz(CX_GROUP_);
    int64_t *winners = compose_scratch(c, groups, sizeof *winners);
    const cx_range range = cx_lanes(live_range(live_tile_count(c, next_shift), groups), CX_JUDGES_);
    rounds =
        cx_pipe(rounds, compose_step(c, SIZABLE_FOR(live_tile_count(c, shift), judge_groups, range, .how = c->how,
                                                    .winners = winners, .entrants = entrants, .in = a->in.data,
                                                    .count = count, .greatest = a->kind == CX_ALGORITHM_MAX_ELEMENT)));
    entrants = winners;
    shift = next_shift;
  }
  return cx_pipe(rounds, compose_result(entrants));
}
