/* Runs one kernel under the checks. */
#include "backend/shuffle/check/launch.h"

#include "backend/cpu/failure.h"
#include "backend/shuffle/check/check.h"
#include "base/array_accumulators.h"
#include "base/error.h"
#include "base/system.h"

checked_launch running;

/* It leaves room for a launch of 2^41 iterations. */
#define LAST_TIME (UINT64_MAX / 16 * 15)

static mutex lock;
static cx_stamp next_time = CX_TICK;

/* A kernel may run for any time, so fork cannot wait for the lock. The child can use none of the parent's memory. */
static void forget_parent(void) { lock = (mutex){0}; }

__attribute__((constructor(101))) static void guard_fork(void) { pthread_atfork(NULL, NULL, forget_parent); }

static void prepare_state(cx_check_state *state) {
  place_launch(running.past, &running.record, state);
  state->now = state->launch = running.record.begin;
  state->latest = running.record.begin + FIRST_ITERATION_TIME;
  state->before_each = state->outer_rounds = (cx_period){0};
  memset(state->also_ordered, 0, sizeof state->also_ordered);
  state->inner_begin = UINT64_MAX;
  state->depth = 0;
  state->object_count = 1;
  state->calls = &check_calls;
  if (state->views_version != atomic_load(&regions_version)) forget_views();
}

static bool run_or_catch(void (*work)(void *), void *user) {
  if (setjmp(running.failed)) return false;
  work(user);
  return true;
}

cx_status run_checked(cx_check_state *state, launch_record record, past **so_far, cx_error *err, void (*work)(void *),
                      void *user) {
  mutex_lock(&lock);
  if (next_time > LAST_TIME) {
    mutex_unlock(&lock);
    return error_set(err, CX_ERR_LIMIT,
                     "check=on has no numbers left for this process's iterations; check a smaller case");
  }
  record.begin = next_time;
  running = (checked_launch){.state = state, .record = record, .past = *so_far, .err = err};
  prepare_state(state);
  const pass_kernel *outer = running_kernel;
  cx_status status = run_or_catch(work, user) ? CX_OK : err->code;
  running_kernel = outer; /* a finding jumps out of the pass */
  forget_rounds();
  const cx_stamp last = state->now > state->latest ? state->now : state->latest;
  running.record.end = next_time = last / CX_TICK * CX_TICK + CX_TICK;
  if (!past_add(so_far, running.record) && status == CX_OK) status = error_no_memory(err);
  mutex_unlock(&lock);
  return status;
}

/* ---- Kernels ---- */

const node *checkable_node(const node *n, arena *memory) {
  const kernel_info *kernel = n->kernel.kernel;
  node *copy = arena_alloc(memory, sizeof *copy);
  void *args = arena_alloc_aligned(memory, kernel->args_size, kernel->args_align);
  if (!copy || !args) return NULL;
  *copy = *n;
  copy->kernel.args = memcpy(args, n->kernel.args, kernel->args_size);
  return copy;
}

typedef struct kernel_run {
  const segment *segment;
  const kernel_node *node;
  pass *pass;
} kernel_run;

static void make_object_of_param(char *args, int k, const void *at, size_t bytes) {
  const char *tagged =
      cx_add_object(running.state, at, bytes, ~k, running.node->kernel->params[k].reducer ? CX_FOLDED : 0);
  memcpy(args + running.node->kernel->params[k].offset, (const void *)&tagged, sizeof tagged);
}

static void make_objects_of_values(const kernel_node *given, char *args) {
  for (uint64_t left = given->inputs | given->outputs; left; left &= left - 1) {
    const int k = __builtin_ctzll(left);
    make_object_of_param(args, k, field_pointer(&given->kernel->params[k], given->args), given->value_bytes[k]);
  }
}

/* The limit is read at a time of its own, so an iteration that changes it is found. */
static void read_limit(const cx_range *given, pass *p) {
  char *limit = (char *)given->limit_;
  running.state->now += LIMIT_TIME;
  ((cx_range *)p->first->kernel.args)->limit_ =
      (const int64_t *)(void *)check_calls.touch(limit, limit, sizeof *given->limit_, CX_LOAD, SITE_OF_LIMIT);
  pass_measure(p);
}

static size_t bytes_of(const array_accumulator *a) { return (size_t)a->length * a->field->pointee_size; }

/* As pass_run, but the copies that a block folds into become objects. */
static void run_blocks_with_arrays(const pass *p, const array_accumulators *arrays) {
  const kernel_info *kernel = running.node->kernel;
  const int object_count = running.state->object_count;
  for (uint32_t block = 0; block < p->blocks; ++block) {
    char *args = (char *)private_arrays_open(p->arrays, block);
    running.args = args;
    running.state->object_count = object_count;
    for (const array_accumulator *a = arrays->list; a < arrays->list + arrays->count; ++a)
      make_object_of_param(args, a->param, field_pointer(a->field, args), bytes_of(a));
    const int64_t begin = block * p->block_size, end = block + 1 < p->blocks ? begin + p->block_size : p->count;
    pass_run_iterations(p->kernels, args, begin, end, p->kernels->parts + block * kernel->results_size);
  }
}

/* They are stored after all iterations. From a time before them all, each counts as its own. */
static void note_totals(const pass *p, const array_accumulators *arrays) {
  cx_check_state *state = running.state;
  if (state->latest < state->now) state->latest = state->now;
  state->now = running.record.begin + LIMIT_TIME;
  for (const array_accumulator *a = arrays->list; a < arrays->list + arrays->count; ++a) {
    char *totals = field_pointer(a->field, running.node->args);
    if (a->length > 0) totals = check_calls.touch(totals, totals, bytes_of(a), CX_STORE, SITE_OF_TOTALS);
    memcpy((char *)p->first->kernel.args + a->field->offset, (const void *)&totals, sizeof totals);
  }
}

static void run_with_arrays(const pass *p) {
  array_accumulators arrays;
  lay_out_array_accumulators(running.node->kernel, running.node->args, 1, &arrays);
  run_blocks_with_arrays(p, &arrays);
  note_totals(p, &arrays);
}

/* The order of the iterations does not matter to the checks, and in this one their times give their indices. */
static void run_kernel(void *user) {
  const kernel_run *run = user;
  running.segment = run->segment;
  running.node = run->node;
  running.args = run->pass->first->kernel.args;
  make_objects_of_values(run->node, run->pass->first->kernel.args);
  if (run->pass->size_varies) read_limit(run->node->args, run->pass);
  running.state->now = running.record.begin + (FIRST_ITERATION_TIME - CX_TICK);
  if (run->pass->arrays) run_with_arrays(run->pass);
  else pass_run(run->pass, 0, run->pass->blocks);
  pass_finish(run->pass);
}

cx_status check_kernel_pass(const segment *seg, const node *n, pass *p, past **so_far, cx_error *err) {
  const cx_range *range = n->kernel.args;
  launch_record record = {.kernel = n->kernel.kernel};
  if (n->kernel.swapped_bytes) return check_swap(&n->kernel, so_far, err);
  const cx_status status = instrumented_code_of_kernel(record.kernel, &record.code, err);
  if (status != CX_OK) return status;
  memcpy(record.first, range->begin_, sizeof record.first);
  memcpy(record.extent, range->extent_, sizeof record.extent);
  return run_checked(p->kernels->native->check_state, record, so_far, err, run_kernel,
                     &(kernel_run){seg, &n->kernel, p});
}

cx_status check_foreign(const foreign_node *foreign, segment *seg, cx_error *err) {
  const cx_status status = regions_open() ? foreign->call(foreign, seg, NULL, err) : error_no_memory(err);
  regions_close();
  return status;
}

cx_status check_consumer(past **consumer, past *body, cx_error *err) {
  cx_status status = CX_OK;
  if (body && past_has_reliances(body)) {
    mutex_lock(&lock);
    const cx_error *race = find_unmet_reliance(*consumer, body);
    if (race) status = error_copy(err, race);
    mutex_unlock(&lock);
  }
  past_join(consumer, body);
  return status;
}
