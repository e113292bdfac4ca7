#include "subjects/tasks.h"

static cx_status count(cx_call *call, void *counter) {
  (void)call;
  ++*(uint32_t *)counter;
  return CX_OK;
}

cx_sender *task_one(uint32_t *counters) { return cx_then(count, counters); }

cx_sender *task_chain(uint32_t *counters) {
  cx_sender *steps[CHAIN_STEPS];
  for (int k = 0; k < CHAIN_STEPS; ++k) steps[k] = cx_then(count, counters);
  return cx_pipe_n(steps, CHAIN_STEPS);
}

cx_sender *task_fork(uint32_t *counters) {
  cx_sender *branches[FORK_BRANCHES];
  for (int k = 0; k < FORK_BRANCHES; ++k) branches[k] = cx_then(count, &counters[k * FORK_STRIDE]);
  return cx_when_all_n(branches, FORK_BRANCHES);
}

static cx_status count_chunk(cx_call *call, int64_t begin, int64_t end, void *counters) {
  (void)call;
  for (int64_t k = begin; k < end; ++k) ++((uint32_t *)counters)[k * FORK_STRIDE];
  return CX_OK;
}

cx_sender *task_bulk(uint32_t *counters) { return cx_bulk(FORK_BRANCHES, count_chunk, counters); }

static cx_status add_two(cx_call *call, void *unused) {
  (void)unused;
  CX_PUT(call, uint32_t, CX_GET(call, 0, uint32_t) + CX_GET(call, 1, uint32_t));
  return CX_OK;
}

static cx_sender *fib(cx_call *call, void *argument) {
  (void)call;
  uintptr_t n = (uintptr_t)argument;
  if (n < 2) return CX_JUST(uint32_t, (uint32_t)n);
  return cx_pipe(cx_when_all(cx_let_value(fib, (void *)(n - 1)), cx_let_value(fib, (void *)(n - 2))),
                 cx_then(add_two, NULL));
}

cx_sender *task_fib(uint32_t *counters) {
  return cx_pipe(cx_let_value(fib, (void *)(uintptr_t)FIB_N), CX_INTO(counters));
}

static cx_status spawn_all(cx_call *call, void *user) {
  const spawner *from = user;
  cx_error err;
  for (int k = 0; k < SPAWNED; ++k)
    if (cx_spawn(from->scope, cx_starts_on(from->pool, cx_then(count, &from->counters[k])), &err) != CX_OK)
      return cx_fail(call, err.code, "%s", err.message);
  return CX_OK;
}

cx_sender *task_spawn(spawner *from) { return cx_pipe(cx_then(spawn_all, from), cx_scope_join(from->scope)); }
