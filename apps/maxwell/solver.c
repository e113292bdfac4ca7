#include "maxwell/solver.h"

#include "maxwell/kernels.h"

cx_sender *maxwell_steps(const maxwell_grid *device, int64_t steps) {
  const maxwell_grid g = *device;
  cx_range cells = cx_range2(g.size, g.size);
  cx_sender *magnetic = CX_FOR(update_h, cells, .hx = g.hx, .hy = g.hy, .ez = g.ez, .h_gain = g.h_gain, .n = g.size);
  cx_sender *electric = CX_FOR(update_e, cells, .ez = g.ez, .hx = g.hx, .hy = g.hy, .ez_decay = g.ez_decay,
                               .ez_gain = g.ez_gain, .n = g.size);
  return cx_repeat_n(steps, cx_pipe(magnetic, electric));
}

cx_sender *maxwell_energy(const maxwell_grid *device) {
  const maxwell_grid g = *device;
  return CX_REDUCE(sum_energy, cx_range2(g.size, g.size), .ez = g.ez, .hx = g.hx, .hy = g.hy, .ez_decay = g.ez_decay,
                   .ez_gain = g.ez_gain, .h_gain = g.h_gain, .n = g.size);
}
