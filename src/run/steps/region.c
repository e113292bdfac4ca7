/* The steps that a traced plan has around regions, host functions and copies, and for Kokkos Tools around kernels. */
#include "backend/memory.h"
#include "inspect/probe.h"
#include "run/steps/steps.h"
#include "run/steps/turn.h"

typedef struct region_state {
  trace_range *range; /* while it is open */
  bool takes_turns;
  turn turn;
} region_state;

void *region_state_create(frame *owner, step *s) {
  region_state *state = arena_alloc_zero(&owner->plan.memory, sizeof *state);
  if (!state) return NULL;
  state->takes_turns = (s->flags & STEP_TAKES_TURNS) != 0;
  return !state->takes_turns || turn_init(&state->turn, s->scheduler) ? state : NULL;
}

void region_state_free(void *state) {
  region_state *region = state;
  if (region->takes_turns) turn_destroy(&region->turn);
}

static bool is_region(const step *s) { return s->sender->kind == SENDER_PUSH_REGION; }

static trace_place place_of(const void *address) { return (trace_place){address, memory_device_of(address) != NULL}; }

static trace_event describe(const step *s) {
  const cx_sender *work = s->sender;
  trace_event e = {.shown = {.kind = CX_EVENT_FUNCTION, .name = step_name(s), .scheduler = s->scheduler, .count = 1},
                   .processor = s->scheduler->counters.processor};
  if (is_region(s)) {
    e.shown = (cx_event){.kind = CX_EVENT_REGION, .name = sender_data(work), .count = 1};
  } else if (work->kind == SENDER_KERNEL) {
    e.shown.kind = CX_EVENT_KERNEL;
    e.shown.name = work->kernel->name;
    e.reduces = work->kernel->kind == CX_KIND_REDUCE_;
  } else if (work->kind == SENDER_FOREIGN) {
    e.shown.kind = CX_EVENT_KERNEL;
  } else if (work->kind == SENDER_COPY) {
    e.shown.kind = CX_EVENT_COPY;
    e.shown.name = sender_name(work);
    e.shown.bytes = work->size;
    e.target = place_of(work->dst);
    e.source = place_of(work->src);
  }
  return e;
}

static void tie_to_device_work(const fiber *f, trace_range *range, range_edge edge) {
  for (uint32_t i = 0; i < f->pending.count; ++i) {
    const pending_entry *entry = &f->pending.entries[i];
    if (entry->segment->probe && !entry->covered) probe_tie(entry->segment->probe, range, edge);
  }
}

/* Does the waiting and the moving that the step inside would do, so that its time is its own. If that step is to be
 * skipped, the fiber goes on with it or after it, and the region stays closed. */
static bool reach_inside(runner *r, fiber **f, step *s) {
  if (s->sender->kind == SENDER_THEN) return reach_function(r, f, s);
  const bool on_device = s[1].kind == STEP_SEGMENT && scheduler_is_device(s->scheduler);
  if (!is_region(s) && !on_device) return reach_with_values(r, f, s);
  if (has_values(*f)) return !(s->flags & STEP_TAKES_TURNS) || await_device(r, f, WAIT_FOR_OUTCOME);
  go_to(*f, s + 1);
  return false;
}

fiber *run_region(runner *r, fiber *f, step *s) {
  region_state *state = s->state;
  if (!state) return go_to(f, s + 1); /* an error or a stop has jumped into a segment */
  if (!reach_inside(r, &f, s)) return f;
  if (state->takes_turns && !turn_take(&state->turn, f, true)) return NULL;
  const trace_event e = describe(s);
  state->range = range_open(&e);
  if (state->range) tie_to_device_work(f, state->range, RANGE_BEGIN);
  if (state->takes_turns && state->range && is_region(s)) turn_list_region(&state->turn);
  if (state->takes_turns && (!state->range || is_region(s))) turn_give_up();
  return go_to(f, s + 1);
}

fiber *run_region_end(runner *r, fiber *f, step *s) {
  region_state *state = s[s->jump].state;
  if (!state || !state->range) return go_to(f, s + 1);
  if (state->takes_turns && !await_device(r, &f, WAIT_FOR_OUTCOME)) return f;
  if (state->takes_turns && is_region(s)) {
    if (!turn_take(&state->turn, f, false)) return NULL;
    turn_unlist_region(&state->turn);
  }
  tie_to_device_work(f, state->range, RANGE_END);
  range_close(state->range);
  state->range = NULL;
  if (state->takes_turns) turn_give_up();
  return go_to(f, s + 1);
}
