/* One long segment of many distinct kernels: conjugate gradients on a cube, preconditioned by a V-cycle.
 * Every level has the stencil 6, -1, ..., -1, so a coarser one takes four times the averaged residual. */
#include "gpu/generated/subjects.h"

#include <math.h>

enum { MAX_LEVELS = 6, MIN_SIDE = 4, ARRAYS_IN_LEVEL = 3, SOLVER_ARRAYS = 3, SCALAR_DOUBLES = 8 };

/* clang-format off */
CX_SHARED(
  enum { MAX_ITERATIONS = 50 };

  /* Each array has `points` cubed elements, and is zero on the faces. */
  typedef struct grid { int64_t points; double *guess, *source, *defect; } grid;
  typedef struct scalars { double first_rr, rz, alpha, beta, reduction; int64_t iterations; } scalars;

  static inline int64_t cell(grid g, int64_t z, int64_t y, int64_t x) { return (z * g.points + y) * g.points + x; }

  static inline double neighbours(grid g, const double *v, int64_t at) {
    const int64_t row = g.points, plane = row * row;
    return v[at - plane] + v[at - row] + v[at - 1] + v[at + 1] + v[at + row] + v[at + plane];
  }
)
/* clang-format on */

/* ---- The V-cycle ---- */

CX_FOR_KERNEL(forget, (z, y, x), ((grid, g)), { g.guess[cell(g, z, y, x)] = 0; })

CX_FOR_KERNEL(smooth, (z, y, x), ((grid, g), (int, parity)), {
  const int64_t at = cell(g, z, y, x);
  if ((x + y + z) % 2 == parity) g.guess[at] = (g.source[at] + neighbours(g, g.guess, at)) / 6;
})

CX_FOR_KERNEL(find_defect, (z, y, x), ((grid, g)), {
  const int64_t at = cell(g, z, y, x);
  g.defect[at] = g.source[at] + neighbours(g, g.guess, at) - 6 * g.guess[at];
})

CX_FOR_KERNEL(to_coarse, (z, y, x), ((grid, fine), (grid, coarse)), {
  double sum = 0;
  for (int k = 0; k < 27; ++k) {
    const int dz = k / 9 - 1, dy = k / 3 % 3 - 1, dx = k % 3 - 1;
    sum += fine.defect[cell(fine, 2 * z + dz, 2 * y + dy, 2 * x + dx)] / (1 << (dz * dz + dy * dy + dx * dx));
  }
  coarse.source[cell(coarse, z, y, x)] = sum / 2;
})

CX_FOR_KERNEL(to_fine, (z, y, x), ((grid, fine), (grid, coarse)), {
  double sum = 0;
  for (int k = 0; k < 8; ++k) sum += coarse.guess[cell(coarse, (z + k / 4) / 2, (y + k / 2 % 2) / 2, (x + k % 2) / 2)];
  fine.guess[cell(fine, z, y, x)] += sum / 8;
})

static cx_range interior(grid g) { return cx_slice3(1, g.points - 1, 1, g.points - 1, 1, g.points - 1); }

static cx_sender *smoothing(grid g, int rounds, int first_parity) {
  return cx_repeat_n(rounds, cx_pipe(CX_FOR(smooth, interior(g), .g = g, .parity = first_parity),
                                     CX_FOR(smooth, interior(g), .g = g, .parity = 1 - first_parity)));
}

static cx_sender *v_cycle(const grid *levels, int count) {
  const grid g = levels[0];
  cx_sender *correction = cx_pass();
  if (count > 1)
    correction = cx_pipe(correction, CX_FOR(find_defect, interior(g), .g = g),
                         CX_FOR(to_coarse, interior(levels[1]), .fine = g, .coarse = levels[1]),
                         v_cycle(levels + 1, count - 1), CX_FOR(to_fine, interior(g), .fine = g, .coarse = levels[1]));
  const int rounds = count > 1 ? 2 : 4;
  return cx_pipe(CX_FOR(forget, interior(g), .g = g), smoothing(g, rounds, 0), correction, smoothing(g, rounds, 1));
}

/* ---- Conjugate gradients. The finest level's source is the residual, and its guess the preconditioned one. ---- */

CX_FOR_KERNEL(wipe, (i), ((double *, memory)), { memory[i] = 0; })

CX_REDUCE_KERNEL(set_source, (z, y, x), ((grid, g)), (double, rr, CX_SUM), {
  g.source[cell(g, z, y, x)] = 1;
  rr += 1;
})

CX_REDUCE_KERNEL(inner, (z, y, x), ((grid, g), (const double *, u), (const double *, v)), (double, sum, CX_SUM),
                 { sum += u[cell(g, z, y, x)] * v[cell(g, z, y, x)]; })

CX_FOR_KERNEL(turn, (z, y, x), ((grid, g), (double *, direction), (const scalars *, s)), {
  const int64_t at = cell(g, z, y, x);
  direction[at] = g.guess[at] + s->beta * direction[at];
})

CX_FOR_KERNEL(multiply, (z, y, x), ((grid, g), (const double *, direction), (double *, image)), {
  const int64_t at = cell(g, z, y, x);
  image[at] = 6 * direction[at] - neighbours(g, direction, at);
})

CX_FOR_KERNEL(advance, (z, y, x),
              ((grid, g), (double *, to), (const double *, along), (int, sign), (const scalars *, s)),
              { to[cell(g, z, y, x)] += sign * s->alpha * along[cell(g, z, y, x)]; })

CX_THEN_KERNEL(note_start, ((const double *, rr), (scalars *, s)), { s->first_rr = s->rz = *rr; })

CX_THEN_KERNEL(set_beta, ((const double *, rz), (scalars *, s)), {
  s->beta = *rz / s->rz;
  s->rz = *rz;
})

CX_THEN_KERNEL(set_alpha, ((const double *, curvature), (scalars *, s)), { s->alpha = s->rz / *curvature; })

CX_THEN_KERNEL(judge, ((const double *, rr), (scalars *, s), (bool *, done)), {
  s->reduction = sqrt(*rr / s->first_rr);
  *done = s->reduction < 1e-10 || ++s->iterations == MAX_ITERATIONS;
})

static int64_t points_of(int64_t side) { return (side + 1) * (side + 1) * (side + 1); }

static int level_count(int64_t side) {
  int count = 1;
  while (count < MAX_LEVELS && side >> count >= MIN_SIDE) ++count;
  return count;
}

int64_t multigrid_doubles(int64_t side) {
  int64_t doubles = SCALAR_DOUBLES + SOLVER_ARRAYS * points_of(side);
  for (int k = 0; k < level_count(side); ++k) doubles += ARRAYS_IN_LEVEL * points_of(side >> k);
  return doubles;
}

cx_sender *multigrid_solve(int64_t side, double *memory, double *reduction) {
  scalars *s = (scalars *)(void *)memory;
  double *solution = memory + SCALAR_DOUBLES, *direction = solution + points_of(side);
  double *image = direction + points_of(side), *rest = image + points_of(side);
  grid levels[MAX_LEVELS] = {{0}};
  for (int k = 0; k < level_count(side); ++k) {
    const int64_t points = points_of(side >> k);
    levels[k] = (grid){(side >> k) + 1, rest, rest + points, rest + 2 * points};
    rest += ARRAYS_IN_LEVEL * points;
  }
  const grid g = levels[0];
  const cx_range all = interior(g);
  /* clang-format off */
  cx_sender *iteration = cx_pipe(
      v_cycle(levels, level_count(side)),
      CX_REDUCE(inner, all, .g = g, .u = g.source, .v = g.guess),
      CX_THEN(set_beta, .rz = CX_IN(0, double), .s = s),
      CX_FOR(turn, all, .g = g, .direction = direction, .s = s),
      CX_FOR(multiply, all, .g = g, .direction = direction, .image = image),
      CX_REDUCE(inner, all, .g = g, .u = direction, .v = image),
      CX_THEN(set_alpha, .curvature = CX_IN(0, double), .s = s),
      CX_FOR(advance, all, .g = g, .to = solution, .along = direction, .sign = 1, .s = s),
      CX_FOR(advance, all, .g = g, .to = g.source, .along = image, .sign = -1, .s = s),
      CX_REDUCE(inner, all, .g = g, .u = g.source, .v = g.source),
      CX_THEN(judge, .rr = CX_IN(0, double), .s = s, .done = CX_OUT(bool)));
  return cx_pipe(
      CX_FOR(wipe, cx_range1(multigrid_doubles(side)), .memory = memory),
      CX_REDUCE(set_source, all, .g = g),
      CX_THEN(note_start, .rr = CX_IN(0, double), .s = s),
      cx_repeat_until(iteration),
      cx_copy(reduction, &s->reduction, sizeof *reduction));
  /* clang-format on */
}
