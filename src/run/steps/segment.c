/* Running a segment: its values go in, the back end takes it, and its values come out. */
#include "backend/cpu/execute.h"
#include "inspect/probe.h"
#include "run/steps/steps.h"

/* The value that `wanted` asks for; or NULL, with the step failed. */
static const value *find_value(fiber *f, const step *s, const import *wanted) {
  const value *v = wanted->k < f->values.count ? &f->values.items[wanted->k] : NULL;
  if (v && v->type == wanted->type) return v;
  char name[KERNEL_NAME_BYTES];
  const cx_sender *asker = wanted->sender;
  cx_error error;
  type_mismatch(&error, wanted->k, f->values.count, wanted->type, v ? v->type : 0);
  error_prefix(&error, asker->kind == SENDER_KERNEL ? kernel_name(asker->kernel, name) : sender_name(asker));
  if (s->label) error_prefix(&error, s->label);
  fiber_fail(f, failure_from(&error));
  return NULL;
}

/* Returns how many inputs it has filled in. The fiber fails if a value is not there. */
static size_t collect_inputs(fiber *f, const step *s, planned_segment *seg) {
  /* Until these inputs have been submitted, a slot may be older than its import's `variables`. */
  const bool had_constants = seg->has_constants && !seg->was_recorded;
  seg->has_constants = false;
  size_t count = 0;
  for (size_t i = 0; i < seg->import_count; ++i) {
    const import *wanted = &seg->imports[i];
    slot_input input = {
        .slot = seg->segment.slots + wanted->offset, .source = f->round, .bytes = type_size(wanted->type)};
    if (wanted->kind == IMPORT_CONSTANT) {
      if (had_constants) continue;
      input.source = sender_data(wanted->sender);
    } else if (wanted->kind == IMPORT_VARIABLES) {
      if (!variables_refresh(wanted->code, wanted->variables) && had_constants) continue;
      input.source = wanted->variables;
    } else if (wanted->kind == IMPORT_VALUE) {
      const value *v = find_value(f, s, wanted);
      if (!v) return 0;
      input.on_device = v->place == VALUE_ON_DEVICE && same_device(v->source->segment.scheduler, s->scheduler);
      input.source =
          input.on_device ? v->source->segment.slots + ((const char *)v->data - v->source->mirror) : value_data(v);
    }
    seg->inputs[count++] = input;
  }
  return count;
}

static void send_exports(fiber *f, const step *s, const planned_segment *seg) {
  f->sent |= seg->sends;
  if (!seg->sends || seg->forwards) return;
  value_buffer *out = fiber_spare(f);
  cx_status status = CX_OK;
  for (size_t i = 0; i < seg->export_count && status == CX_OK; ++i) {
    const item *e = &seg->exports[i];
    if (e->is_incoming) {
      status = buffer_append(out, (value_list){&f->values.items[e->at], 1});
    } else if (scheduler_is_device(s->scheduler)) {
      const value v = {.type = (uint32_t)e->type, .place = VALUE_ON_DEVICE, .data = seg->mirror + e->at, .source = seg};
      status = buffer_append(out, (value_list){&v, 1});
    } else {
      status = buffer_put(out, e->type, seg->mirror + e->at);
    }
  }
  if (fiber_check_kept(f, s, status)) f->values = buffer_list(out);
}

static void explain_failure(const failure_report *report, const kernel_info *kernel, cx_error *error) {
  const kernel_failure *what = &report->what;
  const kernel_code *code = NULL;
  if (what->assertion) {
    if (code_of_kernel(kernel, &code, error) == CX_OK)
      error_set(error, CX_ERR_DEVICE, "%s", code->failures[what->assertion - 1]);
    return;
  }
  const bool is_error = what->code != CX_OK && what->code != CX_STOPPED;
  error_set(error, is_error ? what->code : CX_ERR_INVALID, "%s%s%s%lld",
            is_error ? "" : "cx_kernel_fail needs an error's code, not CX_OK or CX_STOPPED: ", report->text,
            *report->text ? " " : "", what->number);
}

static void report_kernel_failure(fiber *f, const failure_report *report) {
  const kernel_node *launch = report->what.launch;
  char name[KERNEL_NAME_BYTES];
  cx_error error;
  explain_failure(report, launch->kernel, &error);
  error_prefix(&error, kernel_name(launch->kernel, name));
  if (launch->label) error_prefix(&error, launch->label);
  fiber_fail(f, failure_from(&error));
}

typedef struct pause_context {
  runner *runner;
  const cx_scheduler *scheduler;
} pause_context;

static bool should_pause(void *user) {
  const pause_context *context = user;
  return time_slice_is_over(context->runner, context->scheduler);
}

static cpu_outcome execute_traced(planned_segment *s, const cpu_run *run) {
  segment *seg = &s->segment;
  trace_event e = {.shown = {.kind = CX_EVENT_SEGMENT, .name = seg->name, .scheduler = seg->scheduler, .count = 1}};
  trace_enter(&e);
  const cpu_outcome outcome = cpu_execute(seg, run);
  trace_leave(&e);
  trace_report(&e);
  if (s->probe) probe_collect_here(s->probe, outcome == CPU_PAUSED);
  return outcome;
}

static fiber *run_on_cpu(runner *r, fiber *f, step *s, planned_segment *seg) {
  if (!reach_host(r, &f, s)) return f;
  const size_t inputs = collect_inputs(f, s, seg);
  if (!has_values(f)) return f;
  for (const slot_input *input = seg->inputs; input < seg->inputs + inputs; ++input)
    copy_value_bytes(input->slot, input->source, input->bytes);
  seg->has_constants = true;
  seg->segment.failure->rank = (failure_rank){0};
  const cpu_run run = {f->stop, f->task.owner, should_pause, &(pause_context){r, s->scheduler}};
  const cpu_outcome outcome = seg->is_traced ? execute_traced(seg, &run) : cpu_execute(&seg->segment, &run);
  if (outcome == CPU_PAUSED) return yield_thread(r, f, s->scheduler);
  if (outcome == CPU_STOPPED) fiber_stop(f);
  else if (outcome == CPU_FAILED) report_kernel_failure(f, seg->segment.failure);
  else send_exports(f, s, seg);
  return go_to(f, s + s->jump);
}

static void signal_stop(void *signals) { atomic_store(&((loop_signals *)signals)->stop, 1); }

/* Nothing can be queued behind a loop, which may halt, or behind a segment that may fail. */
static fiber *await_outcome(runner *r, fiber *f, step *s, planned_segment *seg) {
  if (!await_device(r, &f, WAIT_FOR_OUTCOME) && !f) return NULL;
  f->resumed = false;
  stop_listener_close(&seg->listener);
  if (atomic_load(&seg->segment.signals->halted)) fiber_stop(f);
  if (!f->failure && segment_has_failed(&seg->segment)) report_kernel_failure(f, seg->segment.failure);
  return go_to(f, s + s->jump);
}

static bool submit_blocks(const segment *seg) {
  return seg->scheduler->spec.check || (seg->has_foreign && seg->scheduler->backend->device->calls_in_turn);
}

static bool is_recording(const fiber *f) { return ((const root *)f->task.owner)->is_recording; }

/* Returns false, with the fiber failed or stopped, if the segment was not queued whole. */
static bool submit(const runner *r, fiber *f, planned_segment *seg, size_t inputs) {
  const bool blocks = submit_blocks(&seg->segment);
  const visit own = visit_begin();
  if (blocks) visit_step_aside(r->sync_wait ? r->sync_wait : &own);
  seg->stop = f->stop;
  seg->function_failed = false;
  cx_error error;
  const submission order = {.inputs = seg->inputs,
                            .input_count = inputs,
                            .owner = f->task.owner,
                            .start = seg->segment.own_queue ? root_start(f) : 0,
                            .past = &f->past};
  const cx_status status = is_recording(f)
                               ? seg->segment.scheduler->backend->device->record(&seg->segment, &order, &error)
                               : pending_submit(&f->pending, seg, order, &error);
  if (blocks && !r->sync_wait) visit_end(&own);
  if (status == CX_OK) return true;
  if (status == CX_STOPPED) fiber_stop(f);
  else if (seg->function_failed || status == CX_ERR_CHECK) fiber_fail(f, failure_from(&error));
  else fiber_fail_step(f, seg->segment.name, &error);
  return false;
}

static fiber *run_on_device(runner *r, fiber *f, step *s, planned_segment *seg) {
  if (submit_blocks(&seg->segment) && !may_block(r)) {
    fiber_post(f, s->scheduler->pool);
    return NULL;
  }
  if (pending_blocks(&f->pending, seg) && !await_device(r, &f, WAIT_BEFORE_STEP)) return f;
  seg->was_recorded |= is_recording(f);
  const size_t inputs = collect_inputs(f, s, seg);
  if (!has_values(f)) return f;
  loop_signals *signals = is_recording(f) ? NULL : seg->segment.signals;
  if (signals) {
    atomic_store(&signals->stop, 0);
    atomic_store(&signals->halted, 0);
    if (seg->segment.failure) seg->segment.failure->rank = (failure_rank){0};
    stop_listener_init(&seg->listener);
    stop_listen(&seg->listener, f->stop, signal_stop, signals);
  }
  if (!submit(r, f, seg, inputs)) {
    if (signals) stop_listener_close(&seg->listener);
    return f;
  }
  seg->has_constants = true;
  send_exports(f, s, seg);
  if (!signals) return go_to(f, s + s->jump);
  f->resumed = true;
  return f;
}

fiber *run_segment(runner *r, fiber *f, step *s) {
  planned_segment *seg = s->state;
  if (f->resumed) return await_outcome(r, f, s, seg);
  if (!has_values(f)) return go_to(f, s + s->jump);
  return scheduler_is_device(s->scheduler) ? run_on_device(r, f, s, seg) : run_on_cpu(r, f, s, seg);
}
