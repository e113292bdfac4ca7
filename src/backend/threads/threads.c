/* `threads`: a work-stealing pool. */
#include "backend/cpu/execute.h"
#include "backend/cpu/jit.h"
#include "pool/pool.h"
#include "segment/overlap/machine.h"

static cx_status open_threads(cx_scheduler *s, cx_error *err) {
  const int count = s->spec.count > 0 ? s->spec.count : usable_cpu_count();
  const cx_status status = jit_open(s, err);
  return status == CX_OK ? pool_create(count, count, &s->pool, err) : status;
}

/* It need not be exact: a fork times its passes, and runs them level by level if they are too short for tasks. */
static bool model(const cx_scheduler *s, machine *out) {
  const double seats = pool_seats(s->pool);
  *out = (machine){.threads = seats,
                   .ns_per_operation = 0.1,
                   .bytes_per_ns = 20 * seats,
                   .most_lanes = 1,
                   .least_share_ns = 4000,
                   .gather_ns = 1000,
                   .launch_ns = 20,
                   .task_ns = 50 + 1000 / seats, /* its thread must fetch its data (bench: cholesky-pipe at 8) */
                   .edge_ns = 1000,
                   .least_gain_ns = 10000,
                   .most_share = 0.9,
                   .build_ns = 2000};
  return seats > 1 || s->spec.always_overlaps;
}

const backend threads_backend = {.name = "threads",
                                 .options = OPTION_COUNT | OPTION_FUSE | OPTION_TILE | OPTION_JIT | OPTION_FMA,
                                 .open = open_threads,
                                 .model = model,
                                 .prepare = cpu_prepare,
                                 .release = cpu_release,
                                 .explain = cpu_explain};
