/* The target's types and variables. A struct has members only so that it can be copied well: none is used by name. */
#include "base/heap.h"
#include "lang/emit/emitter.h"

#include <string.h>

static const char *integer_text(size_t size, bool is_unsigned) {
  static const char *const names[][2] = {{"signed char", "unsigned char"},
                                         {"short", "unsigned short"},
                                         {"int", "unsigned"},
                                         {"long", "unsigned long"},
                                         {"cx_int128", "cx_uint128"}};
  return names[__builtin_ctzl(size)][is_unsigned];
}

size_t emitted_alignment(const ctype *t) {
  t = innermost(t);
  return t->record ? t->record->align : t->size;
}

/* ---- Structs ---- */

/* Whether any compiler would put these members where they are, in a struct with the alignment that it has. */
static bool has_plain_layout(const record *r) {
  size_t end = 0;
  for (const member *m = r->members; m; m = m->next) {
    const ctype *element = innermost(m->type);
    if (!size_of(m->type)) continue;
    if (m->is_bit_field || element->kind == TYPE_OPAQUE || (is_number(element) && element->size > sizeof(long)))
      return false;
    if (emitted_alignment(element) > r->align || m->offset != round_up(end, emitted_alignment(element))) return false;
    end = m->offset + size_of(m->type);
  }
  return !r->is_union && end && round_up(end, r->align) == r->size;
}

/* Arrays are flat. One with no elements has one, since the target may not allow none. */
static const char *declaration_text(emitter *x, const ctype *t, size_t bytes, const char *name) {
  const ctype *element = innermost(t);
  if (t->kind != TYPE_ARRAY) return TEXT(x, "%s %s", type_text(x, t), name);
  if (element->kind == TYPE_OPAQUE) element = integer_type(element->size, true);
  return TEXT(x, "%s %s[%zu]", type_text(x, element), name, bytes ? bytes / size_of(element) : 1);
}

static const char *members_text(emitter *x, const record *r) {
  const size_t word = r->align < sizeof(long) ? r->align : sizeof(long);
  if (!has_plain_layout(r)) return TEXT(x, "%s words[%zu]; ", integer_text(word, true), r->size ? r->size / word : 1);
  size_t count = 0, length = 0;
  for (const member *m = r->members; m; m = m->next) ++count;
  const char **parts = job_alloc(x->job, count * sizeof *parts);
  count = 0;
  for (const member *m = r->members; m; m = m->next) {
    if (!size_of(m->type)) continue;
    parts[count] = declaration_text(x, m->type, size_of(m->type), TEXT(x, "m%zu", count));
    length += strlen(parts[count++]) + strlen("; ");
  }
  char *text = job_alloc(x->job, length + 1), *end = text;
  for (size_t k = 0; k < count; ++k) end = stpcpy(stpcpy(end, parts[k]), "; ");
  return text;
}

/* A GPU's compiler writes out each word of each copy, and a reduction makes many copies. That takes minutes for a few
 * kilobytes. */
static const char *large_accumulator_text(emitter *x, record *r) {
  const char *members = members_text(x, r), *name = TEXT(x, "$_t%d", ++x->name_count);
  text_printf(&x->out->types, "typedef struct CX_ALIGNED(%zu) %s { %sCX_COPIED_IN_A_LOOP(%s) } %s;\n", r->align, name,
              members, name, name);
  return r->emitted_name = name;
}

void note_accumulator_types(const program *whole) {
  whole->sums_type->record->is_accumulator = true;
  for (const member *m = whole->sums_type->record->members; m; m = m->next)
    if (m->type->kind == TYPE_RECORD) m->type->record->is_accumulator = true;
  for (int k = 0; whole->merge_element && whole->kernel->params[k].name; ++k) {
    const ctype *element =
        whole->kernel->params[k].reducer ? innermost(symbol_of_param(whole, k)->type->base) : &void_type;
    if (element->kind == TYPE_RECORD) element->record->is_accumulator = true;
  }
}

/* Types with one definition get one name, so the many copies of `double _Complex` can be assigned to one another. */
static const char *record_text(emitter *x, record *r) {
  if (r->emitted_name) return r->emitted_name;
  if (r->is_accumulator && r->size > MAX_SMALL_ACCUMULATOR_BYTES) return large_accumulator_text(x, r);
  const char *definition = TEXT(x, "struct CX_ALIGNED(%zu) { %s}", r->align, members_text(x, r));
  const char **name =
      token_map_enter(x->job, &x->records, (token){TOKEN_NAME, definition, strlen(definition)}, sizeof *name);
  if (!*name) {
    *name = TEXT(x, "$_t%d", ++x->name_count);
    text_printf(&x->out->types, "typedef %s %s;\n", definition, *name);
  }
  return r->emitted_name = *name;
}

const char *type_text(emitter *x, const ctype *t) {
  switch (t->kind) {
  case TYPE_VOID: return "void";
  case TYPE_POINTER: return "char *";
  case TYPE_REAL: return is_long_double(t) ? "cx_long_double" : t->size == sizeof(float) ? "float" : "double";
  default: return t->record ? record_text(x, t->record) : integer_text(t->size, t->is_unsigned);
  }
}

const char *accessed_type_text(emitter *x, const ctype *t) {
  if (t->kind == TYPE_POINTER) return "cx_ptr";
  if (!is_number(t) || t->size == 1 || t->size > sizeof(long)) return type_text(x, t);
  static const char *const names[][3] = {
      {"cx_i16", "cx_u16"}, {"cx_i32", "cx_u32", "cx_f32"}, {"cx_i64", "cx_u64", "cx_f64"}};
  return names[__builtin_ctzl(t->size) - 1][t->kind == TYPE_REAL ? 2 : t->is_unsigned];
}

/* ---- Locals ---- */

static const char *declare(emitter *x, const ctype *t, size_t bytes, size_t align) {
  const char *name = TEXT(x, "v%d", ++x->name_count);
  text_printf(&x->out->locals, "  %s", declaration_text(x, t, bytes, name));
  if (!is_scalar(t)) x->code.aggregate_bytes += bytes;
  if (align > emitted_alignment(t)) text_printf(&x->out->locals, " CX_ALIGNED(%zu)", align);
  text_add(&x->out->locals, ";\n");
  return name;
}

const char *local_name(emitter *x, symbol *s) { return local_name_of_part(x, s, storage_size(s->type)); }

const char *local_name_of_part(emitter *x, symbol *s, size_t bytes) {
  if (s->emitted && s->emitted->version == x->version) return s->emitted->name;
  const size_t align = align_of(s->type);
  const expr name = {.first = s->name, .end = s->name + 1};
  if (bytes == SIZE_MAX)
    refuse_expr(x->job, &name,
                "is a local array whose length has no bound; give it a constant length, or one such as "
                "`n < 16 ? n : 16`, or pass memory from cx_alloc");
  if (bytes > MAX_LOCAL_BYTES)
    refuse_expr(x->job, &name,
                "takes %zu bytes, and a local variable on a device at most %d; pass memory from cx_alloc", bytes,
                MAX_LOCAL_BYTES);
  s->emitted = job_alloc(x->job, sizeof *s->emitted);
  s->emitted->version = x->version;
  return s->emitted->name = declare(x, s->type, bytes, s->align > align ? s->align : align);
}

const char *new_local(emitter *x, const ctype *t) { return declare(x, t, size_of(t), 1); }

const char *kept(emitter *x, const ctype *t, const char *value) {
  if (t->kind == TYPE_VOID) return "";
  const char *name = new_local(x, t);
  emit_line(x, "%s = %s;", name, value);
  return name;
}
