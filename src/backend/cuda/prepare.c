#include "backend/cuda/prepare.h"

#include "backend/cuda/blocks.h"
#include "backend/cuda/graph.h"
#include "base/error.h"

#include <string.h>

/* A launch's scratch memory has a counter at its start, and a word here for a saved limit or a time. */
enum { SPARE_WORD_OFFSET = SCRATCH_HEADER_BYTES / 2 };

typedef struct workshop {
  segment *seg;
  prepared *p;
  draft draft;
  program_batch batch;
} workshop;

static bool keep_params(workshop *w, launch *l) {
  const draft *d = &w->draft;
  l->params = arena_alloc(&w->p->memory, d->params.size);
  l->space_offset = d->space_offset;
  l->steering_offset = d->steering_offset;
  if (l->params) memcpy(l->params, d->params.data, d->params.size);
  return l->params != NULL;
}

static bool is_generated(const prepared *p, const launch *l) { return l->program != p->gpu->copy_kernel; }

/* ---- Kernels ---- */

static cx_status request_launches(workshop *w, cx_error *err) {
  lowering *out = &w->p->lowering;
  if (!lower_segment(w->seg, w->p->choice.method == BY_HOST, w->p->gpu->copy_kernel, &w->p->memory, out))
    return error_no_memory(err);
  w->draft.went_forwards = false;
  for (launch *l = out->launches; l; l = l->next) {
    if (!is_generated(w->p, l)) continue;
    cx_status status = programs_check_size(&l->group, err);
    if (status != CX_OK) return status;
    if (!generate_launch(&w->draft, &l->group, launch_steers(l)) || !keep_params(w, l)) return error_no_memory(err);
    status = programs_request(&w->batch, &w->draft, FORM_LAUNCH, &l->program, err);
    if (status != CX_OK) return status;
  }
  return CX_OK;
}

static cx_status make_launches(workshop *w, cx_error *err) {
  cx_status status = request_launches(w, err);
  if (status == CX_OK) status = programs_resolve(&w->batch, err);
  for (launch *l = w->p->lowering.launches; l && status == CX_OK; l = l->next)
    if (is_generated(w->p, l)) choose_size(l, &w->p->gpu->traits);
  return status;
}

static void adopt_team(prepared *p, const team_choice *team) {
  launch *l = &p->persistent_launch;
  l->program = team->program;
  l->blocks = team->blocks;
  l->threads = team->threads;
  l->in_cluster = team->team == TEAM_CLUSTER;
  l->cooperative = team->team == TEAM_GRID;
  p->persistent_action = (action){.kind = DO_LAUNCH, .launch = l};
  p->lowering = (lowering){.first = &p->persistent_action, .launches = l, .user_launches = 1};
}

static cx_status request_teams(workshop *w, const program *builds[TEAM_KINDS], cx_error *err) {
  if (!generate_persistent(&w->draft) || !keep_params(w, &w->p->persistent_launch)) return error_no_memory(err);
  cx_status status = CX_OK;
  for (int team = 0; team < TEAM_KINDS && status == CX_OK; ++team)
    if (team != TEAM_CLUSTER || w->p->gpu->traits.architecture >= HOPPER)
      status = programs_request(&w->batch, &w->draft, team, &builds[team], err);
  return status;
}

/* All that another size could need is compiled now, so that connecting this shape again compiles nothing. */
static cx_status try_persistent_kernel(workshop *w, cx_error *err) {
  const program *builds[TEAM_KINDS] = {NULL};
  cx_status status = request_teams(w, builds, err);
  if (status != CX_OK) return status;
  const bool may_take_graph = w->seg->scheduler->spec.mode == MODE_AUTO || w->seg->own_queue;
  const bool adds_graph = may_take_graph && !(builds[TEAM_BLOCK] && atomic_load(&builds[TEAM_BLOCK]->graph_is_loaded));
  if (adds_graph) status = request_launches(w, err);
  if (status == CX_OK) status = programs_resolve(&w->batch, err);
  if (status != CX_OK) return status;
  if (adds_graph) atomic_store(&((program *)builds[TEAM_BLOCK])->graph_is_loaded, true);

  const team_choice team = choose_team(w->seg, &w->p->facts, &w->p->gpu->traits, builds);
  w->p->choice = team.choice;
  if (team.choice.method == BY_PERSISTENT_KERNEL) adopt_team(w->p, &team);
  return CX_OK;
}

static cx_status make_kernels(segment *seg, prepared *p, cx_error *err) {
  workshop w = {seg, p, {.seg = seg}, {.gpu = p->gpu, .counters = &seg->scheduler->counters}};
  cx_status status = p->choice.method == BY_PERSISTENT_KERNEL ? try_persistent_kernel(&w, err) : CX_OK;
  if (status == CX_OK && p->choice.method != BY_PERSISTENT_KERNEL) status = make_launches(&w, err);
  programs_abandon(&w.batch);
  draft_free(&w.draft);
  return status;
}

/* ---- Scratch memory: the graph's gpu_watch, then a piece for each launch that needs one ---- */

static size_t scratch_need(const prepared *p, const launch *l) {
  /* A grid's mailboxes hold 4 bytes in each 8, and at least one word. */
  if (l->cooperative) return SCRATCH_HEADER_BYTES + l->blocks * 2 * (p->facts.sums_bytes + sizeof(uint32_t));
  if (l->blocks > 1 && group_gathers(&l->group)) return SCRATCH_HEADER_BYTES + l->blocks * l->group.sums_bytes;
  return l->limit_copy || l->pacer == l ? SCRATCH_HEADER_BYTES : 0;
}

static void *spare_word(const prepared *p, const launch *l) {
  return p->scratch + l->scratch_offset + SPARE_WORD_OFFSET;
}

static void bind_launch(const segment *seg, const prepared *p, launch *l) {
  header_of(l)->scratch = p->scratch ? p->scratch + l->scratch_offset : NULL;
  header_of(l)->signals = (gpu_signals *)seg->signals;
  /* What the caller has queued behind a loop would run during its pause. */
  header_of(l)->pause = (const unsigned *)(seg->scheduler->spec.borrows_stream ? p->gpu->no_pause : p->gpu->pause);
  if (l->limit_copy) {
    ((gpu_copy *)(void *)l->limit_copy->params)->dst = spare_word(p, l);
    space_in(l)->limit = spare_word(p, l);
  }
  if (launch_steers(l)) {
    l->steering.watch = (gpu_watch *)(void *)p->scratch;
    l->steering.paced_at_ns = l->pacer ? spare_word(p, l->pacer) : NULL;
    memcpy(l->params + l->steering_offset, &l->steering, sizeof l->steering);
  }
}

static CUresult add_scratch(const segment *seg, prepared *p) {
  const bool is_steered = p->choice.method == BY_GRAPH && (p->facts.has_loop || p->facts.has_branch);
  p->scratch_bytes = is_steered ? SCRATCH_HEADER_BYTES : 0;
  for (launch *l = p->lowering.launches; l; l = l->next) {
    const size_t need = round_up(scratch_need(p, l), SCRATCH_HEADER_BYTES);
    l->scratch_offset = need ? p->scratch_bytes : 0;
    p->scratch_bytes += need;
  }
  void *block = NULL;
  const CUresult result = p->scratch_bytes ? blocks_take(p->gpu, p->scratch_bytes, USE_DEVICE, &block) : CUDA_SUCCESS;
  p->scratch = block;
  for (launch *l = p->lowering.launches; l && result == CUDA_SUCCESS; l = l->next)
    if (is_generated(p, l)) bind_launch(seg, p, l);
  return result;
}

/* Nothing of the segment may be running. */
static void release_scratch(prepared *p) {
  if (p->scratch) blocks_give_back(p->gpu, p->scratch, p->scratch_bytes, USE_DEVICE);
  p->scratch = NULL;
}

/* ---- The whole ---- */

static cx_status make_runnable(segment *seg, prepared *p, cx_error *err) {
  const cx_status status = make_kernels(seg, p, err);
  return status == CX_OK ? driver_status(add_scratch(seg, p), "allocating scratch memory on the GPU", err) : status;
}

/* After a failure, the next start tries again. */
static cx_status prepare_for_host(segment *seg, prepared *p, cx_error *err) {
  p->choice = (choice){BY_HOST, "a cx_capture recorded work that CUDA forbids at its place in a graph"};
  /* The caller's own work would come between the rounds. */
  if (seg->scheduler->spec.borrows_stream && (p->facts.has_loop || p->facts.has_branch))
    return error_set(err, CX_ERR_INVALID,
                     "a cx_capture recorded work that cannot run in a loop or branch on the GPU, such as a host "
                     "function, an event or an allocation; on your own stream, use cx_enqueue for it");
  release_scratch(p);
  cx_status status = make_runnable(seg, p, err);
  if (status == CX_OK) status = driver_status(foreign_instantiate(p->lowering.foreign), "building a graph", err);
  void *conditions = NULL;
  if (status == CX_OK && p->lowering.host_conditions)
    status = driver_status(blocks_take(p->gpu, p->lowering.host_conditions, USE_PINNED, &conditions),
                           "allocating pinned memory", err);
  if (status == CX_OK)
    p->host = (host_run){.gpu = p->gpu, .stream = p->stream, .signals = seg->signals, .conditions = conditions};
  return status;
}

cx_status complete_graph(segment *seg, foreign_timing now, cx_error *err) {
  prepared *p = seg->prepared;
  if (p->choice.method == BY_HOST && !p->host.gpu) return prepare_for_host(seg, p, err);
  if (p->choice.method != BY_GRAPH || p->graph) return CX_OK;
  const cx_status status = foreign_record(seg, p->lowering.foreign, now, err);
  if (status != CX_OK || !foreign_all_recorded(p->lowering.foreign)) return status;
  const CUresult result = graph_build(p->gpu, &p->lowering, 0, &p->graph);
  /* The driver has rules beyond the types of nodes, such as on the memory that a copy touches. */
  if (p->lowering.foreign && (result == CUDA_ERROR_NOT_SUPPORTED || result == CUDA_ERROR_INVALID_VALUE))
    return prepare_for_host(seg, p, err);
  count_event(&seg->scheduler->counters, CX_COUNT_GRAPHS_BUILT, result == CUDA_SUCCESS);
  return driver_status(result, "building a graph", err);
}

static cx_status build(segment *seg, prepared *p, cx_error *err) {
  cx_status status = make_runnable(seg, p, err);
  if (status == CX_OK) status = driver_status(gpu_take_event(p->gpu, &p->finished), "creating an event", err);
  if (status == CX_OK && seg->own_queue)
    status = driver_status(gpu_take_stream(p->gpu, &p->stream), "creating a stream", err);
  if (status == CX_OK && p->side.origin)
    status = driver_status(gpu_take_event(p->gpu, &p->side.began), "creating an event", err);
  return status == CX_OK ? complete_graph(seg, RECORD_AT_CONNECT, err) : status;
}

cx_status cuda_prepare(segment *seg, cx_error *err) {
  const queue *q = seg->scheduler->state;
  arena memory = {0};
  prepared *p = arena_alloc(&memory, sizeof *p);
  if (!p) return error_no_memory(err);
  *p = (prepared){.memory = memory, .gpu = q->gpu, .facts = survey_segment(seg)};
  p->stream = seg->own_queue ? NULL : q->stream;
  if (seg->own_queue && seg->scheduler->spec.borrows_stream) p->side.origin = q->stream;
  p->choice = choose_method(seg, &p->facts, &q->gpu->traits);
  seg->prepared = p;

  cx_status status = driver_status(gpu_enter(p->gpu), "reaching the GPU", err);
  if (status == CX_OK) {
    status = build(seg, p, err);
    gpu_leave();
  }
  if (status != CX_OK) cuda_release(seg);
  return status;
}

void note_finished(prepared *p) {
  if (p->facts.has_loop && atomic_exchange(&p->loop_running, false)) blocks_loop_ended(p->gpu);
}

void cuda_release(segment *seg) {
  prepared *p = seg->prepared;
  const bool entered = gpu_enter(p->gpu) == CUDA_SUCCESS; /* for its capture mode */
  note_finished(p);
  if (p->graph) cu.GraphExecDestroy(p->graph);
  if (p->sequel) cu.GraphExecDestroy(p->sequel);
  foreign_release(p->lowering.foreign);
  release_scratch(p);
  if (p->host.conditions) blocks_give_back(p->gpu, p->host.conditions, p->lowering.host_conditions, USE_PINNED);
  if (seg->own_queue) gpu_give_back_stream(p->gpu, p->stream);
  side_queue_release(p->gpu, &p->side);
  gpu_give_back_event(p->gpu, p->finished);
  if (entered) gpu_leave();
  arena memory = p->memory;
  arena_free(&memory);
  seg->prepared = NULL;
}

void cuda_explain(const segment *seg, FILE *out) {
  const prepared *p = seg->prepared;
  const size_t kernels = p->lowering.user_launches;
  const launch *l = p->lowering.launches;
  if (p->choice.method == BY_STREAM || p->choice.method == BY_HOST) {
    fprintf(out, "%zu stream launch%s", kernels, kernels == 1 ? "" : "es");
    if (p->lowering.host_conditions) fputs(", driven by the host", out);
  } else if (p->choice.method == BY_GRAPH) {
    fprintf(out, "one graph of %zu kernel%s", kernels, kernels == 1 ? "" : "s");
    if (p->facts.has_loop || p->facts.has_branch) fputs(" with conditional nodes", out);
    if (p->lowering.most_unrolled) fprintf(out, ", unrolled by %zu rounds", p->lowering.most_unrolled);
  } else if (l->in_cluster || l->cooperative) {
    fprintf(out, "one persistent kernel, in a %s of %u blocks of %u threads", l->in_cluster ? "cluster" : "grid",
            l->blocks, l->threads);
  } else {
    fprintf(out, "one persistent kernel, in one block of %u threads", l->threads);
  }
  fprintf(out, ", because %s", p->choice.reason);
}
