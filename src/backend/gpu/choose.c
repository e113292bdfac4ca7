#include "backend/gpu/choose.h"

#include "backend/backend.h"
#include "backend/gpu/bricks.h"
#include "backend/gpu/generate.h"
#include "backend/gpu/kernel_text.h"
#include "backend/gpu/tiles/sweep.h"
#include "backend/gpu/tuning.h"
#include "base/extremes.h"

enum { COPIED_BYTES_PER_ITERATION = 16 };

/* At least 1. */
static int64_t parts_of(int64_t count, int64_t size) { return count > 0 ? (count - 1) / size + 1 : 1; }

/* ---- The survey ---- */

typedef struct place {
  const segment *seg;
  bool in_loop, in_fork;
  size_t repeats; /* in a round of the outermost loop */
} place;

static void survey_list(survey *facts, const node *n, place at);

static void note_work(survey *facts, int64_t iterations, place at) {
  facts->has_huge_range |= iterations > INT32_MAX;
  facts->widest = greatest(facts->widest, at.in_loop ? iterations : iterations / ASSUMED_ROUNDS);
}

static void survey_lanes(survey *facts, const group *g, place at) {
  for (const node *n = g->first; n != g->after; n = n->next)
    if (may_take_teams(n->kernel.kernel) && facts->each_step_count < MAX_EXPLAINED_TEAMS)
      facts->each_steps[facts->each_step_count++] = &n->kernel;
  if (!g->team) return;
  note_work(facts, least(group_iterations(g), INT32_MAX / MAX_LANES) * g->team->lanes, at);
  facts->most_lanes = (int)greatest(facts->most_lanes, g->team->lanes);
  if (!facts->largest_team || g->team->memory_bytes > facts->largest_team->memory_bytes) facts->largest_team = g->team;
}

static void survey_group(survey *facts, const group *g, place at) {
  facts->nodes += g->ranged + g->once - 1;
  facts->argument_bytes += g->argument_bytes;
  facts->sums_bytes += g->sums_bytes;
  facts->has_tiles |= group_takes_tiles(g);
  facts->has_arrays |= group_has_arrays(g);
  note_work(facts, group_iterations(g), at);
  survey_lanes(facts, g, at);
  if (at.in_loop && group_iterations(g) > TEAM_THREADS && group_range(g)->rank_ > 1) facts->outgrows_block = true;
  if (at.in_loop && group_iterations(g) > GRID_ITERATIONS)
    facts->lightest_long_step = least(facts->lightest_long_step, (int64_t)group_iteration_bytes(g));
  unchanged_arrays arrays;
  find_arrays_for_bricks(at.seg, g, &arrays);
  facts->has_bricks |= at.in_loop && arrays.count;
  if (at.in_loop && (group_gathers(g) || g->can_fail)) facts->only_sweeps = false;
  facts->rounds_decide |= at.in_loop && g->can_fail;
  if (at.in_loop) facts->round_steps += at.repeats;
  if (at.in_loop && group_gathers(g)) facts->round_gatherings += at.repeats;
  for (const node *n = g->first; n != g->after; n = n->next)
    facts->prints |= effects_of_kernel(n->kernel.kernel)->prints;
}

static void survey_loop(survey *facts, const loop_node *loop, place at) {
  facts->has_loop = true;
  facts->has_tiled_loop |= loop->tiled != NULL;
  facts->has_forked_loop |= at.in_fork;
  facts->longest_count = greatest(facts->longest_count, loop->count);
  if (loop->condition || at.in_loop) facts->only_sweeps = false;
  if (at.in_loop && is_brief(loop)) at.repeats = (size_t)loop->count;
  else facts->rounds_decide |= at.in_loop;
  at.in_loop = true;
  survey_list(facts, loop->head, at);
  survey_list(facts, loop->tail, at);
}

static void survey_fork(survey *facts, const fork_node *fork, place at) {
  facts->overlaps |= fork->is_from_effects;
  facts->rounds_overlap |= fork->is_from_effects && at.in_loop;
  at.in_fork = true;
  for (size_t k = 0; k < fork->count; ++k) survey_list(facts, fork->branches[k], at);
}

static void survey_branch(survey *facts, const branch_node *branch, place at) {
  facts->has_branch = true;
  if (at.in_loop) facts->only_sweeps = false;
  facts->rounds_decide |= at.in_loop;
  survey_list(facts, branch->yes, at);
  survey_list(facts, branch->no, at);
}

static void survey_list(survey *facts, const node *n, place at) {
  while (n) {
    const group g = n->kind == NODE_KERNEL ? group_at(n, true) : (group){.after = n->next};
    ++facts->nodes;
    if (n->kind != NODE_KERNEL) facts->argument_bytes += sizeof(gpu_loop);
    switch (n->kind) {
    case NODE_KERNEL: survey_group(facts, &g, at); break;
    case NODE_COPY: note_work(facts, (int64_t)(n->copy.bytes / COPIED_BYTES_PER_ITERATION), at); break;
    case NODE_TILES: break; /* the survey is of the loop as it was */
    case NODE_FOREIGN: facts->has_foreign = true; break;
    case NODE_FORK: survey_fork(facts, &n->fork, at); break;
    case NODE_LOOP: survey_loop(facts, &n->loop, at); break;
    case NODE_BRANCH: survey_branch(facts, &n->branch, at); break;
    }
    n = g.after;
  }
}

survey survey_segment(const segment *seg) {
  survey facts = {.has_branch = seg->needs_guards, .only_sweeps = true, .lightest_long_step = INT32_MAX};
  survey_list(&facts, seg->first, (place){.seg = seg, .repeats = 1});
  return facts;
}

/* ---- The method ---- */

static const char *persistence_obstacle(const survey *facts, const gpu_traits *traits) {
  if (!traits->has_persistent_kernels) return "this GPU has no persistent kernels";
  if (facts->has_foreign) return "a persistent kernel cannot hold another library's work";
  if (facts->has_tiles) return "a persistent kernel cannot hold a one-pass algorithm";
  if (facts->has_arrays) return "an array accumulator needs launches of its own";
  if (facts->has_tiled_loop) return "a tiled loop needs launches of its own";
  if (facts->has_forked_loop) return "a persistent kernel cannot run loops side by side";
  if (facts->rounds_overlap) return "a persistent kernel cannot run steps side by side";
  if (facts->has_huge_range) return "a persistent kernel counts iterations in 32 bits";
  if (facts->largest_team && !team_fits_persistent_kernel(facts->largest_team, traits->block_memory_bytes))
    return "a persistent kernel has no room for a team's arrays";
  if (traits->has_watchdog) return "the display's watchdog would end a persistent kernel";
  if (facts->nodes > MAX_PERSISTENT_NODES || facts->argument_bytes > MAX_ARGUMENT_BYTES ||
      facts->sums_bytes > MAX_SUMS_BYTES)
    return "there are too many steps or arguments for a persistent kernel";
  return NULL;
}

choice choose_method(const segment *seg, const survey *facts, const gpu_traits *traits) {
  const launch_mode mode = seg->scheduler->spec.mode;
  if (segment_avoids_graphs(seg)) return (choice){BY_STREAM, "cx_enqueue is called on every pass"};
  if (traits->has_gates)
    return (choice){facts->has_loop || facts->has_branch ? BY_GATES : BY_STREAM, "this device has no graphs"};
  if (!traits->has_graphs)
    return (choice){facts->has_loop || facts->has_branch ? BY_HOST : BY_STREAM, "this GPU has no graphs"};
  if (mode == MODE_GRAPH) return (choice){BY_GRAPH, "mode=graph asks for it"};
  if (facts->has_loop) {
    const char *obstacle = persistence_obstacle(facts, traits);
    return (choice){obstacle ? BY_GRAPH : BY_PERSISTENT_KERNEL, obstacle};
  }
  if (seg->needs_guards) return (choice){BY_GRAPH, "the GPU skips the steps after a failure, and there is no loop"};
  if (facts->has_branch) return (choice){BY_GRAPH, "the GPU decides a branch, and there is no loop"};
  if (mode == MODE_STREAM) return (choice){BY_STREAM, "mode=stream asks for it"};
  if (facts->overlaps) return (choice){BY_GRAPH, "its steps are quicker side by side"};
  if (seg->runs_once) return (choice){BY_STREAM, "it has no loop and runs once, which would not repay a graph"};
  return (choice){BY_GRAPH, "it has no loop and may be started again"};
}

/* ---- The team of a persistent kernel: the smallest that has a thread or two for each iteration ---- */

static team_choice team_of(const gpu_traits *traits, team_kind team, int64_t blocks, int64_t widest,
                           const char *reason) {
  /* In a grid, the leader's block has a thread for each block. */
  const int64_t threads = least(greatest(parts_of(widest, blocks), blocks), TEAM_THREADS);
  return (team_choice){.choice = {BY_PERSISTENT_KERNEL, reason},
                       .team = team,
                       .blocks = (unsigned)blocks,
                       .threads = (unsigned)round_up((size_t)threads, (size_t)traits->warp_threads)};
}

static team_choice smallest_team(const segment *seg, const survey *facts, const gpu_traits *traits,
                                 const loaded_kernel *const *builds) {
  const int64_t widest = facts->widest;
  if (widest <= BLOCK_ITERATIONS && !facts->outgrows_block)
    return team_of(traits, TEAM_BLOCK, 1, widest, "its loop is small, and one block has the quickest barrier");
  const int64_t cluster =
      builds[TEAM_CLUSTER] ? least(builds[TEAM_CLUSTER]->cluster_blocks, MAX_CLUSTER_BLOCKS) : MAX_CLUSTER_BLOCKS;
  const bool grid_is_quick = facts->exchanges && !seg->own_queue && traits->cooperates;
  const int64_t in_cluster = grid_is_quick ? EXCHANGING_CLUSTER_ITERATIONS : CLUSTER_ITERATIONS;
  if (traits->has_clusters && cluster > 0 && widest <= in_cluster * cluster / MAX_CLUSTER_BLOCKS)
    return team_of(traits, TEAM_CLUSTER, cluster, widest, "its loop fits a cluster, whose barrier is quick");

  /* One multiprocessor's worth stays free, so that other queues make progress. */
  const int64_t multiprocessors = greatest(traits->multiprocessors - 1, 1);
  const int64_t in_block = facts->exchanges ? EXCHANGING_BLOCK_ITERATIONS : GRID_BLOCK_ITERATIONS;
  const int64_t blocks = least(least(multiprocessors, TEAM_THREADS), parts_of(widest, in_block));
  return team_of(traits, TEAM_GRID, blocks, widest, "a barrier across the GPU is quicker than a launch");
}

static bool spills(const loaded_kernel *kernel) { return kernel && kernel->local_bytes > MAX_SPILLED_BYTES; }

/* A persistent kernel has half as many threads in flight as a launch, so each must ask for enough bytes. */
static bool keeps_memory_busy(const survey *facts, const gpu_traits *traits) {
  return facts->lightest_long_step * TEAM_THREADS * traits->multiprocessors >= traits->bytes_per_ns * MEMORY_LATENCY_NS;
}

static bool has_many_plain_steps(const survey *facts) {
  return !facts->rounds_decide && facts->round_steps >= MANY_ROUND_STEPS &&
         facts->round_steps >= facts->round_gatherings * STEPS_TO_REPAY_A_GATHERING;
}

/* Why a graph is quicker, or NULL. */
static const char *graph_advantage(const segment *seg, const survey *facts, const gpu_traits *traits,
                                   const team_choice *team) {
  if (team->team == TEAM_GRID && spills(team->kernel)) return "a persistent kernel would be short of registers";
  if (facts->widest > GRID_ITERATIONS && (facts->only_sweeps || !keeps_memory_busy(facts, traits)))
    return "its rounds are long, and separate kernels move more bytes a second";
  if (facts->most_lanes && facts->widest > MAX_PERSISTENT_LANES)
    return "its teams are many, and separate kernels have more of them in flight";
  if (facts->has_bricks && (facts->widest > GRID_ITERATIONS || facts->nodes <= MAX_NODES_BESIDE_SMALL_BRICKS))
    return "its stencils run quicker in launches of their own";
  const bool is_long = facts->longest_count >= (seg->runs_once ? ROUNDS_TO_REPAY_A_GRAPH : ASSUMED_ROUNDS);
  if (facts->only_sweeps && is_long && team->team != TEAM_BLOCK && facts->widest <= SWEEP_ITERATIONS)
    return "its rounds only sweep ranges, and unrolled launches are quicker than barriers between blocks";
  if (team->team == TEAM_GRID && !seg->runs_once && has_many_plain_steps(facts))
    return "its rounds have many steps and few reductions, and launches are quicker than barriers across the GPU";
  return NULL;
}

team_choice choose_team(const segment *seg, const survey *facts, const gpu_traits *traits,
                        const loaded_kernel *const builds[TEAM_KINDS]) {
  const bool is_free = seg->scheduler->spec.mode == MODE_AUTO;
  team_choice team = smallest_team(seg, facts, traits, builds);
  team.kernel = builds[team.team];
  if (facts->most_lanes) team.threads = (unsigned)round_up(team.threads, (size_t)facts->most_lanes);
  const char *for_graph = is_free ? graph_advantage(seg, facts, traits, &team) : NULL;
  if (team.team == TEAM_GRID && seg->own_queue) for_graph = "a persistent kernel would hold up the work beside it";
  if (team.team == TEAM_GRID && !traits->cooperates) for_graph = "this GPU has no cooperative launches";
  if (for_graph) team.choice = (choice){BY_GRAPH, for_graph};
  return team;
}

/* ---- Ordinary launches ---- */

static void choose_size_for_teams(launch *l, const gpu_traits *traits) {
  const group *g = &l->group;
  const team_layout *layout = &l->lanes.layout;
  l->threads = layout->threads;
  int64_t resident = greatest(l->kernel->resident_blocks, 1);
  if (layout->block_bytes) resident = least(resident, traits->block_memory_bytes / (int64_t)layout->block_bytes);
  int64_t most = group_gathers(g) || group_range(g)->limit_ || layout->far_bytes ? resident * traits->multiprocessors
                                                                                 : MAX_GRID_BLOCKS;
  if (layout->far_bytes) most = least(most, parts_of(MAX_FAR_TEAM_BYTES, (int64_t)layout->far_bytes * layout->teams));
  l->blocks = (unsigned)least(parts_of(group_iterations(g), layout->teams), most);
}

void choose_size(launch *l, const gpu_traits *traits) {
  const group *g = &l->group;
  l->blocks = l->threads = 1;
  if (l->sweep) {
    l->blocks = (unsigned)tiles_of_sweep(l->sweep);
    l->threads = (unsigned)threads_of_tile(&l->sweep->layout->shape);
  }
  if (g->team) choose_size_for_teams(l, traits);
  if (!g->ranged || g->team) return;
  l->threads = LAUNCH_THREADS;
  if (group_takes_tiles(g)) {
    l->blocks = (unsigned)(group_iterations(g) / LAUNCH_THREADS);
    return;
  }
  const int64_t tiles = parts_of(group_iterations(g), LAUNCH_THREADS * (int64_t)group_unroll(g));
  const int64_t resident = (int64_t)traits->multiprocessors * greatest(l->kernel->resident_blocks, 1);
  /* Each block of a gathering adds to its cost, and the blocks beyond a limit would start for nothing. */
  const bool stays_resident = group_gathers(g) || group_range(g)->limit_;
  const bool is_light = group_takes_runs(g) && group_iteration_bytes(g) <= LIGHT_ITERATION_BYTES;
  space_in(l)->run_shift = is_light && tiles >= MIN_TILES_FOR_RUNS ? RUN_SHIFT : 0;
  const int64_t runs = l->unchanged.count
                           ? cut_into_bricks(group_range(g), (gpu_bricks *)(void *)(l->params + l->bricks_offset))
                           : parts_of(tiles, 1 << space_in(l)->run_shift);
  const bool is_long_and_plain = l->plain_threads && tiles >= resident * PLAIN_WAVES * MIN_TILES_OF_A_PLAIN_BLOCK;
  const int64_t waves = group_range(g)->limit_      ? 1
                        : g->cost >= MIN_HEAVY_COST ? HEAVY_WAVES
                        : is_long_and_plain         ? PLAIN_WAVES
                                                    : 1;
  /* A leader that need not wait gets a block of its own, so that it has no iteration to do first. */
  const bool adds_leader = !group_gathers(g) && (g->once || launch_steers(l));
  l->blocks = (unsigned)least(runs + adds_leader, stays_resident ? waves * resident : MAX_GRID_BLOCKS);
}
