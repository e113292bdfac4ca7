/* The one interface between the library and a back end. */
#ifndef CEXEC_BACKEND_BACKEND_H
#define CEXEC_BACKEND_BACKEND_H

#include "backend/spec.h"
#include "base/heap.h"
#include "jit/digest.h"
#include "segment/segment.h"
#include "trace/counters.h"

#include <stdio.h>

typedef struct backend backend;
struct machine;
struct pool;
struct stop_node;
struct task;

struct cx_scheduler {
  _Alignas(CACHE_LINE) atomic_size_t refs; /* with the counters, apart from what every step reads */
  counters counters;
  _Alignas(CACHE_LINE) const backend *backend;
  const char *name;
  spec spec;
  void *state;         /* the back end's */
  struct pool *pool;   /* runs the host steps of `threads` and of device schedulers; else NULL */
  unsigned number;     /* tells device schedulers apart in a timeline */
  unsigned generation; /* the process_generation that opened it */

  /* A derived scheduler has its root's members above. Back ends are only ever handed a root. */
  cx_scheduler *base, *root; /* NULL unless it is derived; `base` is counted */
  cx_hooks hooks;
  void *hook_state;

  attachment_slot kept_plans; /* run/'s; released before anything else of the scheduler */
};

typedef enum memory_use {
  USE_DEVICE, /* cx_alloc, and slots */
  USE_PINNED  /* cx_alloc_host, and staging: one address for the host and for every device of the back end */
} memory_use;

/* What a pointer is to one scheduler. */
typedef enum memory_kind {
  MEMORY_HOST,     /* ordinary host memory */
  MEMORY_SHARED,   /* pinned or managed: the host and the device can both touch it */
  MEMORY_DEVICE,   /* this device's */
  MEMORY_ELSEWHERE /* another device's */
} memory_kind;

/* Is shown bytes that may hold a pipeline's arguments, and may later change those. `count` is a multiple of 8. */
typedef struct argument_viewer {
  void (*see)(struct argument_viewer *self, void *bytes, size_t count);
  digest choices;
} argument_viewer;

/* For whatever else tells one plan from another. */
static inline void show_choice(argument_viewer *viewer, uint64_t chosen) {
  viewer->choices = digest_add(viewer->choices, &chosen, sizeof chosen);
}

/* The queues of a device. Every function is callable from any thread, and for one segment `wait` may run on several
 * threads at once, also during a `submit` that names it in `after`. Errors say the cause; the caller adds the name. */
typedef struct device_ops {
  /* Queues the inputs and then the segment, without waiting for the device, and counts launches, queue waits and
   * graph submits. A segment without a loop may be submitted again before it has finished.
   * After a failure, nothing of this submission is still running, unless it has set `left_running`. */
  cx_status (*submit)(segment *seg, const submission *order, cx_error *err);

  /* Blocks until the latest submission of `seg` has finished or failed. With `patience_ns` >= 0 it may give up after
   * that time, and sets `*finished` to false. The caller counts the host wait. */
  cx_status (*wait)(segment *seg, int64_t patience_ns, bool *finished, cx_error *err);

  /* Whether `s` can keep loops and branches on the device. If not, the host drives them. */
  bool (*takes_control_flow)(const cx_scheduler *s);

  /* Whether the kernels of `s` can touch ordinary host memory. */
  bool (*reaches_host_memory)(const cx_scheduler *s);

  /* Knows memory from other allocators too. */
  memory_kind (*locate)(const cx_scheduler *s, const void *p);

  /* Whether `p` is memory of any device of this back end that the host cannot touch. Quick if none was opened. */
  bool (*holds)(const void *p);

  /* Copies in any direction, pageable memory too, and blocks until it is done. It waits for no scheduler's queue. */
  cx_status (*copy_now)(const copy_node *copy, cx_error *err);

  /* Only for a scheduler on a stream of the caller's: whether that is being captured into a graph. */
  bool (*is_being_captured)(const cx_scheduler *s);

  /* Adds the inputs and then all of the segment's work to that graph, after what the stream has captured so far. It
   * uses nothing else of `order`. Nothing runs, so there is nothing to wait for. */
  cx_status (*record)(segment *seg, const submission *order, cx_error *err);

  /* Optional, for kept plans. Shows every copy that `prepare` has made of the nodes' arguments and addresses, with
   * no unset padding, and returns the bytes of device memory that it took. See `takes_new_arguments`. */
  size_t (*show_arguments)(segment *seg, argument_viewer *viewer);

  /* A segment's slots, if it has any, are followed by so much memory for the back end's own use. */
  size_t bytes_after_slots;

  /* Optional, for a segment that `takes_new_sizes`, before each submit. Makes again the choices that follow the sizes
   * of the nodes. False if `prepare` would now choose what this segment cannot become; it may then be resized again. */
  bool (*resize)(segment *seg);

  /* A foreign function is called when its turn comes, and is never recorded. To report how that ends, the submit of a
   * segment that holds one may block until the segment has finished. Under check=on, every submit does. */
  bool calls_in_turn;

  /* The device can read neither the host's signals nor a clock, so the host looks for stops and runs a probe's marks.
   * Pinned memory is then one device's, and the host may have to leave it alone while that device works on it. */
  bool is_steered_by_host;

  bool has_quick_teams; /* so the algorithms use them */
} device_ops;

struct backend {
  const char *name;
  unsigned options; /* OPTION_ bits */

  /* `s` has its spec; `open` sets `state`, and cleans up after itself on failure. `close` runs when nothing of `s`
   * is left, on any thread. It is not called in the child of a fork, and nor are `free` and `release`. */
  cx_status (*open)(cx_scheduler *s, cx_error *err);
  void (*close)(cx_scheduler *s);

  /* 64-byte aligned; bytes > 0. `free` gets the same size and use. NULL slots mean the heap. */
  void *(*alloc)(cx_scheduler *s, size_t bytes, memory_use use);
  void (*free)(cx_scheduler *s, void *p, size_t bytes, memory_use use);

  /* Optional: sets [*begin, *end) to the whole allocation that `p` lies in, for memory that is not from cx_alloc. */
  bool (*find_allocation)(const cx_scheduler *s, const void *p, uintptr_t *begin, uintptr_t *end);

  /* Optional: fills in `out`. False if `s` would gain nothing from a fork with edges in place of a list. */
  bool (*model)(const cx_scheduler *s, struct machine *out);

  /* At connect: compiles, builds graphs and allocates scratch, so that running allocates nothing. Cleans up after
   * itself on failure. `release` is called only when the segment is not running. */
  cx_status (*prepare)(segment *seg, cx_error *err);
  void (*release)(segment *seg);

  /* Says how a prepared segment is launched and why, in one line with no newline. */
  void (*explain)(const segment *seg, FILE *out);

  /* Runs `task` later, on a thread of `s`. NULL if `s` has a pool, or runs everything in place. */
  cx_status (*post)(cx_scheduler *s, struct task *task);

  const device_ops *device; /* NULL on the CPU, where segments run through backend/cpu/execute.h */

  /* The rest is for GPUs, also in a build that lacks what they need. */
  bool is_gpu; /* it compiles the text of kernels. A NULL spec tries the first such back end before `threads` */

  /* Only for that first one. Compiles `kernel` for the GPU that is open, or else for a typical one. CX_ERR_COMPILE
   * names its file and line. */
  cx_status (*check_kernel)(const kernel_info *kernel, cx_error *err);

  /* For cexec-info: prints the versions and the devices that were found. */
  void (*describe)(FILE *out);
};

/* The registry. Each NAME has a folder that defines NAME_backend. */
#define BACKENDS(X) X(serial) X(threads) X(cuda) X(opencl) X(shuffle) X(loop)

#define DECLARE_BACKEND(name) extern const backend name##_backend;
BACKENDS(DECLARE_BACKEND)
#undef DECLARE_BACKEND

#endif
