#include "maxwell/simulation.h"

#include "maxwell/solver.h"
#include "maxwell/vtk.h"

/* The host hears from the solver once a batch. That is often enough for progress and Ctrl-C on a CPU, and takes some
 * milliseconds even on a fast GPU, beside which one wait costs little. */
enum { CELLS_PER_BATCH = 1 << 28, MOST_STEPS_PER_BATCH = 1 << 12, SNAPSHOT_INTERVALS = 20 };

typedef cx_sender *stretch_fn(simulation *sim, int64_t steps);

/* Covers `steps` with stretches of `length`, and a shorter one for the rest. */
static cx_sender *in_stretches(simulation *sim, int64_t steps, int64_t length, stretch_fn *stretch) {
  cx_sender *whole = steps >= length ? cx_repeat_n(steps / length, stretch(sim, length)) : cx_pass();
  return steps % length ? cx_pipe(whole, stretch(sim, steps % length)) : whole;
}

/* ---- Stepping ---- */

static cx_status count_steps(cx_call *call, void *user) {
  simulation *sim = user;
  sim->steps_done += CX_GET(call, 0, int64_t);
  return CX_OK;
}

/* A stop waits for the end of a batch, so that the count is exact. */
static cx_sender *batch(simulation *sim, int64_t steps) {
  return cx_unstoppable(
      cx_pipe(maxwell_steps(&sim->device, steps), CX_JUST(int64_t, steps), cx_then(count_steps, sim)));
}

static cx_sender *advance(simulation *sim, int64_t steps) {
  int64_t length = CELLS_PER_BATCH / (sim->device.size * sim->device.size);
  if (length > MOST_STEPS_PER_BATCH) length = MOST_STEPS_PER_BATCH;
  return in_stretches(sim, steps, length > 0 ? length : 1, batch);
}

/* ---- Snapshots ---- */

static cx_status note_step(cx_call *call, void *user) {
  (void)call;
  simulation *sim = user;
  sim->snapshot_step = sim->steps_done;
  return CX_OK;
}

static cx_status write_snapshot(cx_call *call, void *user) {
  const simulation *sim = user;
  cx_error err;
  cx_status status = vtk_write(sim->snapshot_folder, &sim->host, sim->snapshot_step, &err);
  return status == CX_OK ? CX_OK : cx_fail(call, status, "%s", err.message);
}

/* Copies the fields out, and writes that copy while the next steps run. */
static cx_sender *snapshot_and_advance(simulation *sim, int64_t steps) {
  cx_sender *write = cx_on(sim->writer, cx_label("snapshot", cx_then(write_snapshot, sim)));
  return cx_pipe(maxwell_download(&sim->host, &sim->device), cx_then(note_step, sim),
                 cx_when_all(write, advance(sim, steps)));
}

cx_sender *simulation_pipeline(simulation *sim) {
  if (!sim->snapshot_folder) return advance(sim, sim->steps);
  int64_t interval = sim->steps > 0 ? (sim->steps + SNAPSHOT_INTERVALS - 1) / SNAPSHOT_INTERVALS : 1;
  return cx_pipe(in_stretches(sim, sim->steps, interval, snapshot_and_advance), snapshot_and_advance(sim, 0));
}
