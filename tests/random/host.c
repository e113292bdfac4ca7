/* The host functions of a program, which record what they see. */
#include "stage.h"

#include <string.h>

/* Relaxed, so that the clock itself orders nothing and hides no race from a sanitizer. */
moment tick(stage *st) { return atomic_fetch_add_explicit(&st->clock, 1, memory_order_relaxed) + 1; }

void request_stop(stage *st, int source) {
  const moment begun = tick(st);
  if (cx_request_stop(st->sources[source])) st->record.requests[source] = (request){begun, tick(st)};
}

void send_outsider(stage *st, cx_then_fn *errand, void *user) {
  cx_error err;
  require(!cx_spawn(st->errands, cx_starts_on(st->outsider, cx_then(errand, user)), &err), "cx_spawn", &err);
}

static int code_of(const cx_error *error) {
  char text[32];
  snprintf(text, sizeof text, "fault %d.", error->code);
  const bool is_own = strstr(error->message, text) || strstr(error->message, "a kernel's fault");
  require(error->code >= FIRST_ERROR_CODE && is_own, "an error of the program's own", error);
  return error->code;
}

static message message_of(cx_call *call, channel incoming, const cx_error *error) {
  message in = {.channel = incoming, .code = incoming == ERROR ? code_of(error) : 0};
  if (incoming == VALUES) in.count = (int)cx_call_count(call);
  require(in.count <= MOST_VALUES, "a short list of values", NULL);
  for (int k = 0; k < in.count; ++k) in.values[k] = CX_GET(call, (size_t)k, int64_t);
  return in;
}

static int64_t peek(const actor *self, cx_call *call) {
  const place x = self->step->x;
  if (x.kind == NOWHERE) return 0;
  return x.kind == IN_VALUES ? CX_GET(call, (size_t)x.at, int64_t) : *element_at(self->stage, x);
}

static int scheduler_of(const stage *st, const cx_call *call) {
  if (!call) return UNSEEN_SCHEDULER;
  for (int k = 0; k < st->machine->count; ++k)
    if (st->schedulers[k] == cx_call_scheduler(call)) return k;
  return -1;
}

int64_t record_call(const actor *self, cx_call *call, channel incoming, const cx_error *error) {
  stage *st = self->stage;
  const message in = message_of(call, incoming, error);
  const int64_t digest = digest_of(&in, peek(self, call));
  const int run = st->record.call_count[self->step->id]++;
  require(run < MOST_CALLS, "a loop that ends", NULL);
  st->record.calls[self->step->id][run] = (host_call){tick(st), digest, scheduler_of(st, call), incoming, in.count};
  return digest;
}

static int64_t record_own_call(const actor *self, cx_call *call) {
  const step_kind kind = self->step->kind;
  if (kind == STEP_UPON_ERROR || kind == STEP_LET_ERROR) return record_call(self, call, ERROR, cx_call_error(call));
  return record_call(self, call, kind == STEP_UPON_STOPPED || kind == STEP_LET_STOPPED ? STOPPED : VALUES, NULL);
}

static cx_status compute(cx_call *call, void *user) {
  const actor *self = user;
  const step *s = self->step;
  if (s->kind == STEP_REQUEST_STOP) request_stop(self->stage, s->target);
  const channel outcome = outcome_of_run(s, self->stage->record.call_count[s->id]);
  const int64_t digest = record_own_call(self, call);
  if (s->y.kind == IN_ARRAY) *element_at(self->stage, s->y) = mix(*element_at(self->stage, s->y), digest);
  if (s->kind == STEP_HOST_TEST) CX_PUT(call, bool, test_holds(s, peek(self, call)));
  for (int k = 0; k < s->sends; ++k) CX_PUT(call, int64_t, mix(digest, k));
  if (outcome == ERROR) return cx_fail(call, FIRST_ERROR_CODE + s->id, "fault %d.", FIRST_ERROR_CODE + s->id);
  return outcome == STOPPED ? CX_STOPPED : CX_OK;
}

static cx_status complete_async(cx_call *unused, void *user) {
  actor *self = user;
  (void)unused;
  cx_call *call = self->call;
  cx_complete(call, compute(call, self));
  return CX_OK;
}

static void start_async(cx_call *call, void *user) {
  actor *self = user;
  self->call = call;
  if (self->step->flag) send_outsider(self->stage, complete_async, self);
  else complete_async(NULL, self);
}

static void complete_stopped(void *call) { cx_complete(call, CX_STOPPED); }

static void wait_for_stop(cx_call *call, void *user) {
  (void)user;
  cx_on_stop(call, complete_stopped, call);
}

static cx_status stir_chunk(cx_call *call, int64_t begin, int64_t end, void *user) {
  const actor *self = user;
  const message in = message_of(call, VALUES, NULL);
  const int64_t digest = digest_of(&in, 0);
  int64_t *y = element_at(self->stage, self->step->y);
  if (begin == 0) ++self->stage->cells[self->step->id].runs;
  for (int64_t i = begin; i < end; ++i) y[i] = mix(y[i], digest);
  return CX_OK;
}

static cx_sender *make_body(cx_call *call, void *user) {
  const actor *self = user;
  record_own_call(self, call);
  return build(self->stage, self->step->children[0]);
}

/* The join cannot be stopped, or the work would run on beside later steps that share its arrays. */
static cx_sender *spawn_all(cx_call *call, void *user) {
  const actor *self = user;
  record_own_call(self, call);
  for (int k = 0; k < self->step->child_count; ++k) {
    cx_error err;
    require(!cx_spawn(self->scope, build(self->stage, self->step->children[k]), &err), "cx_spawn", &err);
  }
  if (self->step->flag) cx_scope_request_stop(self->scope);
  return cx_unstoppable(cx_scope_join(self->scope));
}

static cx_sender *spawn_future(cx_call *call, void *user) {
  const actor *self = user;
  return cx_pipe(cx_spawn_future(self->scope, make_body(call, user)), cx_finally(cx_scope_join(self->scope)));
}

static cx_sender *forever(stage *st, const step *s) {
  if (s->number == FOREVER_LOOP) return build_endless_loop(st, s);
  return s->number == FOREVER_ASYNC ? cx_async(wait_for_stop, NULL) : cx_delay(INT64_MAX);
}

cx_sender *build_host_step(stage *st, const step *s) {
  actor *self = &st->actors[s->id];
  switch (s->kind) {
  case STEP_UPON_ERROR: return cx_upon_error(compute, self);
  case STEP_UPON_STOPPED: return cx_upon_stopped(compute, self);
  case STEP_ASYNC: return cx_async(start_async, self);
  case STEP_BULK: return cx_bulk(s->number, stir_chunk, self);
  case STEP_FOREVER: return forever(st, s);
  case STEP_LET_VALUE: return cx_let_value(make_body, self);
  case STEP_LET_ERROR: return cx_let_error(make_body, self);
  case STEP_LET_STOPPED: return cx_let_stopped(make_body, self);
  case STEP_SCOPE: return cx_let_value(spawn_all, self);
  case STEP_FUTURE: return cx_let_value(spawn_future, self);
  default: return cx_then(compute, self);
  }
}
