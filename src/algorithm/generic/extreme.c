/* The least and the greatest element, by the rounds of a tournament. */
#include "algorithm/generic/versions.h"
#include "algorithm/sizing.h"

/* Group g has the entrants g * spacing + k * stride, for k < size. In the first round they are the elements. */
SIZABLE_FOR_KERNEL(pick_winners, (g),
                   ((cx_how_, how), (int64_t *, winners), (const int64_t *, entrants), (const void *, in),
                    (int64_t, count), (int64_t, size), (int64_t, spacing), (int64_t, stride), (bool, greatest)),
                   (count = *live; if (spacing == 1) stride = (count + size - 1) / size), {
                     int64_t best = entrants ? entrants[g * spacing] : g * spacing;
                     for (int64_t k = 1; k < size && g * spacing + k * stride < count; ++k) {
                       const int64_t at = g * spacing + k * stride;
                       const int64_t next = entrants ? entrants[at] : at;
                       const int64_t earlier = next < best ? next : best;
                       const int64_t later = next < best ? best : next;
                       best = cx_before_(&how, in, greatest ? earlier : later, in, greatest ? later : earlier)
                                  ? later
                                  : earlier;
                     }
                     winners[g] = best;
                   })

cx_sender *compose_extreme(composer *c) {
  const cx_algorithm *a = c->a;
  if (a->n <= 1) return CX_JUST(int64_t, 0);
  const int64_t size = compose_tile(c);
  cx_sender *rounds = cx_pass();
  const int64_t *entrants = NULL;
  int shift = 0; /* an entrant stands for 2^shift elements */
  for (int64_t count = a->n, groups; count > 1; count = groups) {
    groups = tile_count(count, size);
    const int next_shift = shift + __builtin_ctzll((uint64_t)size);
    int64_t *winners = compose_scratch(c, groups, sizeof *winners);
    /* Neighbouring threads of a GPU read neighbouring elements. */
    cx_sender *round =
        SIZABLE_FOR(live_tile_count(c, shift), pick_winners, live_range(live_tile_count(c, next_shift), groups),
                    .how = c->how, .winners = winners, .entrants = entrants, .in = a->in.data, .count = count,
                    .size = size, .spacing = c->for_device ? 1 : size, .stride = c->for_device ? groups : 1,
                    .greatest = a->kind == CX_ALGORITHM_MAX_ELEMENT);
    rounds = cx_pipe(rounds, compose_step(c, round));
    entrants = winners;
    shift = next_shift;
  }
  return cx_pipe(rounds, compose_result(entrants));
}
