/* The iteration's own objects, and what each path through the program knows of them. */
#include "lang/effects/follower.h"

#include <string.h>

enum { MAX_CELLS = 512, SPARE_CELLS = 8, CELLS_PER_STEP = 8 };

term_id object_of(follower *f, const void *key, const symbol *variable) {
  const term_id id = make_term(f, (term){TERM_OBJECT, .value = (intptr_t)key});
  const bool is_static = variable && variable->kind == SYMBOL_STATIC;
  f->terms[id].object = (own_object){variable, is_static ? 0 : f->call_depth};
  return id;
}

static void make_room(follower *f, path *p, size_t capacity) {
  cell *cells = job_alloc(f->job, capacity * sizeof *cells);
  p->cells = p->cell_count ? memcpy(cells, p->cells, p->cell_count * sizeof *cells) : cells;
  p->capacity = capacity;
  take_steps(f, capacity);
}

path copy_path(follower *f, const path *p) {
  path copy = *p;
  make_room(f, &copy, p->cell_count + SPARE_CELLS);
  return copy;
}

/* ---- Reading ---- */

/* Starts at `likely`, since two paths keep most of their cells in one order. */
static const cell *find_cell(follower *f, const path *p, const cell *like, size_t likely) {
  for (size_t n = 0; n < p->cell_count; ++n) {
    const cell *c = &p->cells[(likely + n) % p->cell_count];
    if (n % CELLS_PER_STEP == CELLS_PER_STEP - 1) take_steps(f, 1);
    if (c->object == like->object && c->offset == like->offset && c->size == like->size &&
        c->is_pointer == like->is_pointer)
      return c;
  }
  return NULL;
}

/* Of the values that an initialiser gives to one place, the last counts. */
static term_id read_table(follower *f, const symbol *table, int64_t offset, const ctype *type) {
  term_id found = ANY_TERM;
  for (const initial_value *v = table->initial; v; v = v->next) {
    take_steps(f, 1);
    const int64_t begin = (int64_t)v->offset, size = (int64_t)size_of(v->type);
    if (begin - (int64_t)type->size >= offset || (!v->bit_field && begin + size <= offset)) continue;
    const bool is_it =
        begin == offset && size == (int64_t)type->size && !v->bit_field && v->value && v->value->kind == EXPR_INTEGER;
    found = is_it ? converted(f, constant_term(f, (int64_t)v->value->integer), type) : ANY_TERM;
  }
  return found;
}

static formula read_parts(follower *f, term_id object, int64_t offset, int64_t size) {
  const path *p = &f->here;
  cell *parts = job_alloc(f->job, (p->cell_count + 1) * sizeof *parts), *end = parts;
  take_steps(f, p->cell_count);
  for (size_t k = 0; k < p->cell_count; ++k) {
    const cell *c = &p->cells[k];
    if (c->object != object || c->offset < offset || c->offset + c->size - size > offset) continue;
    *end = *c;
    end++->offset -= offset;
  }
  return (formula){.parts = parts, .part_count = (size_t)(end - parts)};
}

bool is_untrusted(const follower *f, term_id object) {
  const untrusted_object *u = f->untrusted;
  while (u && u->object != object) u = u->next;
  return u != NULL;
}

/* A cell holds its number as the type that wrote it, which may have had the other sign. */
formula read_object(follower *f, term_id object, term_id offset, const ctype *type) {
  const symbol *variable = f->terms[object].object.variable;
  const term at = term_at(f, offset);
  if (at.kind != TERM_CONSTANT || at.value < 0 || type->kind == TYPE_REAL || is_untrusted(f, object))
    return (formula){0};
  if (variable && variable->kind == SYMBOL_STATIC)
    return (formula){.whole.number = is_integer(type) ? read_table(f, variable, at.value, type) : ANY_TERM};
  if (!is_scalar(type)) return read_parts(f, object, at.value, (int64_t)size_of(type));
  const cell wanted = {object, type->kind == TYPE_POINTER, at.value, (int64_t)type->size, {0}};
  const cell *c = find_cell(f, &f->here, &wanted, 0);
  if (!c || c->is_pointer) return (formula){.whole = c ? c->value : (scalar){0}};
  const term held = term_at(f, c->value.number);
  const bool has_its_type = (held.kind == TERM_WRAP || held.kind == TERM_ARGUMENT) && held.bits == type->bits &&
                            held.is_unsigned == type->is_unsigned;
  return (formula){.whole.number = has_its_type ? c->value.number : converted(f, c->value.number, type)};
}

/* ---- Writing ---- */

static bool says_something(const cell *c) { return (c->is_pointer ? c->value.base : c->value.number) != ANY_TERM; }

static void add_cell(follower *f, cell c) {
  path *p = &f->here;
  if (!says_something(&c) || p->cell_count == MAX_CELLS) return;
  if (p->cell_count == p->capacity) make_room(f, p, 2 * p->cell_count + SPARE_CELLS);
  p->cells[p->cell_count++] = c;
}

void write_object(follower *f, term_id object, term_id offset, int64_t size, const ctype *type, formula value) {
  const term at = term_at(f, offset);
  const bool is_placed = at.kind == TERM_CONSTANT && at.value >= 0 && at.value <= INT32_MAX && size > 0;
  path *p = &f->here;
  take_steps(f, p->cell_count / CELLS_PER_STEP);
  size_t kept = 0;
  for (size_t k = 0; k < p->cell_count; ++k) {
    const cell *c = &p->cells[k];
    if (c->object != object || (is_placed && (c->offset + c->size <= at.value || c->offset - size >= at.value)))
      p->cells[kept++] = *c;
  }
  p->cell_count = kept;
  if (!is_placed || !type || type->kind == TYPE_REAL) return;
  if (is_scalar(type)) add_cell(f, (cell){object, type->kind == TYPE_POINTER, at.value, size, value.whole});
  for (size_t k = 0; k < value.part_count; ++k) {
    cell part = value.parts[k];
    part.object = object;
    part.offset += at.value;
    add_cell(f, part);
  }
}

void forget_objects_of_calls(follower *f) {
  path *p = &f->here;
  size_t kept = 0;
  for (size_t k = 0; k < p->cell_count; ++k)
    if (f->terms[p->cells[k].object].object.call_depth <= f->call_depth) p->cells[kept++] = p->cells[k];
  p->cell_count = kept;
}

/* ---- Branches and loops ---- */

path split_path(follower *f, term_id condition) {
  f->here.is_inexact |= condition == ANY_TERM;
  path other = copy_path(f, &f->here);
  other.guard = combine(f, TERM_WHEN, negation(f, condition), other.guard);
  f->here.guard = combine(f, TERM_WHEN, condition, f->here.guard);
  return other;
}

static term_id joined(follower *f, term_id a, term_id guard_of_a, term_id b, term_id guard_of_b) {
  if (a == b) return a;
  const term_id first = combine(f, TERM_WHEN, guard_of_a, a);
  return combine(f, TERM_EITHER, first, combine(f, TERM_WHEN, guard_of_b, b));
}

void join_path(follower *f, path other) {
  path *p = &f->here;
  if (other.guard == NO_TERM) return;
  if (p->guard == NO_TERM) {
    *p = copy_path(f, &other);
    return;
  }
  size_t kept = 0;
  for (size_t k = 0; k < p->cell_count; ++k) {
    cell c = p->cells[k];
    const cell *twin = find_cell(f, &other, &c, k);
    if (!twin) continue;
    c.value.base = joined(f, c.value.base, p->guard, twin->value.base, other.guard);
    c.value.number = joined(f, c.value.number, p->guard, twin->value.number, other.guard);
    if (says_something(&c)) p->cells[kept++] = c;
  }
  p->cell_count = kept;
  p->guard = combine(f, TERM_EITHER, p->guard, other.guard);
  p->is_inexact |= other.is_inexact;
}

bool widen_path(follower *f, path *head) {
  if (f->here.guard == NO_TERM) return false;
  bool has_changed = false;
  size_t kept = 0;
  for (size_t k = 0; k < head->cell_count; ++k) {
    cell c = head->cells[k];
    const cell *later = find_cell(f, &f->here, &c, k);
    if (!later || later->value.base != c.value.base) c.value.base = ANY_TERM;
    if (!later || later->value.number != c.value.number) c.value.number = ANY_TERM;
    has_changed |= c.value.base != head->cells[k].value.base || c.value.number != head->cells[k].value.number;
    if (says_something(&c)) head->cells[kept++] = c;
  }
  head->cell_count = kept;
  return has_changed;
}
