#include "trace/trace.h"

#include "base/error.h"
#include "trace/counters.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_SINKS = 4 };

atomic_uint trace_state = TRACE_NOT_STARTED;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static cx_error outcome;

/* Tools run under it, so fork does not take it; the child gets a fresh one. */
static mutex lock;
static THREAD_LOCAL bool holds_lock;
static const trace_sink *sinks[MOST_SINKS + 1];
static unsigned environment_needs;
static cx_observer_fn *observer;
static void *observer_user;

#define EACH_SINK(function, ...)                             \
  for (const trace_sink *const *sink = sinks; *sink; ++sink) \
    if ((*sink)->function) (*sink)->function(__VA_ARGS__)

static void lock_stream(void) {
  mutex_lock(&lock);
  holds_lock = true;
}

static void unlock_stream(void) {
  holds_lock = false;
  mutex_unlock(&lock);
}

static void publish_needs(void) { atomic_store(&trace_state, environment_needs | (observer ? TRACE_TIMES : 0)); }

static void attach(const trace_sink *sink) {
  if (!sink) return;
  const trace_sink **end = sinks;
  while (*end) ++end;
  *end = sink;
  environment_needs |= sink->needs;
}

/* A connector or an observer may be the one that calls exit. */
static void finish(void) {
  if (!holds_lock) lock_stream();
  EACH_SINK(finish, );
  sinks[0] = NULL;
  unlock_stream();
}

void trace_call_between_events(void (*fn)(void)) {
  const bool was_held = holds_lock;
  if (!was_held) lock_stream();
  fn();
  if (!was_held) unlock_stream();
}

static void restart_in_child(void) {
  atomic_store(&lock.state, 0);
  EACH_SINK(forked, );
}

static const char *setting(const char *name) {
  const char *text = secure_getenv(name);
  return text && *text ? text : NULL;
}

static bool is_switched_on(const char *name) {
  const char *text = setting(name);
  return text && strcmp(text, "0") != 0;
}

static void read_environment(void) {
  const char *connectors = setting("KOKKOS_TOOLS_LIBS");
  const char *path = setting("CEXEC_TRACE");
  if (connectors) attach(kokkos_attach(connectors, &outcome));
  if (path) attach(timeline_attach(path));
  if (is_switched_on("CEXEC_PROFILE")) attach(summary_attach());
  if (setting("NVTX_INJECTION64_PATH")) attach(nvtx_attach());
  if (is_switched_on("CEXEC_EXPLAIN")) environment_needs |= TRACE_EXPLAIN;
  pthread_atfork(NULL, NULL, restart_in_child);
  if (sinks[0]) (void)atexit(finish);
  publish_needs();
}

cx_status trace_start(cx_error *err) {
  pthread_once(&once, read_environment);
  return outcome.code == CX_OK ? CX_OK : error_copy(err, &outcome);
}

void cx_observe(cx_observer_fn *fn, void *user) {
  trace_start(NULL);
  lock_stream();
  observer = fn;
  observer_user = user;
  publish_needs();
  unlock_stream();
}

void trace_enter(trace_event *e) {
  lock_stream();
  EACH_SINK(enter, e);
  unlock_stream();
  e->shown.begin_ns = now_ns();
}

void trace_leave(trace_event *e) {
  e->shown.end_ns = now_ns();
  lock_stream();
  EACH_SINK(leave, e);
  unlock_stream();
}

void trace_report(const trace_event *e) {
  lock_stream();
  EACH_SINK(report, e);
  if (observer) observer(&e->shown, observer_user);
  unlock_stream();
}

void trace_report_now(trace_event *e) {
  if (e->shown.end_ns == 0) e->shown.end_ns = now_ns();
  if (e->shown.begin_ns == 0) e->shown.begin_ns = e->shown.end_ns;
  trace_report(e);
}

void report_counted(const counters *c, cx_counter which, uint64_t times, const char *name, int64_t began,
                    int64_t ended) {
  const cx_event_kind kind = (cx_event_kind)which;
  if (times == 0) return;
  trace_report_now(&(trace_event){.shown = {.kind = kind,
                                            .name = name ? name : event_kind_name(kind),
                                            .scheduler = c->owner,
                                            .begin_ns = began,
                                            .end_ns = ended,
                                            .count = times},
                                  .processor = c->processor});
}

const char *event_kind_name(cx_event_kind kind) {
  switch (kind) {
  case CX_EVENT_LAUNCH: return "launch";
  case CX_EVENT_HOST_WAIT: return "host wait";
  case CX_EVENT_QUEUE_WAIT: return "queue wait";
  case CX_EVENT_GRAPH_BUILT: return "graph built";
  case CX_EVENT_GRAPH_SUBMIT: return "graph submit";
  case CX_EVENT_COMPILE: return "compile";
  case CX_EVENT_REGION: return "region";
  case CX_EVENT_SEGMENT: return "segment";
  case CX_EVENT_KERNEL: return "kernel";
  case CX_EVENT_COPY: return "copy";
  case CX_EVENT_FUNCTION: return "function";
  case CX_EVENT_SHARE: return "share";
  case CX_EVENT_ALLOC: return "alloc";
  case CX_EVENT_FREE: return "free";
  }
  return "";
}
