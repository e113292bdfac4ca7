#include "roots.h"

#include "initialisers.h"

#include <string.h>

static const char kernel_prefix[] = "cx_kernel_of_", function_prefix[] = "cx_function_of_";

/* Places in the initialisers of cexec/detail/. Compiled programs hold these layouts, so they never change. */
enum { KERNEL_KIND = 1, KERNEL_NAME = 3, KERNEL_INDICES = 6, KERNEL_BODY, KERNEL_PARAMS = 9, KERNEL_RESULTS };
enum { FUNCTION_ROLE = 1, FUNCTION_NAME = 3 };
enum { FIELD_NAME, FIELD_TYPE_NAME, FIELD_REDUCER, FIELD_SHAPE = 7 };

bool may_have_roots(const char *preprocessed) {
  return strstr(preprocessed, kernel_prefix) || strstr(preprocessed, function_prefix);
}

/* ---- Fields ---- */

/* The initialiser of the object that `use` names, or NULL. */
static const lexeme *initialiser_of(const source *text, const lexeme *use) {
  const declared_name *declared = token_map_find(&text->names, use->t);
  if (!declared || !declared->ordinary) return NULL;
  const declaration *d = declared->ordinary->by;
  for (const lexeme *l = d->first; l < d->end; l = lexeme_skip(l))
    if (tokens_equal(l->t, use->t)) return initialiser_after(l);
  return NULL;
}

static const field_info *read_fields(job *j, const source *text, const lexeme *list_name) {
  const lexeme *list = initialiser_of(text, list_name);
  field_info *fields = job_alloc(j, (MAX_PARAMS + 1) * sizeof *fields);
  for (int k = 0; list && k < MAX_PARAMS; ++k) {
    const lexeme *field = element(list, k);
    const char *type_name = field->id == '{' ? stringised(j, element(field, FIELD_TYPE_NAME)) : NULL;
    if (!type_name) break;
    fields[k] = (field_info){.name = stringised(j, element(field, FIELD_NAME)),
                             .type_name = type_name,
                             .reducer = stringised(j, element(field, FIELD_REDUCER)),
                             .shape = stringised(j, element(field, FIELD_SHAPE))};
  }
  return fields;
}

/* ---- Descriptors. Each function returns whether it found one. ---- */

static bool read_kernel_text(job *j, const source *text, const lexeme *members, kernel_info *kernel) {
  const token kind = element(members, KERNEL_KIND)->t;
  *kernel = (kernel_info){.kind = token_is(kind, "CX_KIND_FOR_")      ? CX_KIND_FOR_
                                  : token_is(kind, "CX_KIND_REDUCE_") ? CX_KIND_REDUCE_
                                                                      : CX_KIND_THEN_,
                          .name = stringised(j, element(members, KERNEL_NAME)),
                          .indices = stringised(j, element(members, KERNEL_INDICES)),
                          .body = stringised(j, element(members, KERNEL_BODY)),
                          .params = read_fields(j, text, element(members, KERNEL_PARAMS)),
                          .results = read_fields(j, text, element(members, KERNEL_RESULTS))};
  if (!kernel->name || !kernel->indices || !kernel->body) return false;
  for (const char *cursor = kernel->indices; *cursor;) kernel->rank += next_token(&cursor).kind == TOKEN_NAME;
  return kernel->rank <= 3;
}

/* The kernel uses what algorithm/element_text.c does. */
static bool read_function_text(job *j, const lexeme *array, kernel_info *kernel) {
  static const field_info pointer[] = {{.name = "cx_p", .type_name = "void *"}, {.name = NULL}};
  const lexeme *members = array + 1;
  const char *name = members->id == '{' ? stringised(j, element(members, FUNCTION_NAME)) : NULL;
  if (!name) return false;
  const char *body =
      token_is(element(members, FUNCTION_ROLE)->t, "CX_ROLE_REDUCER_")
          ? job_print(j, "{ cx_element_of_%s_ *cx_sum = cx_p; *cx_sum = cx_combine_%s(*cx_sum, cx_identity_%s(0)); }",
                      name, name, name)
          : job_print(j, "{ cx_test_of_%s_(cx_p, cx_p, cx_p); }", name);
  *kernel = (kernel_info){
      .kind = CX_KIND_THEN_, .name = name, .indices = "", .body = body, .params = pointer, .results = pointer + 1};
  return true;
}

static root *read_root(job *j, const source *text, const declaration *d) {
  for (const lexeme *l = d->first; l < d->end; l = lexeme_skip(l)) {
    const bool is_kernel = token_starts_with(l->t, kernel_prefix);
    const lexeme *members = is_kernel || token_starts_with(l->t, function_prefix) ? initialiser_after(l) : NULL;
    if (!members) continue;
    root *r = job_alloc(j, sizeof *r);
    if (is_kernel ? !read_kernel_text(j, text, members, &r->kernel) : !read_function_text(j, members, &r->kernel))
      return NULL;
    r->kind = is_kernel ? "kernel" : "function";
    const token name = (is_kernel ? element(members, KERNEL_NAME) : element(members + 1, FUNCTION_NAME))->t;
    r->has_escaped_name = memchr(name.text, '\\', name.length) != NULL;
    r->descriptor = d;
    r->descriptor_name = job_print(j, "%.*s", (int)l->t.length, l->t.text);
    return r;
  }
  return NULL;
}

root *find_roots(job *j, source_file *file, const source *text, compiler_facts compiler) {
  root *first = NULL, **end = &first;
  for (const declaration *d = text->first; d; d = d->next) {
    root *r = *end = read_root(j, text, d);
    if (!r) continue;
    end = &r->next;
    r->kernel.file = d->first->file;
    r->kernel.line = d->first->line;
    r->kernel.source = file;
    r->kernel.memo = &r->memo;
    r->kernel.compiler = compiler;
    r->kernel.compiler.pack = d->first->pack;
    r->kernel.is_only_text = true;
  }
  return first;
}
