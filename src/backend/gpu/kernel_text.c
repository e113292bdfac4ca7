#include "backend/gpu/kernel_text.h"

#include "base/error.h"
#include "base/lexer.h"
#include "header/header.h"

#include <string.h>

/* ---- Digests ---- */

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

static digest compute_digest(const kernel_info *kernel) {
  const size_t shape[] = {(size_t)kernel->kind, kernel->args_size, kernel->args_align, kernel->results_size};
  digest d = digest_add(EMPTY_DIGEST, shape, sizeof shape);
  d = digest_add_text(digest_add_text(digest_add_text(d, kernel->name), kernel->indices), kernel->body);
  d = digest_fields(digest_fields(d, kernel->params), kernel->results);
  for (const source_block *block = kernel->source->blocks; block; block = block->next)
    d = block->header ? digest_header(d, block->header) : digest_add_text(d, block->text);
  return (digest){d.low | 1, d.high | 1}; /* zero means unknown */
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

/* ---- Cost, estimated from the tokens ---- */

enum { LOOP_ROUNDS = 8, MAX_WEIGHED_LOOPS = 4, MAX_CALL_DEPTH = 16, MAX_COST = 1 << 24 };
enum { DIVISION_COST = 8, LIBRARY_CALL_COST = 32 };

static const char operators[] = "+ - * & | ^ ~ ! << >> < > <= >= == != && || ? [ -> ++ -- += -= *= &= |= ^= <<= >>=";
static const char cheap_calls[] = "if switch return sizeof _Generic abs labs llabs fabs fabsf fmin fminf fmax fmaxf "
                                  "fma fmaf floor floorf ceil ceilf copysign copysignf";

typedef struct defined_function {
  token name;
  const char *body; /* after its opening brace */
  int64_t cost;     /* 0 until it is first called */
} defined_function;

typedef struct function_list {
  defined_function *at;
  size_t count;
} function_list;

/* Adds a defined_function for each NAME(...) { at the top level of `text`. */
static void find_functions(const char *text, text_buffer *found) {
  token before = {0}, name = {0};
  int depth = 0;
  for (token t; (t = next_token(&text)).kind != TOKEN_END; before = t) {
    if (depth == 0 && token_is(t, "(")) name = before;
    if (depth == 0 && token_is(t, "{") && token_is(before, ")"))
      text_add_bytes(found, &(defined_function){name, text, 0}, sizeof(defined_function));
    depth += token_nesting(t);
  }
}

static int64_t block_cost(const char *cursor, function_list functions, int call_depth);

static int64_t call_cost(token name, function_list functions, int call_depth) {
  for (size_t k = 0; k < functions.count; ++k) {
    defined_function *f = &functions.at[k];
    if (!tokens_equal(f->name, name)) continue;
    if (f->cost) return f->cost;
    f->cost = LIBRARY_CALL_COST; /* what a recursive call then counts */
    if (call_depth < MAX_CALL_DEPTH) f->cost = 1 + block_cost(f->body, functions, call_depth + 1);
    return f->cost;
  }
  return token_is_among(name, cheap_calls) || token_starts_with(name, "__builtin_") ? 1 : LIBRARY_CALL_COST;
}

/* Up to the brace that closes the block, or the end of the text. */
static int64_t block_cost(const char *cursor, function_list functions, int call_depth) {
  int loop_depths[MAX_WEIGHED_LOOPS], loops = 0, depth = 0;
  int64_t cost = 0, weight = 1;
  token before = {0};
  for (token t; depth >= 0 && cost < MAX_COST && (t = next_token(&cursor)).kind != TOKEN_END; before = t) {
    depth += token_nesting(t);
    if (token_is(t, "(") && before.kind == TOKEN_NAME && !token_is_among(before, "for while do else"))
      cost += weight * call_cost(before, functions, call_depth);
    else if (token_is_among(t, "/ % /= %=")) cost += weight * DIVISION_COST;
    else if (token_is_among(t, operators)) cost += weight;

    if (token_is_among(t, "for while do") && loops < MAX_WEIGHED_LOOPS) {
      loop_depths[loops++] = depth;
      weight *= LOOP_ROUNDS;
    }
    for (; loops > 0 && depth <= loop_depths[loops - 1] && token_is_among(t, "; }"); --loops) weight /= LOOP_ROUNDS;
  }
  return cost < MAX_COST ? cost : MAX_COST;
}

/* ---- Facts ---- */

enum { KNOWN_BIT = 1, PRINTS_BIT = 2, TILES_BIT = 4, COST_SHIFT = 8 };

/* Without memory or with a refused header, it guesses, and leaves KNOWN_BIT clear. */
static uint64_t find_facts(const kernel_info *kernel) {
  arena memory = {0};
  text_buffer found = {0};
  const source_block *block = NULL;
  const bool is_resolved = resolve_headers(&kernel, 1, &memory, &block, NULL) == CX_OK;
  bool prints = !is_resolved || strstr(kernel->body, "printf");
  for (; block; block = block->next) {
    prints = prints || strstr(block->text, "printf");
    find_functions(block->text, &found);
  }
  const function_list functions = {(defined_function *)(void *)found.data, found.size / sizeof(defined_function)};
  const uint64_t facts = (uint64_t)block_cost(kernel->body, functions, 0) << COST_SHIFT |
                         (is_resolved && !found.failed ? KNOWN_BIT : 0) | (prints ? PRINTS_BIT : 0) |
                         (strstr(kernel->body, "cx_gpu::tiled::") ? TILES_BIT : 0);
  text_free(&found);
  arena_free(&memory);
  return facts;
}

static uint64_t facts_of(const kernel_info *kernel) {
  uint64_t facts = atomic_load_explicit(&kernel->memo->text_facts, memory_order_relaxed);
  if (facts) return facts;
  facts = find_facts(kernel);
  if (facts & KNOWN_BIT) atomic_store_explicit(&kernel->memo->text_facts, facts, memory_order_relaxed);
  return facts;
}

int kernel_cost(const kernel_info *kernel) { return (int)(facts_of(kernel) >> COST_SHIFT); }
bool kernel_prints(const kernel_info *kernel) { return facts_of(kernel) & PRINTS_BIT; }
bool kernel_takes_tiles(const kernel_info *kernel) { return facts_of(kernel) & TILES_BIT; }

bool kernel_writes_through(const kernel_info *kernel, size_t param) {
  return !strstr(kernel->params[param].type_name, "const");
}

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

static bool apply_rewrite(text_buffer *out, const char **cursor) {
  for (size_t k = 0; k < sizeof rewrites / sizeof *rewrites; ++k) {
    if (!skip_tokens(cursor, rewrites[k].pattern)) continue;
    text_add(out, rewrites[k].replacement);
    return true;
  }
  return false;
}

/* GCC spells DBL_MAX and its kin as ((double)1.79e+308L). */
static bool apply_double_constant(text_buffer *out, const char **cursor) {
  const char *at = *cursor;
  if (!skip_tokens(&at, "(double)")) return false;
  const token number = next_token(&at);
  if (!is_long_double_literal(number)) return false;
  text_add_bytes(out, number.text, number.length - 1);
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
static bool apply_atomic(text_buffer *out, const char **cursor) {
  const char *at = *cursor;
  if (!skip_tokens(&at, "_Generic(")) return false;
  const token last = last_before_closing(&at);
  if (!token_starts_with(last, "cx_atomic_")) return false;
  text_add_bytes(out, last.text, last.length - strlen("int_"));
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

static void add_token(text_buffer *out, token t) {
  if (is_long_double_literal(t)) text_add(out, NO_LONG_DOUBLE);
  else if (token_starts_with(t, "__builtin_")) text_printf(out, "cx%.*s", (int)t.length - 1, t.text + 1);
  else text_printf(out, "%s%.*s", token_is_among(t, cpp_keywords) ? "cx_name_" : "", (int)t.length, t.text);
}

static void add_code(text_buffer *out, const char *text) {
  token t = {0};
  for (const char *cursor = text;;) {
    const char *after = cursor;
    const token before = t;
    t = next_token(&after);
    if (t.kind == TOKEN_END) return;
    text_add_bytes(out, cursor, (size_t)(t.text - cursor));
    if (apply_rewrite(out, &cursor) || apply_double_constant(out, &cursor) || apply_atomic(out, &cursor)) {
      text_add(out, " ");
    } else {
      if (is_compound_literal(before, cursor)) text_add(out, " cx_literal");
      add_token(out, t);
      cursor = after;
    }
  }
}

/* ---- Kernels. Each is written on one line, so that every message names the line of its definition. ---- */

static void add_place(text_buffer *out, const char *file, int line) {
  text_printf(out, "\n#line %d \"", line);
  for (; *file; ++file) text_add_bytes(out, strchr("\"\\\n", *file) ? "_" : file, 1);
  text_add(out, "\"\n");
}

static void add_type(text_buffer *out, const field_info *field) {
  text_add(out, "cx_type<");
  add_code(out, field->type_name);
  text_add(out, ">");
}

static void add_args(text_buffer *out, const kernel_info *kernel) {
  text_add(out, "struct cx_args { ::cx_gpu::gpu_space cx_space; ");
  for (size_t k = 0; kernel->params[k].name; ++k) {
    const field_info *param = &kernel->params[k];
    text_add(out, "cx_mutable<");
    add_type(out, param);
    text_printf(out, "> cx_%zu; static_assert(sizeof cx_%zu == %zu, \"parameter %s has another size on the GPU\"); ", k,
                k, type_size(param->type), param->name);
  }
  text_printf(out, "}; static_assert(sizeof(cx_args) == %zu && alignof(cx_args) == %zu, ", kernel->args_size,
              kernel->args_align);
  text_add(out, "\"the parameters have another layout on the GPU\"); ");
}

static void add_sums(text_buffer *out, const kernel_info *kernel) {
  const field_info *results = kernel->results;
  const size_t count = field_count(results);
  text_add(out, "struct cx_sums { ");
  for (size_t k = 0; k < count; ++k) {
    const char *reducer = results[k].reducer;
    const bool is_builtin = strncmp(reducer, "CX_", strlen("CX_")) == 0;
    text_printf(out, "::cx_gpu::%s<", is_builtin ? reducer : "own_reducer");
    add_type(out, &results[k]);
    if (!is_builtin) text_printf(out, ", cx_identity_%s, cx_combine_%s", reducer, reducer);
    text_printf(out, "> cx_%zu; ", k);
  }
  text_add(out, "void merge(const cx_sums &other) { ");
  for (size_t k = 0; k < count; ++k) text_printf(out, "cx_%zu.merge(other.cx_%zu); ", k, k);
  text_add(out, "} void store(void *const *slots) const { ");
  for (size_t k = 0; k < count; ++k) text_printf(out, "::cx_gpu::store(slots[%zu], cx_%zu); ", k, k);
  text_printf(out, "} }; static_assert(sizeof(cx_sums) <= %zu", kernel->results_size);
  for (size_t k = 0; k < count; ++k)
    text_printf(out, " && cx_builtin_offsetof(cx_sums, cx_%zu) == %zu", k, results[k].offset);
  text_add(out, ", \"the accumulators have another layout on the GPU\"); ");
}

static void add_declarations(text_buffer *out, const field_info *field, const char *before_name) {
  for (; field->name; ++field) {
    text_add(out, ", ");
    add_type(out, field);
    text_add(out, before_name);
    add_code(out, field->name);
  }
}

static void add_body(text_buffer *out, const kernel_info *kernel) {
  text_add(out, "static __forceinline__ void cx_body(int");
  const char *cursor = kernel->indices;
  for (token t = next_token(&cursor); t.kind != TOKEN_END; t = next_token(&cursor)) {
    if (t.kind != TOKEN_NAME) continue;
    text_add(out, ", const long ");
    add_token(out, t);
  }
  add_declarations(out, kernel->params, " ");
  add_declarations(out, kernel->results, " &");
  text_add(out, ") { ");
  add_code(out, kernel->body);
  text_add(out, " } ");
}

static void add_run(text_buffer *out, const kernel_info *kernel) {
  static const char *const indices[] = {"", ", col", ", row, col", ", plane, row, col"};
  text_printf(out,
              "static __forceinline__ void cx_run(const void *bytes, long plane, long row, long col, void *sums) { "
              "cx_args args = *(const cx_args *)bytes; cx_body(0%s",
              indices[kernel->rank]);
  for (size_t k = 0; kernel->params[k].name; ++k) text_printf(out, ", args.cx_%zu", k);
  for (size_t k = 0; kernel->results[k].name; ++k) text_printf(out, ", ::cx_gpu::lend(((cx_sums *)sums)->cx_%zu)", k);
  text_add(out, "); } ");
}

static void add_kernel(text_buffer *out, const kernel_info *kernel) {
  add_place(out, kernel->file, kernel->line);
  text_add(out, "struct cx_kernel { ");
  add_args(out, kernel);
  if (kernel->kind == CX_KIND_REDUCE_) add_sums(out, kernel);
  add_body(out, kernel);
  add_run(out, kernel);
  text_add(out, "};\n");
}

/* What kernel_text.h promises, with @ for the prefix. */
static const char run_interface[] =
    "__forceinline__ void @_run(const void *args, long plane, long row, long col, void *sums) {\n"
    "  cx_c::cx_@::cx_kernel::cx_run(args, plane, row, col, sums);\n}\n";
static const char sums_interface[] =
    "using @_sums = cx_c::cx_@::cx_kernel::cx_sums;\n"
    "__forceinline__ void @_clear(@_sums *sums) { *sums = @_sums(); }\n"
    "__forceinline__ void @_merge(@_sums *sums, const @_sums *later) { sums->merge(*later); }\n"
    "__forceinline__ void @_store(const @_sums *sums, void *const *slots) { sums->store(slots); }\n";

static void add_with_prefix(text_buffer *out, const char *text, const char *prefix) {
  for (const char *mark; (mark = strchr(text, '@')); text = mark + 1)
    text_printf(out, "%.*s%s", (int)(mark - text), text, prefix);
  text_add(out, text);
}

cx_status kernel_text_write(const kernel_info *kernel, const char *prefix, text_buffer *out, cx_error *err) {
  arena memory = {0};
  const source_block *block = NULL;
  const cx_status status = resolve_headers(&kernel, 1, &memory, &block, err);
  add_with_prefix(out, "#include \"reducers.hpp\"\nnamespace cx_c::cx_@ {", prefix);
  for (; block; block = block->next) {
    add_place(out, block->file, block->line);
    add_code(out, block->text);
  }
  arena_free(&memory);
  add_kernel(out, kernel);
  text_add(out, "}\n");
  add_with_prefix(out, run_interface, prefix);
  if (kernel->kind == CX_KIND_REDUCE_) add_with_prefix(out, sums_interface, prefix);
  return status == CX_OK && out->failed ? error_no_memory(err) : status;
}
