#include "pipelines.h"

enum { HALF = ELEMENTS / 2, ROUNDS = 20, PART = GAIN / ROUNDS };

CX_FOR_KERNEL(count_up, (i), ((int64_t *, x), (int, amount)), {
  volatile int64_t *cell = &x[i];
  for (int k = 0; k < amount; ++k) *cell = *cell + 1;
})
CX_THEN_KERNEL(is_last, ((const int64_t *, round), (int, rounds), (bool *, done)), { *done = *round + 1 == rounds; })

static cx_sender *add(int64_t *x, int amount) {
  return CX_FOR(count_up, cx_range1(ELEMENTS), .x = x, .amount = amount);
}

static cx_sender *add_to_half(const workspace *w, int64_t half, int amount) {
  return CX_FOR(count_up, cx_range1(HALF), .x = w->x + half * HALF, .amount = amount);
}

static cx_status need_stream(cx_call *call, void *unused) {
  (void)unused;
  return cx_call_stream(call) ? CX_OK : cx_fail(call, CX_ERR_INVALID, "there is no stream");
}

static cx_sender *foreign_work(void) { return cx_enqueue(need_stream, NULL); }

static cx_sender *kernels(const workspace *w) { return cx_pipe(add(w->x, PART), add(w->x, GAIN - PART)); }

static cx_sender *counted_loop(const workspace *w) { return cx_repeat_n(ROUNDS, add(w->x, PART)); }

static cx_sender *tested_loop(const workspace *w) {
  if (w->host_decides) return counted_loop(w);
  return cx_repeat_until(cx_pipe(add(w->x, PART), cx_iteration(),
                                 CX_THEN(is_last, .round = CX_IN(0, int64_t), .rounds = ROUNDS, .done = CX_OUT(bool))));
}

static cx_sender *enqueue(const workspace *w) {
  return cx_pipe(add(w->x, PART), foreign_work(), add(w->x, GAIN - PART));
}

static cx_sender *loop_with_enqueue(const workspace *w) {
  return cx_repeat_n(ROUNDS, cx_pipe(foreign_work(), add(w->x, PART)));
}

static cx_sender *copies(const workspace *w) {
  const size_t bytes = ELEMENTS * sizeof *w->x;
  return cx_pipe(cx_copy(w->spare, w->x, bytes), add(w->spare, GAIN), cx_copy(w->x, w->spare, bytes));
}

static cx_sender *pinned_copies(const workspace *w) {
  const size_t bytes = ELEMENTS * sizeof *w->x;
  int64_t *first = cx_alloc_host(w->stream, 2 * bytes), *second = first ? first + ELEMENTS : NULL;
  cx_sender *round_trip =
      cx_pipe(cx_copy(first, w->x, bytes), cx_copy(second, first, bytes), cx_copy(w->x, second, bytes));
  return cx_owning(cx_pipe(add(w->x, GAIN), round_trip), first, cx_free);
}

static cx_sender *sort(const workspace *w) { return cx_pipe(CX_SORT(w->x, ELEMENTS), add(w->x, GAIN)); }

static cx_sender *device_fork(const workspace *w) {
  return cx_when_all(add_to_half(w, 0, GAIN), add_to_half(w, 1, GAIN));
}

static cx_sender *host_fork(const workspace *w) {
  return cx_when_all(cx_pipe(foreign_work(), add_to_half(w, 0, GAIN)), cx_repeat_n(ROUNDS, add_to_half(w, 1, PART)));
}

static cx_sender *race(const workspace *w) { return cx_when_any(add_to_half(w, 0, GAIN), add_to_half(w, 1, GAIN)); }

static cx_sender *split(const workspace *w) {
  /* The body runs only at the first start, so it must leave `x` alone. */
  cx_sender *first = cx_split(add(w->spare, PART));
  return cx_when_all(cx_pipe(cx_ref(first), add_to_half(w, 0, GAIN)), cx_pipe(first, add_to_half(w, 1, GAIN)));
}

static cx_sender *other_queue(const workspace *w) { return cx_on(w->other, add(w->x, GAIN)); }

static cx_status pass_on(cx_call *call, void *unused) {
  (void)unused;
  return cx_call_error(call)->code;
}

static cx_sender *handler(const workspace *w) { return cx_pipe(add(w->x, GAIN), cx_upon_error(pass_on, NULL)); }

#define NAMED(make) \
  { #make, make, NULL }
#define NEEDING_HOST(make, refusal) \
  { #make, make, refusal }

static const struct {
  const char *name;
  cx_sender *(*make)(const workspace *w);
  const char *refusal;
} pipelines[] = {NAMED(kernels),
                 NAMED(counted_loop),
                 NAMED(tested_loop),
                 NAMED(enqueue),
                 NAMED(loop_with_enqueue),
                 NAMED(copies),
                 NAMED(pinned_copies),
                 NAMED(sort),
                 NAMED(device_fork),
                 NAMED(host_fork),
                 NEEDING_HOST(race, "cx_when_any"),
                 NEEDING_HOST(split, "cx_split"),
                 NEEDING_HOST(other_queue, "cx_on"),
                 NEEDING_HOST(handler, "cx_upon_error"),
                 {NULL, NULL, NULL}};

const char *pipeline_refusal(int k) { return pipelines[k].refusal; }

const char *pipeline_name(int k) { return pipelines[k].name; }

cx_sender *pipeline_make(int k, const workspace *w) {
  cx_sender *work = pipelines[k].make(w);
  return k % 2 ? cx_pipe(cx_schedule(w->stream), work) : cx_starts_on(w->stream, work);
}
