/* What a back end is handed: a run of steps that it can take whole, with every address final.
 *
 * The planner has already turned values into slots, CX_INTO and cx_if's results into copies, and ordinary host memory
 * into pinned staging. So a back end sees only kernels, copies and control flow, on memory that its device can reach.
 */
#ifndef CEXEC_SEGMENT_SEGMENT_H
#define CEXEC_SEGMENT_SEGMENT_H

#include "base/dag.h"
#include "base/kernel.h"
#include "base/rows.h"
#include "segment/failure_report.h"

#include <cexec/status.h>

/* Loops, branches and forks nest at most this deep in one segment. */
enum { MAX_SEGMENT_DEPTH = 12 };

typedef struct node node;

typedef struct kernel_node {
  const kernel_info *kernel;
  void *args;       /* the kernel's argument struct, which starts with its cx_range */
  void **results;   /* a reduction: one slot for each accumulator. An empty range stores the identities */
  uint64_t inputs;  /* bit k: parameter k is a CX_IN, so it points to a slot that this kernel only reads */
  uint64_t outputs; /* bit k: parameter k is a CX_OUT, so it points to a slot that no other node writes */

  const void *globals; /* for emitted code; see lang/lang.h. A slot, or NULL if the code has no use for it */
  const char *label;   /* for the message of its failure; or NULL */

  /* On a device only, since on the CPU any kernel may. It is the last of its group. If the segment holds a failure when
   * it has finished, all that comes after it is skipped. Other branches of a fork go on as far as the end of a loop's
   * round, or a kernel that can fail. */
  bool can_fail;

  /* Proved by the planner: this kernel needs no barrier after the group of kernels before it in its list.
   * A group is some range kernels over one range, then some run-once kernels; either part may be missing.
   * In the first part, iteration i of a kernel needs only iteration i of the earlier ones, and none needs a result of
   * the group's reductions. The run-once kernels run in order when all of the first part has finished. */
  bool fused;
  bool is_mark;               /* a probe's kernel that reads the clock; it is not counted as a launch */
  int16_t most_plain_lanes;   /* a GPU back end that compiles plain C sets it, from its traits; else 0 */
  const char *barrier_reason; /* if it follows a kernel and is not fused: why, for cx_op_explain */

  /* Only under check=on. */
  const size_t *value_bytes; /* for each parameter among `inputs` and `outputs` */
  size_t swapped_bytes;      /* not 0 in a cx_swap, whose first two parameters are its ranges */

  /* Only in a loop's `tiled` nodes. If set, the kernel runs over these, and the range in `args` only counts them. */
  const cx_range *parts;
  int part_count;
} kernel_node;

/* Either side may be a slot, device memory or pinned memory, at any alignment. They do not overlap; bytes > 0. */
typedef struct copy_node {
  void *dst;
  const void *src;
  size_t bytes;    /* without the gaps */
  row_layout rows; /* a slot is never in rows */
} copy_node;

/* When a back end with graphs calls a foreign function. Without a graph, it is called on every pass. */
typedef enum foreign_timing {
  CALL_ON_EVERY_PASS, /* it is the only work of its segment, which must not become a graph */
  RECORD_AT_START,    /* a user's function does not run before its operation has been started */
  RECORD_AT_CONNECT
} foreign_timing;

struct segment;

/* Another library's work, on a device only. `call` queues it on `stream`, or with no stream does it.
 * If that returns anything but CX_OK, the segment ends, and the back end returns the status and `err` unchanged. */
typedef struct foreign_node {
  cx_status (*call)(const struct foreign_node *self, struct segment *seg, void *stream, cx_error *err);
  const cx_sender *sender;
  cx_scheduler *policy;
  const char *name;
  foreign_timing timing;
  const struct environment *environment;
} foreign_node;

/* Lists, some perhaps empty, and independent but for `edges`. On a device they may hold loops, and every branch must
 * make progress unless the stop signal is raised. */
typedef struct fork_node {
  node **branches;
  size_t count;
  const cx_sender *region; /* if set, the one branch is a region to be timed. No back end sees such a fork */

  /* If set, a branch starts when those before it in this graph have finished, so the branches may still run in turn.
   * No branch then holds a loop or a kernel that can fail. */
  const dag *edges;
  bool is_from_effects; /* the planner made it of a list, since it expects the steps to be quicker side by side */
} fork_node;

/*   for (*round = 0;;) {
 *     head;                                           // cx_repeat_while's test, cx_repeat_until's body
 *     if (condition && *condition == exit_on) break;
 *     tail;                                           // cx_repeat_while's and cx_repeat_n's body
 *     if (++*round == count) break;
 *     if (stop signal) halt;                          // need not be looked at in every round, but within 5 ms
 *   }
 * A counted loop has no head and no condition. Halting skips everything that comes after the loop. */
typedef struct loop_node {
  node *head, *tail;
  const bool *condition;
  bool exit_on;
  bool round_is_read; /* by cx_iteration; if not, `round` is the back end's to use or ignore */
  int64_t count;      /* at least 1, or -1 if there is a condition */
  int64_t *round;
  const char *tiling; /* the back end's, for cx_op_explain: how the loop is tiled, or why not; or NULL */
  node *tiled;        /* a device back end's: nodes that it runs instead, which lead on to the loop's `next`; or NULL */
} loop_node;

typedef struct branch_node {
  const bool *condition;
  node *yes, *no;
} branch_node;

typedef enum node_kind {
  NODE_KERNEL,
  NODE_COPY,
  NODE_FOREIGN,
  NODE_FORK,
  NODE_LOOP,
  NODE_BRANCH,
  NODE_TILES
} node_kind;

/* Nodes form lists, which run in order. NULL is the empty list. */
struct node {
  node_kind kind;
  node *next;
  union {
    kernel_node kernel;
    copy_node copy;
    foreign_node foreign;
    fork_node fork;
    loop_node loop;
    branch_node branch;
    const struct tile_sweep *tiles; /* only in a loop's `tiled` nodes */
  };
};

/* In pinned memory, if the device reads them. The run layer clears both before each submit. */
typedef struct loop_signals {
  _Atomic uint32_t stop;   /* the host sets it, at any time */
  _Atomic uint32_t halted; /* the device sets it when a loop has halted */
} loop_signals;

typedef struct segment {
  cx_scheduler *scheduler;
  node *first;
  const char *name; /* for messages: "segment axpy (solver.c:41) to norm (solver.c:48)" */

  /* Values live in slots, within this block of the scheduler's own memory. Every `condition`, `round` and `results`
   * address is in it. A slot is aligned to the largest power of two that divides its size, up to 64. */
  char *slots;
  size_t slot_bytes;

  /* Sets [*begin, *end) to the whole allocation that `p` lies in, if that is known. */
  bool (*find_allocation)(const cx_scheduler *s, const void *p, uintptr_t *begin, uintptr_t *end);

  /* NULL on a device unless a kernel can fail, and then pinned. The run layer clears its rank before each submit. */
  failure_report *failure;
  bool needs_guards; /* work can follow a kernel that can fail. If not, whatever nodes do may run all the same */

  loop_signals *signals; /* on a device, if there is a loop or a kernel that can fail; else NULL */
  bool is_in_host_loop;
  bool runs_once;   /* submitted just once, as under cx_run, so that a graph seldom repays its building */
  bool has_foreign; /* some node is a foreign_node */
  bool own_queue;   /* must neither wait behind nor hold up other work on its scheduler */

  int threads; /* on a CPU with a pool: its seats; else 0 */

  /* It is prepared with stand-ins, which no driver may see. Before each submit, its nodes and what `show_arguments`
   * shows may be given other addresses and numbers. */
  bool takes_new_arguments;

  /* And its ranges smaller extents, down to four fifths. A pass whose choice could change between those clears this. */
  bool takes_new_sizes;

  void *prepared; /* the back end's */
} segment;

static inline bool is_slot(const segment *seg, const void *p) {
  return (uintptr_t)p - (uintptr_t)seg->slots < seg->slot_bytes;
}

/* Not while one of its kernels runs. */
static inline bool segment_has_failed(const segment *seg) { return seg->failure && seg->failure->rank.tie; }

static inline bool segment_avoids_graphs(const segment *seg) {
  const node *n = seg->first;
  while (n && n->kind == NODE_KERNEL && n->kernel.is_mark) n = n->next;
  return n && n->kind == NODE_FOREIGN && n->foreign.timing == CALL_ON_EVERY_PASS;
}

/* Fills a slot before the segment runs. */
typedef struct slot_input {
  void *slot;
  const void *source;
  size_t bytes;
  bool on_device; /* `source` is a slot of a segment in `after`; else host memory, valid only during the submit */
} slot_input;

typedef struct submission {
  /* Submitted segments of the same back end and device, which must finish first; they may have finished already.
   * The back end counts a queue wait for each one that is on another queue. One may be this segment itself. */
  segment *const *after;
  size_t after_count;
  const slot_input *inputs;
  size_t input_count;
  const void *owner;  /* the same for all segments of one operation */
  uint64_t start;     /* for a queue of its own: the same for all segments of one start of it, and never used again */
  bool *left_running; /* unless NULL, a submit that fails may set it and not wait; `wait` then ends what it queued */
  struct past **past; /* for check=on: what the fiber comes after, to which the segment is added */
} submission;

#endif
