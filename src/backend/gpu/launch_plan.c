#include "backend/gpu/launch_plan.h"

#include "backend/backend.h"
#include "backend/gpu/arrays.h"
#include "backend/gpu/gates.h"
#include "backend/gpu/kernel_table.h"
#include "backend/gpu/persistent/generate.h"
#include "backend/gpu/plain/generate.h"
#include "backend/gpu/straight.h"
#include "backend/gpu/tiles/generate.h"
#include "backend/gpu/tuning.h"
#include "base/error.h"

#include <string.h>

/* A launch's scratch memory has a counter at its start, and a word here for a saved limit or a time. */
enum { SPARE_WORD_OFFSET = SCRATCH_HEADER_BYTES / 2 };

/* What is needed only while the kernels are made. */
typedef struct kernel_maker {
  launch_plan *plan;
  draft draft;
  kernel_batch batch;
} kernel_maker;

static bool keep_params(kernel_maker *maker, launch *l) {
  const draft *d = &maker->draft;
  l->params = arena_alloc(maker->plan->memory, d->params.size);
  l->param_bytes = d->params.size;
  l->block_memory_bytes = (unsigned)d->block_memory_bytes;
  l->plain_threads = d->plain_threads;
  l->reads_params_from_memory = d->is_plain && !plain_params_go_by_value(d);
  l->lanes = d->lanes;
  l->space_offset = d->space_offset;
  l->unchanged = d->unchanged;
  l->bricks_offset = d->bricks_offset;
  l->steering_offset = d->steering_offset;
  l->failures_offset = d->failures_offset;
  if (l->params) memcpy(l->params, d->params.data, d->params.size);
  return l->params != NULL;
}

static bool is_generated(const launch_plan *plan, const launch *l) { return l->kernel != plan->device->copy_kernel; }

/* ---- Kernels ---- */

static kernel_form form_of(const launch *l) {
  return l->sweep ? FORM_SWEEP : l->arrays ? FORM_ARRAYS : form_of_launch(&l->group);
}

static cx_status request_launches(kernel_maker *maker, cx_error *err) {
  launch_plan *plan = maker->plan;
  if (!lower_segment(plan->seg, plan->choice.method == BY_HOST, plan->device, plan->memory, &plan->lowering))
    return error_no_memory(err);
  maker->draft.went_forwards = false;
  for (launch *l = plan->lowering.launches; l; l = l->next) {
    if (!is_generated(plan, l)) continue;
    cx_status status = check_argument_bytes(&l->group, err);
    if (status != CX_OK) return status;
    if (l->arrays) status = generate_array_launch(&maker->draft, l, err);
    else if (l->sweep ? !generate_sweep(&maker->draft, l->sweep)
                      : !generate_launch(&maker->draft, &l->group, launch_steers(l)))
      status = error_no_memory(err);
    if (status == CX_OK && !keep_params(maker, l)) status = error_no_memory(err);
    if (status == CX_OK) status = batch_request(&maker->batch, &maker->draft, form_of(l), &l->kernel, err);
    if (status != CX_OK) return status;
  }
  return CX_OK;
}

static void size_launches(const launch_plan *plan) {
  for (launch *l = plan->lowering.launches; l; l = l->next) {
    if (l->arrays) choose_array_size(l, &plan->device->traits);
    else if (is_generated(plan, l)) choose_size(l, &plan->device->traits);
  }
  for (launch *l = plan->lowering.launches; l && plan->device->compiler->dialect.is_plain; l = l->next) {
    if (l->plain_threads) l->threads = l->plain_threads;
    if (l->blocks > MAX_PLAIN_BLOCKS && !l->sweep) l->blocks = MAX_PLAIN_BLOCKS;
  }
}

static cx_status make_launches(kernel_maker *maker, cx_error *err) {
  cx_status status = request_launches(maker, err);
  if (status == CX_OK) status = batch_resolve(&maker->batch, err);
  if (status == CX_OK) size_launches(maker->plan);
  return status;
}

/* Returns the share of the held arrays that fits. Until the kernel is built, its free block memory is a guess. */
static held_share size_for_team(launch_plan *plan, const team_choice *team) {
  launch *l = &plan->persistent_launch;
  l->block_memory_bytes = plan->block_bytes_of_steps;
  l->kernel = team->kernel;
  l->blocks = team->blocks;
  l->threads = team->threads;
  l->in_cluster = team->team == TEAM_CLUSTER;
  l->cooperative = team->team == TEAM_GRID;
  const int likely = plan->device->traits.block_memory_bytes - LIKELY_DECLARED_BYTES;
  return give_room(&plan->held, l, (size_t)(l->kernel ? l->kernel->free_block_bytes : likely > 0 ? likely : 0));
}

static void adopt_persistent_launch(launch_plan *plan) {
  launch *l = &plan->persistent_launch;
  plan->persistent_action = (action){.kind = DO_LAUNCH, .launch = l};
  plan->lowering = (lowering){.first = &plan->persistent_action, .launches = l, .user_launches = 1};
}

/* Compiles all that another size could need, so that connecting this shape again compiles nothing. */
static cx_status build_every_form(kernel_maker *maker, const loaded_kernel *builds[TEAM_KINDS], cx_error *err) {
  const segment *seg = maker->plan->seg;
  cx_status status = CX_OK;
  for (int team = 0; team < TEAM_KINDS && status == CX_OK; ++team)
    if (team != TEAM_CLUSTER || maker->plan->device->traits.has_clusters)
      status = batch_request(&maker->batch, &maker->draft, team, &builds[team], err);
  const bool may_take_graph = seg->scheduler->spec.mode == MODE_AUTO || seg->own_queue;
  const bool adds_graph = may_take_graph && !(builds[TEAM_BLOCK] && atomic_load(&builds[TEAM_BLOCK]->graph_is_loaded));
  if (status == CX_OK && adds_graph) status = request_launches(maker, err);
  if (status == CX_OK) status = batch_resolve(&maker->batch, err);
  if (status == CX_OK && adds_graph) atomic_store(&((loaded_kernel *)builds[TEAM_BLOCK])->graph_is_loaded, true);
  return status;
}

/* A kernel may turn out not to suit the team that it was built for, so the choice is made again after each build.
 * Lessens `*share`, and gives up, if there is no room for so much. */
static cx_status try_teams(kernel_maker *maker, held_share *share, cx_error *err) {
  launch_plan *plan = maker->plan;
  if (!generate_persistent(&maker->draft, *share, &plan->held) || !keep_params(maker, &plan->persistent_launch))
    return error_no_memory(err);
  plan->block_bytes_of_steps = plan->persistent_launch.block_memory_bytes;
  plan->facts.exchanges = plan->held.part_words > 0;
  const loaded_kernel **builds = memset((void *)plan->builds, 0, sizeof plan->builds);
  const bool builds_ahead =
      plan->facts.nodes <= MAX_NODES_BUILT_AHEAD && !plan->held.array_count && *share != HOLD_NOTHING;
  cx_status status = builds_ahead ? build_every_form(maker, builds, err) : CX_OK;
  while (status == CX_OK) {
    const team_choice team = choose_team(plan->seg, &plan->facts, &plan->device->traits, builds);
    plan->choice = team.choice;
    /* What a loop holds on the chip takes registers too, and only the compiler knows whether there are enough. */
    const bool spills = plan->held.loop_count && team.kernel && team.kernel->local_bytes > MAX_SPILLED_BYTES;
    if (team.choice.method != BY_PERSISTENT_KERNEL && !spills) break;
    const held_share fitting = spills ? HOLD_NOTHING : size_for_team(plan, &team);
    if (fitting > *share) *share = fitting;
    if (*share != plan->held.share || team.kernel) break;
    status = batch_request(&maker->batch, &maker->draft, team.team, &builds[team.team], err);
    if (status == CX_OK) status = batch_resolve(&maker->batch, err);
  }
  return status;
}

static cx_status try_persistent_kernel(kernel_maker *maker, cx_error *err) {
  launch_plan *plan = maker->plan;
  held_share share = plan->facts.argument_bytes <= MAX_ARGUMENT_BYTES_BESIDE_HELD ? HOLD_WHOLE_ARRAYS : HOLD_NOTHING;
  cx_status status = try_teams(maker, &share, err);
  while (status == CX_OK && share != plan->held.share) status = try_teams(maker, &share, err);
  if (status == CX_OK && plan->choice.method == BY_PERSISTENT_KERNEL) adopt_persistent_launch(plan);
  return status;
}

static cx_status make_kernels(launch_plan *plan, cx_error *err) {
  cx_scheduler *s = plan->seg->scheduler;
  kernel_maker maker = {plan,
                        {plan->seg, .block_memory_limit = (size_t)plan->device->traits.block_memory_bytes,
                         .is_plain = plan->device->compiler->dialect.is_plain, .is_cpu = plan->device->traits.is_cpu,
                         .plain_param_limit = (size_t)plan->device->traits.most_plain_param_bytes},
                        {.device = plan->device, .counters = &s->counters, .fma = s->spec.fma}};
  cx_status status = plan->choice.method == BY_PERSISTENT_KERNEL ? try_persistent_kernel(&maker, err) : CX_OK;
  if (status == CX_OK && plan->choice.method != BY_PERSISTENT_KERNEL) status = make_launches(&maker, err);
  batch_abandon(&maker.batch);
  draft_free(&maker.draft);
  return status;
}

/* ---- Scratch memory: the graph's gpu_watch, which starts a gpu_failure_state, then any gates, then a piece for each
 * launch that needs one ---- */

static size_t scratch_need(const launch_plan *plan, const launch *l) {
  /* Mailboxes hold 4 bytes in each 8, and a grid's at least one word. So do the boxes for exchanges, which come in
   * twos. */
  const size_t exchanged = plan->held.part_words * sizeof(uint32_t) * 2 * BOX_SETS;
  if (l->cooperative)
    return SCRATCH_HEADER_BYTES + l->blocks * 2 * (plan->facts.sums_bytes + sizeof(uint32_t) + exchanged);
  if (l->arrays) return array_scratch_need(l);
  if (l->blocks > 1 && group_gathers(&l->group))
    return SCRATCH_HEADER_BYTES + l->blocks * l->group.sums_bytes * (l->group.gathers_by_mail ? 2 : 1);
  return l->limit_copy || l->clock_owner == l ? SCRATCH_HEADER_BYTES : 0;
}

/* It comes before the launch's other scratch memory. */
static size_t far_team_bytes(const launch *l) {
  const team_layout *layout = &l->lanes.layout;
  const size_t bytes = l->group.team ? layout->far_bytes * layout->teams * l->blocks : 0;
  return bytes ? round_up(bytes + layout->alignment, SCRATCH_HEADER_BYTES) : 0;
}

static void *spare_word(const launch_plan *plan, const launch *l) {
  return plan->scratch + l->scratch_offset + SPARE_WORD_OFFSET;
}

static void bind_launch(const launch_plan *plan, launch *l) {
  const segment *seg = plan->seg;
  header_of(l)->scratch = plan->scratch ? plan->scratch + l->scratch_offset : NULL;
  header_of(l)->signals = (gpu_signals *)seg->signals;
  /* What the caller has queued behind a loop would run during its pause. */
  header_of(l)->pause =
      (const unsigned *)(seg->scheduler->spec.borrows_stream ? plan->device->no_pause : plan->device->pause);
  if (far_team_bytes(l)) {
    const char *far_memory = header_of(l)->scratch - far_team_bytes(l);
    memcpy(l->params + l->lanes.far_memory_offset, (const void *)&far_memory, sizeof far_memory);
  }
  if (l->limit_copy) {
    ((gpu_copy *)(void *)l->limit_copy->params)->dst = spare_word(plan, l);
    space_in(l)->limit = spare_word(plan, l);
  }
  if (l->arrays) bind_array_launch(l, plan->scratch);
  if (l->failures_offset) {
    const gpu_failures failures = {(gpu_failure_state *)(void *)plan->scratch, seg->failure};
    memcpy(l->params + l->failures_offset, &failures, sizeof failures);
  }
  if (launch_steers(l)) {
    if (plan->gates) aim_steering_at_gates(l, plan->gates);
    l->steering.watch = (gpu_watch *)(void *)plan->scratch;
    l->steering.paced_at_ns = l->clock_owner ? spare_word(plan, l->clock_owner) : NULL;
    memcpy(l->params + l->steering_offset, &l->steering, sizeof l->steering);
  }
}

static void lay_out_scratch(launch_plan *plan) {
  const bool is_steered = plan->choice.method == BY_GRAPH && (plan->facts.has_loop || plan->facts.has_branch);
  const size_t gate_bytes = round_up(plan->lowering.gate_count * sizeof *plan->gates, SCRATCH_HEADER_BYTES);
  plan->scratch_bytes = is_steered || gate_bytes || plan->seg->failure ? SCRATCH_HEADER_BYTES + gate_bytes : 0;
  for (launch *l = plan->lowering.launches; l; l = l->next) {
    const size_t need = round_up(scratch_need(plan, l), SCRATCH_HEADER_BYTES);
    plan->scratch_bytes += far_team_bytes(l);
    l->scratch_offset = need || far_team_bytes(l) ? plan->scratch_bytes : 0;
    l->scratch_bytes = need;
    plan->scratch_bytes += need;
  }
}

/* ---- The whole ---- */

void launch_plan_choose(launch_plan *plan, const segment *seg, gpu_device *device, arena *memory) {
  const gpu_traits *traits = &device->traits;
  *plan = (launch_plan){.seg = seg, .device = device, .memory = memory};
  const spec *options = &seg->scheduler->spec;
  const tile_device tiler = {traits->multiprocessors,    traits->bytes_per_ns,      traits->block_memory_bytes,
                             traits->most_block_threads, traits->unit_memory_bytes, false};
  if (options->mode != MODE_PERSISTENT && (!traits->is_cpu || options->tile_bytes))
    plan->tiled_loops = tile_segment(seg, tiler, memory);
  plan->facts = survey_segment(seg);
  plan->choice = choose_method(seg, &plan->facts, traits);
}

void launch_plan_release(launch_plan *plan) {
  untile_segment(plan->seg, plan->tiled_loops);
  plan->tiled_loops = NULL;
}

/* Only the compiler knows whether a tile's cells and its kernels' own variables fit in registers. */
static bool untile_if_short_of_registers(launch_plan *plan) {
  const launch *l = plan->lowering.launches;
  while (l && !(l->sweep && l->kernel->local_bytes > MAX_SPILLED_BYTES)) l = l->next;
  if (!l) return false;
  for (const tiled_loop_memory *t = plan->tiled_loops; t; t = t->next)
    t->loop->tiling = "not tiled: its tiles would be short of registers";
  launch_plan_release(plan);
  return true;
}

cx_status launch_plan_complete(launch_plan *plan, cx_error *err) {
  cx_status status = make_kernels(plan, err);
  if (status == CX_OK && untile_if_short_of_registers(plan)) {
    plan->choice.reason = "its loop was planned for tiles";
    status = make_kernels(plan, err);
  }
  const bool has_rounds = status == CX_OK && plan->choice.method == BY_GRAPH && plan->facts.has_loop;
  const bool decides = plan->facts.has_branch || plan->seg->failure;
  plan->straight = has_rounds && !decides ? straighten(plan->lowering.first, plan->memory) : NULL;
  if (status == CX_OK) lay_out_scratch(plan);
  return status;
}

void launch_plan_bind(launch_plan *plan, void *scratch) {
  plan->scratch = scratch;
  plan->gates = plan->lowering.gate_count ? (unsigned *)(void *)(plan->scratch + SCRATCH_HEADER_BYTES) : NULL;
  if (plan->gates) bind_gates(plan->lowering.first, plan->gates);
  for (launch *l = plan->lowering.launches; l; l = l->next)
    if (is_generated(plan, l)) bind_launch(plan, l);
}

size_t launch_plan_show_arguments(launch_plan *plan, argument_viewer *viewer) {
  const bool is_persistent = plan->choice.method == BY_PERSISTENT_KERNEL;
  if (is_persistent && plan->seg->takes_new_sizes) take_back_room(&plan->held, &plan->persistent_launch);
  show_choice(viewer, plan->choice.method);
  show_choice(viewer, plan->straight != NULL);
  for (launch *l = plan->lowering.launches; l; l = l->next) {
    show_choice(viewer, l->kernel->key.low);
    viewer->see(viewer, l->params, l->param_bytes);
    viewer->see(viewer, (void *)l->unchanged.pointers, (size_t)l->unchanged.count * sizeof *l->unchanged.pointers);
  }
  return plan->scratch_bytes;
}

/* The kernels and the scratch memory stay, so only the method's and the team's choice can fail. */
bool launch_plan_resize(launch_plan *plan) {
  const gpu_traits *traits = &plan->device->traits;
  survey facts = survey_segment(plan->seg);
  facts.exchanges = plan->facts.exchanges;
  team_choice team = {.choice = choose_method(plan->seg, &facts, traits)};
  if (team.choice.method == BY_PERSISTENT_KERNEL) team = choose_team(plan->seg, &facts, traits, plan->builds);
  if (team.choice.method != plan->choice.method) return false;
  if (team.choice.method != BY_PERSISTENT_KERNEL) size_launches(plan);
  else if (team.kernel != plan->persistent_launch.kernel ||
           (size_for_team(plan, &team) != plan->held.share && plan->held.array_count))
    return false;
  const launch *l = plan->lowering.launches;
  while (l && scratch_need(plan, l) <= l->scratch_bytes) l = l->next;
  return !l;
}

void launch_plan_explain(const launch_plan *plan, FILE *out) {
  const size_t kernels = plan->lowering.user_launches;
  const launch *l = plan->lowering.launches;
  if (plan->choice.method == BY_STREAM || plan->choice.method == BY_HOST) {
    fprintf(out, "%zu stream launch%s", kernels, kernels == 1 ? "" : "es");
    if (plan->lowering.host_conditions) fputs(", driven by the host", out);
  } else if (plan->choice.method == BY_GATES) {
    fprintf(out, "%zu launch%s that the device can skip", kernels, kernels == 1 ? "" : "es");
    if (plan->facts.has_loop) fputs(", queued in batches of rounds", out);
  } else if (plan->choice.method == BY_GRAPH) {
    fprintf(out, "one graph of %zu kernel%s", kernels, kernels == 1 ? "" : "s");
    if (plan->straight) fputs(", with its loops unrolled whole", out);
    else if (plan->facts.has_loop || plan->facts.has_branch) fputs(" with conditional nodes", out);
    if (plan->lowering.most_unrolled && !plan->straight)
      fprintf(out, ", unrolled by %zu rounds", plan->lowering.most_unrolled);
  } else if (l->in_cluster || l->cooperative) {
    fprintf(out, "one persistent kernel, in a %s of %u blocks of %u threads", l->in_cluster ? "cluster" : "grid",
            l->blocks, l->threads);
  } else {
    fprintf(out, "one persistent kernel, in one block of %u threads", l->threads);
  }
  fprintf(out, ", because %s", plan->choice.reason);
  if (plan->choice.method == BY_PERSISTENT_KERNEL) explain_held(&plan->held, out);
  for (size_t k = 0; k < plan->facts.each_step_count; ++k) explain_lanes(plan->facts.each_steps[k], out);
}
