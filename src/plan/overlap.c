/* Finds the runs of kernels and copies that might gain, and reads them as steps. */
#include "plan/overlap.h"

#include "backend/memory.h"
#include "plan/reorder.h"

enum {
  /* A longer run becomes several graphs, which bounds the memory and the time to sort. */
  MAX_GRAPH_STEPS = 1 << 16,
  MAX_GRAPH_USES = 1 << 18,

  /* A kernel with fewer operations in an iteration stays fused, since it may live on the loads of its group. */
  LEAST_UNFUSED_OPERATIONS = 64,

  BYTES_OF_A_COPYING_ROUND = 16,
  OPERATIONS_OF_A_COPYING_ROUND = 4,
  LEAST_LINK_BYTES = 64 << 10, /* a smaller copy is not asked where it goes */
  UNKNOWN_NS = 1 << 30,
  MAX_COUNTED_NODES = 1 << 28
};

static bool is_work(const node *n) { return n && (n->kind == NODE_KERNEL || n->kind == NODE_COPY); }

static duration duration_of_copy(const overlapper *o, const copy_node *copy) {
  const cx_scheduler *s = o->lowering->scheduler;
  const double bytes = (double)copy->bytes;
  if (o->machine.link_bytes_per_ns > 0 && copy->bytes > LEAST_LINK_BYTES && !copy->rows.row_bytes) {
    const bool leaves = memory_locate(s, copy->src) == MEMORY_DEVICE;
    if (leaves != (memory_locate(s, copy->dst) == MEMORY_DEVICE)) {
      duration d = {.alone = bytes / o->machine.link_bytes_per_ns};
      d.link[leaves] = d.alone;
      return d;
    }
  }
  return duration_on(&o->machine,
                     (effort){bytes / BYTES_OF_A_COPYING_ROUND, OPERATIONS_OF_A_COPYING_ROUND, 2 * bytes, false});
}

/* ---- A first look, which most pipelines do not get past ---- */

/* Without `counts_rounds`, a loop may take any time. */
static duration likely_duration(overlapper *o, const node *n, bool counts_rounds) {
  if (n->kind == NODE_COPY) return duration_of_copy(o, &n->copy);
  const kernel_effects *effects = effects_of_kernel(n->kernel.kernel);
  if (effects->doubt) return (duration){0};
  if (effects->has_loop && counts_rounds)
    return duration_on(&o->machine, effort_with_rounds(&o->log, &n->kernel, effects));
  const duration d = duration_on(&o->machine, rough_effort(&n->kernel, effects));
  return effects->has_loop ? (duration){.alone = UNKNOWN_NS, .load = fills_machine(d) ? UNKNOWN_NS : 0} : d;
}

/* There must be time in which the machine idles, and other work to fill it. */
static bool might_gain(overlapper *o, const node *first, bool counts_rounds) {
  const machine *m = &o->machine;
  double idle = 0, all = 0, longest = 0;
  for (const node *n = first; is_work(n); n = n->next) {
    const duration d = likely_duration(o, n, counts_rounds);
    const double saved = m->launch_ns + d.alone - m->task_ns - d.load;
    if (saved > 0) idle += saved;
    all += d.alone;
    if (d.alone > longest) longest = d.alone;
    if (idle >= m->least_gain_ns && all - longest >= m->least_gain_ns) return true;
  }
  return false;
}

/* ---- Steps ---- */

static bool add_step(overlapper *o, node *n, duration time) {
  text_add_bytes(&o->steps, &(graph_step){n, n, time, 0}, sizeof(graph_step));
  return !o->steps.failed;
}

/* How a reduction is launched can decide its bits, so its group stays whole. */
static bool can_be_split(const node *group) {
  for (const node *n = group, *end = after_group(group); n != end; n = n->next)
    if (n->kernel.kernel->kind == CX_KIND_REDUCE_) return false;
  return true;
}

static bool add_group(overlapper *o, node *group) {
  const bool splits = can_be_split(group);
  for (node *n = group, *end = after_group(group); n != end; n = n->next) {
    const size_t earlier_uses = use_count(&o->log);
    effort e;
    if (!log_kernel(&o->log, &n->kernel, step_count(o), &e)) return false;
    const duration time = duration_on(&o->machine, e);
    if (n == group || (splits && e.operations >= LEAST_UNFUSED_OPERATIONS && (o->insists || !fills_machine(time)))) {
      if (!add_step(o, n, time)) return false;
      continue;
    }
    graph_step *own = &steps_of(o)[step_count(o) - 1];
    move_uses_to_step(&o->log, earlier_uses, step_count(o) - 1);
    own->last = n;
    own->time.alone += time.alone;
    own->time.load += time.load;
  }
  return true;
}

/* Adds all of a group or a copy, or nothing. */
static bool add_work(overlapper *o, node *n) {
  const size_t uses = use_count(&o->log), step_bytes = o->steps.size;
  if (n->kind == NODE_KERNEL
          ? add_group(o, n)
          : log_copy(&o->log, &n->copy, step_count(o)) && add_step(o, n, duration_of_copy(o, &n->copy)))
    return true;
  shorten_log(&o->log, uses);
  o->steps.size = step_bytes;
  return false;
}

/* Takes as much of a run as can be one graph, and returns the link to the rest. */
static node **overlap_start_of_run(overlapper *o, node **link) {
  node *n = *link;
  bool is_read = true;
  while (is_work(n) && step_count(o) < MAX_GRAPH_STEPS && use_count(&o->log) < MAX_GRAPH_USES &&
         (is_read = add_work(o, n)))
    n = after_group(n);
  if (step_count(o) > 1) link = fork_where_it_pays(o, link);
  else if (step_count(o) > 0) link = link_after_steps(o);
  o->steps.size = o->edges.size = 0;
  empty_log(&o->log);
  arena_reset(&o->scratch);
  return is_read ? link : link_after_group(n);
}

/* ---- Lists ---- */

static void overlap_list(overlapper *o, node **link, bool enters);

static void overlap_inside(overlapper *o, node *n) {
  if (n->kind == NODE_LOOP || n->kind == NODE_BRANCH) {
    overlap_list(o, n->kind == NODE_LOOP ? &n->loop.head : &n->branch.yes, true);
    overlap_list(o, n->kind == NODE_LOOP ? &n->loop.tail : &n->branch.no, true);
  }
  for (size_t b = 0; n->kind == NODE_FORK && b < n->fork.count; ++b) overlap_list(o, &n->fork.branches[b], true);
}

/* Recurses as deep as fusion does. */
static void overlap_list(overlapper *o, node **link, bool enters) {
  while (*link) {
    if (!is_work(*link)) {
      if (enters) overlap_inside(o, *link);
      link = &(*link)->next;
    } else if (is_work((*link)->next) && (o->insists || (might_gain(o, *link, false) && might_gain(o, *link, true)))) {
      o->segment->takes_new_sizes = false;
      while (is_work(*link)) link = overlap_start_of_run(o, link);
    } else {
      while (is_work(*link)) link = &(*link)->next;
    }
  }
}

/* Only the rounds themselves can repay what such a loop would lose, and only if no other loop would lose it too. */
static void overlap_resident_loop(overlapper *o, node *list) {
  while (list && list->kind != NODE_LOOP) list = list->next;
  if (!list || o->lowering->now.loops > 1) return;
  o->machine.most_share = o->machine.most_resident_share;
  overlap_list(o, &list->loop.head, false);
  overlap_list(o, &list->loop.tail, false);
}

void overlap_segment(lowering *l, planned_segment *s) {
  segment *seg = &s->segment;
  const cx_scheduler *scheduler = seg->scheduler;
  if (!scheduler->backend->model || !seg->first || (is_work(seg->first) && !seg->first->next)) return;
  overlapper o = {.lowering = l,
                  .segment = seg,
                  .insists = scheduler->spec.always_overlaps,
                  .log = {.seg = seg, .scratch = &o.scratch}};
  if (!scheduler->backend->model(scheduler, &o.machine)) return;
  if (o.machine.build_ns > 0 && seg->runs_once && !s->has_loop)
    o.machine.least_gain_ns += o.machine.build_ns * (double)count_nodes(seg->first, MAX_COUNTED_NODES);
  /* A plan for free sizes must not be one that might gain at any size up to a quarter larger. */
  if (seg->takes_new_sizes) o.machine.least_gain_ns /= 2;
  const size_t resident = s->has_loop && !o.insists ? o.machine.resident_nodes : 0;
  if (resident && count_nodes(seg->first, resident) <= resident) overlap_resident_loop(&o, seg->first);
  else overlap_list(&o, &seg->first, true);
  if (!o.scratch.chunks && !o.log.values.data && !o.steps.data) return;
  free_log(&o.log);
  text_free(&o.steps);
  text_free(&o.edges);
  arena_free(&o.scratch);
}
