#include "backend/gpu/actions.h"

#include "backend/gpu/arrays.h"
#include "backend/gpu/gates.h"
#include "backend/gpu/tiles/rewrite.h"
#include "backend/gpu/tuning.h"
#include "backend/stand_ins.h"
#include "lang/lang.h"
#include "segment/fuse.h"
#include "segment/overtaking.h"

typedef struct action_builder {
  const segment *seg;
  const gpu_device *device;
  arena *memory;
  lowering *out;
  launch **launches_end;
  foreign_work **foreign_end;
  unsigned depth;       /* of lists; 1 at the top level */
  unsigned pause_point; /* of the loop that is being lowered at the top level */
  unsigned loops;       /* around this point */
  bool host_drives, has_gates;
  bool failed;
  union { /* stands in for whatever could not be allocated; the result is then thrown away */
    action action;
    launch launch;
    graph_condition condition;
    gpu_copy copy;
    resumption resumption;
  } spare;
} action_builder;

typedef struct list {
  action *first, *last;
  size_t launches; /* at any depth */
  bool branches;   /* it holds a conditional node */
  bool may_halt;   /* it holds a loop, or a kernel that can fail */
} list;

static list lower_list(action_builder *b, const node *n);

static void *allocate(action_builder *b, size_t bytes) {
  void *p = b->failed ? NULL : arena_alloc_zero(b->memory, bytes);
  b->failed = !p;
  return p ? p : &b->spare;
}

static void append(action_builder *b, list *to, action what) {
  action *a = allocate(b, sizeof *a);
  if (b->failed) return;
  *a = what;
  *(to->last ? &to->last->next : &to->first) = a;
  to->last = a;
}

static void absorb(list *to, const list *inner) {
  to->launches += inner->launches;
  to->branches |= inner->branches;
  to->may_halt |= inner->may_halt;
}

static void append_nested(action_builder *b, list *to, action_kind kind, graph_condition *g, const list *body) {
  append(b, to, (action){.kind = kind, .condition = g, .body = body->first});
  absorb(to, body);
  to->branches = true;
  /* With gates, the host itself halts a loop for a stop, and queues nothing more. */
  to->may_halt |= kind == DO_WHILE && (!b->has_gates || b->seg->failure);
}

static launch *append_launch(action_builder *b, list *to, launch what) {
  launch *l = allocate(b, sizeof *l);
  if (b->failed) return l;
  *l = what;
  *b->launches_end = l;
  b->launches_end = &l->next;
  append(b, to, (action){.kind = DO_LAUNCH, .launch = l});
  ++to->launches;
  return l;
}

static graph_condition *new_condition(action_builder *b) { return allocate(b, sizeof(graph_condition)); }

/* ---- Kernels and copies ---- */

launch copy_launch(const loaded_kernel *copy_kernel, gpu_copy *job) {
  const size_t per_block = LAUNCH_THREADS * sizeof(uint64_t);
  const unsigned blocks = (unsigned)((job->bytes + per_block - 1) / per_block);
  return (launch){.kernel = copy_kernel,
                  .params = (char *)job,
                  .param_bytes = sizeof *job,
                  .blocks = blocks,
                  .threads = LAUNCH_THREADS};
}

static bool group_is_idle(const group *g) {
  return g->ranged && !g->reductions && !g->once && group_iterations(g) == 0;
}

bool launch_is_idle(const launch *l) { return group_is_idle(&l->group) && !launch_steers(l); }

static launch *append_copy_kernel(action_builder *b, list *to, gpu_copy what) {
  gpu_copy *job = allocate(b, sizeof *job);
  *job = what;
  return append_launch(b, to, copy_launch(b->device->copy_kernel, job));
}

static bool is_pinned(const gpu_driver *driver, const void *p) {
  stand_in_region facts;
  return stand_in_inspect(p, &facts, &(uintptr_t){0}) ? facts.kind == MEMORY_SHARED : driver->is_pinned(p);
}

/* The driver would make such a copy on the launching thread, after waiting for the stream. */
static bool stays_on_host(const gpu_driver *driver, const copy_node *copy) {
  return is_pinned(driver, copy->dst) && is_pinned(driver, copy->src);
}

/* Rows always go to the kernel, which takes any pitch. */
static void lower_copy(action_builder *b, list *to, const copy_node *copy) {
  if (copy->bytes <= MAX_KERNEL_COPY_BYTES || copy->rows.row_bytes ||
      (!b->has_gates && stays_on_host(b->device->driver, copy)))
    append_copy_kernel(b, to, job_of_copy(copy));
  else append(b, to, (action){.kind = DO_COPY, .copy = copy});
}

static void append_array_phases(action_builder *b, list *to, launch pass) {
  array_plan *plan = pass.arrays = allocate(b, sizeof *plan);
  if (b->failed) return;
  plan_arrays(plan, &pass.group.first->kernel, &b->device->traits);
  if (!plan->is_in_block) append_launch(b, to, (launch){.group = pass.group, .arrays = plan, .phase = PHASE_CLEAR});
  plan->pass = append_launch(b, to, pass);
  append_launch(b, to, (launch){.group = pass.group, .arrays = plan, .phase = PHASE_STORE});
}

/* Such run-once kernels are left in a group when its reduction has moved away. */
static bool may_run_once_aside(const action_builder *b, const group *g) {
  if (!g->ranged || !g->once || g->reductions || g->can_fail) return false;
  for (const node *n = g->first; n != g->after; n = n->next) {
    if (n->kernel.is_mark) return false;
    if (is_range_kernel(n)) continue;
    overtaker once;
    if (!read_overtaker(b->seg, &n->kernel, b->memory, &once)) return false;
    for (const node *earlier = g->first; is_range_kernel(earlier); earlier = earlier->next)
      if (!may_overtake(&once, earlier)) return false;
  }
  return true;
}

/* So if the leader, with its run-once kernels, its results and its steering, touches nothing that the range stores. */
static bool may_gather_by_mail(const action_builder *b, const group *g) {
  if (!g->reductions || g->sums_bytes > MAX_MAILED_BYTES || g->team || g->can_fail || group_has_arrays(g) ||
      b->device->compiler->dialect.is_plain)
    return false;
  for (const node *n = g->first; n != g->after && is_range_kernel(n); n = n->next) {
    overtaker stores;
    if (!read_stores(b->seg, &n->kernel, b->memory, &stores) ||
        !may_overtake_bytes(&stores, b->seg->slots, b->seg->slot_bytes, true))
      return false;
    for (const node *once = n->next; once != g->after && stores.count; once = once->next)
      if (!is_range_kernel(once) && (once->kernel.is_mark || !may_overtake(&stores, once))) return false;
  }
  return true;
}

static void lower_group(action_builder *b, list *to, const group *g) {
  if (b->has_gates && g->first->kernel.is_mark) {
    append(b, to, (action){.kind = DO_HOST_MARK, .control = g->first});
    return;
  }
  launch l = {.group = *g};
  l.group.once_runs_aside = may_run_once_aside(b, g);
  l.group.gathers_by_mail = may_gather_by_mail(b, g);
  if (group_limit_may_change(g, b->seg))
    l.limit_copy =
        append_copy_kernel(b, to, (gpu_copy){.src = (const char *)group_range(g)->limit_, .bytes = sizeof(int64_t)});
  if (group_has_arrays(g)) append_array_phases(b, to, l);
  else append_launch(b, to, l);
  b->out->user_launches += !group_is_idle(g) && !g->first->kernel.is_mark;
  if (!g->can_fail || !b->seg->needs_guards) return;
  if (b->host_drives) append(b, to, (action){.kind = DO_HOST_GUARD});
  else to->may_halt = true;
}

static void lower_foreign(action_builder *b, list *to, const foreign_node *foreign) {
  foreign_work *work = *b->foreign_end ? *b->foreign_end : allocate(b, sizeof *work);
  if (b->failed) return;
  work->node = foreign;
  *b->foreign_end = work;
  b->foreign_end = &work->next;
  append(b, to, (action){.kind = DO_FOREIGN, .foreign = work});
  to->launches += LAUNCHES_IN_FOREIGN_WORK;
}

static void lower_branches(action_builder *b, list *to, action what, node *const *lists) {
  what.branches = allocate(b, what.count * sizeof *what.branches);
  if (b->host_drives || b->has_gates) what.cursors = allocate(b, what.count * sizeof *what.cursors);
  for (size_t k = 0; k < what.count && !b->failed; ++k) {
    const list branch = lower_list(b, lists[k]);
    what.branches[k] = branch.first;
    absorb(to, &branch);
  }
  append(b, to, what);
}

static void lower_for_host(action_builder *b, list *to, const node *n) {
  const bool loops = n->kind == NODE_LOOP;
  node *const lists[] = {loops ? n->loop.head : n->branch.yes, loops ? n->loop.tail : n->branch.no};
  const action what = {.kind = loops ? DO_HOST_LOOP : DO_HOST_BRANCH,
                       .count = 2,
                       .control = n,
                       .condition_index = b->out->host_conditions++};
  lower_branches(b, to, what, lists);
}

/* ---- Control flow. device/abi.h says what each kind of steering does. ---- */

static gpu_steering loop_steering(const action_builder *b, const loop_node *loop, int after) {
  return (gpu_steering){.loop = {loop->condition, (long long *)loop->round, loop->count},
                        .rounds = 1,
                        .pause_point = b->depth == 1 ? b->pause_point : 0,
                        .after = (unsigned char)after,
                        .exit_on = loop->exit_on};
}

static launch *append_steering(action_builder *b, list *to, gpu_steering steering, graph_condition *first,
                               graph_condition *second) {
  return append_launch(b, to, (launch){.steering = steering, .conditions = {first, second}});
}

/* With gates, a launch costs more than making a short one gather. */
static bool may_gather_to_steer(const action_builder *b, const group *g) {
  return b->has_gates && !g->team && group_iterations(g) <= MAX_ITERATIONS_GATHERED_TO_STEER;
}

/* Saves a launch by leaving the steering to the user kernel at the end of `to`. Without a gathering, one thread
 * steers while others still work, so they must not be reading the round or their own gate, or be able to fail. */
static void fold_steering(action_builder *b, list *to, gpu_steering steering, bool round_is_read,
                          graph_condition *first, graph_condition *second) {
  launch *last = !b->failed && to->last && to->last->kind == DO_LAUNCH ? to->last->launch : NULL;
  const bool closes_own_gate = b->has_gates && steering.after != STEER_BRANCH && steering.after != STEER_RESUME;
  const bool is_free = last && last->group.first && !last->arrays && !launch_steers(last);
  const bool lacks_gathering =
      is_free && (round_is_read || closes_own_gate || last->group.can_fail) && !group_gathers(&last->group);
  if (!is_free || (lacks_gathering && !may_gather_to_steer(b, &last->group))) {
    append_steering(b, to, steering, first, second);
    return;
  }
  last->group.steers_last = lacks_gathering;
  last->steering = steering;
  last->conditions[0] = first;
  last->conditions[1] = second;
}

static void lower_branch(action_builder *b, list *to, const branch_node *branch) {
  if (!branch->yes && !branch->no) return;
  const node *arms[] = {branch->yes, branch->no};
  graph_condition *conditions[] = {arms[0] ? new_condition(b) : NULL, arms[1] ? new_condition(b) : NULL};
  const gpu_steering steering = {.loop.condition = branch->condition, .after = STEER_BRANCH};
  fold_steering(b, to, steering, false, conditions[0], conditions[1]);
  for (int k = 0; k < 2; ++k) {
    if (!arms[k]) continue;
    const list arm = lower_list(b, arms[k]);
    append_nested(b, to, DO_IF, conditions[k], &arm);
  }
}

/* Batches and single rounds alternate, and the first round is single. Picks the size that leaves the fewest single. */
static size_t batch_rounds(int64_t count, size_t launches) {
  const int64_t largest = (int64_t)(MAX_UNROLLED_LAUNCHES / (launches ? launches : 1));
  if (largest < MIN_UNROLLED_ROUNDS || count - 1 < MIN_UNROLLED_ROUNDS) return 0;
  if (count - 1 <= largest) return (size_t)(count - 1);
  int64_t best = largest;
  for (int64_t size = largest; size > largest / 2; --size)
    if ((count - 1) % size + (count - 1) / size < (count - 1) % best + (count - 1) / best) best = size;
  return (size_t)best;
}

/* A conditional node costs as much as several small kernels, so short rounds run in unrolled batches:
 *   while (again) { round; pace; while (batch) { round; round; ...; pace; } } */
static void lower_counted_loop(action_builder *b, list *to, const loop_node *loop, graph_condition *again) {
  launch *entry = append_steering(b, to, loop_steering(b, loop, STEER_ENTER), again, NULL);
  list round = lower_list(b, loop->tail), body = {0};
  append(b, &body, (action){.kind = DO_UNROLLED, .body = round.first, .count = 1});
  absorb(&body, &round);
  const size_t rounds = b->has_gates || round.branches || round.may_halt
                            ? 0
                            : batch_rounds(loop->count, round.launches + loop->round_is_read);
  if (!rounds) {
    append_steering(b, &body, loop_steering(b, loop, STEER_ADVANCE), again, NULL);
    append_nested(b, to, DO_WHILE, again, &body);
    return;
  }
  gpu_steering pace = loop_steering(b, loop, STEER_PACE);
  pace.batch = (int)rounds;
  pace.timed_rounds = 1;
  graph_condition *batch = new_condition(b);
  body.launches = 0;
  append_steering(b, &body, pace, again, batch)->clock_owner = entry->clock_owner = entry;

  list counted_round = {0}, unrolled = {0};
  append(b, &counted_round, (action){.kind = DO_UNROLLED, .body = round.first, .count = 1});
  if (loop->round_is_read) append_steering(b, &counted_round, loop_steering(b, loop, STEER_COUNT), NULL, NULL);
  append(b, &unrolled, (action){.kind = DO_UNROLLED, .body = counted_round.first, .count = rounds});
  pace.rounds = loop->round_is_read ? 0 : pace.batch;
  pace.timed_rounds = pace.batch;
  append_steering(b, &unrolled, pace, again, batch)->clock_owner = entry;
  append_nested(b, &body, DO_WHILE, batch, &unrolled);
  append_nested(b, to, DO_WHILE, again, &body);
  if (rounds > b->out->most_unrolled) b->out->most_unrolled = rounds;
}

/* With gates, the host counts the rounds itself. */
static void lower_unsteered_loop(action_builder *b, list *to, const loop_node *loop) {
  const list round = lower_list(b, loop->tail);
  append_nested(b, to, DO_WHILE, NULL, &round);
}

/* The test is launched once before the loop and again at the end of each round, which saves an IF node in it. */
static void lower_rotated_loop(action_builder *b, list *to, const loop_node *loop, const group *test,
                               graph_condition *again) {
  launch l = {.group = *test, .steering = loop_steering(b, loop, STEER_TEST), .conditions = {again}};
  l.steering.before = STEER_ENTER;
  append_launch(b, to, l);
  ++b->out->user_launches;
  list body = lower_list(b, loop->tail);
  l.steering.before = STEER_ADVANCE;
  append_launch(b, &body, l);
  append_nested(b, to, DO_WHILE, again, &body);
}

static void lower_tested_loop(action_builder *b, list *to, const loop_node *loop, graph_condition *again) {
  append_steering(b, to, loop_steering(b, loop, STEER_ENTER), again, NULL);
  list body = lower_list(b, loop->head);
  if (loop->tail) {
    graph_condition *goes_on = new_condition(b);
    fold_steering(b, &body, loop_steering(b, loop, STEER_TEST), false, again, goes_on);
    list tail = lower_list(b, loop->tail);
    fold_steering(b, &tail, loop_steering(b, loop, STEER_ADVANCE), loop->round_is_read, again, NULL);
    append_nested(b, &body, DO_IF, goes_on, &tail);
  } else {
    fold_steering(b, &body, loop_steering(b, loop, STEER_UNTIL), loop->round_is_read, again, NULL);
  }
  append_nested(b, to, DO_WHILE, again, &body);
}

static bool is_within(const loop_node *loop, int64_t most_launches, int operations_shift) {
  if (loop->condition || loop->round_is_read || loop->count > most_launches) return false;
  double operations = 0;
  int64_t launches = 0;
  for (const node *n = loop->tail; n; n = n->next) {
    if (n->kind != NODE_KERNEL) return false;
    const kernel_effects *seen = effects_of_kernel(n->kernel.kernel);
    if (seen->doubt || seen->may_fault) return false;
    operations += (seen->cost + 1.0) * (double)(n->kernel.kernel->rank ? range_most(n->kernel.args) : 1);
    launches += !n->kernel.fused;
  }
  return loop->count * launches <= most_launches &&
         (double)loop->count * operations <= (double)(INT64_C(1) << operations_shift);
}

bool is_brief(const loop_node *loop) { return is_within(loop, MAX_INLINED_LAUNCHES, MAX_INLINED_OPERATIONS_SHIFT); }

bool is_brief_alone(const loop_node *loop) {
  return is_within(loop, MAX_UNROLLED_LAUNCHES, MAX_STRAIGHT_OPERATIONS_SHIFT);
}

static void lower_brief_loop(action_builder *b, list *to, const loop_node *loop) {
  const list round = lower_list(b, loop->tail);
  append(b, to, (action){.kind = DO_UNROLLED, .body = round.first, .count = (size_t)loop->count});
  to->launches += round.launches * (size_t)loop->count;
}

static void lower_loop(action_builder *b, list *to, const node *n) {
  const loop_node *loop = &n->loop;
  const group test = loop->head && loop->head->kind == NODE_KERNEL ? group_at(loop->head, false) : (group){0};
  graph_condition *again = new_condition(b);
  const action *before = to->last;
  if (b->depth == 1) b->pause_point = b->pause_point ? b->pause_point + POINTS_PER_LOOP : FIRST_PAUSE_POINT;
  ++b->loops;
  if (!loop->condition && b->has_gates && !loop->round_is_read && !b->seg->failure) lower_unsteered_loop(b, to, loop);
  else if (!loop->condition) lower_counted_loop(b, to, loop, again);
  else if (loop->tail && test.once && !test.ranged && !test.after) lower_rotated_loop(b, to, loop, &test, again);
  else lower_tested_loop(b, to, loop, again);
  --b->loops;
  if (!b->failed) to->last->control = n;
  if (b->depth > 1) return;
  resumption *r = allocate(b, sizeof *r);
  *r = (resumption){b->out->resumptions, b->pause_point, before ? before->next : to->first, NULL};
  b->out->resumptions = r;
}

/* Lowers nodes up to and including the first that may halt, and returns the next. */
static const node *lower_stretch(action_builder *b, list *to, const node *n) {
  while (n && !to->may_halt && !b->failed) {
    n = node_to_run(n);
    const group g = n->kind == NODE_KERNEL ? group_at(n, false) : (group){.after = n->next};
    switch (n->kind) {
    case NODE_KERNEL: lower_group(b, to, &g); break;
    case NODE_TILES:
      append_launch(b, to, (launch){.sweep = n->tiles});
      ++b->out->user_launches;
      to->launches += LAUNCHES_IN_A_SWEEP - 1;
      break;
    case NODE_COPY: lower_copy(b, to, &n->copy); break;
    case NODE_FOREIGN: lower_foreign(b, to, &n->foreign); break;
    case NODE_FORK:
      lower_branches(b, to, (action){.kind = DO_FORK, .count = n->fork.count, .edges = n->fork.edges},
                     n->fork.branches);
      break;
    case NODE_LOOP:
    case NODE_BRANCH:
      if (b->host_drives) lower_for_host(b, to, n);
      else if (n->kind == NODE_LOOP && b->loops && is_brief(&n->loop)) lower_brief_loop(b, to, &n->loop);
      else if (n->kind == NODE_LOOP) lower_loop(b, to, n);
      else lower_branch(b, to, &n->branch);
    }
    n = g.after;
  }
  return n;
}

static list lower_list(action_builder *b, const node *n) {
  list whole = {0};
  ++b->depth;
  n = lower_stretch(b, &whole, n);
  while (n && !b->failed) {
    graph_condition *resumes = new_condition(b);
    fold_steering(b, &whole, (gpu_steering){.after = STEER_RESUME}, false, resumes, NULL);
    list stretch = {0};
    const resumption *earlier = b->out->resumptions;
    n = lower_stretch(b, &stretch, n);
    append_nested(b, &whole, DO_IF, resumes, &stretch);
    if (b->out->resumptions != earlier) b->out->resumptions->around = whole.last;
  }
  --b->depth;
  return whole;
}

bool lower_segment(const segment *seg, bool host_drives, const gpu_device *device, arena *memory, lowering *out) {
  *out = (lowering){.foreign = out->foreign};
  action_builder b = {.seg = seg,
                      .host_drives = host_drives,
                      .has_gates = device->traits.has_gates,
                      .device = device,
                      .memory = memory,
                      .out = out,
                      .launches_end = &out->launches,
                      .foreign_end = &out->foreign};
  out->first = lower_list(&b, seg->first).first;
  if (!b.failed && b.has_gates) b.failed = !assign_gates(out, device->copy_kernel, memory);
  return !b.failed;
}
