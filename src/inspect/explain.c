#include "inspect/explain.h"

#include "inspect/outline.h"
#include "segment/planned_segment.h"

enum { METHOD_BYTES = 512, MAX_SHOWN_SPLITS = 1000, MAX_SPLIT_DEPTH = 50 };

typedef struct printer {
  outline out;
  bool device_busy;               /* device work may be unfinished here */
  const cx_scheduler *device;     /* of the latest segment on one */
  const planned_segment *segment; /* that is being printed */
  unsigned waits;
  const awaitable **splits; /* that have been shown, since each is shown only once */
  unsigned split_count, split_depth;
} printer;

#define line(p, kind, ...) outline_add(&(p)->out, kind, __VA_ARGS__)

static void host_wait(printer *p, const char *who, const char *why) {
  if (!p->device_busy) return;
  line(p, LINE_WAIT, "host wait: %s %s", who, why);
  p->device_busy = false;
  ++p->waits;
}

static void print_nodes(printer *p, const node *n);

static void print_part(printer *p, line_kind kind, const char *title, const node *list) {
  line(p, kind, "%s", title);
  print_nodes(p, list);
}

static void print_kernel(printer *p, const kernel_node *k, const char *remark) {
  if (k->is_mark) return;
  char name[KERNEL_NAME_BYTES];
  const cx_range *range = k->args;
  const line_kind kind = k->fused ? LINE_FUSED : LINE_WORK;
  const char *prefix = k->fused ? "fused: " : "";
  if (!k->fused && k->barrier_reason) line(p, LINE_BARRIER, "barrier: %s", k->barrier_reason);
  kernel_name(k->kernel, name);
  if (k->kernel->rank == 0) line(p, kind, "%s%s, once", prefix, name);
  else
    line(p, kind, "%s%s, %s%lld iterations%s%s", prefix, name, range->limit_ ? "at most " : "",
         (long long)range_most(range), remark ? ", " : "", remark ? remark : "");
}

static void print_loop(printer *p, const loop_node *loop, const char *remark) {
  if (!loop->condition) {
    line(p, LINE_LOOP, "repeat %lld times%s%s%s%s", (long long)loop->count, remark ? ", " : "", remark ? remark : "",
         loop->tiling ? ", " : "", loop->tiling ? loop->tiling : "");
    print_nodes(p, loop->tail);
    return;
  }
  print_part(p, LINE_LOOP, loop->exit_on ? "repeat until this sends true" : "repeat while this sends true", loop->head);
  if (loop->tail) print_part(p, LINE_STAGE, "do", loop->tail);
}

static void print_fork(printer *p, const fork_node *fork) {
  if (!fork->edges) {
    for (size_t i = 0; i < fork->count; ++i)
      print_part(p, i == 0 ? LINE_FORK : LINE_PART,
                 fork->count == 1 ? "in turn"
                 : i == 0         ? "side by side"
                                  : "and",
                 fork->branches[i]);
    return;
  }
  line(p, LINE_FORK, "%s", fork->is_from_effects ? "side by side, as far as their effects allow" : "cx_dag");
  ++p->out.indent;
  for (size_t k = 0; k < fork->count; ++k) {
    outline_add_step(&p->out, fork->edges, k);
    print_nodes(p, fork->branches[k]);
  }
  --p->out.indent;
}

static void print_nodes(printer *p, const node *n) {
  ++p->out.indent;
  for (; n; n = n->next) {
    switch (n->kind) {
    case NODE_KERNEL: print_kernel(p, &n->kernel, remark_on(p->segment, n)); break;
    case NODE_TILES: break; /* a loop is shown as it was written */
    case NODE_COPY: line(p, LINE_WORK, "copy %zu bytes", n->copy.bytes); break;
    case NODE_FOREIGN: line(p, LINE_WORK, "%s, which queues another library's work", n->foreign.name); break;
    case NODE_FORK: print_fork(p, &n->fork); break;
    case NODE_LOOP: print_loop(p, &n->loop, remark_on(p->segment, n)); break;
    case NODE_BRANCH:
      print_part(p, LINE_FORK, "if true", n->branch.yes);
      print_part(p, LINE_PART, "if false", n->branch.no);
      break;
    }
  }
  --p->out.indent;
}

static void print_segment_title(printer *p, const segment *seg) {
  char method[METHOD_BYTES] = "";
  FILE *text = fmemopen(method, sizeof method - 1, "w");
  p->out.failed |= !text;
  if (!text) return;
  seg->scheduler->backend->explain(seg, text);
  (void)fclose(text);
  char queue[32] = "";
  if (scheduler_is_device(seg->scheduler))
    (void)snprintf(queue, sizeof queue, seg->own_queue ? ", on a queue of its own" : ", queue %u",
                   seg->scheduler->number);
  line(p, LINE_BLOCK, "segment on %s%s: %s", seg->scheduler->name, queue, method);
}

/* `*last` is the latest segment on a device. */
static void print_segment(printer *p, const planned_segment *s, const planned_segment **last) {
  const segment *seg = &s->segment;
  const bool on_device = scheduler_is_device(seg->scheduler);
  if (*last && !same_device((*last)->segment.scheduler, seg->scheduler))
    host_wait(p, seg->scheduler->name, "cannot queue behind the device before it");
  else if (*last && segment_must_follow_on_host(s, *last))
    host_wait(p, "the next segment", "uses ordinary host memory that the one before it has yet to fill");
  if (s->is_move) {
    line(p, LINE_STEP, "move to %s, in order with the caller's stream", seg->scheduler->name);
  } else {
    print_segment_title(p, seg);
    p->segment = s;
    print_nodes(p, seg->first);
  }
  ++p->out.indent;
  if (s->staged_count > 0) line(p, LINE_NOTE, "ordinary host memory is staged through pinned memory");
  --p->out.indent;
  if (!on_device) return;
  *last = s;
  p->device = seg->scheduler;
  p->device_busy = true;
  if (s->has_loop) host_wait(p, "the host", "must learn whether the loop was stopped");
  else if (seg->failure) host_wait(p, "the host", "must learn whether a kernel failed");
}

static void print_wait_before(printer *p, const step *s) {
  const cx_sender *sender = s->sender;
  if (s->flags & STEP_HIDES_HANDLER) host_wait(p, step_name(s), "holds a handler that must not see an earlier fault");
  switch (s->kind) {
  case STEP_THEN:
  case STEP_LET:
    if (sender->channel == CHANNEL_VALUE) host_wait(p, step_name(s), "is a host function");
    if (sender->channel == CHANNEL_ERROR) host_wait(p, step_name(s), "must learn whether the device failed");
    break;
  case STEP_BULK:
  case STEP_ASYNC:
  case STEP_POLLED:
  case STEP_FOREIGN:
  case STEP_DELAY:
  case STEP_INTO:
  case STEP_COPY: host_wait(p, step_name(s), "runs on the host"); break;
  case STEP_IF:
  case STEP_LOOP_TEST: host_wait(p, step_name(s), "is decided on the host"); break;
  case STEP_FINALLY:
  case STEP_FINALLY_END: host_wait(p, step_name(s), "must learn whether the device failed"); break;
  case STEP_BRANCH_END:
    if (is_race(s)) host_wait(p, step_name(s), "must learn which branch finishes first");
    break;
  case STEP_AWAIT: host_wait(p, step_name(s), "may start or wait for work that must follow the device's"); break;
  case STEP_REGION:
  case STEP_REGION_END:
    if ((s->kind == STEP_REGION ? s : s + s->jump)->flags & STEP_TAKES_TURNS)
      host_wait(p, "Kokkos Tools", "must see named work finish");
    break;
  case STEP_END:
    if (p->split_depth == 0) host_wait(p, "the operation", "completes when its work has finished");
    break;
  default: break;
  }
}

static bool is_split_consumer(const step *s) { return s->kind == STEP_AWAIT && s->sender->awaited->kind->show_plan; }

static line_kind kind_of_line(const step *s) {
  if (s->kind == STEP_FORK || s->kind == STEP_IF) return LINE_FORK;
  return s->kind == STEP_LOOP ? LINE_LOOP : s->jump > 0 || is_split_consumer(s) ? LINE_BLOCK : LINE_STEP;
}

static void print_region(printer *p, const step *s) {
  if (s->sender->kind != SENDER_PUSH_REGION) return;
  if (s->kind == STEP_REGION) line(p, LINE_BLOCK, "region %s", (const char *)sender_data(s->sender));
  p->out.indent += s->kind == STEP_REGION ? 1 : -1;
}

static void print_run_ahead(printer *p, const step *loop) {
  if (p->device && loop_leads(loop, p->device)) line(p, LINE_NOTE, "a start queues all rounds on the caller's stream");
  else line(p, LINE_NOTE, "the host runs about 2 ms ahead of the device, so that a stop is noticed");
}

static void print_step(printer *p, const step *s) {
  switch (s->kind) {
  case STEP_REGION:
  case STEP_REGION_END: print_region(p, s); return;
  case STEP_BODY:
  case STEP_END: return;
  case STEP_MOVE: line(p, LINE_STEP, "move to %s", s->scheduler->name); return;
  case STEP_BRANCH_END:
    if (s[s->link].kind == STEP_JOIN || is_dag(s)) return; /* fall through */
  case STEP_LOOP_TEST:
  case STEP_ELSE:
    --p->out.indent;
    line(p, s->kind == STEP_LOOP_TEST ? LINE_STAGE : LINE_PART, "%s",
         s->kind == STEP_BRANCH_END ? "and"
         : s->kind == STEP_ELSE     ? "else"
                                    : "test the last value");
    ++p->out.indent;
    return;
  case STEP_LOOP_END:
    if (p->device_busy) print_run_ahead(p, s); /* fall through */
  case STEP_JOIN:
  case STEP_IF_END:
  case STEP_FINALLY_END:
  case STEP_STOPPABLE_END: --p->out.indent; return;
  default:
    line(p, kind_of_line(s), "%s%s%s on %s", s->label ? s->label : "", s->label ? ": " : "", sender_name(s->sender),
         s->scheduler->name);
    p->out.indent += s->jump > 0;
    p->device_busy |= (s->flags & STEP_ON_DEVICE) != 0;
  }
}

static const step *print_steps(printer *p, const step *s, const planned_segment **last);

static void print_split_body(const plan *body, void *user) {
  printer *p = user;
  const planned_segment *last = NULL;
  if (body) print_steps(p, body->steps, &last);
  else line(p, LINE_STEP, "its body has been started, and never runs again");
}

static void print_split(printer *p, awaitable *split) {
  if (!p->splits) p->splits = arena_alloc(&p->out.memory, MAX_SHOWN_SPLITS * sizeof(awaitable *));
  p->out.failed |= !p->splits;
  if (!p->splits) return;
  const bool busy = p->device_busy;
  unsigned k = 0;
  while (k < p->split_count && p->splits[k] != split) ++k;
  ++p->out.indent;
  ++p->split_depth;
  if (k < p->split_count) {
    line(p, LINE_STEP, "the result of body %u", k + 1);
  } else if (k == MAX_SHOWN_SPLITS || p->split_depth > MAX_SPLIT_DEPTH) {
    line(p, LINE_STEP, "there are too many splits to show this one");
  } else {
    p->splits[p->split_count++] = split;
    p->device_busy = false;
    line(p, LINE_STEP, "body %u, which runs once", k + 1);
    split->kind->show_plan(split, print_split_body, p);
  }
  --p->split_depth;
  --p->out.indent;
  p->device_busy = busy;
}

/* Returns the end of its last step. */
static const step *print_dag(printer *p, const step *s, const planned_segment **last) {
  const dag *edges = sender_dag(s->sender);
  bool *busy_after = arena_alloc(&p->out.memory, edges->count * sizeof *busy_after);
  p->out.failed |= !busy_after;
  if (!busy_after) return s + s->jump - 1;
  const bool busy_before = p->device_busy;
  bool busy_at_join = false;
  for (size_t k = 0; k < edges->count; ++k) {
    const dag_steps before = dag_before(edges, k);
    p->device_busy = before.begin == before.end && busy_before;
    for (const uint32_t *from = before.begin; from < before.end; ++from) p->device_busy |= busy_after[*from];
    outline_add_step(&p->out, edges, k);
    ++p->out.indent;
    s = print_steps(p, s + 1, last);
    --p->out.indent;
    busy_after[k] = p->device_busy;
    busy_at_join |= p->device_busy && dag_steps_count(dag_after(edges, k)) == 0;
  }
  p->device_busy = busy_at_join;
  return s;
}

/* Prints steps up to the one that closes the current part. Each part of a fork or a cx_if starts as the whole did. */
static const step *print_steps(printer *p, const step *s, const planned_segment **last) {
  for (;; ++s) {
    if (s->kind == STEP_SEGMENT) {
      print_segment(p, s->state, last);
      s += s->jump - 1;
      continue;
    }
    print_wait_before(p, s);
    print_step(p, s);
    if (s->kind == STEP_END || s->kind == STEP_BRANCH_END || s->kind == STEP_ELSE || s->kind == STEP_IF_END) return s;
    if (is_split_consumer(s)) print_split(p, s->sender->awaited);
    if (s->kind == STEP_FORK && is_dag(s)) s = print_dag(p, s, last);
    if (s->kind != STEP_FORK && s->kind != STEP_IF) continue;
    const step *end = s + s->jump - (s->kind == STEP_FORK);
    const bool busy_before = p->device_busy;
    bool busy_after = false;
    while (s != end) {
      p->device_busy = busy_before;
      s = print_steps(p, s + 1, last);
      busy_after |= p->device_busy;
    }
    p->device_busy = busy_after;
  }
}

cx_status plan_explain(const plan *p, explain_format format, FILE *out) {
  printer to = {0};
  outline_begin(&to.out, format == EXPLAIN_DOT, out);
  const planned_segment *last = NULL;
  print_steps(&to, p->steps, &last);
  line(&to, LINE_NOTE, "%u place%s where the host waits for a device", to.waits, to.waits == 1 ? "" : "s");
  return outline_end(&to.out);
}
