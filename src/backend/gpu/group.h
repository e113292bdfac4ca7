/* The kernels that run with no barrier between them: some range kernels, then some run-once kernels. */
#ifndef CEXEC_GPU_GROUP_H
#define CEXEC_GPU_GROUP_H

#include "backend/gpu/lanes.h"
#include "segment/segment.h"

enum {
  MAX_GROUP_KERNELS = 16,     /* more would only lengthen compiling and raise the need for registers */
  MAX_ARGUMENT_BYTES = 32000, /* a launch takes 32,764 bytes of parameters, with the library's own */
  MAX_SUMS_BYTES = 640,       /* in one GPU kernel: 64 copies must fit in 48 KiB of shared memory */
  MAX_GRID_BLOCKS = INT32_MAX
};

typedef struct group {
  const node *first;
  const node *after; /* the next node of the list */
  size_t ranged, once;
  size_t reductions;
  size_t argument_bytes, sums_bytes; /* upper bounds */
  int64_t cost;                      /* of one iteration of the range kernels, in operations */
  const team_code *team;             /* NULL, or that of its only range kernel */
  bool can_fail;                     /* its last kernel */
  bool once_runs_aside;              /* in a launch: the run-once kernels need not wait for the range kernels */
  bool gathers_by_mail;              /* in a launch: what follows the range kernels needs only their totals */
  bool steers_last;                  /* in a launch: its steering must wait for all iterations */
} group;

/* The group that starts at the kernel `first`. With `takes_any_once`, unfused run-once kernels join it too: they
 * still run after all of the rest. */
group group_at(const node *first, bool takes_any_once);

static inline const cx_range *group_range(const group *g) { return g->first->kernel.args; }
static inline int64_t group_iterations(const group *g) { return g->ranged ? range_most(group_range(g)) : 0; }

/* Such a kernel is alone in its group, since nothing can be proved about its accesses. */
bool group_takes_tiles(const group *g);

/* Whether it is a kernel with array accumulators, which nothing is fused with. */
static inline bool group_has_arrays(const group *g) { return g->ranged && g->first->kernel.kernel->array_accumulators; }

/* The iterations that each thread of an ordinary launch has in flight. */
int group_unroll(const group *g);

/* A guess from the types: an iteration touches one element of each array. */
size_t group_iteration_bytes(const group *g);

/* Whether its iterations may be so light that a block should take several tiles. Its launch then needs a block for
 * each run of tiles, since none takes a second turn. */
bool group_takes_runs(const group *g);

/* Whether one thread has work to do after all iterations have finished. */
static inline bool group_gathers(const group *g) {
  return g->reductions || (g->once && !g->once_runs_aside) || g->steers_last;
}

/* Whether the range's limit is in memory that the kernels might write, so that it must be read before any starts. */
static inline bool group_limit_may_change(const group *g, const segment *seg) {
  return g->ranged && group_range(g)->limit_ && !is_slot(seg, group_range(g)->limit_);
}

#endif
