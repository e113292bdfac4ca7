/* Schedulers: where work runs. All functions are callable from any thread. */
#ifndef CEXEC_SCHEDULER_H
#define CEXEC_SCHEDULER_H

#include <cexec/status.h>

/** Opens the scheduler that `spec` names, such as "threads,count=4" or "cuda,mode=graph".
 *  A NULL spec means $CEXEC_SCHEDULER, else cuda, else threads.
 *  Returns NULL with CX_ERR_INVALID for a bad spec, and with CX_ERR_UNAVAILABLE if it cannot work here. */
CX_API_ cx_scheduler *cx_scheduler_open(const char *spec, cx_error *err);

/** Opens a "cuda" scheduler whose queue is the caller's `cuda_stream`, a cudaStream_t or CUstream. Its work follows
 * what was queued there before cx_start, and when cx_start returns, the stream holds all that comes before the
 * operation's first host wait. The stream is borrowed until that work has completed; NULL is the default stream. `spec`
 * is a cuda spec, or NULL for "cuda". Returns NULL with CX_ERR_INVALID for any other spec, and for a stream that is on
 * another device than it names or is not in a primary context; else like cx_scheduler_open.
 * While the stream is being captured, cx_start records the operation's work in that graph and runs none. The operation
 * must then outlive every launch of the graph. Work that needs the host fails with CX_ERR_INVALID. */
CX_API_ cx_scheduler *cx_scheduler_from_stream(void *cuda_stream, const char *spec, cx_error *err);

/** Must arrange for `run(task)` to be called once, later, on a thread of the executor. Called from any thread.
 *  Any status but CX_OK says that `run` will not be called, and fails the step that wanted to move. */
typedef cx_status cx_post_fn(void (*run)(void *task), void *task, void *user);

/** Makes a CPU scheduler out of someone else's event loop or pool. `name` is copied.
 *  `destroy(user)`, if given, is called when the scheduler is gone, but not if this call fails. */
CX_API_ cx_scheduler *cx_scheduler_from_executor(const char *name, cx_post_fn *post, void *user,
                                                 void (*destroy)(void *user), cx_error *err);

/** What a derived scheduler changes. A NULL hook falls back to the base's. Hooks may run on any thread, also at once.
 */
typedef struct cx_hooks {
  size_t size; /**< sizeof(cx_hooks), so that it can grow */

  /** Scratch for cx_call_temp and the algorithms: memory that the scheduler's kernels can reach, aligned like malloc's
   *  or better, or NULL. It is asked for at connect, and given back with the same size when the operation is gone. */
  void *(*temp_alloc)(void *state, size_t bytes);
  void (*temp_free)(void *state, void *p, size_t bytes);

  /** Called once, when the derived scheduler is gone, and before its base's. */
  void (*destroy)(void *state);

  /** Offered every algorithm at connect, with the `call` of a cx_defer. Returns NULL to decline, or the sender that
   *  stands for it, which may hold cx_algorithm_base(algorithm). `algorithm` is valid until it returns. */
  cx_sender *(*algorithm)(void *state, cx_call *call, const cx_algorithm *algorithm);

#pragma push_macro("algorithm_version")
#undef algorithm_version
  /** What `algorithm` was written for. With 0 it is offered only the calls that cexec 0.1 could make, and the others
   *  go to the base. With 2 it is also offered those of cexec 0.2. */
  size_t algorithm_version;
#pragma pop_macro("algorithm_version")
} cx_hooks;

/** A scheduler with the queue, threads, memory and counters of `base`, which it keeps alive. Moving between the two
 *  costs nothing. `hooks` is copied, and may be NULL. If this call fails, it returns NULL and calls no hook. */
CX_API_ cx_scheduler *cx_scheduler_derive(cx_scheduler *base, const cx_hooks *hooks, void *state, cx_error *err);

/** The scheduler whose cx_alloc or cx_alloc_host made the memory that `p` points into, or NULL. Borrowed from it. */
CX_API_ cx_scheduler *cx_scheduler_of(const void *p);

/** Gives up the caller's handle. Senders, operations and allocations keep the scheduler alive. NULL is ignored. */
CX_API_ void cx_scheduler_close(cx_scheduler *s);

/** "serial", "threads", "cuda", "opencl", "shuffle", "loop", or an executor's name. Lives as long as `s`. */
CX_API_ const char *cx_scheduler_name(const cx_scheduler *s);

typedef enum cx_counter {
  CX_COUNT_LAUNCHES = 0,      /**< kernels handed over, after fusion, alone or in a graph */
  CX_COUNT_HOST_WAITS = 1,    /**< times that host code needed a queue to have finished */
  CX_COUNT_QUEUE_WAITS = 2,   /**< times that a queue was ordered after another */
  CX_COUNT_GRAPHS_BUILT = 3,  /**< executable graphs made */
  CX_COUNT_GRAPH_SUBMITS = 4, /**< graphs launched */
  CX_COUNT_COMPILES = 5       /**< runs of a compiler, for a GPU or jit=on; a cache hit is none */
} cx_counter;

/** How often `which` has happened on `s` since it was opened. */
CX_API_ uint64_t cx_scheduler_count(const cx_scheduler *s, cx_counter which);

/** Serves a "loop" scheduler on the calling thread until cx_loop_finish has been called and its queue is empty.
 *  May be called again. Returns CX_ERR_INVALID for any other scheduler, or if the loop is already being served. */
CX_API_ cx_status cx_loop_run(cx_scheduler *s);

/** Lets the current cx_loop_run return, or the next one if there is none. */
CX_API_ void cx_loop_finish(cx_scheduler *s);

#endif
