/* Gives the follower a kernel's arguments, and bounds its work. */
#include "lang/effects/effects.h"
#include "lang/effects/follower.h"

enum { MAX_STEPS = 1 << 18, MAX_UNROLLED_NEST = 128, MAX_ARRAY_MEMBERS = 32 };

_Noreturn void stop_following(follower *f) { job_refuse(f->job, "", 0, "cannot be followed"); }

void take_steps(follower *f, size_t count) {
  f->steps += (int64_t)count;
  if (f->steps > MAX_STEPS) stop_following(f);
}

typedef struct argument {
  int param;
  term_id object;
  size_t start; /* in the argument struct */
} argument;

/* Writes the integers and pointers in one part of an argument. Of a union's members, only the last is followed. */
static void write_argument(follower *f, const argument *a, const ctype *t, size_t offset, const char *name) {
  take_steps(f, 1);
  if (++f->job->depth > MAX_DEPTH) stop_following(f);
  const int64_t at = (int64_t)(a->start + offset);
  formula value = {0};
  if (t->kind == TYPE_POINTER) {
    value.whole = (scalar){make_term(f, (term){TERM_POINTER, .value = at}), constant_term(f, 0)};
    f->terms[value.whole.base].pointer = (named_pointer){a->param, name};
  } else if (is_integer(t) && t->size <= sizeof(int64_t)) {
    value.whole.number = make_term(f, (term){TERM_ARGUMENT, (uint8_t)(8 * t->size), t->is_unsigned, .value = at});
  }
  if (is_scalar(t)) write_object(f, a->object, constant_term(f, (int64_t)offset), (int64_t)t->size, t, value);
  for (int64_t k = 0; t->kind == TYPE_ARRAY && t->base->kind != TYPE_REAL && k < t->length && k < MAX_ARRAY_MEMBERS;
       ++k)
    write_argument(f, a, t->base, offset + (size_t)k * size_of(t->base), job_print(f->job, "%s[%d]", name, (int)k));
  for (const member *m = t->kind == TYPE_RECORD ? t->record->members : NULL; m; m = m->next)
    if (!m->is_bit_field)
      write_argument(f, a, m->type, offset + m->offset,
                     m->name ? job_print(f->job, "%s.%.*s", name, NAME_OF(m->name)) : name);
  --f->job->depth;
}

static void write_param(follower *f, const symbol *param, scalar value) {
  write_object(f, object_of(f, param, param), constant_term(f, 0), (int64_t)param->type->size, param->type,
               (formula){.whole = value});
}

static void write_arguments(follower *f, const program *whole) {
  const kernel_info *kernel = whole->kernel;
  const symbol *param = whole->iteration->type->signature->params;
  for (int d = DIMENSIONS - kernel->rank; d < DIMENSIONS && param; ++d, param = param->next)
    write_param(f, param, (scalar){.number = make_term(f, (term){TERM_INDEX, .value = d})});
  for (int k = 0; kernel->params[k].name && param; ++k, param = param->next) {
    const field_info *field = &kernel->params[k];
    const bool is_array = is_copied_array(param, field);
    const argument a = {k, is_array ? object_of(f, field, NULL) : object_of(f, param, param), field->offset};
    if (is_array) write_param(f, param, (scalar){a.object, constant_term(f, 0)});
    else write_argument(f, &a, param->type, 0, field->name);
  }
  if (param) write_param(f, param, (scalar){object_of(f, whole, NULL), constant_term(f, 0)}); /* the accumulators */
}

typedef struct attempt {
  const program *whole;
  int64_t unrolled_nest;
  route_map *map;
  summed_loop *loops;
  kernel_accesses found;
  int loop_count;
} attempt;

static void follow_kernel(job *j, void *context) {
  attempt *a = context;
  follower f = {.job = j,
                .call_depth = 1,
                .rounds_left = a->unrolled_nest,
                .accesses = job_alloc(j, MAX_ACCESSES * sizeof *f.accesses),
                .sources = job_alloc(j, MAX_ACCESSES * sizeof(const expr *)),
                .loops = a->loops,
                .map = a->map};
  start_terms(&f);
  const untrusted_object *untrusted;
  do {
    untrusted = f.untrusted;
    forget_findings_since(&f, (findings){0});
    f.here = (path){.guard = constant_term(&f, 1)};
    write_arguments(&f, a->whole);
    follow_body(&f, a->whole->iteration);
  } while (f.untrusted != untrusted);
  for (size_t k = 0; k < f.access_count; ++k)
    f.accesses[k].text = lexemes_spell(j, f.sources[k]->first, f.sources[k]->end);
  a->found = finish_terms(&f);
  a->loop_count = f.loop_count;
}

kernel_summary summarise(job *j, const program *whole) {
  attempt a = {whole, 1, .loops = job_alloc(j, MAX_SUMMED_LOOPS * sizeof *a.loops)};
  follow_kernel(j, &a);
  return (kernel_summary){a.found, a.loops, a.loop_count};
}

bool follow_accesses(job *j, const program *whole, kernel_accesses *found, route_map *map) {
  if (map)
    *map = (route_map){.turns = job_alloc(j, MAX_TURNS * sizeof *map->turns),
                       .places = job_alloc(j, MAX_SITES * sizeof *map->places),
                       .sites = job_alloc(j, MAX_SITES * sizeof *map->sites)};
  attempt a = {whole, MAX_UNROLLED_NEST, .map = map};
  cx_status status = job_run(j->memory, NULL, follow_kernel, &a);
  a.unrolled_nest = 1;
  if (status == CX_ERR_COMPILE) status = job_run(j->memory, NULL, follow_kernel, &a);
  if (status == CX_ERR_NO_MEMORY) job_out_of_memory(j);
  *found = a.found;
  return status == CX_OK;
}
