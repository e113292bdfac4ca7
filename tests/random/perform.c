/* One program, from filling its arrays to reading them back. */
#include "stage.h"

#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static int64_t nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Sleeping would be too coarse. */
static cx_status stop_in_a_while(cx_call *call, void *user) {
  stage *st = user;
  (void)call;
  for (const int64_t due = nanoseconds() + st->program->stop_after_ns; nanoseconds() < due;) sched_yield();
  request_stop(st, 0);
  return CX_OK;
}

static void start(stage *st) {
  if (st->starts == st->program->stop_in_start) send_outsider(st, stop_in_a_while, st);
  st->record.started[st->starts++] = tick(st);
  require(cx_start(st->op) == CX_OK, "cx_start", NULL);
}

static void copy_cells(const stage *st, kernel_cells *to, const kernel_cells *from) {
  cx_error err;
  require(!cx_sync_wait(cx_copy(to, from, (size_t)st->program->step_count * sizeof *to), &err), "cx_copy", &err);
}

static void record_runs(stage *st) {
  int64_t *runs = st->record.runs[st->starts - 1];
  for (int id = 0; id < st->program->step_count; ++id) runs[id] = st->record.call_count[id] + st->cells[id].runs;
  if (!st->machine->is_coarse) return;
  kernel_cells on_device[MOST_STEPS];
  copy_cells(st, on_device, st->device_cells);
  for (int id = 0; id < st->program->step_count; ++id) runs[id] += on_device[id].runs;
}

static void receive(stage *st, cx_call *call, channel incoming, const cx_error *error) {
  record_call(&st->actors[st->program->receiver->id], call, incoming, error);
  record_runs(st);
  st->last_outcome = error ? error->code : incoming == STOPPED ? CX_STOPPED : CX_OK;
  if (st->program->receiver_restarts && st->starts < st->program->starts) start(st);
}

static void set_value(cx_call *call, void *user) { receive(user, call, VALUES, NULL); }
static void set_error(const cx_error *error, void *user) { receive(user, NULL, ERROR, error); }
static void set_stopped(void *user) { receive(user, NULL, STOPPED, NULL); }

static void copy_arrays(stage *st, int64_t *const *to, int64_t *const *from) {
  const size_t bytes = (size_t)(st->program->elements + SPARE_ELEMENTS) * sizeof(int64_t);
  for (int array = 0; array < ARRAYS; ++array) {
    cx_error err;
    if (st->program->arrays_used >> array & 1)
      require(!cx_sync_wait(cx_copy(to[array], from[array], bytes), &err), "cx_copy", &err);
  }
}

static void fill_arrays(stage *st) {
  for (int array = 0; array < ARRAYS; ++array) {
    if (!(st->program->arrays_used >> array & 1)) continue;
    for (int64_t k = 0; k < st->program->elements + SPARE_ELEMENTS; ++k)
      st->record.arrays[array][k] = initial_element(array, k);
  }
  copy_arrays(st, st->arrays, st->record.arrays);
}

static cx_scope *new_scope(void) {
  cx_scope *scope = cx_scope_create();
  require(scope, "cx_scope_create", NULL);
  return scope;
}

static void set_up(stage *st, const program *p) {
  st->program = p;
  st->starts = 0;
  st->errands = new_scope();
  reseed_schedulers(st, p);
  fill_arrays(st);
  for (const step *s = p->steps; s < p->steps + p->step_count; ++s) {
    st->actors[s->id] = (actor){st, s, s->kind == STEP_SCOPE || s->kind == STEP_FUTURE ? new_scope() : NULL, NULL};
    st->cells[s->id] = (kernel_cells){.x = element_at(st, s->x) + 1};
    st->record.call_count[s->id] = 0;
  }
  if (st->machine->is_coarse) copy_cells(st, st->device_cells, st->cells);
  for (int k = 0; k < STOP_SOURCES; ++k) {
    st->sources[k] = cx_stop_source_create();
    st->record.requests[k] = (request){END_OF_TIME, END_OF_TIME};
  }
  for (int k = 0; k < p->split_count; ++k) st->splits[k] = cx_split(build(st, p->splits[k]));
}

static void tear_down(stage *st) {
  const program *p = st->program;
  cx_error err;
  require(!cx_sync_wait(cx_scope_join(st->errands), &err), "cx_scope_join", &err);
  cx_scope_destroy(st->errands);
  cx_op_destroy(st->op);
  for (int k = 0; k < p->split_count; ++k) cx_unref(st->splits[k]);
  for (int id = 0; id < p->step_count; ++id) cx_scope_destroy(st->actors[id].scope);
  for (int k = 0; k < STOP_SOURCES; ++k) cx_stop_source_destroy(st->sources[k]);
  require(st->owned == 0, "one call of `destroy` for each cx_owning", NULL);
}

static uint64_t count_launches(const stage *st) {
  uint64_t launches = 0;
  for (int k = 0; k < st->machine->count; ++k) launches += cx_scheduler_count(st->schedulers[k], CX_COUNT_LAUNCHES);
  return launches;
}

static bool plan_mentions(cx_op *op, const char *words) {
  char *plan = NULL;
  size_t bytes = 0;
  FILE *out = open_memstream(&plan, &bytes);
  require(out && cx_op_explain(op, "text", out) == CX_OK && fclose(out) == 0, "cx_op_explain", NULL);
  const bool is_found = strstr(plan, words) != NULL;
  free(plan);
  return is_found;
}

void perform(stage *st, const program *p) {
  set_up(st, p);
  const uint64_t launches_before = count_launches(st);
  const cx_receiver receiver = {sizeof receiver, set_value, set_error, set_stopped, st};
  cx_error err;
  st->op = cx_connect(build(st, p->root), &receiver, &err);
  require(st->op, "cx_connect", &err);
  st->is_rotated = plan_mentions(st->op, "next round");
  while (st->starts < p->starts) {
    start(st);
    const cx_status outcome = cx_wait(st->op, &err);
    require(outcome == st->last_outcome, "the receiver's outcome from cx_wait", outcome ? &err : NULL);
  }
  st->launches = count_launches(st) - launches_before;
  copy_arrays(st, st->record.arrays, st->arrays);
  tear_down(st);
}
