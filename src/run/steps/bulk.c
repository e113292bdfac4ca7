/* cx_bulk. */
#include "run/steps/steps.h"
#include "trace/shares.h"

enum {
  /* A team's overhead can hide that a loop is quick. So one that took less than this is tried alone now and then. */
  PERHAPS_QUICK_NS = 100000,
  RUNS_PER_TRIAL = 16,
  /* A loop that runs alone looks at the clock whenever it has come this many times as far, */
  GROWTH_ALONE = 8,
  /* and trusts the pace that it finds after this long. */
  TELLING_NS = 1000
};

typedef struct bulk_state {
  team_effort last;
  unsigned runs;
} bulk_state;

typedef struct bulk {
  const fiber *fiber;
  const step *step;
  int64_t first;                     /* the indices before it have run */
  int64_t chunk_size, longer_chunks; /* the first `longer_chunks` have one more index */
  _Atomic(failure *) failure;        /* the first chunk to fail writes */
  atomic_bool stopped;
} bulk;

static int64_t chunk_start(const bulk *b, uint32_t chunk) {
  return b->first + chunk * b->chunk_size + (chunk < b->longer_chunks ? chunk : b->longer_chunks);
}

static void run_indices(bulk *b, int64_t begin, int64_t end) {
  if (atomic_load_explicit(&b->failure, memory_order_relaxed) ||
      atomic_load_explicit(&b->stopped, memory_order_relaxed))
    return;
  const cx_sender *sender = b->step->sender;
  cx_call call = call_for(b->fiber, b->step, NULL);
  const cx_status status = sender->bulk(&call, begin, end, sender->user);
  if (status == CX_OK && !call.failure) return;
  failure *cause = call_conclude(&call, status, step_name(b->step));
  failure *none = NULL;
  if (cause && !atomic_compare_exchange_strong(&b->failure, &none, cause)) failure_unref(cause);
  if (status == CX_STOPPED) atomic_store(&b->stopped, true);
}

static void run_chunks(void *context, uint32_t begin, uint32_t end) {
  bulk *b = context;
  run_indices(b, chunk_start(b, begin), chunk_start(b, end));
}

static bool seems_quick(const bulk_state *state) {
  const double ns = state->last.alone_ns;
  return ns > 0 && (team_width_for(ns) == 1 || (ns < PERHAPS_QUICK_NS && state->runs % RUNS_PER_TRIAL == 1));
}

/* Leaves the rest of the loop as soon as that proves to be worth a team. */
static void run_alone(bulk *b, int64_t count, team_effort *last) {
  const int64_t began = now_ns();
  for (int64_t end = 1; b->first < count; end = (end > count / GROWTH_ALONE) ? count : end * GROWTH_ALONE) {
    run_indices(b, b->first, end);
    b->first = end;
    const double elapsed = (double)(now_ns() - began + 1);
    *last = (team_effort){elapsed * (double)count / (double)end, true};
    if (elapsed > TELLING_NS && team_width_for(last->alone_ns) > 1) return;
  }
}

static void share_out(bulk *b, int64_t count, team_effort *last) {
  const step *s = b->step;
  const int64_t left = count - b->first, chunks = left < MOST_TEAM_CHUNKS ? left : MOST_TEAM_CHUNKS;
  team *t = left > 1 ? team_open(s->scheduler->pool, b->fiber->task.owner) : NULL;
  if (!t) {
    run_indices(b, b->first, count);
    return;
  }
  b->chunk_size = left / chunks;
  b->longer_chunks = left % chunks;
  const team_loop loop = {run_chunks, b, (uint32_t)chunks, pool_seats(s->scheduler->pool), *last, 0};
  if (trace_now_needs() & TRACE_TIMES) team_run_timed(step_name(s), s->scheduler, t, &loop, last);
  else team_run(t, &loop, last);
  team_close(t);
}

void *bulk_state_create(frame *owner) { return arena_alloc_zero(&owner->plan.memory, sizeof(bulk_state)); }

fiber *run_bulk(runner *r, fiber *f, step *s) {
  if (!reach_with_values(r, &f, s)) return f;
  const int64_t count = s->sender->count;
  if (count == 0) return go_to(f, s + 1);
  bulk b = {.fiber = f, .step = s};
  bulk_state *state = s->state;
  if (seems_quick(state)) run_alone(&b, count, &state->last);
  if (!s->scheduler->pool) run_indices(&b, 0, count);
  else if (b.first < count) share_out(&b, count, &state->last);
  ++state->runs;
  failure *cause = atomic_load(&b.failure);
  if (cause) fiber_fail(f, cause);
  else if (atomic_load(&b.stopped)) fiber_stop(f);
  return go_to(f, s + 1);
}
