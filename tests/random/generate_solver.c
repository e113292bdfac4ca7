/* The round of a solver: a reduction over `u`, and then an update of `u` over the same range. The planner would like to
 * fuse that with the next round's reduction, and the steps around them get in its way about half of the time. */
#include "generator.h"

bool pick_solver(generator *g, const site *at, solver *picked) {
  const unsigned arrays = at->writable & at->readable & kernel_arrays(g, at);
  picked->u = array_start(g, arrays);
  picked->v = array_start(g, arrays & ~(1U << picked->u.array));
  picked->u.at = picked->v.at = 0;
  picked->is_on_grid = one_in(g, 2);
  return picked->v.kind == IN_ARRAY;
}

static step *solver_kernel(generator *g, site *at, const solver *of, kernel_id kernel) {
  step *s = new_step(g, STEP_KERNEL, at);
  s->kernel = kernel;
  s->number = g->program->elements;
  s->by = scalar_input(g, at, at->readable & kernel_arrays(g, at) & ~(1U << of->u.array | 1U << of->v.array));
  return s;
}

/* Mostly one of the two columns that the inner kernels leave out. */
static step *wall(generator *g, site *at, const solver *of) {
  step *s = solver_kernel(g, at, of, KERNEL_column);
  const bool is_of_u = !one_in(g, 3);
  s->y = is_of_u ? of->u : of->v;
  s->x = is_of_u ? of->v : of->u;
  s->y.at = one_in(g, 4) ? draw(g, GRID_COLUMNS + 2) : one_in(g, 2) ? 0 : GRID_COLUMNS - 1;
  s->x.at = draw(g, GRID_COLUMNS);
  return s;
}

static void add_asides(generator *g, step *pipe, site *at, const solver *of) {
  for (int left = 2; left > 0 && one_in(g, 3); --left) {
    const int kind = draw(g, of->is_on_grid ? 8 : 4);
    g->recent_array = of->u.array;
    add_child(pipe, kind == 0   ? generate_pipe(g, at)
                    : kind == 1 ? generate_plain(g, STEP_ITERATION, at)
                    : kind == 2 ? generate_combine(g, at)
                    : kind == 3 ? generate_into(g, at)
                                : wall(g, at, of));
  }
}

step *generate_measurement(generator *g, site *at, const solver *of) {
  step *pipe = new_step(g, STEP_PIPE, at);
  add_asides(g, pipe, at, of);
  if (one_in(g, 4)) add_child(pipe, generate_plain(g, STEP_ITERATION, at));
  step *sum = solver_kernel(g, at, of,
                            of->is_on_grid ? KERNEL_inner_total
                            : one_in(g, 2) ? KERNEL_total
                                           : KERNEL_quiet_total);
  sum->x = of->u;
  sum->x.at = one_in(g, 12);
  add_child(pipe, sum);
  note_sending(at, 1, 1);
  if (!one_in(g, 3)) add_child(pipe, generate_combine(g, at));
  return pipe;
}

step *generate_update(generator *g, site *at, const solver *of) {
  step *pipe = new_step(g, STEP_PIPE, at);
  add_asides(g, pipe, at, of);
  step *update = solver_kernel(g, at, of, of->is_on_grid ? KERNEL_inner : one_in(g, 3) ? KERNEL_ahead : KERNEL_blend);
  let_kernel_fail(g, at, update);
  const bool swaps = one_in(g, 2);
  update->y = swaps ? of->v : of->u;
  update->x = swaps ? of->u : of->v;
  add_child(pipe, update);
  if (swaps) {
    step *swap = new_step(g, STEP_SWAP, at);
    swap->x = of->u;
    swap->y = of->v;
    swap->number = g->program->elements + SPARE_ELEMENTS;
    add_child(pipe, swap);
  }
  add_asides(g, pipe, at, of);
  return pipe;
}
