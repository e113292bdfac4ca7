/* The immutable description behind cx_sender. Nothing in this folder runs anything. */
#ifndef CEXEC_SENDER_SENDER_H
#define CEXEC_SENDER_SENDER_H

#include "base/block.h"
#include "base/value.h"
#include "segment/segment.h"
#include "sender/environment.h"

#include <cexec/detail/polled.h>
#include <cexec/sender.h>

enum { MOST_STEPS = 1 << 26 };

typedef enum channel { CHANNEL_VALUE, CHANNEL_ERROR, CHANNEL_STOPPED } channel;

/* The types of a list of values. A NULL shape is one that is known only at run time. */
typedef struct shape {
  size_t count;
  const cx_type_ *types;
} shape;

typedef enum sender_kind {
  SENDER_BROKEN,
  SENDER_PIPE,
  SENDER_GROUP,
  SENDER_LABEL,
  SENDER_WITH,
  SENDER_OWNING,
  SENDER_PASS,
  SENDER_FORWARD,
  SENDER_JUST,
  SENDER_JUST_ERROR,
  SENDER_JUST_STOPPED,
  SENDER_ITERATION,
  SENDER_AWAIT,
  SENDER_SCHEDULE,
  SENDER_CONTINUES_ON,
  SENDER_STARTS_ON,
  SENDER_ON,
  SENDER_THEN,
  SENDER_LET,
  SENDER_DEFER,
  SENDER_BULK,
  SENDER_ASYNC,
  SENDER_POLLED,
  SENDER_FOREIGN,
  SENDER_DELAY,
  SENDER_INTO,
  SENDER_COPY,
  SENDER_KERNEL,
  SENDER_PUSH_REGION,
  SENDER_POP_REGION,
  SENDER_WHEN_ALL,
  SENDER_WHEN_ANY,
  SENDER_DAG,
  SENDER_REPEAT_N,
  SENDER_REPEAT_WHILE,
  SENDER_REPEAT_UNTIL,
  SENDER_IF,
  SENDER_FINALLY,
  SENDER_STOPPABLE /* with no source: cx_unstoppable */
} sender_kind;

enum {
  SENDER_IS_STATIC = 1 << 0,
  SENDER_NAMES_SCHEDULER = 1 << 1, /* anywhere in it */
  SENDER_ENDS_MOVED = 1 << 2,      /* and ends on one that it names */
  SENDER_HAS_FLAW = 1 << 3,        /* it is broken, or holds a sender that is */
  SENDER_NEEDS_CHECKS = 1 << 4,    /* connecting it can fail for a reason other than memory, or runs user code */
  SENDER_HAS_KERNEL = 1 << 5,
  SENDER_REPEATS_KERNEL = 1 << 6,
  SENDER_IS_PURE = 1 << 7 /* a cx_defer of the library's that is quick, and that nobody sees called but a hook */
};

/* What a consumer knows and learns when it is connected to an awaitable. */
typedef struct consumer_link {
  cx_scheduler *scheduler; /* in: the consumer's; out: the one it goes on with */
  const environment *environment;
  unsigned depth;
  const shape *shape; /* out */
  bool passes;        /* out: it keeps its incoming values */
  bool on_device;     /* out: device work may still be running when it completes */
} consumer_link;

/* The state that a split, a future or a scope shares among its consumers. run/ implements it. */
typedef struct awaitable {
  const struct awaitable_kind *kind;
} awaitable;

struct waiter;
struct plan;

typedef void plan_visitor(const struct plan *body, void *user);

typedef struct awaitable_kind {
  const char *name;
  cx_status (*connect)(awaitable *self, consumer_link *link, cx_error *err);
  cx_sender *(*body)(awaitable *self); /* a new reference to the work that has yet to run, or NULL */
  void (*release)(awaitable *self);    /* its sender is gone */

  /* Completes `w`, now or later, exactly once. Returns a fiber that must then be started, or NULL. */
  struct fiber *(*subscribe)(awaitable *self, struct waiter *w);
  void (*cancel)(awaitable *self, struct waiter *w); /* the consumer was asked to stop; it may have completed */
  void (*return_loan)(awaitable *self);              /* a consumer no longer needs its results on the device */

  /* May be NULL. Shows the plan of work that has not started, which cannot start meanwhile, or else NULL. */
  void (*show_plan)(awaitable *self, plan_visitor *see, void *user);
} awaitable_kind;

struct cx_sender {
  _Atomic uint32_t refs;
  uint32_t orphan_refs; /* references that failed constructors left behind; under the orphan lock */
  uint8_t kind;         /* a sender_kind */
  uint8_t channel;      /* SENDER_THEN and SENDER_LET: the one that it handles */
  uint8_t flags;
  uint32_t child_count;
  uint32_t steps; /* at least the steps that it is planned into, cx_defer aside; stops above MOST_STEPS */
  uint32_t bytes;
  cx_sender *next; /* among the orphans, or among the dead */
  union {
    struct {
      union {
        cx_then_fn *then;
        cx_let_fn *let;
        cx_bulk_fn *bulk;
        cx_async_fn *async;
        void (*destroy)(void *);
      };
      void *user;
      int64_t count; /* indices, rounds, nanoseconds or targets; or a foreign_timing */
    };
    struct {
      shape sends; /* SENDER_JUST */
      cx_type_ type;
    };
    struct {
      void *dst;
      const void *src;
      size_t size; /* without the gaps */
    };
    cx_status code; /* SENDER_BROKEN and SENDER_JUST_ERROR */
    cx_scheduler *scheduler;
    cx_stop_source *source;
    const kernel_info *kernel;
    awaitable *awaited;
  };
  cx_sender *children[]; /* then its data: a message, a name, a value, arguments, targets or a row_layout */
};

static inline const void *sender_data(const cx_sender *s) { return s->children + s->child_count; }

static inline const cx_polled_ *sender_polled(const cx_sender *s) { return sender_data(s); }

static inline const dag *sender_dag(const cx_sender *s) { return sender_data(s); }

/* `child`, or for NULL the broken sender that sender_create puts in its place. */
cx_sender *sender_or_flaw(cx_sender *child);

/* Takes the children, of which any may be NULL, and copies the data. If there is no memory the result is broken,
 * so the caller fills in the rest only if it has the kind that was asked for. */
cx_sender *sender_create(sender_kind kind, cx_sender *const *children, size_t child_count, const void *data,
                         size_t data_bytes);

/* A broken sender that holds `child`, which may be NULL. */
cx_sender *sender_broken(cx_sender *child, cx_status code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
cx_sender *sender_no_memory(cx_sender *child);

/* A quicker sender_create for SENDER_THEN, SENDER_LET and SENDER_JUST, which programs make by the million. */
static inline cx_sender *sender_create_plain(sender_kind kind, size_t data_bytes) {
  const size_t bytes = sizeof(cx_sender) + data_bytes;
  cx_sender *s = block_alloc(bytes);
  if (!s) return sender_no_memory(NULL);
  *s = (cx_sender){.refs = 1, .kind = kind, .steps = 1, .bytes = (uint32_t)bytes};
  return s;
}

/* Describes what is wrong with a broken sender. */
cx_status sender_flaw(const cx_sender *broken, cx_error *err);

/* While an awaitable is released, cx_unref only queues what it frees. User code must run with that paused. */
typedef struct sender_burial {
  cx_sender **dead;
} sender_burial;
sender_burial sender_pause_burial(void);
void sender_resume_burial(sender_burial paused);

/* A cx_capture of the library's own, which is recorded at connect. `fn` is given a copy of `data`. */
cx_sender *sender_own_capture(cx_then_fn *fn, const void *data, size_t bytes);

/* Takes `shared`, unless the result is broken. */
cx_sender *sender_await(awaitable *shared, unsigned flags);

/* The scheduler of `work` if it is cx_starts_on(s, rest) or cx_pipe(cx_schedule(s), rest...), nobody else holds it, and
 * the rest is small and needs no checks; else NULL. sender_after_first_move then takes `work` and returns the rest. */
cx_scheduler *sender_first_move(const cx_sender *work);
cx_sender *sender_after_first_move(cx_sender *work);

/* Bit k is for params[k]. */
typedef struct given_arguments {
  uint64_t set;
  uint64_t placeholders; /* those that are written as a CX_IN or a CX_OUT */
} given_arguments;

/* What the initialiser `text` gives for `params`. One other member comes before them. */
given_arguments given_params(const field_info *params, const char *text);

/* The function that made it, such as "cx_upon_error". */
const char *sender_name(const cx_sender *s);

#endif
