/* A random pipeline as plain data, which build.c turns into senders and model.c interprets.
 *
 * Every value and array element is an int64_t; a bool exists only between a test and its loop or cx_if.
 * Steps that may run at the same time never share an array that one of them writes. */
#ifndef TESTS_RANDOM_PROGRAM_H
#define TESTS_RANDOM_PROGRAM_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum {
  MOST_STEPS = 600,
  MOST_CHILDREN = 8,
  MOST_VALUES = 48,
  MOST_SCHEDULERS = 16,
  MOST_SPLITS = 2,
  MOST_STARTS = 3,
  MOST_ROUNDS = 80, /* of all loops round one step together */
  STOP_SOURCES = 2, /* the first is round the whole pipeline */
  MOST_ELEMENTS = 50000,
  SPARE_ELEMENTS = 16, /* room for offsets and neighbours */
  GRID_COLUMNS = 7,
  FIRST_ERROR_CODE = 1000 /* a step fails with this plus its id; a kernel adds multiples of this */
};

/* The arrays: the device's memory, then pinned memory, then malloc's. */
enum { FIRST_PINNED_ARRAY = 6, FIRST_HEAP_ARRAY = 10, ARRAYS = 12 };

/* clang-format off */
#define STEP_KINDS(X)                                                                                              \
  X(PIPE) X(GROUP) X(LABEL) X(OWNING) X(DEFER) X(STOPPABLE) X(UNSTOPPABLE) X(FINALLY)                              \
  X(PASS) X(FORWARD) X(JUST) X(JUST_ERROR) X(JUST_STOPPED) X(ITERATION) X(SPLIT)                                   \
  X(SCHEDULE) X(CONTINUES_ON) X(STARTS_ON) X(ON)                                                                   \
  X(THEN) X(UPON_ERROR) X(UPON_STOPPED) X(ASYNC) X(REQUEST_STOP) X(HOST_TEST) X(BULK) X(DELAY) X(FOREVER)          \
  X(LET_VALUE) X(LET_ERROR) X(LET_STOPPED) X(SCOPE) X(FUTURE)                                                      \
  X(WHEN_ALL) X(WHEN_ANY) X(DAG) X(REPEAT_N) X(REPEAT_WHILE) X(REPEAT_UNTIL) X(IF)                                 \
  X(KERNEL) X(COMBINE) X(KERNEL_TEST) X(COPY) X(SWAP) X(INTO) X(RECEIVER)

/* The first two write nothing, not even a count of their runs, so the planner may move them into another round. */
#define REDUCTIONS(X) X(quiet_total) X(inner_total) X(total) X(extremes)

/* Those from `ahead` on all read x[i + 1], and those from `push` on all write y[i + 1], each in its own disguise. */
#define MAPS(X)                                                                                                    \
  X(checked) X(blend) X(sparse) X(gather) X(bytes) X(scatter) X(grid) X(inner) X(column)                            \
  X(ahead) X(ahead_in_struct) X(ahead_in_table) X(ahead_in_integer) X(ahead_in_union) X(ahead_in_helper)           \
  X(ahead_by_address) X(ahead_by_sum) X(ahead_by_local) X(ahead_by_new_index) X(ahead_by_new_param)                \
  X(ahead_by_increment) X(ahead_in_subscript)                                                                      \
  X(push) X(push_through_const) X(push_in_helper) X(push_in_parentheses)

#define RANGE_KERNELS(X) REDUCTIONS(X) MAPS(X)
/* clang-format on */

#define AS_STEP_KIND(name) STEP_##name,
#define AS_KERNEL_ID(name) KERNEL_##name,
typedef enum step_kind { STEP_KINDS(AS_STEP_KIND) STEP_KIND_COUNT } step_kind;
typedef enum kernel_id { RANGE_KERNELS(AS_KERNEL_ID) KERNEL_COUNT } kernel_id;

typedef enum channel { VALUES, ERROR, STOPPED } channel;

/* The variants of STEP_FOREVER, which only a stop request ends. */
enum { FOREVER_DELAY, FOREVER_ASYNC, FOREVER_LOOP };

typedef enum place_kind { NOWHERE, IN_ARRAY, IN_VALUES } place_kind;

/* An array element, or an incoming value. As an input, NOWHERE reads as 0. */
typedef struct place {
  place_kind kind;
  int array;
  int64_t at;
} place;

typedef struct step {
  step_kind kind;
  int id;
  int scheduler;      /* on entry */
  int target;         /* a move: the scheduler; else the split or stop source */
  int last_scheduler; /* STEP_ON: where its body ends */
  int child_count;
  struct step *children[MOST_CHILDREN];

  int64_t number; /* a value, count, bound, modulus or variant */
  int64_t mask;   /* a test is ((x & mask) < number) != flag */
  bool flag;      /* also: STEP_ASYNC completes from another thread; STEP_SCOPE asks its work to stop */
  int sends;      /* a host function: how many values */
  uint8_t fails;  /* a host function: bit k makes runs k, k + 8, ... end on `failure` */
  channel failure;

  kernel_id kernel; /* `checked` fails where its new element has no bit of `mask`, unless that is 0 */
  int64_t first;    /* the range is first..first+number-1, cut short by `limit` */
  place y, x, by, limit;
} step;

typedef enum flavour {
  FLAVOUR_KERNELS, /* long device segments on large arrays; one outcome */
  FLAVOUR_MIXED,   /* all adaptors that cannot race; one outcome */
  FLAVOUR_RACY,    /* stops, failing branches and cx_when_any; small arrays */
  FLAVOURS
} flavour;

typedef struct program {
  uint64_t seed;
  flavour flavour;
  int64_t elements;
  unsigned arrays_used, schedulers_used; /* bit masks */
  int starts;
  bool receiver_restarts;
  int stop_in_start; /* the start during which another thread requests a stop, or -1 */
  int64_t stop_after_ns;
  step *root, *receiver;
  step *splits[MOST_SPLITS];
  int split_count;
  int step_count;
  step steps[MOST_STEPS];
} program;

/* What the generator and the model must know about the schedulers. */
typedef struct machine {
  int count;
  const char *specs[MOST_SCHEDULERS];
  unsigned devices, serials; /* bit masks */
  bool is_coarse;            /* the host and the device cannot use pinned memory at once, so programs have none */
  bool observed;             /* a profiler is attached, and some steps are regions */
} machine;

/* `size` is about the most steps. */
void generate_program(program *p, const machine *m, uint64_t seed, int size);
void print_program(FILE *out, const program *p, const machine *m);

static inline bool is_device(const machine *m, int scheduler) { return scheduler >= 0 && m->devices >> scheduler & 1; }
static inline int first_heap_array(const machine *m) { return m->is_coarse ? FIRST_PINNED_ARRAY : FIRST_HEAP_ARRAY; }
static inline bool is_reduction(kernel_id kernel) { return kernel <= KERNEL_extremes; }
static inline bool counts_its_runs(kernel_id kernel) { return kernel >= KERNEL_total; }

/* These see `number` elements as whole rows. The inner ones leave out each row's ends, and `column` takes the first. */
static inline bool is_on_grid(kernel_id kernel) {
  return kernel == KERNEL_inner_total || (kernel >= KERNEL_grid && kernel <= KERNEL_column);
}

static inline bool test_holds(const step *s, int64_t x) { return ((x & s->mask) < s->number) != s->flag; }
static inline channel outcome_of_run(const step *s, int run) { return s->fails >> run % 8 & 1 ? s->failure : VALUES; }

/* A STEP_DAG has its edges in `mask`. They lead forward; with `flag`, cx_dag is given its steps backwards. */
static inline int64_t edge_bit(int from, int to) { return INT64_C(1) << (MOST_CHILDREN * from + to); }
static inline bool has_edge(const step *s, int from, int to) { return from < to && (s->mask & edge_bit(from, to)); }

static inline bool leads_to(const step *s, int from, int to) {
  for (int next = from + 1; next <= to; ++next)
    if (has_edge(s, from, next) && leads_to(s, next, to)) return true;
  return from == to;
}

#endif
