/* The real thing: schedulers, memory, and a program's run on them. */
#ifndef TESTS_RANDOM_STAGE_H
#define TESTS_RANDOM_STAGE_H

#include "record.h"

#include <cexec/cexec.h>

#include <pthread.h>
#include <stdatomic.h>

/* What the kernels of one step keep beside the arrays, in memory that its scheduler can touch. */
typedef struct kernel_cells {
  int64_t runs, zero, discarded;
  const int64_t *x;
} kernel_cells;

struct stage;

/* The `user` of a step's host functions. */
typedef struct actor {
  struct stage *stage;
  const step *step;
  cx_scope *scope;
  cx_call *call; /* of a cx_async that is under way */
} actor;

typedef struct stage {
  /* For all programs. */
  const machine *machine;
  cx_scheduler *schedulers[MOST_SCHEDULERS];
  pthread_t loop_servers[MOST_SCHEDULERS];
  cx_scheduler *outsider; /* the thread of callbacks, stop requests and the executor */
  int64_t *arrays[ARRAYS];
  kernel_cells *cells;
  kernel_cells *device_cells; /* the same, unless the machine is coarse */

  /* For one program. */
  const program *program;
  cx_op *op;
  cx_scope *errands; /* the outsider's work */
  cx_stop_source *sources[STOP_SOURCES];
  cx_sender *splits[MOST_SPLITS];
  _Atomic moment clock;
  atomic_int owned; /* cx_owning senders whose `destroy` has not been called */
  int starts;
  cx_status last_outcome;
  uint64_t launches;
  bool is_rotated; /* some loop is */
  actor actors[MOST_STEPS];
  record record;
} stage;

/* ---- stage.c ---- */

/* Ends the process, with the current program, if what no correct library would refuse has failed. */
void require(bool holds, const char *what, const cx_error *err);

/* Sets `is_coarse`. Returns NULL if a scheduler is not available here. */
stage *open_stage(machine *m, cx_error *err);
void close_stage(stage *st);

/* Opens each shuffle scheduler of `p` anew, so that the program's seed decides its order. */
void reseed_schedulers(stage *st, const program *p);

/* ---- perform.c ---- */

/* Runs `p` and fills st->record. */
void perform(stage *st, const program *p);

/* ---- build.c and host.c ---- */

cx_sender *build(stage *st, const step *s);
cx_sender *build_host_step(stage *st, const step *s);

moment tick(stage *st);
void request_stop(stage *st, int source);
void send_outsider(stage *st, cx_then_fn *errand, void *user);

/* Records a call and returns its digest. `call` may be NULL unless there are values. */
int64_t record_call(const actor *self, cx_call *call, channel incoming, const cx_error *error);

/* ---- kernels.c ---- */

cx_sender *build_kernel(stage *st, const step *s);
cx_sender *build_endless_loop(stage *st, const step *s);

static inline kernel_cells *cells_of(const stage *st, const step *s) {
  return (is_device(st->machine, s->scheduler) ? st->device_cells : st->cells) + s->id;
}

static inline int64_t *element_at(const stage *st, place p) { return st->arrays[p.array] + p.at; }

#endif
