/* The steps that touch arrays. Each is free of races within itself, and aliases its neighbours as often as it can. */
#include "generator.h"

enum { ALL_ARRAYS = (1U << ARRAYS) - 1 };

static const unsigned host_arrays = ALL_ARRAYS & ~((1U << FIRST_PINNED_ARRAY) - 1);

unsigned kernel_arrays(const generator *g, const site *at) {
  if (is_device(g->machine, at->scheduler)) return (1U << first_heap_array(g->machine)) - 1;
  return g->machine->devices ? host_arrays : ALL_ARRAYS;
}

static unsigned array_bit(place p) { return p.kind == IN_ARRAY ? 1U << p.array : 0; }

/* Prefers the array that was written last, so that steps depend on each other. */
place array_start(generator *g, unsigned arrays) {
  if (!arrays) return (place){NOWHERE, 0, 0};
  int array = one_in(g, 2) ? g->recent_array : draw(g, ARRAYS);
  while (!(arrays >> array & 1)) array = draw(g, ARRAYS);
  g->program->arrays_used |= 1U << array;
  return (place){IN_ARRAY, array, one_in(g, 8) ? 1 + draw(g, 3) : 0};
}

static place array_element(generator *g, unsigned arrays) {
  place p = array_start(g, arrays);
  p.at = draw(g, (int)g->program->elements);
  return p;
}

static place written(generator *g, place p) {
  if (p.kind == IN_ARRAY) g->recent_array = p.array;
  return p;
}

place host_element(generator *g, unsigned arrays) {
  return array_element(g, g->machine->devices ? arrays & host_arrays : arrays);
}

place scalar_input(generator *g, const site *at, unsigned arrays) {
  if (at->least > 0 && !one_in(g, 4)) return (place){IN_VALUES, 0, draw(g, at->least)};
  return array_element(g, one_in(g, 2) ? arrays : 0);
}

step *generate_host_function(generator *g, step_kind kind, site *at) {
  step *s = new_step(g, kind, at);
  s->x = host_element(g, at->readable);
  s->y = written(g, host_element(g, at->writable));
  s->sends = draw(g, 3);
  s->flag = one_in(g, 2);
  s->target = draw(g, STOP_SOURCES);
  if (at->may_fail && one_in(g, 4)) {
    s->fails = (uint8_t)(1 + draw(g, 255));
    s->failure = one_in(g, 3) ? STOPPED : ERROR;
  }
  return s;
}

/* Few kernels can fuse, which keeps down the number of groups that a GPU must compile. */
static kernel_id pick_kernel(generator *g) {
  static const kernel_id usual[] = {KERNEL_blend, KERNEL_blend, KERNEL_blend,  KERNEL_blend,
                                    KERNEL_total, KERNEL_total, KERNEL_gather, KERNEL_blend};
  return one_in(g, 4) ? (kernel_id)draw(g, KERNEL_COUNT) : usual[draw(g, sizeof usual / sizeof *usual)];
}

static void pick_range(generator *g, step *s) {
  s->number = g->program->elements;
  if (one_in(g, 12)) s->number = draw(g, (int)s->number + 1);
  else if (one_in(g, 16) && !is_on_grid(s->kernel)) s->first = 1 + draw(g, 3);
}

void let_kernel_fail(generator *g, const site *at, step *s) {
  if (s->kernel == KERNEL_checked) s->kernel = KERNEL_blend;
  if (s->kernel != KERNEL_blend || !one_in(g, 8)) return;
  s->kernel = KERNEL_checked;
  if (at->has_siblings && !at->may_fail) return;
  for (const int64_t odds = g->program->elements << draw(g, 5); s->mask < odds;) s->mask = 2 * s->mask + 1;
}

static step *kernel_with_limit(generator *g, site *at, place limit) {
  const unsigned readable = at->readable & kernel_arrays(g, at);
  if (!readable) return generate_combine(g, at);
  step *s = new_step(g, STEP_KERNEL, at);
  s->kernel = pick_kernel(g);
  if (!is_reduction(s->kernel)) s->y = array_start(g, at->writable & readable & ~array_bit(limit));
  const unsigned others = readable & ~array_bit(s->y);
  s->x = array_start(g, others);
  if (s->y.kind == NOWHERE && !is_reduction(s->kernel)) s->kernel = KERNEL_total;
  if (s->y.kind == IN_ARRAY && (!others || one_in(g, 12))) {
    s->kernel = KERNEL_blend;
    s->x = s->y;
  }
  let_kernel_fail(g, at, s);
  s->by = scalar_input(g, at, others);
  if (limit.kind == NOWHERE || is_on_grid(s->kernel)) pick_range(g, s);
  else {
    s->number = g->program->elements;
    s->limit = limit;
  }
  written(g, s->y);
  const int results = s->kernel == KERNEL_extremes ? 2 : 1;
  if (is_reduction(s->kernel)) note_sending(at, results, results);
  return s;
}

step *generate_kernel(generator *g, site *at) { return kernel_with_limit(g, at, (place){NOWHERE, 0, 0}); }

/* Adds steps that compute a limit for cx_range_at, and returns where it is. */
static place add_limit(generator *g, step *pipe, site *at) {
  step *combine = generate_combine(g, at);
  combine->number = g->program->elements + 2;
  add_child(pipe, combine);
  const place stored = array_element(g, one_in(g, 2) ? at->writable & kernel_arrays(g, at) : 0);
  if (stored.kind == NOWHERE) return (place){IN_VALUES, 0, 0};
  step *into = new_step(g, STEP_INTO, at);
  into->y = stored;
  add_child(pipe, into);
  return stored;
}

step *generate_kernels(generator *g, site *at) {
  step *pipe = new_step(g, STEP_PIPE, at);
  const place limit = one_in(g, 6) ? add_limit(g, pipe, at) : (place){NOWHERE, 0, 0};
  for (int left = 2 + draw(g, 3); left > 0; --left) add_child(pipe, kernel_with_limit(g, at, limit));
  return pipe;
}

step *generate_combine(generator *g, site *at) {
  step *s = new_step(g, STEP_COMBINE, at);
  s->x = scalar_input(g, at, at->readable & kernel_arrays(g, at));
  s->by = scalar_input(g, at, at->readable & kernel_arrays(g, at));
  s->y = written(g, array_element(g, one_in(g, 3) ? at->writable & kernel_arrays(g, at) : 0));
  s->number = INT32_MAX;
  note_sending(at, 1, 1);
  return s;
}

step *generate_test(generator *g, site *at) {
  const bool on_host = !at->one_segment && one_in(g, 3);
  step *s = new_step(g, on_host ? STEP_HOST_TEST : STEP_KERNEL_TEST, at);
  if (at->least > 0) s->x = (place){IN_VALUES, 0, 0};
  else s->x = on_host ? host_element(g, at->readable) : array_element(g, at->readable & kernel_arrays(g, at));
  s->mask = s->number = 1;
  s->flag = one_in(g, 2);
  note_sending(at, 1, 1);
  return s;
}

static step *copy_among(generator *g, site *at, unsigned targets, unsigned sources) {
  const place to = array_start(g, at->writable & targets);
  const place from = array_start(g, at->readable & sources & ~array_bit(to));
  if (to.kind == NOWHERE || from.kind == NOWHERE) return generate_kernel(g, at);
  step *s = new_step(g, STEP_COPY, at);
  s->y = written(g, to);
  s->x = from;
  s->number = one_in(g, 3) ? draw(g, (int)g->program->elements) : g->program->elements;
  return s;
}

/* A device must stage the heap, and the second copy may be in another segment than the first. */
static step *relay_through_heap(generator *g, site *at) {
  const unsigned heap = 1U << (FIRST_HEAP_ARRAY + draw(g, ARRAYS - FIRST_HEAP_ARRAY));
  step *pipe = new_step(g, STEP_PIPE, at);
  add_child(pipe, copy_among(g, at, heap, ALL_ARRAYS));
  if (!at->one_segment) add_child(pipe, generate_move(g, STEP_CONTINUES_ON, at));
  add_child(pipe, copy_among(g, at, ALL_ARRAYS, heap));
  return pipe;
}

step *generate_copy(generator *g, site *at) {
  return one_in(g, 4) ? relay_through_heap(g, at) : copy_among(g, at, ALL_ARRAYS, ALL_ARRAYS);
}

step *generate_into(generator *g, site *at) {
  if (at->least == 0 || !at->writable) return generate_combine(g, at);
  step *s = new_step(g, STEP_INTO, at);
  s->y = written(g, array_element(g, at->writable));
  return s;
}

step *generate_bulk(generator *g, site *at) {
  const place target = array_start(g, at->writable & kernel_arrays(g, at));
  if (is_device(g->machine, at->scheduler) || target.kind == NOWHERE) return generate_kernel(g, at);
  step *s = new_step(g, STEP_BULK, at);
  s->y = written(g, target);
  s->number = g->program->elements;
  return s;
}
