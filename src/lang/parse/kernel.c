/* A kernel as C functions. Its descriptor is written out as text, which is then parsed like any other:
 *
 *   void NAME(const long index, ..., TYPE param, ..., struct __cx_sums *__cx_sums) {
 *     TYPE accumulator = __cx_sums->r0; ...
 *     BODY
 *   __cx_end:
 *     __cx_sums->r0 = accumulator; ...
 *   }
 *
 * and __cx_run, __cx_clear, __cx_merge, __cx_store, __cx_clear_element and __cx_merge_element for lang/lang.h. */
#include "lang/parse/parse.h"
#include "lang/parse/parser.h"

#include <cexec/detail/reducer.h>

#include <string.h>

typedef struct kernel_writer {
  const kernel_info *kernel;
  lexeme_builder builder;
} kernel_writer;

__attribute__((format(printf, 2, 3))) static void write_text(kernel_writer *w, const char *format, ...) {
  char *text = NULL;
  JOB_FORMAT(w->builder.job, format, text);
  lexemes_add_text(&w->builder, text, w->kernel->file, w->kernel->line);
}

/* ---- Reducers ---- */

#define EXPANDED(...) CX_TEXT_(__VA_ARGS__)
#define REDUCER_TEXT(op)                                                             \
  {                                                                                  \
#op, EXPANDED(cx_identity_##op(cx_like)), EXPANDED(cx_combine_##op(cx_a, cx_b)), \
        EXPANDED(CX_AFTER_ITERATION_(op, cx_a, cx_b))                                \
  }

reducer_text text_of_reducer(job *j, const char *name) {
  static const reducer_text builtins[] = {REDUCER_TEXT(CX_SUM), REDUCER_TEXT(CX_PRODUCT), REDUCER_TEXT(CX_MIN),
                                          REDUCER_TEXT(CX_MAX)};
  for (size_t k = 0; k < sizeof builtins / sizeof *builtins; ++k)
    if (strcmp(builtins[k].name, name) == 0) return builtins[k];
  return (reducer_text){name, job_print(j, "cx_identity_%s(cx_like)", name),
                        job_print(j, "cx_combine_%s(cx_a, cx_b)", name), "cx_b"};
}

/* ---- The text ---- */

static void write_types(kernel_writer *w) {
  const field_info *params = w->kernel->params, *results = w->kernel->results;
  for (size_t k = 0; params[k].name; ++k)
    write_text(w, "typedef __typeof__(%s) __cx_param_%zu;", params[k].type_name, k);
  for (size_t k = 0; results[k].name; ++k)
    write_text(w, "typedef __typeof__(%s) __cx_result_%zu;", results[k].type_name, k);
  write_text(w, "typedef struct __cx_sums {");
  for (size_t k = 0; results[k].name; ++k) write_text(w, "__cx_result_%zu r%zu;", k, k);
  write_text(w, "} __cx_sums_type;");
}

/* Only a CX_REDUCER takes such a type. Each copy of it costs a GPU memory, so the text makes as few as it can. */
static bool is_large(const field_info *result) { return type_size(result->type) > MAX_SMALL_ACCUMULATOR_BYTES; }

static void write_iteration(kernel_writer *w) {
  const kernel_info *kernel = w->kernel;
  write_text(w, "__attribute__((always_inline)) void __cx_iteration(");
  const char *cursor = kernel->indices;
  for (token t = next_token(&cursor); t.kind != TOKEN_END; t = next_token(&cursor))
    if (t.kind == TOKEN_NAME) write_text(w, "const long %.*s,", (int)t.length, t.text);
  for (size_t k = 0; kernel->params[k].name; ++k)
    write_text(w, "__cx_param_%zu %s %s,", k, kernel->params[k].name,
               kernel->params[k].shape ? kernel->params[k].shape : "");
  write_text(w, "struct __cx_sums *__cx_sums) {");
  for (size_t k = 0; kernel->results[k].name; ++k)
    write_text(w, "__cx_result_%zu %s = __cx_sums->r%zu;", k, kernel->results[k].name, k);
  w->builder.pack = kernel->compiler.pack;
  write_text(w, "{ %s } __cx_end:;", kernel->body);
  for (size_t k = 0; kernel->results[k].name; ++k)
    if (is_large(&kernel->results[k])) write_text(w, "__cx_sums->r%zu = %s;", k, kernel->results[k].name);
    else
      write_text(w, "{ __cx_result_%zu cx_b = %s, cx_a = __cx_sums->r%zu; __cx_sums->r%zu = %s; }", k,
                 kernel->results[k].name, k, k,
                 text_of_reducer(w->builder.job, kernel->results[k].reducer).after_iteration);
  write_text(w, "}");
}

static void write_run(kernel_writer *w) {
  static const char *const indices[] = {"", "col,", "row, col,", "plane, row, col,"};
  const field_info *params = w->kernel->params;
  write_text(w,
             "__attribute__((always_inline)) void __cx_run(char *args, long plane, long row, long col, void *sums) {");
  write_text(w, "__cx_iteration(%s", indices[w->kernel->rank]);
  for (size_t k = 0; params[k].name; ++k) {
    if (params[k].shape) write_text(w, "*(void **)(args + %zu),", params[k].offset);
    else write_text(w, "*(__cx_param_%zu *)(args + %zu),", k, params[k].offset);
  }
  write_text(w, "sums); }");
}

static void write_reducing(kernel_writer *w) {
  const field_info *results = w->kernel->results;
  job *j = w->builder.job;
  /* Inlined calls would not share their copies. */
  const char *attribute = w->kernel->results_size > MAX_SMALL_ACCUMULATOR_BYTES ? "noinline" : "always_inline";
  write_text(w, "__attribute__((%s)) void __cx_clear(struct __cx_sums *__cx_sums) {", attribute);
  for (size_t k = 0; results[k].name; ++k)
    write_text(w, "{ __cx_result_%zu *cx_like = 0; __cx_sums->r%zu = %s; }", k, k,
               text_of_reducer(j, results[k].reducer).identity);
  write_text(w, "} __attribute__((%s)) void __cx_merge(struct __cx_sums *__cx_sums, struct __cx_sums *__cx_later) {",
             attribute);
  for (size_t k = 0; results[k].name; ++k)
    if (is_large(&results[k]))
      write_text(w, "__cx_sums->r%zu = %s(__cx_sums->r%zu, __cx_later->r%zu);", k, results[k].reducer, k, k);
    else
      write_text(w, "{ __cx_result_%zu cx_a = __cx_sums->r%zu, cx_b = __cx_later->r%zu; __cx_sums->r%zu = %s; }", k, k,
                 k, k, text_of_reducer(j, results[k].reducer).combine);
  write_text(w, "} __attribute__((always_inline)) void __cx_store(struct __cx_sums *sums, void **slots) {");
  for (size_t k = 0; results[k].name; ++k) write_text(w, "*(__cx_result_%zu *)slots[%zu] = sums->r%zu;", k, k, k);
  write_text(w, "}");
}

/* From the text, which is all that cexec-cc has. */
static bool has_array_accumulator(const kernel_info *kernel) {
  const field_info *param = kernel->params;
  while (param->name && !param->reducer) ++param;
  return param->name != NULL;
}

static void write_reducing_of_elements(kernel_writer *w) {
  const field_info *params = w->kernel->params;
  job *j = w->builder.job;
  write_text(w, "__attribute__((always_inline)) void __cx_clear_element(int __cx_k, void *__cx_at) {");
  for (size_t k = 0; params[k].name; ++k)
    if (params[k].reducer)
      write_text(w, "if (__cx_k == %zu) { __cx_param_%zu *cx_like = __cx_at; *cx_like = %s; }", k, k,
                 text_of_reducer(j, params[k].reducer).identity);
  write_text(w,
             "} __attribute__((always_inline)) void __cx_merge_element(int __cx_k, void *__cx_at, void *__cx_later) {");
  for (size_t k = 0; params[k].name; ++k) {
    if (!params[k].reducer) continue;
    write_text(w, "if (__cx_k == %zu) { __cx_param_%zu *cx_to = __cx_at, *cx_from = __cx_later,", k, k);
    write_text(w, "cx_a = *cx_to, cx_b = *cx_from; *cx_to = %s; }", text_of_reducer(j, params[k].reducer).combine);
  }
  write_text(w, "}");
}

/* ---- The host's compiler recorded some sizes, which show whether the text was read in the same way ---- */

static symbol *named(parser *p, const char *name) {
  symbol *s = find_file_symbol(p, (token){TOKEN_NAME, name, strlen(name)});
  if (!s) refuse_syntax(p);
  return s;
}

static void check_size(parser *p, const field_info *field, const char *what, const ctype *t, size_t on_host) {
  if (size_of(sized(p, t)) == on_host) return;
  refuse_at(p, p->at, "%s`%s` has %zu bytes on the host, but %zu as the kernel reads its type; %s", what, field->name,
            on_host, size_of(t),
            p->user.text->is_whole_file ? "avoid compiler flags that change layouts"
                                        : "compile with cexec-cc, which sees every macro and pragma");
}

static void check_param(parser *p, const field_info *field, const ctype *t) {
  if (!field->shape) check_size(p, field, "", t, type_size(field->type));
  if (!field->shape && field->offset % align_of(t))
    refuse_at(p, p->at, "`%s` is not aligned; end the `#pragma pack` before the kernel", field->name);
  const ctype *pointee = field->shape ? t : t->kind == TYPE_POINTER ? completed(p, t->base) : &void_type;
  const bool has_size = pointee->kind != TYPE_VOID && pointee->kind != TYPE_FUNCTION && size_of(pointee);
  if (field->pointee_size && has_size) check_size(p, field, "an element of ", pointee, field->pointee_size);
}

static void check_fields(parser *p, const kernel_info *kernel, const ctype *sums) {
  for (size_t k = 0; kernel->params[k].name; ++k)
    check_param(p, &kernel->params[k], named(p, job_print(p->job, "__cx_param_%zu", k))->type);
  const member *m = sums->record->members;
  for (const field_info *result = kernel->results; result->name && m; ++result, m = m->next) {
    check_size(p, result, "", m->type, type_size(result->type));
    if (m->offset != result->offset)
      refuse_at(p, p->at, "`%s` is not aligned; end the `#pragma pack` before the kernel", result->name);
  }
}

/* ---- Parsing ---- */

static const ctype *plain_char(job *j, compiler_facts compiler) {
  ctype *t = job_alloc(j, sizeof *t);
  *t = *integer_type(1, (CHAR_MIN == 0) != compiler.has_other_char_sign);
  --t->rank; /* a third type, beside the signed and the unsigned one */
  return t;
}

const lexeme *made_up_name(parser *p, const char *text) {
  lexeme *name = NEW(p, lexeme);
  *name = (lexeme){.t = {TOKEN_NAME, text, strlen(text)}, .file = p->at->file, .line = p->at->line, .id = ID_NAME};
  return name;
}

program parse_kernel(job *j, parser_input *input) {
  const kernel_info *kernel = input->kernel;
  const bool reduces = kernel->kind == CX_KIND_REDUCE_, has_array = has_array_accumulator(kernel);
  kernel_writer w = {kernel, {.job = j, .list = &input->lexemes}};
  write_types(&w);
  write_iteration(&w);
  write_run(&w);
  if (reduces) write_reducing(&w);
  if (has_array) write_reducing_of_elements(&w);

  parser p = {.job = j,
              .compiler = kernel->compiler,
              .char_type = plain_char(j, kernel->compiler),
              .kernel = kernel,
              .spare_lexemes = &input->spare_lexemes};
  open_file_scope(&p, &p.user, input->user, input->is_parsed);
  open_file_scope(&p, &p.library, input->library, NULL);
  p.kernel_text = lexemes_finish(&w.builder);
  frame whole;
  enter_frame(&p, &whole, input->user->is_whole_file ? ORIGIN_COMPILER : ORIGIN_SHARED, p.kernel_text);
  while (p.at->id != ID_END) parse_declaration(&p);

  program result = {.kernel = kernel,
                    .iteration = named(&p, "__cx_iteration"),
                    .run = named(&p, "__cx_run"),
                    .clear = reduces ? named(&p, "__cx_clear") : NULL,
                    .merge = reduces ? named(&p, "__cx_merge") : NULL,
                    .store = reduces ? named(&p, "__cx_store") : NULL,
                    .clear_element = has_array ? named(&p, "__cx_clear_element") : NULL,
                    .merge_element = has_array ? named(&p, "__cx_merge_element") : NULL,
                    .sums_type = named(&p, "__cx_sums_type")->type};
  if (!kernel->is_only_text) check_fields(&p, kernel, result.sums_type);
  result.iteration->is_at_file_scope = false;
  result.iteration->name = made_up_name(&p, kernel->name);
  reach_from_entries(&p, &result, made_up_name(&p, "__cx_end"));
  result.accumulators = folds_of_kernel(&p, result.iteration);
  leave_frame(&p);
  result.has_each = p.has_each;
  result.misused_each = p.misused_each;
  return result;
}
