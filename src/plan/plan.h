/* A connected pipeline: one flat array of steps. Steps that a back end can take whole are cut out as segments. */
#ifndef CEXEC_PLAN_PLAN_H
#define CEXEC_PLAN_PLAN_H

#include "backend/scheduler.h"
#include "sender/call.h"

enum { MOST_DEPTH = 1000 };

/* `jump` counts steps from the one that holds it. A step that opens something jumps to the step that closes it. */
typedef enum step_kind {
  STEP_FORWARD,
  STEP_JUST,
  STEP_JUST_ERROR,
  STEP_JUST_STOPPED,
  STEP_ITERATION,
  STEP_AWAIT,
  STEP_MOVE,
  STEP_BODY, /* errors and stops go to `jump`, the step after the body */
  STEP_THEN,
  STEP_LET,
  STEP_BULK,
  STEP_ASYNC,
  STEP_POLLED,
  STEP_FOREIGN, /* on a device, always inside a segment */
  STEP_DELAY,
  STEP_INTO,
  STEP_COPY,
  STEP_KERNEL,     /* always inside a segment */
  STEP_SEGMENT,    /* replaces the first step of a segment; `jump` is the step after it */
  STEP_FORK,       /* `link` is the first STEP_BRANCH_END */
  STEP_BRANCH_END, /* `link` is the next one, or the STEP_JOIN */
  STEP_JOIN,
  STEP_DAG_GATE,  /* in no plan; see run/steps/dag.c */
  STEP_LOOP,      /* `link` is the STEP_LOOP_TEST, or 0 in a counted loop */
  STEP_LOOP_TEST, /* `jump` leads back to the STEP_LOOP, as in all steps that close something */
  STEP_LOOP_END,
  STEP_IF, /* `link` is the STEP_ELSE */
  STEP_ELSE,
  STEP_IF_END,
  STEP_FINALLY,
  STEP_FINALLY_END,
  STEP_STOPPABLE,
  STEP_STOPPABLE_END,
  STEP_REGION, /* only in a traced plan. Its sender is a cx_push_region, or the one step inside */
  STEP_REGION_END,
  STEP_END
} step_kind;

/* Flags that no kind of step has together may share a bit. */
enum {
  STEP_ALL_CHANNELS = 1 << 0,     /* a move that errors and stops make too */
  STEP_GUARDS = 1 << 1,           /* a body with steps that an earlier error or stop would enter */
  STEP_HIDES_HANDLER = 1 << 2,    /* it opens steps with an error handler, which must not see an earlier device fault */
  STEP_ON_DEVICE = 1 << 3,        /* a STEP_AWAIT that may complete while device work runs */
  STEP_ENTERS_STREAM = 1 << 4,    /* a move from elsewhere to a stream of the caller's; it may become a STEP_FOREIGN */
  STEP_STORES_ON_DEVICE = 1 << 4, /* a STEP_INTO with a target that the host cannot touch */
  STEP_TAKES_TURNS = 1 << 5,      /* a STEP_REGION whose work runs alone, and is awaited */
  STEP_HAS_LANES = 1 << 6,        /* see run/polled/order.h */
  STEP_HAS_STATE = 1 << 7         /* run/ keeps something for it */
};

typedef uint16_t lane_set;
enum { ALL_LANES = UINT16_MAX };

typedef struct step {
  uint8_t kind; /* a step_kind */
  uint8_t flags;
  lane_set lanes;
  int32_t jump, link;
  cx_scheduler *scheduler; /* where it runs: never a derived one */
  cx_scheduler *policy;    /* the scheduler that was named, for user code */
  const cx_sender *sender;
  const char *label; /* the innermost cx_label, or NULL */
  const environment *environment;
  const shape *incoming;
  void *state; /* a STEP_SEGMENT's planned_segment; else run/'s */
} step;

typedef struct plan {
  step *steps;
  uint32_t count;
  uint32_t last_with_state; /* if `has_state` */
  bool has_device_work;     /* a segment on a device, or a split that has one */
  bool owns_resources;      /* cx_owning, cx_defer, cx_label or cx_with: it must outlive the work of a cx_let in it */
  bool has_state;           /* some step needs run-time state */
  uint8_t tracing;          /* the TRACE_ bits that it was built for */
  cx_sender *root;
  const shape *outgoing;
  struct held_sender *held; /* what cx_defer returned */
  temp *temps;
  struct planned_segment *segments; /* in the order of the steps */
  arena memory;                     /* last, since plan_build clears what is before it */
} plan;

/* What lies around a pipeline. */
typedef struct plan_context {
  cx_scheduler *scheduler;
  const shape *incoming;
  const char *label;
  const environment *environment; /* outlives the plan */
  unsigned depth;
  lane_set lanes_after; /* of the step that a cx_let returns to */
  bool in_loop;         /* cx_iteration has a loop */
  bool in_fork;         /* other work of the operation may run beside it */
  bool in_race;         /* inside cx_when_any */
  bool runs_once;       /* it will be started just once */
  bool drops_values;    /* nobody reads what it sends */
  bool is_operation;    /* and not a part that is planned by itself */
  bool only_inspected;  /* for cx_check_kernels: no memory checks, and no segments */
} plan_context;

extern const shape no_values;

/* Takes `work`. `p->memory` is set up by the caller. `p` is to be destroyed after a failure too. */
cx_status plan_build(plan *p, cx_sender *work, const plan_context *context, cx_error *err);

/* Hands each segment to its back end, which compiles it. Until then a tracer may add nodes to the segments. */
cx_status plan_prepare(plan *p, cx_error *err);

void plan_destroy(plan *p);

/* Its label, else the function that made it. */
static inline const char *step_name(const step *s) { return s->label ? s->label : sender_name(s->sender); }

/* Whether `s` opens steps that a segment takes together with it, or not at all. */
static inline bool step_opens(const step *s) {
  return s->kind == STEP_FORK || s->kind == STEP_LOOP || s->kind == STEP_IF || s->kind == STEP_REGION;
}

/* Whether it ends those steps, or one part of them. */
static inline bool step_closes(const step *s) {
  return s->kind == STEP_BRANCH_END || s->kind == STEP_JOIN || s->kind == STEP_LOOP_TEST || s->kind == STEP_LOOP_END ||
         s->kind == STEP_ELSE || s->kind == STEP_IF_END || s->kind == STEP_REGION_END;
}

/* Counts `s`, and all that it opens. */
static inline int32_t step_length(const step *s) { return 1 + (step_opens(s) ? s->jump : 0); }

/* Whether cx_start queues all rounds of a host's loop on `device`. A long one may be meant to be stopped. */
static inline bool loop_leads(const step *loop, const cx_scheduler *device) {
  enum { MOST_LEADING_ROUNDS = 1000 };
  return device->spec.borrows_stream && loop->sender->kind == SENDER_REPEAT_N &&
         loop->sender->count <= MOST_LEADING_ROUNDS;
}

static inline bool is_dag(const step *fork) { return fork->sender->kind == SENDER_DAG; }

static inline bool is_race(const step *fork) { return fork->sender->kind == SENDER_WHEN_ANY; }

#endif
