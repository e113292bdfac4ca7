#include "maxwell/solver.h"

#include "maxwell/kernels.h"

cx_sender *maxwell_update_h(const maxwell_grid *device, int64_t begin, int64_t end) {
  const maxwell_grid g = *device;
  return CX_FOR(update_h, cx_slice2(begin, end, 0, g.size), .hx = g.hx, .hy = g.hy, .ez = g.ez, .h_gain = g.h_gain,
                .ny = g.rows, .nx = g.size);
}

cx_sender *maxwell_update_e(const maxwell_grid *device, int64_t begin, int64_t end) {
  const maxwell_grid g = *device;
  return CX_FOR(update_e, cx_slice2(begin, end, 0, g.size), .ez = g.ez, .hx = g.hx, .hy = g.hy, .ez_decay = g.ez_decay,
                .ez_gain = g.ez_gain, .ny = g.rows, .nx = g.size);
}

cx_sender *maxwell_energy_of_rows(const maxwell_grid *device, int64_t begin, int64_t end) {
  const maxwell_grid g = *device;
  return CX_REDUCE(sum_energy, cx_slice2(begin, end, 0, g.size), .ez = g.ez, .hx = g.hx, .hy = g.hy,
                   .ez_decay = g.ez_decay, .ez_gain = g.ez_gain, .h_gain = g.h_gain, .ny = g.rows, .nx = g.size);
}

cx_sender *maxwell_steps(const maxwell_grid *device, int64_t steps) {
  return cx_repeat_n(steps,
                     cx_pipe(maxwell_update_h(device, 0, device->rows), maxwell_update_e(device, 0, device->rows)));
}

cx_sender *maxwell_energy(const maxwell_grid *device) { return maxwell_energy_of_rows(device, 0, device->rows); }
