/* Finds the spans of a segment, and puts marks round them. */
#include "backend/memory.h"
#include "inspect/probe_spans.h"
#include "sender/sender.h"

#include <cexec/kernel.h>

enum {
  /* Calls whose times are kept between two host waits; later ones only add to the total. */
  LOOP_CALLS = 1 << 17, /* shared by the spans in the loops of one segment */
  MAX_LOOP_CALLS = 1 << 14,
  SUBMITTED_CALLS = 256 /* for a span outside loops: as many rounds as a host loop runs ahead */
};

/* The GPU has a function of this name, which reads its own clock. */
static int64_t cx_clock_(void) { return now_ns(); }

/* The GPU sees only this text, so the words of a record are spelt out. */
_Static_assert(RECORD_BEGAN == 0 && RECORD_CALLS == 1 && RECORD_TOTAL == 2 && RECORD_TIMES == 3, "as in the mark");
CX_THEN_KERNEL(trace_mark, ((int64_t *, closing), (int64_t, capacity), (int64_t *, opening)), {
  const int64_t now = cx_clock_();
  if (closing) {
    const int64_t began = closing[0], calls = closing[1], total = closing[2];
    closing[0] = 0;
    closing[1] = calls + 1;
    closing[2] = total + now - began;
    if (calls < capacity) {
      closing[3 + 2 * calls] = began;
      closing[4 + 2 * calls] = now;
    }
  }
  if (opening) opening[0] = cx_clock_();
})

/* One launch of trace_mark. */
typedef struct mark {
  node node;
  struct mark *next;
  const span *closes, *opens;
} mark;

/* A list of nodes that is being rebuilt with marks among them. */
typedef struct marked_list {
  node **end;
  mark *last; /* set if the last node is a mark, which can then open the next span too */
  unsigned branch;
  bool in_loop;
} marked_list;

typedef struct marker {
  probe *probe;
  arena *memory;
  span **spans_end;
  mark *marks;
  unsigned branches;
  int64_t loop_spans;
  bool failed;
} marker;

static void *allocate(marker *m, size_t bytes) {
  void *p = arena_alloc_zero(m->memory, bytes);
  m->failed |= !p;
  return p;
}

static void append(marked_list *s, node *n) {
  *s->end = n;
  s->end = &n->next;
  n->next = NULL;
  s->last = NULL;
}

static void add_mark(marker *m, marked_list *s, const span *closes, const span *opens) {
  if (opens && s->last && !s->last->opens) {
    s->last->opens = opens;
    return;
  }
  mark *added = allocate(m, sizeof *added);
  if (!added) return;
  *added = (mark){.node.kind = NODE_KERNEL, .next = m->marks, .closes = closes, .opens = opens};
  append(s, &added->node);
  m->marks = s->last = added;
}

static span *open_span(marker *m, marked_list *s, cx_event_kind kind, const char *name, uint64_t bytes) {
  span *added = allocate(m, sizeof *added);
  if (!added) return NULL;
  const cx_scheduler *scheduler = m->probe->segment->scheduler;
  added->event = (trace_event){.shown = {kind, name, kind == CX_EVENT_REGION ? NULL : scheduler, 0, 0, 1, bytes},
                               .queue = scheduler_is_device(scheduler) ? m->probe->queue_name : NULL,
                               .branch = s->branch};
  added->in_loop = s->in_loop;
  m->loop_spans += s->in_loop;
  *m->spans_end = added;
  m->spans_end = &added->next;
  add_mark(m, s, NULL, added);
  return added;
}

static bool is_fused(const node *n) { return n && n->kind == NODE_KERNEL && n->kernel.fused; }

static const char *group_name(marker *m, const node *first) {
  if (!is_fused(first->next)) return first->kernel.kernel->name;
  size_t bytes = strlen(first->kernel.kernel->name) + 1;
  for (const node *n = first->next; is_fused(n); n = n->next) bytes += strlen(" + ") + strlen(n->kernel.kernel->name);
  char *name = allocate(m, bytes);
  if (!name) return "";
  char *end = stpcpy(name, first->kernel.kernel->name);
  for (const node *n = first->next; is_fused(n); n = n->next) end = stpcpy(stpcpy(end, " + "), n->kernel.kernel->name);
  return name;
}

static node *mark_group(marker *m, marked_list *s, node *n) {
  const span *group = open_span(m, s, CX_EVENT_KERNEL, group_name(m, n), 0);
  do {
    node *next = n->next;
    append(s, n);
    n = next;
  } while (is_fused(n));
  add_mark(m, s, group, NULL);
  return n;
}

static void mark_nodes(marker *m, marked_list *s, node *n);

static void mark_list(marker *m, node **list, unsigned branch, bool in_loop) {
  mark_nodes(m, &(marked_list){.end = list, .branch = branch, .in_loop = in_loop}, *list);
}

static void mark_region(marker *m, marked_list *s, const fork_node *region) {
  const cx_sender *sender = region->region;
  const span *whole = sender->kind == SENDER_COPY ? open_span(m, s, CX_EVENT_COPY, sender_name(sender), sender->size)
                                                  : open_span(m, s, CX_EVENT_REGION, sender_data(sender), 0);
  mark_nodes(m, s, region->branches[0]);
  add_mark(m, s, whole, NULL);
}

static void mark_inside(marker *m, const marked_list *s, node *n) {
  if (n->kind == NODE_FORK) {
    for (size_t k = 0; k < n->fork.count; ++k) mark_list(m, &n->fork.branches[k], ++m->branches, s->in_loop);
  } else if (n->kind == NODE_LOOP) {
    mark_list(m, &n->loop.head, s->branch, true);
    mark_list(m, &n->loop.tail, s->branch, true);
  } else if (n->kind == NODE_BRANCH) {
    mark_list(m, &n->branch.yes, s->branch, s->in_loop);
    mark_list(m, &n->branch.no, s->branch, s->in_loop);
  }
}

static void mark_nodes(marker *m, marked_list *s, node *n) {
  while (n) {
    node *next = n->next;
    if (n->kind == NODE_KERNEL) {
      next = mark_group(m, s, n);
    } else if (n->kind == NODE_FOREIGN) {
      const span *foreign = open_span(m, s, CX_EVENT_KERNEL, n->foreign.name, 0);
      append(s, n);
      add_mark(m, s, foreign, NULL);
    } else if (n->kind == NODE_FORK && n->fork.region) {
      mark_region(m, s, &n->fork);
    } else {
      mark_inside(m, s, n);
      append(s, n);
    }
    n = next;
  }
}

static int64_t capacity_of(const marker *m, const span *s) {
  const segment *seg = m->probe->segment;
  if (!s->in_loop) return seg->runs_once || !scheduler_is_device(seg->scheduler) ? 1 : SUBMITTED_CALLS;
  const int64_t share = LOOP_CALLS / (m->loop_spans > 1 ? m->loop_spans : 1) + 1;
  return share < MAX_LOOP_CALLS ? share : MAX_LOOP_CALLS;
}

static bool place_records(const marker *m) {
  probe *p = m->probe;
  for (span *s = p->spans; s; s = s->next) {
    s->capacity = capacity_of(m, s);
    p->record_bytes += (RECORD_TIMES + 2 * (size_t)s->capacity) * sizeof(int64_t);
  }
  int64_t *words = p->records = memory_take(p->segment->scheduler, p->record_bytes + 1, USE_PINNED);
  for (span *s = p->spans; words && s; words += RECORD_TIMES + 2 * s->capacity, s = s->next)
    s->record = memset(words, 0, RECORD_TIMES * sizeof *words);
  return words != NULL;
}

static bool fill_mark(const marker *m, mark *at) {
  cx_sender *launch =
      CX_THEN(trace_mark, .closing = at->closes ? at->closes->record : NULL,
              .capacity = at->closes ? at->closes->capacity : 0, .opening = at->opens ? at->opens->record : NULL);
  const kernel_info *kernel = launch->kind == SENDER_KERNEL ? launch->kernel : NULL;
  void *args = kernel ? arena_alloc_aligned(m->memory, kernel->args_size, kernel->args_align) : NULL;
  if (args)
    at->node.kernel =
        (kernel_node){.kernel = kernel, .args = memcpy(args, sender_data(launch), kernel->args_size), .is_mark = true};
  cx_unref(launch);
  return args != NULL;
}

bool probe_place_marks(probe *p, arena *memory) {
  segment *seg = p->segment;
  marker m = {.probe = p, .memory = memory, .spans_end = &p->spans};
  node *first = seg->first;
  marked_list all = {.end = &seg->first};
  const span *whole = scheduler_is_device(seg->scheduler) ? open_span(&m, &all, CX_EVENT_SEGMENT, seg->name, 0) : NULL;
  mark_nodes(&m, &all, first);
  if (whole) add_mark(&m, &all, whole, NULL);
  bool placed = !m.failed && place_records(&m);
  for (mark *at = m.marks; placed && at; at = at->next) placed = fill_mark(&m, at);
  return placed;
}
