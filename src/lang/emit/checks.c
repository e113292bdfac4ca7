/* For check=on: sends each access through the functions of jit/check_prelude.h, which return where its bytes are. */
#include "lang/effects/effects.h"
#include "lang/emit/emitter.h"

#include <string.h>

/* ---- Sites ---- */

static int add_site(emitter *x, const lexeme *first, const lexeme *end, size_t element_size) {
  text_buffer *sites = &x->out->sites;
  if (sites->size / sizeof(checked_site) == MAX_CHECK_SITES) return MAX_CHECK_SITES;
  const checked_site site = {lexemes_spell(x->job, first, end), first->file, first->line, element_size};
  text_add_bytes(sites, &site, sizeof site);
  return (int)(sites->size / sizeof site);
}

/* What the C library does is blamed on the call. */
static const char *site_of(emitter *x, const expr *e, size_t element_size) {
  if (x->function->from == ORIGIN_LIBRARY) return "cx_state.call_site";
  return TEXT(x, "%d", add_site(x, e->first, e->end, element_size));
}

/* ---- Locals ---- */

static bool is_local(const expr *whole) {
  return whole->kind != EXPR_DEREF && whole->type->kind != TYPE_FUNCTION &&
         (whole->kind != EXPR_VARIABLE || whole->symbol->kind != SYMBOL_STATIC);
}

static int depth_of(const each_loop *each) { return each ? 1 + depth_of(each->outer) : 0; }

typedef struct symbol_search {
  const symbol *variable;
  bool is_found;
} symbol_search;

static bool find_fold(const stmt *s, void *context) {
  symbol_search *search = context;
  search->is_found |= s->each && s->each->fold && s->each->fold->accumulator == search->variable;
  return true;
}

static bool is_accumulator(emitter *x, const symbol *s) {
  symbol_search search = {s, false};
  for (const field_info *result = x->program->kernel->results; result->name; ++result)
    search.is_found |= x->function == x->program->iteration && token_is(s->name->t, result->name);
  if (x->program->has_each) visit_tree(x->job, x->function->body, find_fold, NULL, &search);
  return search.is_found;
}

/* Whether the rounds of a CX_EACH around this point share it. A device refuses one that assigns a shared scalar. */
static bool is_shared_by_rounds(const emitter *x, const expr *whole) {
  if (whole->kind != EXPR_VARIABLE || whole->symbol->kind != SYMBOL_LOCAL) return false;
  return depth_of(x->each) > depth_of(whole->symbol->each) && (!is_scalar(whole->type) || whole->symbol->is_addressed);
}

/* Declares a pointer to the local that carries its number, and returns its name. */
static const char *declare_object(emitter *x, const char *local, const expr *whole) {
  const symbol *s = is_place(whole) ? whole->symbol : NULL;
  const bool has_name = s && s->kind == SYMBOL_LOCAL && s->name->id == ID_NAME;
  const char *pointer = TEXT(x, "o%d", ++x->name_count);
  text_printf(&x->out->locals, "  CX_OBJECT(%s, %s, %d, %s);\n", pointer, local,
              has_name ? add_site(x, s->name, s->name + 1, 0) : 0,
              has_name && is_accumulator(x, s) ? "CX_FOLDED" : TEXT(x, "%d", depth_of(s ? s->each : x->each)));
  return pointer;
}

static place emit_object(emitter *x, const expr *whole) {
  place p = emit_place(x, whole);
  symbol *s = is_place(whole) ? whole->symbol : NULL;
  if (s && !s->emitted->object) s->emitted->object = declare_object(x, p.variable, whole);
  p.root = p.address = s ? s->emitted->object : declare_object(x, p.variable, whole);
  p.variable = NULL;
  return p;
}

/* ---- Subscripts ---- */

static bool is_decayed_array(const expr *e) {
  return e->kind == EXPR_ADDRESS && e->a->type->kind == TYPE_ARRAY && e->type->base != e->a->type;
}

static bool has_length(const ctype *array) { return array->length_variable || array->length != UNKNOWN_LENGTH; }

static void find_assignment(expr *e, void *context) {
  symbol_search *search = context;
  search->is_found |= is_store(e) && e->a->kind == EXPR_VARIABLE && e->a->symbol == search->variable;
}

/* C ignores the first length of a parameter, so only a kernel's own are held to it, unless the body moves them. */
static bool is_shaped_parameter(emitter *x, symbol *s) {
  if (x->function != x->program->iteration || !s->type_as_declared || s->type_as_declared->kind != TYPE_ARRAY)
    return false;
  if (s->emitted->is_searched) return s->emitted->keeps_shape;
  symbol_search search = {s, s->is_addressed};
  visit_expressions(x->job, x->function->body, find_assignment, &search);
  s->emitted->is_searched = true;
  return s->emitted->keeps_shape = !search.is_found && has_length(s->type_as_declared);
}

/* The array that a pointer starts, if subscripts must stay in it. A member of one element may head a longer block. */
static const ctype *array_at(emitter *x, const expr *pointer) {
  const expr *a = pointer->a;
  if (pointer->kind == EXPR_LOAD && a->kind == EXPR_VARIABLE)
    return is_shaped_parameter(x, a->symbol) ? a->symbol->type_as_declared : NULL;
  if (!is_decayed_array(pointer) || !has_length(a->type)) return NULL;
  return a->kind == EXPR_MEMBER && a->type->length <= 1 ? NULL : a->type;
}

static const expr *without_offsets(const expr *pointer) {
  while (pointer->kind == EXPR_OFFSET) pointer = pointer->a;
  return pointer;
}

static const char *length_text(emitter *x, const ctype *array) {
  return array->length_variable ? local_name(x, array->length_variable) : TEXT(x, "%ldL", (long)array->length);
}

static const char *size_text(emitter *x, const ctype *t) {
  if (!has_variable_size(t)) return TEXT(x, "%zuL", size_of(t));
  return TEXT(x, "%s * %s", length_text(x, t), size_text(x, t->base));
}

/* `offset` is in bytes. */
static void emit_subscript_check(emitter *x, const ctype *array, const char *offset, const char *site) {
  emit_line(x, "cx_check_subscript(%s, %s, %s, %s);", offset, size_text(x, array->base), length_text(x, array), site);
}

/* ---- Places ---- */

typedef struct access_path {
  const char *site;
  bool needs_root; /* subscripts alone do not keep it inside a variable */
} access_path;

typedef struct traced_pointer {
  const char *root, *start;
  const char *offset; /* in bytes from `start` */
} traced_pointer;

static place emit_path(emitter *x, const expr *e, const access_path *path);

static traced_pointer emit_pointer(emitter *x, const expr *e, const access_path *path) {
  if (e->kind == EXPR_OFFSET) {
    traced_pointer p = emit_pointer(x, e->a, path);
    p.offset = kept(x, &long_type, TEXT(x, "%s + %s * %zuL", p.offset, emit_value(x, e->b), size_of(e->stride)));
    return p;
  }
  if (e->kind == EXPR_CONVERT && e->a->type->kind == TYPE_POINTER) return emit_pointer(x, e->a, path);
  if (is_decayed_array(e)) {
    const place array = emit_path(x, e->a, path);
    return (traced_pointer){array.root, array.address, "0L"};
  }
  const char *value = kept(x, &byte_pointer_type, emit_value(x, e));
  return (traced_pointer){value, value, "0L"};
}

static place emit_path(emitter *x, const expr *e, const access_path *path) {
  if (e->kind == EXPR_MEMBER) return member_place(x, emit_path(x, e->a, path), e);
  if (e->kind != EXPR_DEREF) {
    if (path->needs_root && is_local(e)) return emit_object(x, e);
    place p = emit_place(x, e);
    p.root = path->needs_root ? p.address : NULL;
    return p;
  }
  const traced_pointer pointer = emit_pointer(x, e->a, path);
  const ctype *array = array_at(x, without_offsets(e->a));
  if (array) emit_subscript_check(x, array, pointer.offset, path->site);
  place p = pointed_place(x, e, TEXT(x, "(%s + %s)", pointer.start, pointer.offset));
  p.root = pointer.root;
  return p;
}

/* The variable or value that the place certainly lies in, once its subscripts have been checked; or NULL. */
static const expr *holder_of(emitter *x, const expr *e) {
  e = whole_of(e);
  if (e->kind != EXPR_DEREF) return e;
  const expr *start = without_offsets(e->a);
  return is_decayed_array(start) && array_at(x, start) ? holder_of(x, start->a) : NULL;
}

/* The functions of parse/kernel.c reach the arguments and the accumulators, which the library has placed. */
static bool is_librarys_access(const emitter *x, const expr *whole) {
  if (x->function == x->program->run || x->function == x->program->store) return true;
  const expr *start = whole->kind == EXPR_DEREF ? without_offsets(whole->a) : whole;
  if (is_decayed_array(start)) return is_librarys_access(x, whole_of(start->a));
  return start->kind == EXPR_LOAD && start->a->kind == EXPR_VARIABLE && start->a->symbol->kind == SYMBOL_LOCAL &&
         token_starts_with(start->a->symbol->name->t, "__cx_");
}

place emit_checked_place(emitter *x, const expr *e) {
  const expr *whole = whole_of(e);
  if (whole->kind == EXPR_DEREF ? is_librarys_access(x, whole) : !is_shared_by_rounds(x, whole))
    return emit_place(x, e);
  const expr *holder = holder_of(x, e);
  const access_path path = {site_of(x, e, size_of(whole->type)), !holder || is_shared_by_rounds(x, holder)};
  place p = emit_path(x, e, &path);
  p.site = path.site;
  p.is_in_local = holder != NULL;
  return p;
}

static place emit_address(emitter *x, const expr *e) {
  if (e->kind == EXPR_MEMBER) return member_place(x, emit_address(x, e->a), e);
  return is_local(e) ? emit_object(x, e) : emit_place(x, e);
}

const char *emit_address_of(emitter *x, const expr *e) {
  const bool is_tagged = x->checks && x->function != x->program->run && x->function != x->program->store;
  return (is_tagged ? emit_address(x, e) : emit_place(x, e)).address;
}

static const char *kind_of_load(const emitter *x, const ctype *t) {
  if (x->function->from == ORIGIN_LIBRARY && token_is(x->function->name->t, "memmove")) return "CX_LOAD_ANY";
  return t->kind == TYPE_RECORD ? "CX_LOAD_RECORD" : "CX_LOAD";
}

static const char *emit_touch(emitter *x, place p, size_t bytes, const char *kind) {
  const char *function = p.is_in_local ? "cx_touch_local" : "cx_touch";
  return kept(x, &byte_pointer_type,
              TEXT(x, "%s(%s, %s, %zu, %s, %s)", function, p.root, p.address, bytes, kind, p.site));
}

place emit_access_check(emitter *x, place p, bool loads, bool stores) {
  const size_t bytes = p.bit_field ? (size_t)(p.bit_field->first_bit + p.bit_field->width + 7) / 8 : size_of(p.type);
  if (!p.root || !bytes) return p;
  p.address = emit_touch(x, p, bytes, !stores ? kind_of_load(x, p.type) : loads ? "CX_MODIFY" : "CX_STORE");
  p.root = NULL;
  return p;
}

/* ---- Calls ---- */

static bool is_replaced(const symbol *function) {
  return is_primitive(function) && token_is_among(function->name->t, "memcpy memset malloc free");
}

const char *primitive_name(emitter *x, const symbol *function) {
  return TEXT(x, "%s%.*s", x->checks && is_replaced(function) ? "cx_checked_" : "", NAME_OF(function->name));
}

static const char *kind_of_primitive(const symbol *function) {
  if (token_starts_with(function->name->t, "cx_atomic_exchange")) return "CX_EXCHANGE";
  return token_starts_with(function->name->t, "cx_atomic_") ? "CX_UPDATE" : "CX_STORE";
}

const char *emit_argument(emitter *x, const expr *call, const expr *e) {
  const symbol *function = x->checks ? direct_callee(call) : NULL;
  if (!function || !is_primitive(function) || is_replaced(function) || e->type->kind != TYPE_POINTER)
    return emit_value(x, e);
  const size_t bytes = size_of(e->type->base);
  if (bytes == 1) return TEXT(x, "cx_text(%s)", emit_value(x, e));
  if (function->type->signature->is_variadic) return emit_value(x, e);
  const expr *given = e;
  while (given->kind == EXPR_CONVERT && given->a->type->kind == TYPE_POINTER) given = given->a;
  const expr pointee = {EXPR_DEREF, .type = e->type->base, .a = (expr *)given};
  const access_path path = {site_of(x, e, bytes), true};
  place p = emit_path(x, given->kind == EXPR_ADDRESS ? given->a : &pointee, &path);
  p.site = path.site;
  return emit_touch(x, p, bytes, kind_of_primitive(function));
}

void emit_site_of_call(emitter *x, const expr *call, const symbol *function) {
  if (!x->checks || function->from != ORIGIN_LIBRARY || x->function->from == ORIGIN_LIBRARY) return;
  const expr *e = call->b;
  while (e && e->type->kind != TYPE_POINTER) e = e->next;
  if (e) emit_line(x, "cx_state.call_site = %s;", site_of(x, call, 0));
}

/* ---- CX_EACH ---- */

void emit_checked_each(emitter *x, const each_loop *each) {
  const int depth = depth_of(each);
  const stmt *test = each->loop->body;
  if (!x->has_outer_depth) text_add(&x->out->locals, "  CX_OUTER_DEPTH;\n");
  x->has_outer_depth = true;
  emit_line(x, "cx_state.calls->begin_each(cx_depth + %d, %s, %d);", depth, local_name(x, each->index),
            add_site(x, each->index->name, each->index->name + 1, 0));
  emit_line(x, "for (;;) {");
  emit_line(x, "if (%s) {", emit_value(x, test->value));
  emit_line(x, "cx_state.calls->end_each(cx_depth + %d);", depth);
  emit_statement(x, test->body);
  emit_line(x, "}");
  emit_line(x, "cx_begin_round(cx_depth + %d, %s);", depth, local_name(x, each->index));
  x->each = each;
  for (const stmt *s = test->next; s; s = s->next) emit_statement(x, s);
  x->each = each->outer;
  emit_line(x, "}");
}

/* ---- The whole ---- */

void emit_checks_of_function(emitter *x) {
  x->has_outer_depth = false;
  if (x->checks && x->function == x->program->run) emit_line(x, "cx_begin_iteration();");
}

/* The library must then find the arguments where it put them. */
static bool points_into_arguments(const program *whole) {
  for (int k = 0; whole->kernel->params[k].name; ++k)
    if (is_copied_array(symbol_of_param(whole, k), &whole->kernel->params[k])) return true;
  return false;
}

void emit_check_entry(emitter *x) {
  text_buffer *out = &x->out->functions;
  const kernel_info *kernel = x->program->kernel;
  if (!points_into_arguments(x->program))
    text_printf(out, "#define CX_ARGS_TO_COPY %zu\n#define CX_ARGS_ALIGN %zu\n", kernel->args_size, kernel->args_align);
  text_add(out, "void *cx_native_check_state(void) {\n  static const cx_constant constants[] = {");
  for (const symbol *s = x->program->reached; s; s = s->next_reached)
    if (s->kind == SYMBOL_STATIC && s->emitted->image)
      text_printf(out, "{%s, %zu}, ", s->emitted->address, size_of(s->type) + s->extra_bytes);
  text_add(out, "{0, 0}};\n  cx_state.constants = constants;\n  return &cx_state;\n}\n");
}

void keep_sites(emitter *x, arena *memory) {
  const text_buffer *found = &x->out->sites;
  if (found->failed) job_out_of_memory(x->job);
  checked_site *sites = job_keep(x->job, memory, found->data, found->size);
  x->checks->has_rounds = x->program->has_each;
  x->checks->sites = sites;
  x->checks->site_count = (int)(found->size / sizeof *sites);
  for (checked_site *site = sites; site < sites + x->checks->site_count; ++site) {
    site->text = job_keep_text(x->job, memory, site->text);
    const char *slash = strrchr(site->file, '/');
    site->file = job_keep_text(x->job, memory, slash ? slash + 1 : site->file);
  }
}
