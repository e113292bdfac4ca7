/* Recording a kernel's failure. The thread then goes on, so no barrier misses it. This file is C++ and OpenCL C. */

typedef struct failure_sink {
  gpu_failures where;
  const void *launch;
} failure_sink;

/* The writer sets the tie before the number, so a tie that is read here is never older than the number. */
CX_GPU_INLINE bool outranks(failure_rank own, const gpu_failure_state *state) {
  if (own.number < load_relaxed(&state->best_number)) return false;
  const u64 number = load_acquire(&state->number);
  return own.number > number || (own.number == number && own.tie > load_relaxed(&state->tie));
}

/* Every thread may fail at once, so only those that could still be reported wait for the lock. */
CX_GPU_INLINE void record_failure(const failure_sink *sink, kernel_failure what, const char *text) {
  gpu_failure_state *state = sink->where.state;
  failure_rank own = {rank_of_number(what)};
  const u64 best = load_relaxed(&state->best_number);
  if (own.number < best) return;
  if (own.number > best) cx_atomic_max_ulong_((char *)&state->best_number, own.number);
  own.tie = rank_of_tie(what, text);
  for (; outranks(own, state); rejoin_lanes()) {
    if (load_relaxed(&state->lock) || cx_atomic_exchange_ulong_((char *)&state->lock, 1)) continue;
    fence_in_gpu();
    if (outranks(own, state)) {
      failure_report *report = (failure_report *)sink->where.report;
      describe_failure(report, what, text);
      report->rank = own;
      *(volatile u32 *)&state->watch.halted = HALTED_BY_STOP;
      store_relaxed(&state->tie, own.tie);
      store_release(&state->number, own.number);
    }
    store_release(&state->lock, 0);
  }
}

CX_GPU_INLINE void record_assertion(const failure_sink *sink, int assertion) {
  const kernel_failure what = {sink->launch, 0, 0, assertion};
  if (assertion) record_failure(sink, what, nullptr);
}

CX_GPU_INLINE void record_call_to_fail(const failure_sink *sink, int code, const char *text, long number) {
  const kernel_failure what = {sink->launch, number, code, 0};
  record_failure(sink, what, text);
}
