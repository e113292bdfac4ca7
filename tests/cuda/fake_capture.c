/* The fake driver's stream capture, with CUDA's rules: a call that they forbid fails, and invalidates the capture.
 * It is stricter in one way, since no other stream may join one. */
#include "fake_capture.h"
#include "fake_driver.h"

#include <pthread.h>
#include <stdbool.h>

enum { MAX_CAPTURES = 8, MAX_NODES = 4096, MAX_EVENTS = 64, MAX_DEPENDENCIES = 8 };

typedef struct capture {
  CUstream stream; /* NULL if this place is free */
  CUstreamCaptureMode mode;
  pthread_t thread;
  bool is_invalid;
  void *graph;
  CUgraphNode nodes[MAX_NODES], next_follows[MAX_DEPENDENCIES];
  bool is_followed[MAX_NODES];
  CUevent events[MAX_EVENTS];
  size_t dependency_count, event_count;
  fake_graph counts;
} capture;

fake_graph fake_captured;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static capture captures[MAX_CAPTURES];
static _Thread_local CUstreamCaptureMode thread_mode;

#define EACH_CAPTURE(c)                                         \
  for (capture *c = captures; c < captures + MAX_CAPTURES; ++c) \
    if (c->stream)

/* Takes the lock, also if the stream is not being captured. */
static capture *lock_capture(CUstream stream) {
  pthread_mutex_lock(&lock);
  EACH_CAPTURE(c) {
    if (c->stream == stream) return c;
  }
  return NULL;
}

static CUresult unlock(CUresult result) {
  pthread_mutex_unlock(&lock);
  return result;
}

static CUresult forbid(capture *c) {
  if (c) c->is_invalid = true;
  return c ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : CUDA_SUCCESS;
}

/* ---- Beginning and ending ---- */

static CUresult begin_capture(CUstream stream, CUstreamCaptureMode mode) {
  if (lock_capture(stream) || !stream || stream == CU_STREAM_LEGACY) return unlock(CUDA_ERROR_ILLEGAL_STATE);
  capture *c = captures;
  while (c < captures + MAX_CAPTURES && c->stream) ++c;
  if (c == captures + MAX_CAPTURES) return unlock(CUDA_ERROR_OUT_OF_MEMORY);
  *c = (capture){.stream = stream, .mode = mode, .thread = pthread_self()};
  return unlock(new_handle(&c->graph));
}

static CUresult end_capture(CUstream stream, void **graph) {
  capture *c = lock_capture(stream);
  if (!c) return unlock(CUDA_ERROR_ILLEGAL_STATE);
  c->stream = NULL;
  *graph = c->is_invalid ? NULL : c->graph;
  fake_captured = c->counts;
  return unlock(c->is_invalid ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS);
}

static CUstreamCaptureStatus status_of(const capture *c) {
  return !c              ? CU_STREAM_CAPTURE_STATUS_NONE
         : c->is_invalid ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                         : CU_STREAM_CAPTURE_STATUS_ACTIVE;
}

static CUresult is_capturing(CUstream stream, CUstreamCaptureStatus *status) {
  *status = status_of(lock_capture(stream));
  return unlock(CUDA_SUCCESS);
}

static CUresult exchange_mode(CUstreamCaptureMode *mode) {
  const CUstreamCaptureMode before = thread_mode;
  thread_mode = *mode;
  *mode = before;
  return CUDA_SUCCESS;
}

/* ---- Nodes ---- */

static CUresult add_to(capture *c, CUgraphNode node, const CUgraphNode *after, size_t count) {
  if (c->is_invalid) return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
  if (c->counts.nodes == MAX_NODES) return CUDA_ERROR_OUT_OF_MEMORY;
  for (size_t k = 0; k < count; ++k) {
    int earlier = 0;
    while (earlier < c->counts.nodes && c->nodes[earlier] != after[k]) ++earlier;
    if (earlier == c->counts.nodes) return CUDA_ERROR_INVALID_VALUE;
    c->counts.leaves -= !c->is_followed[earlier];
    c->is_followed[earlier] = true;
  }
  c->nodes[c->counts.nodes++] = node;
  c->counts.roots += count == 0;
  ++c->counts.leaves;
  return CUDA_SUCCESS;
}

CUresult capture_add_node(CUgraph graph, CUgraphNode node, const CUgraphNode *after, size_t count) {
  pthread_mutex_lock(&lock);
  EACH_CAPTURE(c) {
    if (c->graph == graph) return unlock(add_to(c, node, after, count));
  }
  return unlock(CUDA_SUCCESS);
}

static CUresult queue_work(CUstream stream) {
  capture *c = lock_capture(stream);
  if (!c) return unlock(CUDA_SUCCESS);
  void *node = NULL;
  new_handle(&node);
  const CUresult result = add_to(c, node, c->next_follows, c->dependency_count);
  c->next_follows[0] = node;
  c->dependency_count = 1;
  return unlock(result);
}

static CUresult launch(const CUlaunchConfig *config) { return queue_work(config->hStream); }

static CUresult copy_rows(const CUDA_MEMCPY2D *rows, CUstream stream) {
  (void)rows;
  return queue_work(stream);
}

static CUresult copy_or_set(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  (void)to, (void)from, (void)bytes;
  return queue_work(stream);
}

static CUresult capture_info(CUstream stream, CUstreamCaptureStatus *status, const cuuint64_t *id, void **graph,
                             const CUgraphNode **after, const CUgraphEdgeData **edges, size_t *count) {
  (void)id, (void)edges;
  const capture *c = lock_capture(stream);
  *status = status_of(c);
  if (!c) return unlock(CUDA_SUCCESS);
  *graph = c->graph;
  *after = c->dependency_count ? c->next_follows : NULL;
  *count = c->dependency_count;
  return unlock(CUDA_SUCCESS);
}

static CUresult update_dependencies(CUstream stream, const CUgraphNode *after, const CUgraphEdgeData *edges,
                                    size_t count, unsigned flags) {
  (void)edges;
  capture *c = lock_capture(stream);
  if (!c) return unlock(CUDA_ERROR_ILLEGAL_STATE);
  if (flags == CU_STREAM_SET_CAPTURE_DEPENDENCIES) c->dependency_count = 0;
  if (c->dependency_count + count > MAX_DEPENDENCIES) return unlock(CUDA_ERROR_OUT_OF_MEMORY);
  for (size_t k = 0; k < count; ++k) c->next_follows[c->dependency_count++] = after[k];
  return unlock(CUDA_SUCCESS);
}

/* ---- What is forbidden ---- */

CUresult capture_check_unsafe_call(void) {
  if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED) return CUDA_SUCCESS;
  pthread_mutex_lock(&lock);
  EACH_CAPTURE(c) {
    const bool is_own = pthread_equal(c->thread, pthread_self());
    if (is_own ? c->mode != CU_STREAM_CAPTURE_MODE_RELAXED
               : c->mode == CU_STREAM_CAPTURE_MODE_GLOBAL && thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL)
      return unlock(forbid(c));
  }
  return unlock(CUDA_SUCCESS);
}

static CUresult wait_for_stream(CUstream stream) {
  const CUresult result = unlock(forbid(lock_capture(stream)));
  return result == CUDA_SUCCESS ? capture_check_unsafe_call() : result;
}

static CUresult launch_graph(CUgraphExec graph, CUstream stream) {
  (void)graph;
  return unlock(forbid(lock_capture(stream)));
}

/* Under the lock. */
static capture *capture_of_event(CUevent event) {
  EACH_CAPTURE(c) {
    for (size_t k = 0; k < c->event_count; ++k)
      if (c->events[k] == event) return c;
  }
  return NULL;
}

static CUresult record_event(CUevent event, CUstream stream) {
  capture *c = lock_capture(stream);
  if (c && c->event_count == MAX_EVENTS) return unlock(CUDA_ERROR_OUT_OF_MEMORY);
  if (c) c->events[c->event_count++] = event;
  return unlock(CUDA_SUCCESS);
}

static CUresult wait_for_event(CUevent event) {
  pthread_mutex_lock(&lock);
  const CUresult result = unlock(forbid(capture_of_event(event)));
  return result == CUDA_SUCCESS ? capture_check_unsafe_call() : result;
}

static CUresult follow_event(CUstream stream, CUevent event) {
  capture *of_stream = lock_capture(stream), *of_event = capture_of_event(event);
  return unlock(of_stream == of_event ? CUDA_SUCCESS : forbid(of_stream ? of_stream : of_event));
}

const named_function capture_functions[] = {
    AS(StreamBeginCapture, begin_capture),
    AS(StreamEndCapture, end_capture),
    AS(StreamIsCapturing, is_capturing),
    AS(ThreadExchangeStreamCaptureMode, exchange_mode),
    AS(StreamGetCaptureInfo, capture_info),
    AS(StreamUpdateCaptureDependencies, update_dependencies),
    AS(LaunchKernelEx, launch),
    AS(MemcpyAsync, copy_or_set),
    AS(MemsetD8Async, copy_or_set),
    AS(Memcpy2DAsync, copy_rows),
    AS(StreamSynchronize, wait_for_stream),
    AS(GraphLaunch, launch_graph),
    AS(EventRecord, record_event),
    AS(EventQuery, wait_for_event),
    AS(EventSynchronize, wait_for_event),
    AS(StreamWaitEvent, follow_event),
    {NULL, NULL},
};
