#include "backend/gpu/common_arguments.h"

#include "segment/footprint.h"

static const kernel_accesses *accesses_of(const draft *d, size_t k) {
  return &effects_of_kernel(d->kernels[k])->accesses;
}

/* ---- Arrays that an earlier kernel writes ---- */

static bool emit_written_array(draft *d, size_t first, size_t k, const kernel_access *own) {
  const char *pointer = accessed_pointer(own, d->steps[k]->args);
  for (size_t earlier = first; earlier < k && pointer; ++earlier) {
    const kernel_accesses *seen = accesses_of(d, earlier);
    for (const kernel_access *other = seen->list; other < seen->list + seen->count; ++other) {
      if (!other->writes || accessed_pointer(other, d->steps[earlier]->args) != pointer) continue;
      TEXT_NUMBERS(&d->code, " point(a, %zu, pointer_at(p.a%zu, %zu));", own->pointer_at, earlier, other->pointer_at);
      return true;
    }
  }
  return false;
}

/* ---- Numbers in subscripts, such as the length of a row ---- */

static bool is_whole_argument(const term *t) { return t->kind == TERM_ARGUMENT && (t->bits == 32 || t->bits == 64); }

static const field_info *parameter_around(const kernel_info *kernel, const term *t) {
  const field_info *found = NULL;
  for (const field_info *param = kernel->params; param->name && param->offset <= (size_t)t->value; ++param)
    found = param;
  return found;
}

/* The names must be equal too. Numbers that agree only by chance would make the code depend on the sizes. */
static bool is_same_number(const draft *d, size_t k, const term *own, size_t earlier, const term *other) {
  if (!is_whole_argument(other) || other->bits != own->bits) return false;
  const field_info *a = parameter_around(d->kernels[k], own), *b = parameter_around(d->kernels[earlier], other);
  return a && b && strcmp(a->name, b->name) == 0 && own->value - a->offset == other->value - b->offset &&
         memcmp((const char *)d->steps[k]->args + own->value, (const char *)d->steps[earlier]->args + other->value,
                own->bits / 8) == 0;
}

static void emit_number(draft *d, size_t first, size_t k, const term *own) {
  for (size_t earlier = first; earlier < k; ++earlier) {
    const kernel_accesses *seen = accesses_of(d, earlier);
    for (const term *other = seen->terms; other < seen->terms + seen->term_count; ++other) {
      if (!is_same_number(d, k, own, earlier, other)) continue;
      if (d->is_plain) TEXT_NUMBERS(&d->code, " take(%d, ", own->bits / 8);
      else TEXT_NUMBERS(&d->code, " take<%d>(", own->bits / 8);
      TEXT_NUMBERS(&d->code, "a, %zu, p.a%zu, %zu);", (size_t)own->value, earlier, (size_t)other->value);
      return;
    }
  }
}

void emit_common_arguments(draft *d, size_t first, size_t k) {
  if (k == first) return;
  const kernel_accesses *seen = accesses_of(d, k);
  bool shares_array = false;
  for (size_t n = 0; n < seen->count; ++n)
    if (is_first_through_its_pointer(seen->list, n)) shares_array |= emit_written_array(d, first, k, &seen->list[n]);
  for (const term *t = seen->terms; shares_array && t < seen->terms + seen->term_count; ++t)
    if (is_whole_argument(t)) emit_number(d, first, k, t);
}
