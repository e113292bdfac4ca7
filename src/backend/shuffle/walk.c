#include "backend/shuffle/walk.h"

#include "backend/backend.h"
#include "backend/cpu/pass.h"
#include "backend/gpu/tiles/rewrite.h"
#include "backend/shuffle/check/check.h"
#include "backend/shuffle/tiles.h"

/* One node of a strand, or one pass. */
typedef struct station {
  const node *node;
  struct station *next;
  pass pass;
  char *room;    /* for a node that only a tiled loop has */
  strand *parts; /* a fork's branches, the unfinished ones first; a loop's head and tail; a branch's yes and no */
  size_t part_count;
  size_t current;          /* a fork: how many are unfinished; else the part that is running */
  uint32_t *ready, *unmet; /* a fork with edges: the `current` branches that can run; each one's predecessors to come */
  bool entered;
  bool halted;       /* a fork: one of its branches has */
  bool is_outermost; /* a fork under check=on: it is in no other, of the segment or of the host */
} station;

typedef enum progress { RUNNING, FINISHED, HALTED } progress;

uint64_t random_below(uint64_t *state, uint64_t bound) {
  uint64_t z = *state += 0x9e3779b97f4a7c15U;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
  z = (z ^ z >> 27) * 0x94d049bb133111ebU;
  return (z ^ z >> 31) % bound;
}

static bool build_strand(walk *w, strand *s, const node *at, arena *memory);

static bool build_parts(walk *w, station *o, node *const *lists, size_t count, arena *memory) {
  o->parts = arena_alloc_zero(memory, count * sizeof(strand));
  o->part_count = count;
  bool built = o->parts != NULL;
  for (size_t i = 0; built && i < count; ++i) built = build_strand(w, &o->parts[i], lists[i], memory);
  return built;
}

/* As on a GPU, a group over an empty range is launched only to store its identities. */
static bool is_launch(const pass *p) {
  if (p->kernel_count == 0 || p->first->kernel.fused || p->first->kernel.is_mark) return false;
  for (uint32_t k = 0; k < p->kernel_count; ++k)
    if (p->kernels[k].node->kernel->kind != CX_KIND_FOR_) return true;
  return p->count > 0;
}

static bool is_checked_kernel(const walk *w, const node *n) {
  return w->is_checked && n->kind == NODE_KERNEL && !n->kernel.is_mark;
}

static bool build_station(walk *w, station *o, const node **at, arena *memory) {
  const node *n = o->node = *at = node_to_run(*at);
  if (n->kind == NODE_TILES || (n->kind == NODE_KERNEL && n->kernel.parts)) {
    *at = n->next;
    ++w->launches;
    o->room = arena_alloc(memory, n->kind == NODE_TILES ? room_for_sweep(n->tiles) : room_for_parts(&n->kernel));
    return o->room != NULL;
  }
  if (n->kind == NODE_KERNEL || n->kind == NODE_COPY) {
    if (is_checked_kernel(w, n)) *at = checkable_node(n, memory);
    if (!*at || !pass_init(&o->pass, w->segment, at, memory)) return false;
    w->launches += is_launch(&o->pass);
    return true;
  }
  *at = n->next;
  if (n->kind == NODE_FOREIGN) return true;
  if (n->kind == NODE_FORK && n->fork.edges) {
    o->ready = arena_alloc(memory, 2 * n->fork.count * sizeof *o->ready);
    if (!o->ready) return false;
    o->unmet = o->ready + n->fork.count;
  }
  if (n->kind == NODE_FORK) return build_parts(w, o, n->fork.branches, n->fork.count, memory);
  if (n->kind == NODE_LOOP) return build_parts(w, o, (node *const[]){n->loop.head, n->loop.tail}, 2, memory);
  return build_parts(w, o, (node *const[]){n->branch.yes, n->branch.no}, 2, memory);
}

static bool build_strand(walk *w, strand *s, const node *at, arena *memory) {
  for (station **end = &s->first; at; end = &(*end)->next) {
    *end = arena_alloc_zero(memory, sizeof **end);
    if (!*end || !build_station(w, *end, &at, memory)) return false;
  }
  return true;
}

bool walk_init(walk *w, segment *seg, arena *memory) {
  *w = (walk){.segment = seg, .is_checked = seg->scheduler->spec.check};
  return build_strand(w, &w->main, seg->first, memory);
}

void walk_restart(walk *w, uint64_t seed) {
  w->random = seed;
  w->outcome.code = CX_OK;
  w->main.at = w->main.first;
}

static uint32_t common_divisor(uint32_t a, uint32_t b) { return b == 0 ? a : common_divisor(b, a % b); }

/* The blocks run out of order too, which shows iterations that depend on each other. */
static void run_pass(walk *w, pass *p) {
  if (p->size_varies) pass_measure(p);
  if (p->blocks > 0) {
    uint32_t stride = 1 + (uint32_t)random_below(&w->random, p->blocks);
    while (common_divisor(stride, p->blocks) != 1) ++stride;
    uint32_t block = (uint32_t)random_below(&w->random, p->blocks);
    for (uint32_t done = 0; done < p->blocks; ++done, block = (block + stride) % p->blocks)
      pass_run(p, block, block + 1);
  }
  pass_finish(p);
}

static progress step_strand(walk *w, strand *s);

static void begin_part(station *o, size_t part) {
  o->current = part;
  o->parts[part].at = o->parts[part].first;
}

static void share_past(station *fork, past **outer) {
  fork->is_outermost = !*outer;
  if (fork->is_outermost) *outer = past_create();
  for (size_t i = 0; i < fork->part_count; ++i) fork->parts[i].past = past_ref(*outer);
}

static void pass_on_past(strand *ended, past **outer) {
  if (ended->past) past_join(outer, ended->past);
  past_drop(&ended->past);
}

static progress step_fork(walk *w, station *o) {
  past **outer = w->past;
  if (!o->entered) {
    if (w->is_checked) share_past(o, outer);
    for (size_t i = 0; i < o->part_count; ++i) begin_part(o, i);
    o->current = o->part_count;
    o->halted = false;
  }
  if (o->current > 0) {
    strand *branch = &o->parts[random_below(&w->random, o->current)];
    w->past = &branch->past;
    const progress result = step_strand(w, branch);
    if (result == RUNNING) return RUNNING;
    pass_on_past(branch, outer);
    o->halted |= result == HALTED;
    const strand ended = *branch;
    *branch = o->parts[--o->current];
    o->parts[o->current] = ended;
  }
  if (o->current == 0 && o->is_outermost) past_drop(outer);
  return o->current > 0 ? RUNNING : o->halted ? HALTED : FINISHED;
}

static progress step_dag(walk *w, station *o) {
  const dag *edges = o->node->fork.edges;
  past **outer = w->past;
  if (!o->entered) {
    if (w->is_checked) share_past(o, outer);
    o->current = 0;
    o->halted = false;
    for (uint32_t k = 0; k < edges->count; ++k) {
      o->parts[k].at = o->parts[k].first;
      o->unmet[k] = dag_steps_count(dag_before(edges, k));
      if (o->unmet[k] == 0) o->ready[o->current++] = k;
    }
  }
  if (o->current == 0) {
    for (uint32_t k = 0; k < edges->count; ++k) pass_on_past(&o->parts[k], outer);
    if (o->is_outermost) past_drop(outer);
    return o->halted ? HALTED : FINISHED;
  }
  uint32_t *chosen = &o->ready[random_below(&w->random, o->current)];
  strand *branch = &o->parts[*chosen];
  w->past = &branch->past;
  const progress result = step_strand(w, branch);
  if (result == RUNNING) return RUNNING;
  const dag_steps after = dag_after(edges, *chosen);
  *chosen = o->ready[--o->current];
  o->halted |= result == HALTED;
  for (const uint32_t *k = after.begin; k < after.end && !o->halted; ++k) {
    if (branch->past) past_join(&o->parts[*k].past, branch->past);
    if (--o->unmet[*k] == 0) o->ready[o->current++] = *k;
  }
  return RUNNING;
}

static progress step_loop(walk *w, station *o) {
  enum { HEAD, TAIL };
  const loop_node *loop = &o->node->loop;
  if (!o->entered) {
    *loop->round = 0;
    begin_part(o, HEAD);
  }
  const progress result = step_strand(w, &o->parts[o->current]);
  if (result != FINISHED) return result;
  if (o->current == HEAD) {
    if (loop->condition && *loop->condition == loop->exit_on) return FINISHED;
    begin_part(o, TAIL);
    return RUNNING;
  }
  if (++*loop->round == loop->count) return FINISHED;
  if (atomic_load(&w->segment->signals->stop)) {
    atomic_store(&w->segment->signals->halted, 1);
    return HALTED;
  }
  if (segment_has_failed(w->segment)) return HALTED;
  begin_part(o, HEAD);
  return RUNNING;
}

static cx_status run_checked_work(walk *w, station *o) {
  if (o->node->kind == NODE_FOREIGN) return check_foreign(&o->node->foreign, w->segment, &w->outcome);
  if (o->node->kind == NODE_KERNEL) return check_kernel_pass(w->segment, o->node, &o->pass, w->past, &w->outcome);
  copy_node copy = o->node->copy;
  const cx_status status = check_copy(&copy, w->past, &w->outcome);
  if (status == CX_OK) copy_rows(copy.dst, copy.src, &copy.rows, 0, copy.bytes);
  return status;
}

/* After a foreign function or a check has failed, every branch ends at its next piece of work. */
static progress step_work(walk *w, station *o) {
  if (w->outcome.code != CX_OK) return HALTED;
  const node *n = o->node;
  if (w->is_checked && (n->kind != NODE_KERNEL || !n->kernel.is_mark)) w->outcome.code = run_checked_work(w, o);
  else if (n->kind == NODE_FOREIGN) w->outcome.code = n->foreign.call(&n->foreign, w->segment, NULL, &w->outcome);
  else if (n->kind == NODE_TILES) run_sweep(w->segment, n->tiles, o->room);
  else if (o->room) run_parts(w->segment, &n->kernel, o->room);
  else run_pass(w, &o->pass);
  if (n->kind == NODE_KERNEL && n->kernel.can_fail && w->segment->needs_guards && segment_has_failed(w->segment))
    return HALTED;
  return w->outcome.code == CX_OK ? FINISHED : HALTED;
}

static progress step_node(walk *w, station *o) {
  switch (o->node->kind) {
  case NODE_FORK: return o->node->fork.edges ? step_dag(w, o) : step_fork(w, o);
  case NODE_LOOP: return step_loop(w, o);
  case NODE_BRANCH:
    if (!o->entered) begin_part(o, *o->node->branch.condition ? 0 : 1);
    return step_strand(w, &o->parts[o->current]);
  default: return step_work(w, o);
  }
}

static progress step_strand(walk *w, strand *s) {
  station *o = s->at;
  if (!o) return FINISHED;
  const progress result = step_node(w, o);
  o->entered = result == RUNNING;
  if (result != FINISHED) return result;
  s->at = o->next;
  return s->at ? RUNNING : FINISHED;
}

bool walk_step(walk *w) {
  w->past = w->callers_past;
  return step_strand(w, &w->main) != RUNNING;
}
