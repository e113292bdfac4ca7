/* Bodies as people write them, and the corners of what a team must do. */
#undef NDEBUG
#include "case.h"

#include <assert.h>
#include <math.h>
#include <string.h>

/* clang-format off */
CX_SHARED(
    typedef struct candidate {
      uint32_t size;
      int64_t row;
    } candidate;

    typedef struct view {
      uint32_t *cells;
      int count;
    } view;

    static uint32_t dot(const uint32_t *a, const uint32_t *b, int count) {
      uint32_t sum = 0;
      CX_EACH_REDUCE(k, 0, count, sum, CX_SUM) sum += a[k] * b[k];
      return sum;
    }

    static void scale(view v, uint32_t by) { CX_EACH(k, 0, v.count) v.cells[k] *= by; }

    static void add_to(uint32_t *sum, uint32_t term) { *sum += term; }

    static uint32_t draw(uint32_t *state, uint32_t *log) { return *log += *state = *state * 69069 + 1; }

    static uint32_t count_above(const uint32_t *cells, uint32_t count) {
      CX_EACH(k, 0, 50) if (cells[k] > 500) cx_atomic_add(&count, 1);
      return count;
    }

    static void add_all(uint32_t *sum, const uint32_t *terms) { CX_EACH(k, 0, 9) *sum += terms[k]; }

    static uint32_t first_of(const uint32_t *cells, int count) {
      CX_EACH(k, 0, count) assert(cells[k] < 5000);
      return cells[0];
    }

    static uint32_t second_of(const uint32_t *cells, int count) {
      CX_EACH(k, 1, count) assert(cells[k] != 54321);
      return cells[1];
    }

    static uint32_t halve(uint32_t *cells, int count) {
      CX_EACH(k, 0, count / 2) cells[k] += cells[k + count / 2];
      return count > 2 ? halve(cells, count / 2) : cells[0];
    })
/* clang-format on */

CX_REDUCER(larger, (candidate, a, b), (0, INT64_MAX),
           { return b.size > a.size || (b.size == a.size && b.row < a.row) ? b : a; })

TEAM_CASE(ragged_row, {
  uint32_t sum = 5;
  CX_EACH_REDUCE(k, in[i % 256] % 7, in[i % 256] % 200, sum, CX_SUM) sum += mine[k] * in[mine[k] % 256];
  mine[0] = sum;
  total += sum * in[0];
})

TEAM_CASE(transpose, {
  uint32_t tile[16][17];
  CX_EACH(y, 0, 16) CX_EACH(x, 0, 16) tile[y][x] = mine[16 * y + x];
  CX_EACH(y, 0, 16) CX_EACH(x, 0, 16) mine[16 * y + x] = tile[x][y];
})

TEAM_CASE(product_in_tiles, {
  uint32_t left[16][4], right[4][16], sum[16][16] = {{0}};
  for (int first = 0; first < 16; first += 4) {
    CX_EACH(y, 0, 16) CX_EACH(k, 0, 4) left[y][k] = in[16 * y + first + k];
    CX_EACH(k, 0, 4) CX_EACH(x, 0, 16) right[k][x] = mine[16 * (first + k) + x];
    for (int k = 0; k < 4; ++k) CX_EACH(y, 0, 16) CX_EACH(x, 0, 16) sum[y][x] += left[y][k] * right[k][x];
  }
  CX_EACH(y, 0, 16) CX_EACH(x, 0, 16) mine[16 * y + x] = sum[y][x];
})

TEAM_CASE(elimination, {
  uint32_t a[12][13];
  CX_EACH(y, 0, 12) CX_EACH(x, 0, 12) a[y][x] = mine[12 * y + x];
  for (int k = 0; k < 12; ++k) {
    candidate best = {0, k};
    CX_EACH_REDUCE(y, k, 12, best, larger) best = larger(best, (candidate){a[y][k] % 5, y});
    mine[200 + k] = (uint32_t)best.row;
    CX_EACH(x, 0, 12) {
      const uint32_t moved = a[k][x];
      a[k][x] = a[best.row][x];
      a[best.row][x] = moved;
    }
    if (a[k][k] % 31 == 0) return;
    CX_EACH(y, k + 1, 12) CX_EACH(x, k + 1, 12) a[y][x] = a[y][x] * a[k][k] - a[y][k] * a[k][x];
  }
  CX_EACH(y, 0, 12) CX_EACH(x, 0, y + 1) mine[12 * y + x] = a[y][x];
})

TEAM_CASE(helpers_in_expressions, {
  mine[1] += 3 * dot(in, in + 1, n) + in[2];
  if (dot(mine, in, 5) % 2) scale((view){mine, n}, dot(mine, mine, 100));
  for (int tries = 0; tries < 5 && dot(mine, in, 3) % 4; ++tries) ++mine[tries % 3];
})

TEAM_CASE(outer_statements_happen_once, {
  uint32_t state = mine[9], kept[4] = {1, 2};
  cx_atomic_add(common, 1);
  const uint32_t ticket = cx_atomic_add(&mine[0], 7);
  for (int k = 1; k < 20; ++k) mine[k] += mine[k - 1];
  CX_EACH(k, 20, 60) mine[k] += ticket + mine[k % 20] + kept[k % 4];
  kept[3] = draw(&state, mine + 1);
  memcpy(mine + 100, kept, sizeof kept);
  CX_EACH(k, 60, 70) mine[k] = state + mine[100 + k % 4] + count_above(in, 2);
  mine[2] = count_above(mine, state);
  total += 1;
})

TEAM_CASE(accumulators_anywhere, {
  if (mine[0] > most) most = mine[0];
  CX_EACH(y, 0, n) {
    total += mine[y];
    CX_EACH(x, 0, 3) add_to(&total, in[x + y]);
    if (mine[y + 100] > most) most = mine[y + 100];
  }
  if (i % 2) return;
  uint32_t least = 900, product = 3;
  CX_EACH_REDUCE(y, 0, 3, least, CX_MIN) CX_EACH_REDUCE(x, 0, n, product, CX_PRODUCT) {
    if (x == y) continue;
    least = mine[40 * y + x] < least ? mine[40 * y + x] : least;
    product *= mine[x] | 1;
  }
  total += least + product;
})

TEAM_CASE(objects_in_common, {
  struct {
    uint32_t counts[8], spare : 5;
  } s = {.counts = {[2] = dot(in, mine, 4)}, .spare = 3};
  uint32_t aligned[40] __attribute__((aligned(64))), found = 0;
  const view v = {aligned, 40};
  CX_EACH(k, 0, 40) {
    v.cells[k] = mine[k] + (uint32_t)((uintptr_t)aligned % 64);
    cx_atomic_add(&s.counts[mine[k] % 8], 1);
    if (mine[k] % 3 == 0) cx_atomic_add(&found, 1);
  }
  s.spare += found;
  scale(v, s.spare);
  CX_EACH(k, 0, 40) mine[k] = aligned[39 - k] + s.counts[k % 8];
})

TEAM_CASE(bounds_of_any_type, {
  const size_t count = (size_t)n;
  CX_EACH(k, -3, 2) mine[k + 3] += 1;
  CX_EACH(k, 5, 5) mine[k] += 1;
  CX_EACH(k, 0, (int64_t)count) mine[k] += 10;
  CX_EACH(k, 1, sqrt(n)) mine[k] += 100;
  CX_EACH(z, 0, 3) CX_EACH(y, 1, 6) CX_EACH(x, 0, 7) mine[49 * z + 7 * y + x] += 1000;
  CX_EACH(z, 0, n % 4) CX_EACH(y, z, n / 6) CX_EACH(x, in[y] % 3, n / 5) mine[49 * z + 7 * y + x] += 10000;
  CX_EACH(y, 0, n - 37) CX_EACH(x, 0, 10 / (n - 37)) mine[x] = 0;
  CX_EACH(y, 0, 4) CX_EACH(x, cx_atomic_add(&mine[200 + y], 1) % 2, 4) mine[210 + 4 * y + x] += 1;
})

TEAM_CASE(more_than_a_block_holds, {
  uint32_t large[70000];
  CX_EACH(k, 0, 70000) large[k] = in[k % 256] + (uint32_t)(k + i);
  CX_EACH(k, 0, 256) mine[k] += large[69999 - 271 * k];
})

TEAM_CASE(assertions_that_hold, {
  assert(dot(in, in, 2) == in[0] * in[0] + in[1] * in[1]);
  CX_EACH(k, 0, n) {
    assert(in[k] < 1000);
    mine[k] += 1;
  }
})

TEAM_CASE(assertions_in_helpers, {
  CX_EACH(k, 0, 4) mine[k] += second_of(in + 1, 4);
  assert(first_of(mine + 9, 4) < 1000);
  assert(i != 1 || second_of(common, 2) != 12345);
})

TEAM_CASE(helper_folds_into_an_accumulator, {
  uint32_t *sum = &total;
  add_all(sum, mine);
  CX_EACH(k, 0, n) *sum += in[k];
})

TEAM_CASE_WITH_OBSTACLE(accumulator_escapes, "`total` is folded into through a pointer", {
  const view v = {&total, 1};
  CX_EACH(k, 0, n) *v.cells += mine[k];
})

TEAM_CASE_WITH_OBSTACLE(recursion, "`halve` is recursive", { total += halve(mine, 64); })
