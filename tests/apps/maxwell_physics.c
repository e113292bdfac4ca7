#include "harness/harness.h"
#include "maxwell/scene.h"
#include "maxwell/solver.h"

#include <math.h>
#include <stdlib.h>

typedef struct box {
  cx_scheduler *scheduler;
  maxwell_grid host, device;
} box;

static void free_box(void *p) {
  maxwell_release(&((box *)p)->device);
  maxwell_grid_destroy(&((box *)p)->host);
  free(p);
}

static box *new_box(cx_scheduler *s, int64_t size) {
  box *b = calloc(1, sizeof *b);
  CHECK(b);
  test_defer(free_box, b);
  b->scheduler = s;
  CHECK_STATUS(maxwell_grid_create(&b->host, size, NULL), CX_OK, NULL);
  return b;
}

/* Brings the host's fields up to date, and returns the energy. */
static double advance(box *b, int64_t steps) {
  cx_error err;
  if (!b->device.ez) CHECK_STATUS(maxwell_upload(b->scheduler, &b->host, &b->device, &err), CX_OK, &err);
  double energy = 0;
  CHECK_RUN(b->scheduler, cx_pipe(maxwell_steps(&b->device, steps), maxwell_copy_fields(&b->host, &b->device),
                                  maxwell_energy(&b->device), CX_INTO(&energy)));
  return energy;
}

/* ---- A standing wave in the periodic cavity: Ez = cos(kx x + 1) cos(ky y + 2) cos(omega t) ---- */

static const double pi = 3.14159265358979323846;
enum { WAVES_X = 1, WAVES_Y = 2 };

static double mode_omega(maxwell_material m) {
  return 2 * pi * hypot(WAVES_X, WAVES_Y) / sqrt(m.permittivity * m.permeability);
}

static double phase_x(int64_t cell, int64_t n) { return 2 * pi * WAVES_X * (double)(cell % n) / (double)n + 1; }
static double phase_y(int64_t cell, int64_t n) {
  return 2 * pi * WAVES_Y * floor((double)cell / (double)n) / (double)n + 2;
}
static double mode_shape(int64_t cell, int64_t n) { return cos(phase_x(cell, n)) * cos(phase_y(cell, n)); }

/* H is the exact solution too, at its own places and half a step earlier. */
static box *new_mode(cx_scheduler *s, int64_t n, maxwell_material m) {
  box *b = new_box(s, n);
  double omega = mode_omega(m), kx = 2 * pi * WAVES_X, ky = 2 * pi * WAVES_Y, half_cell = 0.5 / (double)n;
  double earlier = sin(-omega * MAXWELL_COURANT * half_cell) / (omega * m.permeability);
  for (int64_t cell = 0; cell < n * n; ++cell) {
    maxwell_set_material(&b->host, cell, m);
    b->host.ez[cell] = (float)mode_shape(cell, n);
    b->host.hx[cell] = (float)(ky * cos(phase_x(cell, n)) * sin(phase_y(cell, n) + ky * half_cell) * earlier);
    b->host.hy[cell] = (float)(-kx * sin(phase_x(cell, n) + kx * half_cell) * cos(phase_y(cell, n)) * earlier);
  }
  return b;
}

TEST_ON(cavity_mode_has_its_analytic_frequency, ON_ALL) {
  enum { N = 64, STRIDE = 3, CROSSINGS = 5 };
  const maxwell_material medium = {.permittivity = 2, .permeability = 1.5};
  box *b = new_mode(s, N, medium);
  double before = b->host.ez[0], last_crossing = 0, stride_time = STRIDE * MAXWELL_COURANT / N;
  for (int crossings = 0, strides = 0; crossings < CROSSINGS; ++strides) {
    CHECK_LT(strides, 200);
    advance(b, STRIDE);
    double now = b->host.ez[0];
    if ((before < 0) != (now < 0)) {
      last_crossing = stride_time * (strides + before / (before - now));
      ++crossings;
    }
    before = now;
  }
  CHECK_NEAR((CROSSINGS - 0.5) * pi / last_crossing / mode_omega(medium), 1, 2e-3);
}

static double error_at_unit_time(cx_scheduler *s, int64_t n) {
  const maxwell_material vacuum = {.permittivity = 1, .permeability = 1};
  box *b = new_mode(s, n, vacuum);
  advance(b, lround((double)n / MAXWELL_COURANT));
  double worst = 0;
  for (int64_t cell = 0; cell < n * n; ++cell)
    worst = fmax(worst, fabs(b->host.ez[cell] - mode_shape(cell, n) * cos(mode_omega(vacuum))));
  return worst;
}

TEST_ON(error_falls_with_the_square_of_the_cell_width, ON_ALL) {
  double coarse = error_at_unit_time(s, 20), middle = error_at_unit_time(s, 40), fine = error_at_unit_time(s, 80);
  CHECK_NEAR(log2(coarse / middle), 2, 0.1);
  CHECK_NEAR(log2(middle / fine), 2, 0.05);
}

/* ---- Energy ---- */

TEST_ON(mode_has_its_analytic_energy, ON_ALL) {
  box *b = new_mode(s, 64, (maxwell_material){.permittivity = 3, .permeability = 2});
  CHECK_NEAR(advance(b, 25), 3.0 / 8, 1e-3);
}

TEST_ON(energy_is_conserved_among_lossless_materials, ON_ALL) {
  enum { N = 37 };
  box *b = new_box(s, N);
  scene_fill(&b->host);
  for (int cell = 0; cell < N * N; ++cell)
    maxwell_set_material(&b->host, cell,
                         (maxwell_material){.permittivity = 1 + cell % 7, .permeability = 1 + cell % 3});
  double initial = advance(b, 0);
  CHECK_LT(0, initial);
  for (int k = 0; k < 4; ++k) CHECK_NEAR(advance(b, 101) / initial, 1, 1e-5);
}

/* Over whole periods, a weakly damped mode loses energy as exp(-sigma t / eps). */
TEST_ON(conduction_drains_energy_at_its_analytic_rate, ON_ALL) {
  enum { N = 48 };
  const maxwell_material soil = {.permittivity = 2, .permeability = 1, .conductivity = 0.8};
  box *b = new_mode(s, N, soil);
  double initial = advance(b, 0), time_step = MAXWELL_COURANT / N;
  int64_t steps = lround(2 * 2 * pi / mode_omega(soil) / time_step);
  CHECK_NEAR(advance(b, steps) / initial, exp(-soil.conductivity / soil.permittivity * (double)steps * time_step),
             3e-3);
}

/* ---- Schedulers and edges ---- */

static void reference_step(maxwell_grid *g) {
  int64_t n = g->size;
  for (int64_t i = 0; i < n * n; ++i) {
    g->hx[i] -= g->h_gain[i] * (g->ez[(i + n) % (n * n)] - g->ez[i]);
    g->hy[i] += g->h_gain[i] * (g->ez[i - i % n + (i + 1) % n] - g->ez[i]);
  }
  for (int64_t i = 0; i < n * n; ++i) {
    float curl = (g->hy[i] - g->hy[i - i % n + (i + n - 1) % n]) - (g->hx[i] - g->hx[(i + n * n - n) % (n * n)]);
    g->ez[i] = g->ez_decay[i] * g->ez[i] + g->ez_gain[i] * curl;
  }
}

TEST_ON(fields_equal_those_of_a_plain_loop, ON_ALL) {
  const int64_t sizes[] = {1, 2, 16, 33, 131};
  for (int k = 0; k < 5; ++k) {
    int64_t n = sizes[k], steps = n + 20; /* the pulse crosses the edges */
    box *b = new_box(s, n), *plain = new_box(s, n);
    scene_fill(&b->host);
    scene_fill(&plain->host);
    advance(b, steps);
    for (int64_t step = 0; step < steps; ++step) reference_step(&plain->host);
    for (int64_t i = 0; i < n * n; ++i)
      CHECK(b->host.ez[i] == plain->host.ez[i] && b->host.hx[i] == plain->host.hx[i] &&
            b->host.hy[i] == plain->host.hy[i]);
  }
}

/* Connecting touches none of the memory, of which there is more than any cache holds. */
TEST(maxwell_steps_are_tiled_on_a_large_grid) {
  enum { N = 8192 };
  cx_scheduler *s = test_open("threads,count=2");
  maxwell_grid grid = {.size = N, .rows = N};
  float **arrays[] = {&grid.ez, &grid.hx, &grid.hy, &grid.ez_decay, &grid.ez_gain, &grid.h_gain};
  for (size_t k = 0; k < sizeof arrays / sizeof *arrays; ++k) {
    *arrays[k] = cx_alloc(s, sizeof(float) * N * N);
    if (!*arrays[k]) test_skip("too little memory");
    test_defer(cx_free, *arrays[k]);
  }
  cx_op *op = cx_connect(cx_starts_on(s, maxwell_steps(&grid, 100)), NULL, NULL);
  char plan[4096] = "";
  FILE *out = fmemopen(plan, sizeof plan - 1, "w");
  CHECK(op && out && cx_op_explain(op, "text", out) == CX_OK);
  fclose(out);
  cx_op_destroy(op);
  CHECK_CONTAINS(plan, "rounds deep");
}

TEST(maxwell_kernels_compile_for_a_gpu) {
  const maxwell_grid *grid = &new_box(NULL, 4)->host;
  cx_error err;
  cx_status status = cx_check_kernels(cx_pipe(maxwell_steps(grid, 10), maxwell_energy(grid)), &err);
  if (status == CX_ERR_UNAVAILABLE) test_skip(err.message);
  CHECK_STATUS(status, CX_OK, &err);
}
