/* cx_bulk. */
#include "run/steps/steps.h"
#include "trace/shares.h"

/* Enough chunks for idle threads to even out uneven ones. */
enum { CHUNKS_PER_SEAT = 32 };

typedef struct bulk {
  const fiber *fiber;
  const step *step;
  int64_t chunk_size, longer_chunks; /* the first `longer_chunks` have one more index */
  _Atomic(failure *) failure;        /* the first chunk to fail writes */
  atomic_bool stopped;
} bulk;

static int64_t chunk_start(const bulk *b, uint32_t chunk) {
  return chunk * b->chunk_size + (chunk < b->longer_chunks ? chunk : b->longer_chunks);
}

static void run_chunks(void *context, uint32_t begin, uint32_t end) {
  bulk *b = context;
  if (atomic_load_explicit(&b->failure, memory_order_relaxed) ||
      atomic_load_explicit(&b->stopped, memory_order_relaxed))
    return;
  const cx_sender *sender = b->step->sender;
  cx_call call = call_for(b->fiber, b->step, NULL);
  const cx_status status = sender->bulk(&call, chunk_start(b, begin), chunk_start(b, end), sender->user);
  if (status == CX_OK && !call.failure) return;
  failure *cause = call_conclude(&call, status, step_name(b->step));
  failure *none = NULL;
  if (cause && !atomic_compare_exchange_strong(&b->failure, &none, cause)) failure_unref(cause);
  if (status == CX_STOPPED) atomic_store(&b->stopped, true);
}

fiber *run_bulk(runner *r, fiber *f, step *s) {
  if (!reach_with_values(r, &f, s)) return f;
  const int64_t count = s->sender->count;
  pool *threads = s->scheduler->pool;
  team *t = threads && count > 1 ? team_open(threads, f->task.owner) : NULL;
  const int64_t most = t ? (int64_t)pool_seats(threads) * CHUNKS_PER_SEAT : 1;
  const int64_t chunks = count < most ? count : most;
  if (chunks == 0) return go_to(f, s + 1);
  bulk b = {.fiber = f, .step = s, .chunk_size = count / chunks, .longer_chunks = count % chunks};
  if (t) {
    const team_loop loop = {run_chunks, &b, (uint32_t)chunks, pool_seats(threads), 0};
    if (trace_now_needs() & TRACE_TIMES) team_run_timed(step_name(s), s->scheduler, t, &loop, NULL);
    else team_run(t, &loop, NULL);
    team_close(t);
  } else {
    run_chunks(&b, 0, 1);
  }
  failure *cause = atomic_load(&b.failure);
  if (cause) fiber_fail(f, cause);
  else if (atomic_load(&b.stopped)) fiber_stop(f);
  return go_to(f, s + 1);
}
