/* A body that is long and branches often, as in Monte Carlo transport. */
#include "gpu/generated/subjects.h"

#include <math.h>

/* clang-format off */
CX_SHARED(
  static inline double next_uniform(uint64_t *state) {
    uint64_t z = *state += 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 32) * 0xd6e8feb86659fd93U;
    return (double)((z ^ z >> 32) >> 11) / 0x1p53;
  }

  /* A rare and costly event. */
  static inline double resonance(double energy, double width) {
    double sum = 0;
    for (int level = 1; level <= 10; ++level) {
      const double gap = energy - 0.1 * level;
      sum += exp(-width * level) * cos(gap * level) / (1 + gap * gap + width * width);
    }
    return sum;
  }

  static inline double walk(int64_t number) {
    uint64_t state = (uint64_t)number << 20;
    const int steps = next_uniform(&state) < 0.125 ? 256 : 16;
    double energy = 1, score = 0;
    for (int step = 0; step < steps; ++step) {
      const double chance = next_uniform(&state), angle = sqrt(energy) * (step + next_uniform(&state));
      score += 2 + sin(angle - atan(angle)) + cos(angle + atan(energy / (1 + angle)));
      score += chance < 0.01 ? resonance(energy, chance) : chance / (1 + energy);
      energy *= 0.99 + 0.01 * chance;
    }
    return score;
  }
)
/* clang-format on */

CX_REDUCE_KERNEL(add_walks, (i), (), (double, total, CX_SUM), { total += walk(i); })
CX_FOR_KERNEL(store_walks, (i), ((double *, scores)), { scores[i] = walk(i); })

cx_sender *walks_reduced(int64_t n, double *total) {
  return cx_pipe(CX_REDUCE(add_walks, cx_range1(n)), CX_INTO(total));
}

cx_sender *walks_stored(int64_t n, double *scores, double *total) {
  return cx_pipe(CX_FOR(store_walks, cx_range1(n), .scores = scores), CX_REDUCE_ARRAY(double, scores, n, CX_SUM),
                 CX_INTO(total));
}
