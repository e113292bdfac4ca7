/* What probe_marks.c builds, and probe.c reads. */
#ifndef CEXEC_INSPECT_PROBE_SPANS_H
#define CEXEC_INSPECT_PROBE_SPANS_H

#include "inspect/probe.h"

/* The words of a record. A begin and an end follow for each of the first `capacity` calls. */
enum { RECORD_BEGAN /* 0 unless it is open */, RECORD_CALLS, RECORD_TOTAL, RECORD_TIMES };

/* A piece of the segment. It never overlaps itself, so its marks need no atomics. */
typedef struct span {
  struct span *next;
  trace_event event;
  bool in_loop;
  int64_t capacity;
  int64_t *record;
} span;

struct probe {
  segment *segment;
  span *spans; /* on a device, the first is the whole */
  int64_t *records;
  size_t record_bytes;
  char queue[48];
  uint64_t queue_bit; /* its place among the queues of their own */

  mutex lock; /* guards the rest, and the records while nothing runs */
  bool submitting;
  uint64_t serial;
  int64_t unread; /* submissions since the last collection, */
  int64_t first_submitted_at;
  struct tie *ties;
};

/* Fills in `spans` and `records`, which the caller frees also after a failure. */
bool probe_place_marks(probe *p, arena *memory);

#endif
