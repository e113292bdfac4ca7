/* `threads`: a work-stealing pool. */
#include "backend/cpu/execute.h"
#include "backend/cpu/jit.h"
#include "pool/pool.h"

static cx_status open_threads(cx_scheduler *s, cx_error *err) {
  const int count = s->spec.count > 0 ? s->spec.count : usable_cpu_count();
  const cx_status status = jit_open(s, err);
  return status == CX_OK ? pool_create(count, count, &s->pool, err) : status;
}

const backend threads_backend = {.name = "threads",
                                 .options = OPTION_COUNT | OPTION_FUSE | OPTION_TILE | OPTION_JIT | OPTION_FMA,
                                 .open = open_threads,
                                 .prepare = cpu_prepare,
                                 .release = cpu_release,
                                 .explain = cpu_explain};
