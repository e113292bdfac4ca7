/* A segment as a GPU sees it: launches, copies and conditional nodes. Streams and graphs are both made from this. */
#ifndef CEXEC_GPU_ACTIONS_H
#define CEXEC_GPU_ACTIONS_H

#include "backend/gpu/bricks.h"
#include "backend/gpu/device.h"
#include "base/arena.h"

/* What decides whether a conditional node runs. The graph's builder makes the handle. */
typedef struct graph_condition {
  uint64_t handle;
  bool has_handle;
  size_t number; /* with gates, in place of the handle: its place among them */
} graph_condition;

/* What a launch may touch beyond the allocations that its parameters point into. */
typedef enum launch_straying { KEEPS_TO_ARGUMENTS, STRAYS_IN_DEVICE_MEMORY, STRAYS_ANYWHERE } launch_straying;

/* One GPU kernel. It may appear at several places of a graph, which then run one after another. */
typedef struct launch {
  struct launch *next; /* of all in the segment */
  const loaded_kernel *kernel;
  char *params;
  size_t param_bytes;
  bool reads_params_from_memory; /* since they cannot be passed by value. The back end then sets the next */
  char *params_on_device;
  launch_straying straying; /* a back end that needs to know sets it */
  unsigned plain_threads;   /* as in its draft */
  unchanged_arrays unchanged;
  unsigned blocks, threads, block_memory_bytes;
  bool in_cluster, cooperative;

  const unsigned *gate; /* NULL, or the word in device memory that must not be 0 for it to do anything; see gates.h */

  group group;                    /* of user kernels; may be empty */
  const struct tile_sweep *sweep; /* or else this, or NULL */
  size_t space_offset, bricks_offset, failures_offset, scratch_offset;
  size_t scratch_bytes;      /* that it has from there */
  struct array_plan *arrays; /* NULL unless the group has array accumulators. Each phase of it is a launch */
  array_phase phase;
  team_launch lanes;         /* if the group has a team */
  struct launch *limit_copy; /* saves the range's limit beforehand */

  gpu_steering steering; /* if `after` is set; `conditions` and the scratch memory complete it */
  size_t steering_offset;
  graph_condition *conditions[2];
  struct launch *clock_owner; /* the launch whose scratch memory holds `paced_at_ns` */
} launch;

static inline gpu_header *header_of(const launch *l) { return (gpu_header *)(void *)l->params; }
static inline gpu_space *space_in(const launch *l) { return (gpu_space *)(void *)(l->params + l->space_offset); }
static inline bool launch_steers(const launch *l) { return l->steering.after != STEER_NOTHING; }

/* The address of each of the kernel's parameters. */
static inline void **list_parameters(const launch *l, void *list[1 + MAX_UNCHANGED_ARRAYS]) {
  list[0] = l->params;
  for (int k = 0; k < l->unchanged.count; ++k) list[1 + k] = (void *)&l->unchanged.pointers[k];
  return list;
}

/* A cx_enqueue or a cx_capture. The back end sets all but the first two members. */
typedef struct foreign_work {
  struct foreign_work *next; /* of all in the segment, in order */
  const foreign_node *node;
  void *recording;       /* a graph, of which every graph of the segment gets a copy */
  bool fits_conditional; /* the body of a conditional node may hold all of its nodes */
  void *alone;           /* the recording made ready to launch, if the host drives the segment */
} foreign_work;

typedef enum action_kind {
  DO_LAUNCH,
  DO_COPY,
  DO_FOREIGN,
  DO_FORK,
  DO_WHILE,
  DO_IF,
  DO_UNROLLED,
  DO_HOST_MARK,  /* waits, and runs a probe's mark on the host */
  DO_HOST_GUARD, /* waits, and ends the segment if a kernel has failed */
  DO_HOST_LOOP,  /* its two branches are the head and the tail */
  DO_HOST_BRANCH /* its two branches are yes and no */
} action_kind;

/* The rounds of a loop that the host queues between two waits. */
typedef struct round_batch {
  int64_t size;           /* that the time allows; kept from one entry of the loop to the next */
  int64_t earlier_rounds; /* that the entry before this one is known to have run */
  int64_t first_round, end_round, began_ns;
  uint64_t waits_before; /* those of the whole run */
} round_batch;

typedef struct action {
  action_kind kind;
  struct action *next;
  launch *launch;
  const copy_node *copy;
  const foreign_work *foreign;
  graph_condition *condition;
  struct action *body;      /* DO_WHILE, DO_IF, DO_UNROLLED. That of a counted loop starts with one round */
  struct action **branches; /* DO_FORK, DO_HOST_LOOP, DO_HOST_BRANCH */
  size_t count;             /* of branches, or of unrolled rounds */
  const dag *edges;         /* DO_FORK: as in fork_node */

  const node *control;         /* of a DO_WHILE, and where the host drives: the loop, the branch or the mark */
  const graph_condition *gate; /* with gates: the innermost condition around it, or NULL */

  /* Where the host drives. Whoever submits or waits writes all but the first. */
  size_t condition_index;
  struct action **cursors; /* the next action in each branch of a fork, or in the current list of a loop or branch */
  int phase;
  int64_t round;
  struct action *cursor; /* with gates: the next action in `body` */
  round_batch batch;
} action;

/* Where a graph goes on after a pause: with the list `entry`, and then with what follows `around`, if there is one. */
typedef struct resumption {
  struct resumption *next;
  unsigned point;
  action *entry, *around;
} resumption;

typedef struct lowering {
  action *first;
  launch *launches;
  foreign_work *foreign;
  resumption *resumptions; /* the last loop first */
  size_t user_launches;    /* for CX_COUNT_LAUNCHES */
  size_t most_unrolled;
  size_t host_conditions; /* how many loops and branches the host drives */
  size_t gate_count;
} lowering;

/* The launches of the library's own copy kernel are complete; the others lack their kernels, parameters and sizes.
 * `out` is all zero, or holds an earlier lowering of `seg`, whose foreign work is kept. Returns false if memory ran
 * out. */
bool lower_segment(const segment *seg, bool host_drives, const gpu_device *device, arena *memory, lowering *out);

/* A launch of the copy kernel, with `job` for its parameters. */
launch copy_launch(const loaded_kernel *copy_kernel, gpu_copy *job);

/* A launch with nothing to do, as for an empty range. It is still compiled, for the sake of other sizes. */
bool launch_is_idle(const launch *l);

/* Whether all its rounds together are over so soon that nobody need look for a stop between them. */
bool is_brief(const loop_node *loop);

/* The same for a loop that lies in no other. */
bool is_brief_alone(const loop_node *loop);

#endif
