/* What probe_marks.c builds, and probe.c reads. */
#ifndef CEXEC_INSPECT_PROBE_SPANS_H
#define CEXEC_INSPECT_PROBE_SPANS_H

#include "inspect/probe.h"

/* A record is the array in which a span's marks note its times. These index it. A begin and an end follow for each of
 * the first `capacity` calls. */
enum { RECORD_BEGAN /* 0 unless it is open */, RECORD_CALLS, RECORD_TOTAL, RECORD_TIMES };

/* A piece of the segment. It never overlaps itself, so its marks need no atomics. */
typedef struct span {
  struct span *next;
  trace_event event;
  bool in_loop;
  int64_t capacity; /* how many calls the record has room for */
  int64_t *record;
} span;

struct probe {
  segment *segment;
  span *spans; /* on a device, the first is the whole segment */
  int64_t *records;
  size_t record_bytes;
  char queue_name[48];
  uint64_t queue_bit; /* for a segment with a queue of its own, the bit that numbers its track in a timeline */

  mutex lock; /* guards the rest, and the records while nothing runs */
  bool submitting;
  uint64_t serial;            /* of the latest submission */
  int64_t unread;             /* submissions since the last collection */
  int64_t first_submitted_at; /* the first of those */
  struct edge_tie *ties;
};

/* Fills in `spans` and `records`, which the caller frees also after a failure. */
bool probe_place_marks(probe *p, arena *memory);

#endif
