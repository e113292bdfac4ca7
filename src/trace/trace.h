/* The one stream of events, and the sinks that read it. */
#ifndef CEXEC_TRACE_TRACE_H
#define CEXEC_TRACE_TRACE_H

#include "base/system.h"

#include <cexec/trace.h>

/* What the attached tools need of a plan. It is settled at connect, so an untraced plan holds no trace of tracing. */
enum {
  TRACE_TIMES = 1 << 0,   /* when each piece of work ran */
  TRACE_RANGES = 1 << 1,  /* the host to pass the edges of regions, where that costs no wait */
  TRACE_IN_TURN = 1 << 2, /* named work to run alone, and be awaited */
  TRACE_EVENTS = TRACE_TIMES | TRACE_RANGES | TRACE_IN_TURN,
  TRACE_EXPLAIN = 1 << 3,
  TRACE_NOT_STARTED = 1 << 4
};

extern __attribute__((visibility("hidden"))) atomic_uint trace_state;

/* Attaches the tools that the environment names, once. Fails, every time, if one of them cannot be loaded. */
cx_status trace_start(cx_error *err);

static inline unsigned trace_now_needs(void) { return atomic_load_explicit(&trace_state, memory_order_relaxed); }

static inline bool trace_is_on(void) { return (trace_now_needs() & TRACE_EVENTS) != 0; }

/* Whether work is timed from inside its segment. Under TRACE_IN_TURN the host waits for each piece, and times it. */
static inline bool trace_needs_probes(unsigned needs) { return (needs & (TRACE_TIMES | TRACE_IN_TURN)) == TRACE_TIMES; }

typedef struct trace_place {
  const void *address;
  bool on_device;
} trace_place;

/* What a scheduler computes on, for tools that tell such things apart. */
typedef struct trace_processor {
  enum { PROCESSOR_ONE_THREAD, PROCESSOR_THREADS, PROCESSOR_DEVICE } kind;
  int device;
} trace_processor;

/* An event, with what only the built-in sinks use. */
typedef struct trace_event {
  cx_event shown;
  const char *queue; /* the device queue that ran it, or NULL */
  int thread;        /* else the thread; 0 is the one that reports it */
  unsigned branch;   /* from 1, where it ran beside other work of that queue or thread */
  bool is_total;     /* its time is right, but not when it ran */
  bool reduces;
  trace_processor processor;  /* of a kernel that the host times, or of a counted event */
  trace_place target, source; /* of a copy or an allocation */

  struct trace_event *below; /* the Kokkos sink's, while it is open */
  uint64_t kokkos_id, nvtx_id;
} trace_event;

/* Every event is reported when its times are known, which for device work is after the next host wait. Where the host
 * sees the edges of work go by, it first announces them with trace_enter and trace_leave, for the same object. */
void trace_enter(trace_event *e);
void trace_leave(trace_event *e);
void trace_report(const trace_event *e);

/* The same, where a time of 0 stands for now. */
void trace_report_now(trace_event *e);

/* Calls come one at a time. Any function may be NULL. */
typedef struct trace_sink {
  unsigned needs;
  void (*enter)(trace_event *e);
  void (*leave)(trace_event *e);
  void (*report)(const trace_event *e);
  void (*forked)(void); /* in the child */
  void (*finish)(void); /* at exit; the last call */
} trace_sink;

/* For a sink that is called from elsewhere: runs `fn` as one of those calls, or inside the one that this thread is in.
 */
void trace_call_between_events(void (*fn)(void));

/* Each returns NULL if it is not wanted, or cannot work. */
const trace_sink *timeline_attach(const char *wanted);
const trace_sink *summary_attach(void);
const trace_sink *nvtx_attach(void);
const trace_sink *kokkos_attach(const char *libraries, cx_error *err);

const char *event_kind_name(cx_event_kind kind);

#endif
