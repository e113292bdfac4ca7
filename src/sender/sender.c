/* Allocating, counting and freeing senders. */
#include "sender/sender.h"

#include "backend/scheduler.h"
#include "base/error.h"
#include "base/stop_source.h"
#include "sender/copy.h"

/* What a constructor returns when it has no memory. Its children cannot be freed yet, since another argument of the
 * same expression may be about to cx_ref one; they wait as orphans until the last use of this sender is gone. */
static cx_sender no_memory = {.kind = SENDER_BROKEN, .flags = SENDER_HAS_FLAW, .code = CX_ERR_NO_MEMORY};
static cx_sender null_child = {
    .kind = SENDER_BROKEN, .flags = SENDER_IS_STATIC | SENDER_HAS_FLAW, .code = CX_ERR_INVALID};

static mutex orphan_lock;
static cx_sender *orphans;

/* The senders that this thread has yet to free, while it is freeing any. Freeing never recurses. */
static THREAD_LOCAL cx_sender **dead_senders;

__attribute__((constructor(101))) static void guard_fork(void) { mutex_guard_fork(&orphan_lock); }

static cx_sender *adopt_orphans(cx_sender *const *children, size_t count) {
  mutex_lock(&orphan_lock);
  atomic_fetch_add(&no_memory.refs, 1);
  for (size_t i = 0; i < count; ++i) {
    cx_sender *child = children[i];
    if (!child || (child->flags & SENDER_IS_STATIC)) continue;
    if (child == &no_memory) {
      atomic_fetch_sub(&no_memory.refs, 1);
    } else if (child->orphan_refs++ == 0) {
      child->next = orphans;
      orphans = child;
    }
  }
  mutex_unlock(&orphan_lock);
  return &no_memory;
}

cx_sender *sender_no_memory(cx_sender *child) { return adopt_orphans(&child, 1); }

cx_sender *sender_or_flaw(cx_sender *child) { return child ? child : &null_child; }

static void bury(cx_sender *s, cx_sender **dead) {
  s->next = *dead;
  *dead = s;
}

__attribute__((cold, noinline)) static void release_no_memory(cx_sender **dead) {
  mutex_lock(&orphan_lock);
  const bool last = atomic_fetch_sub(&no_memory.refs, 1) == 1;
  while (last && orphans) {
    cx_sender *s = orphans;
    const uint32_t held = s->orphan_refs;
    orphans = s->next;
    s->orphan_refs = 0;
    if (atomic_fetch_sub(&s->refs, held) == held) bury(s, dead);
  }
  mutex_unlock(&orphan_lock);
}

static inline void drop(cx_sender *s, cx_sender **dead) {
  if (s->flags & SENDER_IS_STATIC) return;
  if (s == &no_memory) {
    release_no_memory(dead);
  } else if (atomic_load_explicit(&s->refs, memory_order_acquire) == 1 ||
             atomic_fetch_sub_explicit(&s->refs, 1, memory_order_acq_rel) == 1) {
    const bool holds_nothing = s->kind == SENDER_THEN || s->kind == SENDER_LET || s->kind == SENDER_JUST;
    if (holds_nothing) block_free(s, s->bytes);
    else bury(s, dead);
  }
}

static void release_contents(cx_sender *s, cx_sender **dead) {
  switch (s->kind) {
  case SENDER_SCHEDULE:
  case SENDER_CONTINUES_ON:
  case SENDER_STARTS_ON:
  case SENDER_ON: cx_scheduler_close(s->scheduler); break;
  case SENDER_STOPPABLE:
    if (s->source) stop_source_unref(s->source);
    break;
  case SENDER_OWNING: s->destroy(s->user); break;
  case SENDER_AWAIT:
    dead_senders = dead;
    s->awaited->kind->release(s->awaited);
    dead_senders = NULL;
    break;
  default: break;
  }
}

cx_sender *cx_ref(cx_sender *s) {
  if (s && !(s->flags & SENDER_IS_STATIC)) atomic_fetch_add_explicit(&s->refs, 1, memory_order_relaxed);
  return s;
}

void cx_unref(cx_sender *s) {
  if (!s) return;
  if (dead_senders) {
    drop(s, dead_senders);
    return;
  }
  cx_sender *dead = NULL;
  drop(s, &dead);
  while (dead) {
    s = dead;
    dead = s->next;
    if (s->kind == SENDER_OWNING && s->child_count > 0) { /* its body, which may own a part of the same, goes first */
      s->child_count = 0;
      bury(s, &dead);
      drop(s->children[0], &dead);
      continue;
    }
    for (size_t i = s->child_count; i > 0; --i) drop(s->children[i - 1], &dead);
    release_contents(s, &dead);
    block_free(s, s->bytes);
  }
}

sender_burial sender_pause_burial(void) {
  const sender_burial paused = {dead_senders};
  dead_senders = NULL;
  return paused;
}

void sender_resume_burial(sender_burial paused) { dead_senders = paused.dead; }

/* Its own steps, and those that it adds for each child. */
static uint64_t own_steps(sender_kind kind, size_t child_count) {
  switch (kind) {
  case SENDER_PIPE: return 0;
  case SENDER_WHEN_ALL:
  case SENDER_WHEN_ANY: return 2 + child_count;
  case SENDER_DAG: return 2 + 2 * child_count;
  case SENDER_SCHEDULE: return 2;
  default: return child_count > 0 ? 3 : 1;
  }
}

static unsigned own_checks(sender_kind kind) {
  const bool plain = kind == SENDER_PIPE || kind == SENDER_GROUP || kind == SENDER_OWNING || kind == SENDER_LABEL;
  return plain ? 0 : SENDER_NEEDS_CHECKS;
}

__attribute__((always_inline)) static inline void adopt_children(cx_sender *s, sender_kind kind,
                                                                 cx_sender *const *children) {
  uint64_t steps = own_steps(kind, s->child_count);
  unsigned any = 0;
  unsigned all = s->child_count > 0 ? SENDER_ENDS_MOVED : 0;
  for (size_t i = 0, count = s->child_count; i < count; ++i) {
    const cx_sender *child = s->children[i] = sender_or_flaw(children[i]);
    steps += child->steps;
    any |= child->flags;
    all &= child->flags;
  }
  s->steps = steps > MOST_STEPS ? MOST_STEPS + 1 : (uint32_t)steps;
  s->flags = (any & (SENDER_NAMES_SCHEDULER | SENDER_HAS_FLAW | SENDER_NEEDS_CHECKS | SENDER_HAS_KERNEL |
                     SENDER_REPEATS_KERNEL)) |
             own_checks(kind);
  switch (kind) {
  case SENDER_BROKEN: s->flags |= SENDER_HAS_FLAW; break;
  case SENDER_KERNEL: s->flags |= SENDER_HAS_KERNEL; break;
  case SENDER_REPEAT_N:
  case SENDER_REPEAT_WHILE:
  case SENDER_REPEAT_UNTIL: s->flags |= any & SENDER_HAS_KERNEL ? SENDER_REPEATS_KERNEL : 0; break;
  case SENDER_PIPE:
  case SENDER_GROUP:
  case SENDER_LABEL:
  case SENDER_WITH:
  case SENDER_OWNING:
  case SENDER_STOPPABLE: s->flags |= any & SENDER_ENDS_MOVED; break;
  case SENDER_WHEN_ALL:
  case SENDER_DAG:
  case SENDER_WHEN_ANY: s->flags |= all; break;
  case SENDER_SCHEDULE:
  case SENDER_CONTINUES_ON:
  case SENDER_STARTS_ON: s->flags |= SENDER_NAMES_SCHEDULER | SENDER_ENDS_MOVED; break;
  case SENDER_ON: s->flags |= SENDER_NAMES_SCHEDULER; break;
  default: break;
  }
}

__attribute__((always_inline)) static inline cx_sender *
create(sender_kind kind, cx_sender *const *children, size_t child_count, const void *data, size_t data_bytes) {
  const size_t bytes = sizeof(cx_sender) + child_count * sizeof(cx_sender *) + data_bytes;
  cx_sender *s = bytes <= UINT32_MAX ? block_alloc(bytes) : NULL;
  if (!s) return adopt_orphans(children, child_count);
  *s = (cx_sender){.refs = 1, .kind = kind, .child_count = (uint32_t)child_count, .bytes = (uint32_t)bytes};
  if (data_bytes > 0) copy_value_bytes(s->children + child_count, data, data_bytes);
  adopt_children(s, kind, children);
  return s;
}

/* The two commonest kinds get their own copies of the code, without the tests of `kind`. */
cx_sender *sender_create(sender_kind kind, cx_sender *const *children, size_t child_count, const void *data,
                         size_t data_bytes) {
  if (kind == SENDER_PIPE) return create(SENDER_PIPE, children, child_count, NULL, 0);
  if (kind == SENDER_WHEN_ALL) return create(SENDER_WHEN_ALL, children, child_count, NULL, 0);
  return create(kind, children, child_count, data, data_bytes);
}

cx_sender *sender_broken(cx_sender *child, cx_status code, const char *format, ...) {
  cx_error flaw;
  va_list args;
  va_start(args, format);
  error_set_v(&flaw, code, format, args);
  va_end(args);
  cx_sender *s = sender_create(SENDER_BROKEN, &child, child != NULL, flaw.message, strlen(flaw.message) + 1);
  if (s != &no_memory) s->code = code;
  return s;
}

cx_status sender_flaw(const cx_sender *broken, cx_error *err) {
  if (broken == &no_memory) return error_set(err, CX_ERR_NO_MEMORY, "out of memory while building the pipeline");
  if (!broken || broken == &null_child)
    return error_set(err, CX_ERR_INVALID, "a sender is NULL; use cx_pass() for a step that does nothing");
  return error_set(err, broken->code, "%s", (const char *)sender_data(broken));
}

cx_sender *sender_await(awaitable *shared, unsigned flags) {
  cx_sender *s = sender_create(SENDER_AWAIT, NULL, 0, NULL, 0);
  if (s->kind != SENDER_AWAIT) return s;
  s->awaited = shared;
  s->flags |= flags & (SENDER_NAMES_SCHEDULER | SENDER_ENDS_MOVED);
  return s;
}

cx_scheduler *sender_first_move(const cx_sender *work) {
  enum { MOST_PLAIN_STEPS = 32 };
  if (!work || work->child_count == 0 || work->steps > MOST_PLAIN_STEPS || (work->flags & SENDER_HAS_FLAW) ||
      atomic_load_explicit(&work->refs, memory_order_acquire) != 1)
    return NULL;
  const bool is_pipe = work->kind == SENDER_PIPE && work->children[0]->kind == SENDER_SCHEDULE;
  if (!is_pipe && work->kind != SENDER_STARTS_ON) return NULL;
  for (size_t i = is_pipe; i < work->child_count; ++i)
    if (work->children[i]->flags & SENDER_NEEDS_CHECKS) return NULL;
  return is_pipe ? work->children[0]->scheduler : work->scheduler;
}

cx_sender *sender_after_first_move(cx_sender *work) {
  cx_sender *first = work->children[0];
  const bool is_pipe = work->kind == SENDER_PIPE;
  work->children[0] = cx_just();
  cx_unref(is_pipe ? first : work);
  return is_pipe ? work : first;
}

const char *sender_name(const cx_sender *s) {
  static const char *const thens[] = {"cx_then", "cx_upon_error", "cx_upon_stopped"};
  static const char *const lets[] = {"cx_let_value", "cx_let_error", "cx_let_stopped"};
  static const char *const others[] = {[SENDER_BROKEN] = "a broken sender",
                                       [SENDER_PIPE] = "cx_pipe",
                                       [SENDER_GROUP] = "cx_group",
                                       [SENDER_LABEL] = "cx_label",
                                       [SENDER_WITH] = "cx_with",
                                       [SENDER_OWNING] = "cx_owning",
                                       [SENDER_PASS] = "cx_pass",
                                       [SENDER_FORWARD] = "cx_forward",
                                       [SENDER_JUST] = "cx_just",
                                       [SENDER_JUST_ERROR] = "cx_just_error",
                                       [SENDER_JUST_STOPPED] = "cx_just_stopped",
                                       [SENDER_ITERATION] = "cx_iteration",
                                       [SENDER_SCHEDULE] = "cx_schedule",
                                       [SENDER_CONTINUES_ON] = "cx_continues_on",
                                       [SENDER_STARTS_ON] = "cx_starts_on",
                                       [SENDER_ON] = "cx_on",
                                       [SENDER_DEFER] = "cx_defer",
                                       [SENDER_BULK] = "cx_bulk",
                                       [SENDER_PUSH_REGION] = "cx_push_region",
                                       [SENDER_POP_REGION] = "cx_pop_region",
                                       [SENDER_ASYNC] = "cx_async",
                                       [SENDER_DELAY] = "cx_delay",
                                       [SENDER_INTO] = "CX_INTO",
                                       [SENDER_WHEN_ALL] = "cx_when_all",
                                       [SENDER_WHEN_ANY] = "cx_when_any",
                                       [SENDER_DAG] = "cx_dag",
                                       [SENDER_REPEAT_N] = "cx_repeat_n",
                                       [SENDER_REPEAT_WHILE] = "cx_repeat_while",
                                       [SENDER_REPEAT_UNTIL] = "cx_repeat_until",
                                       [SENDER_IF] = "cx_if",
                                       [SENDER_FINALLY] = "cx_finally"};
  switch (s->kind) {
  case SENDER_THEN: return thens[s->channel];
  case SENDER_LET: return lets[s->channel];
  case SENDER_FOREIGN: return s->count == CALL_ON_EVERY_PASS ? "cx_enqueue" : "cx_capture";
  case SENDER_COPY: return sender_rows(s)->row_bytes ? "cx_copy2d" : "cx_copy";
  case SENDER_KERNEL: return s->kernel->name;
  case SENDER_POLLED: return sender_polled(s)->name;
  case SENDER_AWAIT: return s->awaited->kind->name;
  case SENDER_STOPPABLE: return s->source ? "cx_stoppable" : "cx_unstoppable";
  default: return others[s->kind];
  }
}
