/* Conjugate gradients, preconditioned by a V-cycle with red-black Gauss-Seidel smoothing.
 * Every level has the stencil 6, -1, ..., -1, so a coarser one takes four times the averaged residual. */
#include "multigrid/solver.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_LEVELS = 6, MIN_SIDE = 4, MAX_SIDE = 1024 };

/* clang-format off */
CX_SHARED(
  /* Each array has `side` + 1 points each way, and is zero on the faces. */
  typedef struct grid { int64_t side; double *guess, *source, *defect; } grid;
  typedef struct scalars { double first_rr, rz, alpha, beta, reduction; int64_t iterations; } scalars;

  static inline int64_t cell(grid g, int64_t z, int64_t y, int64_t x) {
    return (z * (g.side + 1) + y) * (g.side + 1) + x;
  }

  static inline double neighbours(grid g, const double *v, int64_t at) {
    const int64_t row = g.side + 1, plane = row * row;
    return v[at - 1] + v[at + 1] + v[at - row] + v[at + row] + v[at - plane] + v[at + plane];
  }
)
/* clang-format on */

struct multigrid {
  int level_count;
  grid levels[MAX_LEVELS]; /* the finest's source is CG's residual, and its guess the preconditioned one */
  double *f, *solution, *direction, *image;
  scalars *scalars;
};

/* ---- The V-cycle ---- */

CX_FOR_KERNEL(forget, (z, y, x), ((grid, g)), { g.guess[cell(g, z, y, x)] = 0; })

CX_FOR_KERNEL(smooth, (z, y, x), ((grid, g), (int, colour)), {
  if (((x + y + z) & 1) != colour) return;
  const int64_t at = cell(g, z, y, x);
  g.guess[at] = (g.source[at] + neighbours(g, g.guess, at)) * (1.0 / 6);
})

CX_FOR_KERNEL(find_defect, (z, y, x), ((grid, g)), {
  const int64_t at = cell(g, z, y, x);
  g.defect[at] = g.source[at] + neighbours(g, g.guess, at) - 6 * g.guess[at];
})

CX_FOR_KERNEL(to_coarse, (z, y, x), ((grid, fine), (grid, coarse)), {
  double sum = 0;
  for (int dz = -1; dz <= 1; ++dz)
    for (int dy = -1; dy <= 1; ++dy)
      for (int dx = -1; dx <= 1; ++dx) {
        const int weight = (2 - abs(dz)) * (2 - abs(dy)) * (2 - abs(dx));
        sum += weight * fine.defect[cell(fine, 2 * z + dz, 2 * y + dy, 2 * x + dx)];
      }
  coarse.source[cell(coarse, z, y, x)] = sum / 16;
})

CX_FOR_KERNEL(to_fine, (z, y, x), ((grid, fine), (grid, coarse)), {
  double sum = 0;
  for (int dz = 0; dz <= 1; ++dz)
    for (int dy = 0; dy <= 1; ++dy)
      for (int dx = 0; dx <= 1; ++dx) sum += coarse.guess[cell(coarse, (z + dz) / 2, (y + dy) / 2, (x + dx) / 2)];
  fine.guess[cell(fine, z, y, x)] += sum / 8;
})

static cx_range interior(grid g) { return cx_slice3(1, g.side, 1, g.side, 1, g.side); }

static cx_sender *smoothing(grid g, int rounds, int first_colour) {
  return cx_repeat_n(rounds, cx_pipe(CX_FOR(smooth, interior(g), .g = g, .colour = first_colour),
                                     CX_FOR(smooth, interior(g), .g = g, .colour = 1 - first_colour)));
}

/* The colours come in the opposite order on the way up, since CG needs a symmetric preconditioner. */
static cx_sender *v_cycle(const grid *levels, int count) {
  const grid g = levels[0];
  if (count == 1) return cx_pipe(CX_FOR(forget, interior(g), .g = g), smoothing(g, 4, 0), smoothing(g, 4, 1));
  /* clang-format off */
  return cx_pipe(CX_FOR(forget, interior(g), .g = g),
                 smoothing(g, 2, 0),
                 CX_FOR(find_defect, interior(g), .g = g),
                 CX_FOR(to_coarse, interior(levels[1]), .fine = g, .coarse = levels[1]),
                 v_cycle(levels + 1, count - 1),
                 CX_FOR(to_fine, interior(g), .fine = g, .coarse = levels[1]),
                 smoothing(g, 2, 1));
  /* clang-format on */
}

/* ---- Conjugate gradients ---- */

CX_REDUCE_KERNEL(start, (z, y, x), ((grid, g), (const double *, f), (double *, solution), (double *, direction)),
                 (double, rr, CX_SUM), {
                   const int64_t at = cell(g, z, y, x);
                   solution[at] = direction[at] = 0;
                   g.source[at] = f[at];
                   rr += f[at] * f[at];
                 })

CX_REDUCE_KERNEL(dot, (z, y, x), ((grid, g), (const double *, u), (const double *, v)), (double, sum, CX_SUM),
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
              ((grid, g), (double *, to), (const double *, along), (double, sign), (const scalars *, s)),
              { to[cell(g, z, y, x)] += sign * s->alpha * along[cell(g, z, y, x)]; })

CX_THEN_KERNEL(note_start, ((const double *, rr), (scalars *, s)), {
  s->first_rr = *rr;
  s->rz = 1;
  s->iterations = 0;
})

CX_THEN_KERNEL(find_beta, ((const double *, rz), (scalars *, s)), {
  s->beta = *rz / s->rz;
  s->rz = *rz;
})

/* The tests for zero here and in `judge` are for an f that is zero everywhere. */
CX_THEN_KERNEL(find_alpha, ((const double *, curvature), (scalars *, s)),
               { s->alpha = *curvature == 0 ? 0 : s->rz / *curvature; })

CX_THEN_KERNEL(judge,
               ((const double *, rr), (scalars *, s), (double, tolerance), (int64_t, max_iterations), (bool *, done)), {
                 s->reduction = *rr == 0 ? 0 : sqrt(*rr / s->first_rr);
                 *done = ++s->iterations >= max_iterations || s->reduction <= tolerance;
               })

cx_sender *multigrid_solve(const multigrid *m, double tolerance, int64_t max_iterations) {
  const grid g = m->levels[0];
  const cx_range all = interior(g);
  scalars *s = m->scalars;
  /* clang-format off */
  cx_sender *iteration = cx_pipe(
      v_cycle(m->levels, m->level_count),
      CX_REDUCE(dot, all, .g = g, .u = g.source, .v = g.guess),
      CX_THEN(find_beta, .rz = CX_IN(0, double), .s = s),
      CX_FOR(turn, all, .g = g, .direction = m->direction, .s = s),
      CX_FOR(multiply, all, .g = g, .direction = m->direction, .image = m->image),
      CX_REDUCE(dot, all, .g = g, .u = m->direction, .v = m->image),
      CX_THEN(find_alpha, .curvature = CX_IN(0, double), .s = s),
      CX_FOR(advance, all, .g = g, .to = m->solution, .along = m->direction, .sign = 1, .s = s),
      CX_FOR(advance, all, .g = g, .to = g.source, .along = m->image, .sign = -1, .s = s),
      CX_REDUCE(dot, all, .g = g, .u = g.source, .v = g.source),
      CX_THEN(judge, .rr = CX_IN(0, double), .s = s, .tolerance = tolerance, .max_iterations = max_iterations,
              .done = CX_OUT(bool)));
  return cx_pipe(
      CX_REDUCE(start, all, .g = g, .f = m->f, .solution = m->solution, .direction = m->direction),
      CX_THEN(note_start, .rr = CX_IN(0, double), .s = s),
      cx_repeat_until(iteration));
  /* clang-format on */
}

/* ---- Memory ---- */

static int64_t points_of(int64_t side) { return (side + 1) * (side + 1) * (side + 1); }
static size_t bytes_of(int64_t side) { return points_of(side) * sizeof(double); }

static double *new_array(cx_scheduler *s, int64_t side) { return cx_alloc(s, bytes_of(side)); }
static cx_sender *clear(double *array, int64_t side) { return CX_FILL(array, points_of(side), 0.0); }

multigrid *multigrid_create(cx_scheduler *s, int64_t side) {
  if (side < MIN_SIDE || side > MAX_SIDE || (side & (side - 1)) != 0) return NULL;
  multigrid *m = malloc(sizeof *m);
  if (!m) return NULL;
  *m = (multigrid){.f = new_array(s, side),
                   .solution = new_array(s, side),
                   .direction = new_array(s, side),
                   .image = new_array(s, side),
                   .scalars = cx_alloc(s, sizeof(scalars))};
  bool whole = m->f && m->solution && m->direction && m->image && m->scalars;
  for (; side >= MIN_SIDE && m->level_count < MAX_LEVELS; side /= 2) {
    const grid g = {side, new_array(s, side), new_array(s, side), new_array(s, side)};
    m->levels[m->level_count++] = g;
    whole = whole && g.guess && g.source && g.defect;
  }
  if (whole) return m;
  multigrid_destroy(m);
  return NULL;
}

void multigrid_destroy(multigrid *m) {
  if (!m) return;
  for (int k = 0; k < m->level_count; ++k) {
    cx_free(m->levels[k].guess);
    cx_free(m->levels[k].source);
    cx_free(m->levels[k].defect);
  }
  cx_free(m->f);
  cx_free(m->solution);
  cx_free(m->direction);
  cx_free(m->image);
  cx_free(m->scalars);
  free(m);
}

/* No kernel writes a face, so those that are read are cleared here, once. */
cx_sender *multigrid_load(const multigrid *m, const double *f) {
  const int64_t side = m->levels[0].side;
  cx_sender *work = cx_pipe(cx_copy(m->f, f, bytes_of(side)), clear(m->solution, side), clear(m->direction, side));
  for (int k = 0; k < m->level_count; ++k) work = cx_pipe(work, clear(m->levels[k].guess, m->levels[k].side));
  return work;
}

cx_sender *multigrid_fetch(const multigrid *m, double *u, multigrid_outcome *outcome) {
  return cx_pipe(cx_copy(u, m->solution, bytes_of(m->levels[0].side)),
                 cx_copy(&outcome->iterations, &m->scalars->iterations, sizeof outcome->iterations),
                 cx_copy(&outcome->reduction, &m->scalars->reduction, sizeof outcome->reduction));
}
