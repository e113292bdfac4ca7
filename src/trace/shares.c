#include "trace/shares.h"

#include <unistd.h>

/* Further threads work unseen. */
enum { MOST_SHARES = 256 };

typedef struct share {
  atomic_int thread; /* claims the entry, and alone writes the rest */
  int64_t begin_ns, end_ns;
} share;

typedef struct timed_loop {
  team_fn *fn;
  void *context;
  share shares[MOST_SHARES];
} timed_loop;

static void run_timed(void *context, uint32_t begin, uint32_t end) {
  timed_loop *loop = context;
  const int self = gettid();
  const int64_t began = now_ns();
  loop->fn(loop->context, begin, end);
  for (share *s = loop->shares; s < loop->shares + MOST_SHARES; ++s) {
    int owner = atomic_load(&s->thread);
    if (owner == 0 && atomic_compare_exchange_strong(&s->thread, &owner, self)) s->begin_ns = began;
    else if (owner != self) continue;
    s->end_ns = now_ns();
    return;
  }
}

void team_run_timed(const char *name, const cx_scheduler *where, team *t, const team_loop *loop, team_effort *effort) {
  timed_loop timed = {.fn = loop->fn, .context = loop->context};
  team_run(t, &(team_loop){run_timed, &timed, loop->chunks, loop->width, loop->expected, loop->grain}, effort);
  for (share *s = timed.shares; s < timed.shares + MOST_SHARES && atomic_load(&s->thread); ++s)
    trace_report(&(trace_event){.shown = {CX_EVENT_SHARE, name, where, s->begin_ns, s->end_ns, 1, 0},
                                .thread = atomic_load(&s->thread)});
}
