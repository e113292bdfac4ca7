#include "backend/cuda/translate.h"

#include "base/lexer.h"
#include "header/header.h"

#include <string.h>

/* ---- Digests ---- */

enum { PRINTS_BIT = 1, KNOWN_BIT = 2, TILES_BIT = 4 };

static digest digest_fields(digest d, const field_info *field) {
  for (; field->name; ++field) {
    const uint64_t layout[] = {field->type, field->offset};
    d = digest_add_text(digest_add_text(d, field->name), field->type_name);
    d = digest_add(digest_add_text(d, field->reducer ? field->reducer : ""), layout, sizeof layout);
  }
  return digest_add_text(d, "");
}

static digest digest_header(digest d, const included_header *header) {
  const char *const parts[] = {header->path,          header->text,           header->listed.names,
                               header->listed.values, header->standard.names, header->standard.values};
  for (size_t k = 0; k < sizeof parts / sizeof *parts; ++k) d = digest_add_text(d, parts[k]);
  return d;
}

/* Many headers print only in functions that no kernel calls. */
static bool may_print(const kernel_info *kernel) {
  arena memory = {0};
  const source_block *block = NULL;
  bool prints = resolve_headers(&kernel, 1, &memory, &block, NULL) != CX_OK || strstr(kernel->body, "printf");
  for (; block && !prints; block = block->next) prints = strstr(block->text, "printf");
  arena_free(&memory);
  return prints;
}

static digest compute_digest(const kernel_info *kernel) {
  const size_t shape[] = {(size_t)kernel->kind, kernel->args_size, kernel->args_align};
  digest d = digest_add(EMPTY_DIGEST, shape, sizeof shape);
  d = digest_add_text(digest_add_text(digest_add_text(d, kernel->name), kernel->indices), kernel->body);
  d = digest_fields(digest_fields(d, kernel->params), kernel->results);
  for (const source_block *block = kernel->source->blocks; block; block = block->next)
    d = block->header ? digest_header(d, block->header) : digest_add_text(d, block->text);
  const uint64_t prints = may_print(kernel) ? PRINTS_BIT : 0;
  const uint64_t tiles = strstr(kernel->body, "cx_gpu::tiled::") ? TILES_BIT : 0;
  return (digest){d.low | KNOWN_BIT, (d.high & ~(uint64_t)(PRINTS_BIT | TILES_BIT)) | KNOWN_BIT | prints | tiles};
}

digest kernel_digest(const kernel_info *kernel) {
  _Atomic uint64_t *low = kernel->memo->digest, *high = low + 1;
  digest d = {atomic_load_explicit(low, memory_order_relaxed), atomic_load_explicit(high, memory_order_relaxed)};
  if (d.low && d.high) return d;
  d = compute_digest(kernel);
  atomic_store_explicit(low, d.low, memory_order_relaxed);
  atomic_store_explicit(high, d.high, memory_order_relaxed);
  return d;
}

bool kernel_prints(const kernel_info *kernel) { return kernel_digest(kernel).high & PRINTS_BIT; }
bool kernel_takes_tiles(const kernel_info *kernel) { return kernel_digest(kernel).high & TILES_BIT; }

/* ---- Tokens ---- */

/* An unknown name, so that the compiler reports it in its place. A GPU would quietly compute in double. */
#define NO_LONG_DOUBLE "long_double_is_not_available_on_a_GPU"

/* Each pattern is a run of tokens. */
static const struct {
  const char *pattern, *replacement;
} rewrites[] = {
    {"((void *)0)", "nullptr"},
    {"long double", NO_LONG_DOUBLE},
    {"double long", NO_LONG_DOUBLE},
    {"({", "assert_and_statement_expressions_are_not_available_on_a_GPU({"},
    {"[static", "["},
    {"_Bool", "bool"},
    {"_Alignas", "alignas"},
    {"_Alignof", "alignof"},
    {"_Static_assert", "static_assert"},
    {"typeof", "cx_typeof"},
    {"__typeof__", "cx_typeof"},
    {"__typeof", "cx_typeof"},
    {"__inline", "inline"},
    {"__inline__", "inline"},
    {"__auto_type", "auto"},
    {"__fpclassifyl", "__fpclassify"},
    {"restrict", ""},
    {"__restrict", ""},
    {"__restrict__", ""},
    {"register", ""},
    {"_Noreturn", ""},
    {"__extension__", ""},
};

/* Ordinary names in C. */
static const char cpp_keywords[] = " catch class concept consteval constinit decltype delete explicit export friend "
                                   "mutable namespace new noexcept operator private protected public requires template "
                                   "this throw try typeid typename using virtual ";

/* Moves past `pattern` if the text starts with it. */
static bool skip_tokens(const char **cursor, const char *pattern) {
  const char *at = *cursor;
  for (token wanted = next_token(&pattern); wanted.kind != TOKEN_END; wanted = next_token(&pattern)) {
    if (!tokens_equal(next_token(&at), wanted)) return false;
  }
  *cursor = at;
  return true;
}

static bool is_long_double_literal(token t) {
  if (t.kind != TOKEN_NUMBER || (t.text[t.length - 1] | ' ') != 'l') return false;
  const bool hexadecimal = token_starts_with(t, "0x") || token_starts_with(t, "0X");
  return strcspn(t.text, hexadecimal ? "pP" : ".eE") < t.length;
}

static bool apply_rewrite(buffer *out, const char **cursor) {
  for (size_t k = 0; k < sizeof rewrites / sizeof *rewrites; ++k) {
    if (!skip_tokens(cursor, rewrites[k].pattern)) continue;
    buffer_add_text(out, rewrites[k].replacement);
    return true;
  }
  return false;
}

/* GCC spells DBL_MAX and its kin as ((double)1.79e+308L). */
static bool apply_double_constant(buffer *out, const char **cursor) {
  const char *at = *cursor;
  if (!skip_tokens(&at, "(double)")) return false;
  const token number = next_token(&at);
  if (!is_long_double_literal(number)) return false;
  buffer_add(out, number.text, number.length - 1);
  *cursor = at;
  return true;
}

/* Moves past the bracket that closes the one just read. */
static token last_before_closing(const char **cursor) {
  token last = {0};
  for (int depth = 1;;) {
    const token t = next_token(cursor);
    depth += token_nesting(t);
    if (depth == 0 || t.kind == TOKEN_END) return last;
    last = t;
  }
}

/* Replaces the selection of cexec/detail/atomic.h, which ends in cx_atomic_OP_int_, by the template cx_atomic_OP_. */
static bool apply_atomic(buffer *out, const char **cursor) {
  const char *at = *cursor;
  if (!skip_tokens(&at, "_Generic(")) return false;
  const token last = last_before_closing(&at);
  if (!token_starts_with(last, "cx_atomic_")) return false;
  buffer_add(out, last.text, last.length - strlen("int_"));
  *cursor = at;
  return true;
}

/* A compound literal, (type){...}, becomes type{...}. Parentheses after a name or a bracket are something else. */
static bool is_compound_literal(token before, const char *cursor) {
  if ((before.kind == TOKEN_NAME && !token_is(before, "return")) || token_nesting(before) < 0) return false;
  if (!skip_tokens(&cursor, "(")) return false;
  last_before_closing(&cursor);
  return skip_tokens(&cursor, "{");
}

static void add_token(buffer *out, token t) {
  if (is_long_double_literal(t)) buffer_add_text(out, NO_LONG_DOUBLE);
  else if (token_starts_with(t, "__builtin_")) buffer_print(out, "cx%.*s", (int)t.length - 1, t.text + 1);
  else buffer_print(out, "%s%.*s", token_is_among(t, cpp_keywords) ? "cx_name_" : "", (int)t.length, t.text);
}

static void add_code(buffer *out, const char *text) {
  token t = {0};
  for (const char *cursor = text;;) {
    const char *after = cursor;
    const token before = t;
    t = next_token(&after);
    if (t.kind == TOKEN_END) return;
    buffer_add(out, cursor, (size_t)(t.text - cursor));
    if (apply_rewrite(out, &cursor) || apply_double_constant(out, &cursor) || apply_atomic(out, &cursor)) {
      buffer_add_text(out, " ");
    } else {
      if (is_compound_literal(before, cursor)) buffer_add_text(out, " cx_literal");
      add_token(out, t);
      cursor = after;
    }
  }
}

/* ---- Kernels. Each is written on one line, so that every message names the line of its definition. ---- */

static void add_place(buffer *out, const char *file, int line) {
  buffer_print(out, "\n#line %d \"", line);
  for (; *file; ++file) buffer_add(out, strchr("\"\\\n", *file) ? "_" : file, 1);
  buffer_add_text(out, "\"\n");
}

static void add_type(buffer *out, const field_info *field) {
  buffer_add_text(out, "cx_type<");
  add_code(out, field->type_name);
  buffer_add_text(out, ">");
}

static void add_args(buffer *out, const kernel_info *kernel) {
  buffer_add_text(out, "struct cx_args { ::cx_gpu::gpu_space cx_space; ");
  for (size_t k = 0; kernel->params[k].name; ++k) {
    const field_info *param = &kernel->params[k];
    buffer_add_text(out, "cx_mutable<");
    add_type(out, param);
    buffer_print(out, "> cx_%zu; static_assert(sizeof cx_%zu == %zu, \"parameter %s has another size on the GPU\"); ",
                 k, k, type_size(param->type), param->name);
  }
  buffer_print(out, "}; static_assert(sizeof(cx_args) == %zu && alignof(cx_args) == %zu, ", kernel->args_size,
               kernel->args_align);
  buffer_add_text(out, "\"the parameters have another layout on the GPU\"); ");
}

static void add_sums(buffer *out, const field_info *results) {
  const size_t count = field_count(results);
  buffer_add_text(out, "struct cx_sums { ");
  for (size_t k = 0; k < count; ++k) {
    const char *reducer = results[k].reducer;
    const bool is_builtin = strncmp(reducer, "CX_", strlen("CX_")) == 0;
    buffer_print(out, "::cx_gpu::%s<", is_builtin ? reducer : "own_reducer");
    add_type(out, &results[k]);
    if (!is_builtin) buffer_print(out, ", cx_identity_%s, cx_combine_%s", reducer, reducer);
    buffer_print(out, "> cx_%zu; ", k);
  }
  buffer_add_text(out, "void merge(const cx_sums &other) { ");
  for (size_t k = 0; k < count; ++k) buffer_print(out, "cx_%zu.merge(other.cx_%zu); ", k, k);
  buffer_add_text(out, "} void store(void *const *slots) const { ");
  for (size_t k = 0; k < count; ++k) buffer_print(out, "::cx_gpu::store(slots[%zu], cx_%zu); ", k, k);
  buffer_add_text(out, "} }; ");
}

static void add_declarations(buffer *out, const field_info *field, const char *before_name) {
  for (; field->name; ++field) {
    buffer_add_text(out, ", ");
    add_type(out, field);
    buffer_add_text(out, before_name);
    add_code(out, field->name);
  }
}

static void add_body(buffer *out, const kernel_info *kernel) {
  buffer_add_text(out, "static __forceinline__ void cx_body(int");
  const char *cursor = kernel->indices;
  for (token t = next_token(&cursor); t.kind != TOKEN_END; t = next_token(&cursor)) {
    if (t.kind != TOKEN_NAME) continue;
    buffer_add_text(out, ", const long ");
    add_token(out, t);
  }
  add_declarations(out, kernel->params, " ");
  add_declarations(out, kernel->results, " &");
  buffer_add_text(out, ") { ");
  add_code(out, kernel->body);
  buffer_add_text(out, " } ");
}

static void add_run(buffer *out, const kernel_info *kernel) {
  static const char *const indices[] = {"", ", col", ", row, col", ", plane, row, col"};
  buffer_print(out, "static __forceinline__ void cx_run(cx_args &args%s%s) { cx_body(0%s",
               kernel->rank ? ", long plane, long row, long col" : "",
               kernel->kind == CX_KIND_REDUCE_ ? ", cx_sums &sums" : "", indices[kernel->rank]);
  for (size_t k = 0; kernel->params[k].name; ++k) buffer_print(out, ", args.cx_%zu", k);
  for (size_t k = 0; kernel->results[k].name; ++k) buffer_print(out, ", ::cx_gpu::lend(sums.cx_%zu)", k);
  buffer_add_text(out, "); } ");
}

static void add_kernel(buffer *out, const kernel_info *kernel, size_t number) {
  add_place(out, kernel->file, kernel->line);
  buffer_print(out, "struct cx_kernel_%zu { ", number);
  add_args(out, kernel);
  if (kernel->kind == CX_KIND_REDUCE_) add_sums(out, kernel->results);
  add_body(out, kernel);
  add_run(out, kernel);
  buffer_add_text(out, "};\n");
}

/* What the kernels from the file of kernels[0] see. programs_check_kernel says why a header is refused. */
static void add_shared(buffer *out, const kernel_info *const *kernels, size_t count) {
  arena memory = {0};
  const source_block *block = NULL;
  const cx_status status = resolve_headers(kernels, count, &memory, &block, NULL);
  if (status == CX_ERR_NO_MEMORY) out->failed = true;
  else if (status != CX_OK) buffer_add_text(out, "\n#error a header is refused\n");
  for (; block; block = block->next) {
    add_place(out, block->file, block->line);
    add_code(out, block->text);
  }
  arena_free(&memory);
}

void translate_kernels(buffer *out, const kernel_info *const *kernels, size_t count) {
  for (size_t n = 0; n < count; ++n) {
    /* A file and a kernel are each written once, and named after their first use. */
    size_t file = 0, kernel = 0;
    while (kernels[file]->unit != kernels[n]->unit) ++file;
    while (kernels[kernel] != kernels[n]) ++kernel;
    buffer_print(out, "namespace cx_c::cx_file_%zu {", file);
    if (file == n) add_shared(out, kernels + n, count - n);
    if (kernel == n) add_kernel(out, kernels[n], n);
    buffer_print(out, "}\nusing K%zu = cx_c::cx_file_%zu::cx_kernel_%zu;\n", n, file, kernel);
  }
}
