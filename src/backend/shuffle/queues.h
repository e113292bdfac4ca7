/* Deferred queues: nothing runs until a thread waits, and then only what that thread's operation has submitted or
 * depends on. So a missing wait shows as a wrong result. Work that nobody waits for runs in the end, as on a GPU. */
#ifndef CEXEC_BACKEND_SHUFFLE_QUEUES_H
#define CEXEC_BACKEND_SHUFFLE_QUEUES_H

#include "backend/backend.h"
#include "backend/gpu/tiles/rewrite.h"
#include "backend/shuffle/walk.h"
#include "base/list.h"
#include "base/system.h"

/* One lock guards every queue and job of the process. All zero is an empty queue. */
typedef struct queue {
  struct job *first, *last;
  uint64_t submitted, finished;
  uint64_t random;
  list_link in_busy_queues; /* while it has a job */
  bool claimed;             /* a thread is running part of the first job */
} queue;

/* A scheduler's own queue, and the thread that runs what is left lying in it. */
typedef struct main_queue {
  queue queue;
  pthread_t thread;
  futex_word news;
  bool idle, closing;
} main_queue;

bool main_queue_open(main_queue *q);
void main_queue_close(main_queue *q);

typedef struct shuffled_segment {
  arena memory;
  walk walk;
  tiled_loop_memory *tiled_loops;
  queue own, *queue;
  uint64_t ticket; /* of its latest job */
  const void *owner;
  struct job *spare_jobs;
} shuffled_segment;

static inline bool is_graph(const segment *seg) {
  return seg->scheduler->spec.mode == MODE_GRAPH && !segment_avoids_graphs(seg);
}

/* Makes jobs ready, so that a submit need not allocate. */
bool queue_reserve(shuffled_segment *s, size_t input_bytes);
void queue_free_jobs(shuffled_segment *s);

cx_status queue_submit(segment *seg, const submission *order, cx_error *err);
cx_status queue_wait(segment *seg, int64_t patience_ns, bool *finished, cx_error *err);

#endif
