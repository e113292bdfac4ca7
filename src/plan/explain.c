/* cx_op_explain as text. */
#include "plan/planned_segment.h"

typedef struct printer {
  FILE *out;
  int indent;
  bool device_busy; /* device work may be unfinished here */
  unsigned waits;
} printer;

static void begin_line(const printer *p) { (void)fprintf(p->out, "%*s", 2 * p->indent, ""); }

__attribute__((format(printf, 2, 3))) static void line(const printer *p, const char *format, ...) {
  va_list args;
  va_start(args, format);
  begin_line(p);
  (void)vfprintf(p->out, format, args);
  (void)fputc('\n', p->out);
  va_end(args);
}

static void host_wait(printer *p, const char *who, const char *why) {
  if (!p->device_busy) return;
  line(p, "host wait: %s %s", who, why);
  p->device_busy = false;
  ++p->waits;
}

static void print_nodes(printer *p, const node *n);

static void print_part(printer *p, const char *title, const node *list) {
  if (!list) return;
  line(p, "%s", title);
  print_nodes(p, list);
}

static void print_kernel(const printer *p, const kernel_node *k) {
  char name[KERNEL_NAME_BYTES];
  const cx_range *range = k->args;
  if (!k->fused && k->barrier_reason) line(p, "barrier: %s", k->barrier_reason);
  begin_line(p);
  (void)fprintf(p->out, "%s%s", k->fused ? "fused: " : "", kernel_name(k->kernel, name));
  if (k->kernel->rank == 0) (void)fputs(", once\n", p->out);
  else (void)fprintf(p->out, ", %s%lld iterations\n", range->limit_ ? "at most " : "", (long long)range_most(range));
}

static void print_nodes(printer *p, const node *n) {
  ++p->indent;
  for (; n; n = n->next) {
    switch (n->kind) {
    case NODE_KERNEL: print_kernel(p, &n->kernel); break;
    case NODE_COPY: line(p, "copy %zu bytes", n->copy.bytes); break;
    case NODE_FOREIGN: line(p, "%s, which queues another library's work", n->foreign.name); break;
    case NODE_FORK:
      for (size_t i = 0; i < n->fork.count; ++i) print_part(p, i == 0 ? "side by side" : "and", n->fork.branches[i]);
      break;
    case NODE_LOOP:
      if (!n->loop.condition) line(p, "repeat %lld times", (long long)n->loop.count);
      print_part(p, n->loop.exit_on ? "repeat until this sends true" : "repeat while this sends true", n->loop.head);
      if (n->loop.condition) print_part(p, "do", n->loop.tail);
      else print_nodes(p, n->loop.tail);
      break;
    case NODE_BRANCH:
      print_part(p, "if true", n->branch.yes);
      print_part(p, "if false", n->branch.no);
      break;
    }
  }
  --p->indent;
}

/* `*last` is the latest segment on a device. */
static void print_segment(printer *p, const planned_segment *s, const planned_segment **last) {
  const segment *seg = &s->segment;
  const bool on_device = scheduler_is_device(seg->scheduler);
  if (*last && !same_device((*last)->segment.scheduler, seg->scheduler))
    host_wait(p, seg->scheduler->name, "cannot queue behind the device before it");
  else if (*last && segment_must_follow_on_host(s, *last))
    host_wait(p, "the next segment", "uses ordinary host memory that the one before it has yet to fill");
  begin_line(p);
  (void)fprintf(p->out, "segment on %s%s: ", seg->scheduler->name,
                on_device && seg->own_queue ? ", on a queue of its own" : "");
  seg->scheduler->backend->explain(seg, p->out);
  (void)fputc('\n', p->out);
  print_nodes(p, seg->first);
  if (s->staged_count > 0) line(p, "  ordinary host memory is staged through pinned memory");
  if (!on_device) return;
  *last = s;
  p->device_busy = true;
  if (s->has_loop) host_wait(p, "the host", "must learn whether the loop was stopped");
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
  case STEP_END: host_wait(p, "the operation", "completes when its work has finished"); break;
  default: break;
  }
}

static void print_step(printer *p, const step *s) {
  switch (s->kind) {
  case STEP_BODY:
  case STEP_END: return;
  case STEP_MOVE: line(p, "move to %s", s->scheduler->name); return;
  case STEP_BRANCH_END:
    if (s[s->link].kind == STEP_JOIN) return; /* fall through */
  case STEP_LOOP_TEST:
  case STEP_ELSE:
    --p->indent;
    line(p, "%s", s->kind == STEP_BRANCH_END ? "and" : s->kind == STEP_ELSE ? "else" : "test the last value");
    ++p->indent;
    return;
  case STEP_LOOP_END:
    if (p->device_busy)
      line(p, "the host runs about 2 ms ahead of the device, so that a stop is noticed"); /* fall through */
  case STEP_JOIN:
  case STEP_IF_END:
  case STEP_FINALLY_END:
  case STEP_STOPPABLE_END: --p->indent; return;
  default:
    line(p, "%s%s%s on %s", s->label ? s->label : "", s->label ? ": " : "", sender_name(s->sender), s->scheduler->name);
    p->indent += s->jump > 0;
    p->device_busy |= (s->flags & STEP_ON_DEVICE) != 0;
  }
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

cx_status plan_explain(const plan *p, FILE *out) {
  printer to = {.out = out};
  const planned_segment *last = NULL;
  print_steps(&to, p->steps, &last);
  line(&to, "%u place%s where the host waits for a device", to.waits, to.waits == 1 ? "" : "s");
  return ferror(out) ? CX_ERR_INVALID : CX_OK;
}
