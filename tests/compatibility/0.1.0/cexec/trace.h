/* Seeing what a pipeline does: regions, and the stream of events that the built-in profilers read too.
 * All functions are callable from any thread. */
#ifndef CEXEC_TRACE_H
#define CEXEC_TRACE_H

#include <cexec/status.h>

/* ---- Regions. They pass, copy their names, and cost nothing while no tool is attached. ---- */

/** Names the execution of `body`, which is taken and is a cx_group. An earlier error or stop skips the region;
 *  once open, it closes on every channel. */
CX_API_ cx_sender *cx_scoped_region(const char *name, cx_sender *body);

/** The same for the steps between the two. They pair up within one pipe, or connecting fails with CX_ERR_INVALID. */
CX_API_ cx_sender *cx_push_region(const char *name);
CX_API_ cx_sender *cx_pop_region(void);

/* ---- Events ---- */

typedef enum cx_event_kind {
  /* What cx_scheduler_count counts, with the numbers of cx_counter. */
  CX_EVENT_LAUNCH = 0,
  CX_EVENT_HOST_WAIT = 1, /**< named for the step that waits */
  CX_EVENT_QUEUE_WAIT = 2,
  CX_EVENT_GRAPH_BUILT = 3,
  CX_EVENT_GRAPH_SUBMIT = 4,
  CX_EVENT_COMPILE = 5,

  /* Work, with the times at which it ran, on a device too. */
  CX_EVENT_REGION = 32,
  CX_EVENT_SEGMENT = 33,
  CX_EVENT_KERNEL = 34, /**< fused kernels are one event, named "a + b" */
  CX_EVENT_COPY = 35,
  CX_EVENT_FUNCTION = 36, /**< of cx_then, cx_upon_* or cx_bulk, named for its cx_label */
  CX_EVENT_SHARE = 37,    /**< one thread's part of a parallel loop */

  CX_EVENT_ALLOC = 64,
  CX_EVENT_FREE = 65
} cx_event_kind;

/** Something that has ended. It is borrowed for the call. Later versions may add kinds, and members at the end. */
typedef struct cx_event {
  cx_event_kind kind;
  const char *name;              /**< never NULL */
  const cx_scheduler *scheduler; /**< NULL for a region, which may span several */
  int64_t begin_ns, end_ns;      /**< on CLOCK_MONOTONIC */
  uint64_t count;                /**< how often it happened; if more than once, end_ns - begin_ns is the total time */
  uint64_t bytes;                /**< of a copy or an allocation */
} cx_event;

/** Called on any thread, one event at a time. Of cexec's functions it may call only cx_scheduler_name. */
typedef void cx_observer_fn(const cx_event *event, void *user);

/** Replaces the process's observer, or with NULL removes it; the old one is not called after this returns.
 *  Work is reported only for pipelines that are connected while there is an observer or a profiler. */
CX_API_ void cx_observe(cx_observer_fn *fn, void *user);

#endif
