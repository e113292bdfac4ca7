/* Grid codes as people write them, in a GPU's overlapped tiles. Each must give the untiled bits. */
#include "harness/steps.h"
#include "support.h"

#include <stdlib.h>
#include <string.h>

CX_SHARED(
    enum {NZ = 30, NY = 150, NX = 170, CELLS = NY * NX};

    typedef struct { float u, v; } pair; typedef struct {
      float *ez, *hx, *hy;
      const float *gain;
    } waves;
    typedef struct { uint8_t level : 5, material : 3; } site; typedef struct __attribute__((packed)) {
      uint8_t age;
      uint32_t mass;
    } grain;

    static inline int wrap(int k, int n) { return (k + n) % n; }

    static inline float slope(const float *f, int y, int x, int up, int right) {
      return f[wrap(y + up, NY) * NX + wrap(x + right, NX)] - f[y * NX + x];
    })

enum { ARRAYS = 4, ARRAY_BYTES = CELLS * sizeof(double) };

CX_FOR_KERNEL(diffuse, (y, x), ((const double, u, [NY][NX]), (double, v, [NY][NX]), (const double, k, [NY][NX])), {
  v[y][x] = u[y][x] + 0.1 * k[y][x] * (u[y - 1][x] + u[y + 1][x] + u[y][x - 1] + u[y][x + 1] - 4 * u[y][x]);
})

CX_FOR_KERNEL(diffuse_from_zero, (y, x), ((const double, u, [NY][NX]), (double, v, [NY][NX])),
              { v[y + 2][x + 1] = 0.25 * (u[y][x + 1] + u[y + 3][x + 1] + u[y + 2][x] + u[y + 2][x + 3]); })

CX_FOR_KERNEL(advect, (y, x), ((const double, u, [NY][NX]), (double, v, [NY][NX])),
              { v[y][x] = 0.125 * u[y - 2][x] + 0.5 * u[y - 1][x] + 0.375 * u[y + 1][x]; })

CX_FOR_KERNEL(diffuse_clamped, (y, x), ((const double, u, [NY][NX]), (double, v, [NY][NX])), {
  const int64_t left = x > 0 ? x - 1 : 0, up = y + 1 < NY ? y + 1 : y;
  v[y][x] = 0.5 * (u[y][left] + u[up][x]);
})

CX_FOR_KERNEL(diffuse_in_channel, (y, x),
              ((const double, u, [NY][NX]), (double, v, [NY][NX]), (const double, k, [NY][NX])), {
                double sum = k[y][wrap((int)x - 1, NX)] * u[y][wrap((int)x - 1, NX)];
                if (x == NX - 1) sum += k[y][x] * u[y][0];
                else sum += k[y][x] * u[y][x + 1];
                if (y > 0) sum += u[y - 1][x];
                if (y < NY - 1) sum += u[y + 1][x];
                v[y][x] = sum / 4 + (double)(y + 2 * x) / CELLS;
              })

CX_FOR_KERNEL(mirror_walls, (k), ((double, u, [NY][NX])), {
  u[0][k] = u[1][k];
  u[NY - 1][k] = u[NY - 2][k];
  u[k][0] = u[k][1];
  u[k][NX - 1] = u[k][NX - 2];
})

CX_FOR_KERNEL(mirror_left_wall, (y), ((double, u, [NY][NX])), { u[y][0] = u[y][1]; })

CX_THEN_KERNEL(pulse, ((double *, at), (const int64_t *, round)), { *at += (double)(*round % 5); })

CX_THEN_KERNEL(drive, ((float *, at), (const int64_t *, round)), { *at = (float)(*round % 3); })

CX_FOR_KERNEL(step_h, (y, x), ((waves, w)), {
  const int i = (int)(y * NX + x);
  w.hx[i] -= w.gain[i] * slope(w.ez, (int)y, (int)x, 1, 0);
  w.hy[i] += w.gain[i] * slope(w.ez, (int)y, (int)x, 0, 1);
})

CX_FOR_KERNEL(step_e, (y, x), ((waves, w)),
              { w.ez[y * NX + x] += 0.3F * (slope(w.hx, (int)y, (int)x, -1, 0) - slope(w.hy, (int)y, (int)x, 0, -1)); })

CX_FOR_KERNEL(live, (y, x), ((const uint8_t, now, [NY][NX]), (uint8_t, next, [NY][NX]), (const uint8_t *, rule)), {
  int count = 0;
  for (int dy = -1; dy <= 1; ++dy)
    for (int dx = -1; dx <= 1; ++dx)
      if (dy || dx) count += now[(y + dy + NY) % NY][(x + dx + NX) % NX] & 1;
  next[y][x] = rule[2 * count + (now[y][x] & 1)];
})

CX_FOR_KERNEL(react, (y, x), ((const pair, c, [NY][NX]), (pair, next, [NY][NX])), {
  const pair own = c[y][x];
  next[y][x].u = 0.5F * own.u + 0.25F * (c[y][x - 1].u + c[y + 1][x].v);
  next[y][x].v = 0.5F * own.v + 0.25F * (c[y - 1][x].v + c[y][x + 1].u);
})

CX_FOR_KERNEL(relax_colour, (y, x), ((double, u, [NY][NX]), (const double, solid, [NY][NX]), (int, colour)), {
  if ((y + x) % 2 != colour || solid[y][x] > 0.9) return;
  u[y][x] = 0.25 * (u[y - 1][x] + u[y + 1][x] + u[y][x - 1] + u[y][x + 1]);
})

CX_FOR_KERNEL(diffuse_solid, (z, y, x), ((const float, u, [NZ][NZ][NZ]), (float, v, [NZ][NZ][NZ])), {
  v[z][y][x] =
      (u[z - 1][y][x] + u[z + 1][y][x] + u[z][y - 1][x] + u[z][y + 1][x] + u[z][y][x - 1] + u[z][y][x + 1]) / 6;
})

CX_FOR_KERNEL(average, (y, x), ((int, reach), (const double, u, [NY][NX]), (double, v, [NY][NX])), {
  double sum = 0;
  for (int k = -reach; k <= reach; ++k) sum += u[y][x + k];
  v[y][x] = sum / (2 * reach + 1);
})

CX_FOR_KERNEL(level_out, (y, x), ((const site, now, [NY][NX]), (site, next, [NY][NX])),
              { next[y][x].level = now[y - 1][x].level + now[y][x + 1].level + now[y][x].material; })

CX_FOR_KERNEL(settle, (y, x), ((const grain, now, [NY][NX]), (grain, next, [NY][NX])), {
  next[y][x].age = now[y + 1][x].age + 1;
  next[y][x].mass = now[y][x - 1].mass / 2 + now[y][x].age;
})

CX_FOR_KERNEL(halve, (y, x), ((double, u, [NY][NX]), (int64_t, corner)), { u[y - corner][x - corner] /= 2; })

CX_THEN_KERNEL(advance, ((double *, level)), { *level += 0.125; })

CX_THEN_KERNEL(regulate, ((double *, at), (const double *, beside), (const double *, level)),
               { *at = *(*at > 2 ? beside : level); })

CX_THEN_KERNEL(is_even, ((const int64_t *, round), (bool *, even)), { *even = *round % 2 == 0; })

/* ---- Rounds ---- */

typedef cx_sender *round_fn(void *const a[ARRAYS]);

static cx_range inner(void) { return cx_slice2(1, NY - 1, 1, NX - 1); }
static cx_sender *swapped(cx_sender *step, void *const *a) { return cx_pipe(step, cx_swap(a[0], a[1], ARRAY_BYTES)); }
static cx_sender *diffusion(void *const *a) { return CX_FOR(diffuse, inner(), .u = a[0], .v = a[1], .k = a[2]); }

static cx_sender *between_walls(void *const *a) { return swapped(diffusion(a), a); }

static cx_sender *counted_from_zero(void *const *a) {
  return swapped(CX_FOR(diffuse_from_zero, cx_range2(NY - 3, NX - 3), .u = a[0], .v = a[1]), a);
}

static cx_sender *clamped(void *const *a) {
  return swapped(CX_FOR(diffuse_clamped, cx_range2(NY, NX), .u = a[0], .v = a[1]), a);
}

static cx_sender *in_a_channel(void *const *a) {
  return swapped(CX_FOR(diffuse_in_channel, cx_range2(NY, NX), .u = a[0], .v = a[1], .k = a[2]), a);
}

static cx_sender *with_walls_and_a_source(void *const *a) {
  return swapped(cx_pipe(CX_FOR(mirror_walls, cx_slice(1, NY - 1), .u = a[0]), diffusion(a), cx_iteration(),
                         CX_THEN(pulse, .at = (double *)a[1] + CELLS / 2 + NX / 3, .round = CX_IN(0, int64_t))),
                 a);
}

static cx_sender *with_one_wall(void *const *a) {
  return swapped(cx_pipe(CX_FOR(mirror_left_wall, cx_range1(NY), .u = a[0]), diffusion(a)), a);
}

static cx_sender *periodic_waves(void *const *a) {
  const waves w = {a[0], a[1], a[2], a[3]};
  return cx_pipe(CX_FOR(step_h, cx_range2(NY, NX), .w = w), CX_FOR(step_e, cx_range2(NY, NX), .w = w));
}

static cx_sender *periodic_waves_with_a_source(void *const *a) {
  return cx_pipe(periodic_waves(a), cx_iteration(),
                 CX_THEN(drive, .at = (float *)a[0] + 2 * NX + 3, .round = CX_IN(0, int64_t)));
}

static cx_sender *automaton(void *const *a) {
  return swapped(CX_FOR(live, cx_range2(NY, NX), .now = a[0], .next = a[1], .rule = a[2]), a);
}

static cx_sender *structs(void *const *a) { return swapped(CX_FOR(react, inner(), .c = a[0], .next = a[1]), a); }

static cx_sender *red_and_black(void *const *a) {
  return cx_pipe(CX_FOR(relax_colour, inner(), .u = a[0], .solid = a[1], .colour = 0),
                 CX_FOR(relax_colour, inner(), .u = a[0], .solid = a[1], .colour = 1));
}

static cx_sender *down_the_columns(void *const *a) {
  return swapped(CX_FOR(advect, cx_slice2(2, NY - 1, 0, NX), .u = a[0], .v = a[1]), a);
}

static cx_sender *in_a_cube(void *const *a) {
  return swapped(CX_FOR(diffuse_solid, cx_slice3(1, NZ - 1, 1, NZ - 1, 1, NZ - 1), .u = a[0], .v = a[1]), a);
}

static cx_sender *with_a_given_reach(void *const *a) {
  return swapped(CX_FOR(average, inner(), .reach = 1, .u = a[0], .v = a[1]), a);
}

static cx_sender *bit_fields(void *const *a) {
  return swapped(CX_FOR(level_out, inner(), .now = a[0], .next = a[1]), a);
}

static cx_sender *packed_structs(void *const *a) {
  return swapped(CX_FOR(settle, inner(), .now = a[0], .next = a[1]), a);
}

static cx_sender *with_a_source_that_chooses(void *const *a) {
  double *at = (double *)a[1] + 2 * NX + 2;
  return swapped(cx_pipe(diffusion(a), CX_THEN(advance, .level = a[3]),
                         CX_THEN(regulate, .at = at, .beside = at + 1, .level = a[3])),
                 a);
}

/* Two grids, whose indices have nothing to do with each other. */
static cx_sender *far_apart(void *const *a) {
  enum { FAR = 100000000 };
  return cx_pipe(CX_FOR(halve, cx_range2(NY, NX), .u = a[0], .corner = 0),
                 CX_FOR(halve, cx_slice2(FAR, FAR + NY, FAR, FAR + NX), .u = a[1], .corner = FAR));
}

/* ---- Comparing ---- */

typedef cx_sender *loop_fn(int64_t rounds, cx_sender *body);

static cx_sender *alone(int64_t rounds, cx_sender *body) { return cx_repeat_n(rounds, body); }
static cx_sender *nested(int64_t rounds, cx_sender *body) { return cx_repeat_n(3, cx_repeat_n(rounds, body)); }
static cx_sender *in_company(int64_t rounds, cx_sender *body) {
  return cx_when_all(cx_repeat_n(rounds, body), cx_repeat_n(2, cx_iteration()));
}

static cx_sender *in_a_branch(int64_t rounds, cx_sender *body) {
  return cx_repeat_n(3, cx_pipe(cx_iteration(), CX_THEN(is_even, .round = CX_IN(0, int64_t), .even = CX_OUT(bool)),
                                cx_if(cx_repeat_n(rounds, body), cx_pass())));
}

typedef struct solution {
  float values[ARRAYS][ARRAY_BYTES / sizeof(float)];
} solution;

/* Read as floats or as doubles, the values lie between 0 and 2. */
static const char *solve(cx_scheduler *s, loop_fn *loop, int64_t rounds, round_fn *round, solution *out) {
  void *arrays[ARRAYS];
  cx_sender *in = cx_pipe_n(NULL, 0), *back = cx_pipe_n(NULL, 0);
  for (int n = 0; n < ARRAYS; ++n) {
    for (size_t k = 0; k < ARRAY_BYTES / sizeof(float); ++k)
      out->values[n][k] = 1.75F + (float)((k + n) * 37 % 101) / 809;
    CHECK((arrays[n] = cx_alloc(s, ARRAY_BYTES)));
    in = cx_pipe(in, cx_copy(arrays[n], out->values[n], ARRAY_BYTES));
    back = cx_pipe(back, cx_copy(out->values[n], arrays[n], ARRAY_BYTES));
  }
  const char *plan = run_and_explain(s, cx_pipe(in, loop(rounds, round(arrays)), back));
  for (int n = 0; n < ARRAYS; ++n) cx_free(arrays[n]);
  return plan;
}

static const char *plan_of(cx_scheduler *s, loop_fn *loop, int64_t rounds, round_fn *round) {
  static solution right, got;
  solve(test_open("threads,count=1,fuse=off"), loop, rounds, round, &right);
  const char *plan = solve(with_cache(s, 1), loop, rounds, round, &got);
  if (memcmp((const char *)&right, (const char *)&got, sizeof got) != 0)
    FAIL("the bits differ, with this plan:\n%s", plan);
  return plan;
}

#define ON_GRAPHS (ON_SHUFFLE_GRAPH | ON_CUDA_AUTO | ON_OPENCL)

/* The counts leave no rounds, one round and several after the last whole pair of sweeps. */
static void check_tiled(cx_scheduler *s, round_fn *round, bool has_frame) {
  static const int64_t counts[] = {4, 7, 83};
  for (size_t k = 0; k < sizeof counts / sizeof *counts && s->spec.fuse; ++k) {
    const char *plan = plan_of(s, alone, counts[k], round);
    CHECK_CONTAINS(plan, "in overlapped tiles");
    CHECK_EQ(strstr(plan, "launches of their own") != NULL, has_frame);
  }
}

TEST_ON(fixed_walls_need_only_tiles, ON_GRAPHS) { check_tiled(s, between_walls, false); }
TEST_ON(a_kernel_may_count_from_anywhere, ON_GRAPHS) { check_tiled(s, counted_from_zero, false); }
TEST_ON(a_field_may_share_only_the_ends_of_its_strips, ON_GRAPHS) { check_tiled(s, down_the_columns, false); }
TEST_ON(wrapped_and_skipped_neighbours_need_only_tiles, ON_GRAPHS) { check_tiled(s, in_a_channel, false); }
TEST_ON(clamped_edges_run_in_the_frame, ON_GRAPHS) { check_tiled(s, clamped, true); }
TEST_ON(walls_and_a_source_that_changes_are_tiled, ON_GRAPHS) { check_tiled(s, with_walls_and_a_source, true); }
TEST_ON(one_wall_runs_inside_the_tiles, ON_GRAPHS) { check_tiled(s, with_one_wall, false); }
TEST_ON(fields_in_a_struct_are_updated_in_place_through_helpers, ON_GRAPHS) { check_tiled(s, periodic_waves, false); }
TEST_ON(a_source_near_a_wrapped_edge_runs_in_every_tile_that_reaches_it, ON_GRAPHS) {
  check_tiled(s, periodic_waves_with_a_source, false);
}
TEST_ON(loops_over_neighbours_and_tables_are_tiled, ON_GRAPHS) { check_tiled(s, automaton, false); }
TEST_ON(cells_may_be_structs, ON_GRAPHS) { check_tiled(s, structs, false); }
TEST_ON(cells_may_be_packed, ON_GRAPHS) { check_tiled(s, packed_structs, false); }
TEST_ON(writing_a_bit_field_keeps_its_neighbours, ON_GRAPHS) { check_tiled(s, bit_fields, false); }
TEST_ON(a_choice_between_a_cell_and_a_changing_scalar_runs_in_the_frame, ON_GRAPHS) {
  check_tiled(s, with_a_source_that_chooses, true);
}
TEST_ON(a_masked_red_black_sweep_is_tiled, ON_GRAPHS) { check_tiled(s, red_and_black, false); }
TEST_ON(three_dimensions_are_tiled, ON_GRAPHS) { check_tiled(s, in_a_cube, false); }

TEST_ON(an_inner_loop_is_tiled, ON_GRAPHS) {
  if (s->spec.fuse) CHECK_CONTAINS(plan_of(s, nested, 22, with_walls_and_a_source), "in overlapped tiles");
}

TEST_ON(a_loop_in_a_branch_is_tiled, ON_GRAPHS) {
  if (s->spec.fuse) CHECK_CONTAINS(plan_of(s, in_a_branch, 22, with_walls_and_a_source), "in overlapped tiles");
}

TEST_ON(a_loop_that_gets_no_overlapped_tiles_says_why, ON_GRAPHS) {
  if (!s->spec.fuse) return;
  CHECK_CONTAINS(plan_of(s, alone, 8, with_a_given_reach),
                 "not tiled: `u[y][x + k]` of average is not always the same");
  CHECK_CONTAINS(plan_of(s, alone, 1, periodic_waves), "not tiled: it has too few rounds");
  CHECK_CONTAINS(plan_of(s, in_company, 8, red_and_black), "which the work beside it might write");
  CHECK_CONTAINS(plan_of(s, in_company, 8, between_walls), "in overlapped tiles");
}

TEST_ON(grids_whose_indices_lie_far_apart_are_not_tiled, ON_SERIAL | ON_GRAPHS) {
  if (s->spec.fuse) CHECK_CONTAINS(plan_of(s, alone, 8, far_apart), "not tiled: its kernels' indices lie far apart");
}

/* ---- Stops ---- */

CX_FOR_KERNEL(count_on, (y, x), ((const int64_t, from, [NY][NX]), (int64_t, to, [NY][NX])),
              { to[y][x] = (from[y][x] + from[y ? y - 1 : 0][x]) / 2 + 1; })

CX_THEN_KERNEL(count_round, ((int64_t *, rounds)), { ++*rounds; })

/* The tiles, the frame and the kernel that runs ahead must all have run the same rounds, also after a second start. */
TEST_ON(a_stopped_loop_in_overlapped_tiles_ends_after_whole_rounds, ON_GRAPHS) {
  if (!s->spec.fuse) return;
  static int64_t seen[2 * CELLS + 1];
  int64_t *a = cx_alloc(s, sizeof seen);
  CHECK(a);
  const cx_range all = cx_range2(NY, NX);
  void *first = a, *second = a + CELLS;
  cx_sender *round =
      cx_pipe(CX_FOR(count_on, all, .from = first, .to = second), CX_FOR(count_on, all, .from = second, .to = first),
              CX_THEN(count_round, .rounds = &a[COUNT_OF(seen) - 1]));
  memset(seen, 0, sizeof seen);
  run_and_explain(s, cx_copy(a, seen, sizeof seen));
  cx_op *op = connect_on(with_cache(s, 1), cx_when_any(cx_repeat_n(INT64_MAX, round), cx_delay(10000000)));
  CHECK_CONTAINS(plan_text(op), "with its edges in launches of their own");
  for (int starts_that_ran = 0; starts_that_ran < 2;) {
    const int64_t earlier = seen[COUNT_OF(seen) - 1];
    start_and_wait(op);
    run_and_explain(s, cx_copy(seen, a, sizeof seen));
    const int64_t rounds = seen[COUNT_OF(seen) - 1];
    starts_that_ran += rounds > earlier;
    for (int k = 0; k < CELLS; ++k) CHECK(seen[k] == 2 * rounds && seen[CELLS + k] == (rounds ? 2 * rounds - 1 : 0));
  }
  cx_op_destroy(op);
  cx_free(a);
}
