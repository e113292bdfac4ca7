/* The cost model: how a segment is launched. It looks at shapes and sizes, and never at a clock, so runs repeat. */
#ifndef CEXEC_GPU_CHOOSE_H
#define CEXEC_GPU_CHOOSE_H

#include "backend/gpu/actions.h"

enum { MAX_EXPLAINED_TEAMS = 8 };

typedef struct survey {
  bool has_loop, has_branch, prints;
  bool has_forked_loop, has_huge_range;
  bool has_foreign, has_tiles, has_tiled_loop, has_arrays;
  bool overlaps, rounds_overlap; /* the planner has put steps side by side; and in a loop */
  bool has_bricks;               /* a step of a loop would run them, as a launch of its own */
  bool only_sweeps;              /* every loop is counted, and holds nothing but range kernels that reduce nothing */
  bool outgrows_block; /* a loop has a range of several dimensions, with more iterations than a block has threads */
  bool exchanges;      /* its persistent kernel finds totals in every block at once; known when that is written */
  bool rounds_decide;  /* a loop holds a branch, or an inner loop that is not brief */
  size_t round_steps,
      round_gatherings; /* the groups in loops, with brief inner loops unrolled; and those that gather */
  size_t nodes, argument_bytes, sums_bytes;
  int64_t widest;             /* the most iterations in a step of a loop, or a share of those of a step outside */
  int64_t lightest_long_step; /* the fewest bytes that an iteration touches, among the long steps of loops */
  int64_t longest_count;      /* of a counted loop */

  int most_lanes;                                     /* of a team, or 0 */
  const team_code *largest_team;                      /* in memory, or NULL */
  const kernel_node *each_steps[MAX_EXPLAINED_TEAMS]; /* the first few that may take teams */
  size_t each_step_count;
} survey;

survey survey_segment(const segment *seg);

/* With BY_HOST, the back end queues the steps itself, and waits wherever a loop or a branch must be decided. For
 * BY_GATES, see gates.h. */
typedef enum method { BY_STREAM, BY_GRAPH, BY_PERSISTENT_KERNEL, BY_HOST, BY_GATES } method;

typedef struct choice {
  method method;
  const char *reason;
} choice;

/* BY_PERSISTENT_KERNEL is only a proposal, which choose_team settles. */
choice choose_method(const segment *seg, const survey *facts, const gpu_traits *traits);

typedef struct team_choice {
  choice choice;
  team_kind team;
  const loaded_kernel *kernel;
  unsigned blocks, threads;
} team_choice;

/* `builds` has the kernel for each team. One that is NULL is assumed to suit its team, and if that team is chosen, the
 * caller builds it and asks again. */
team_choice choose_team(const segment *seg, const survey *facts, const gpu_traits *traits,
                        const loaded_kernel *const builds[TEAM_KINDS]);

/* Sets the blocks and threads of an ordinary launch. */
void choose_size(launch *l, const gpu_traits *traits);

#endif
