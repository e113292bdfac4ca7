#include "embedding.h"

#include "blocks.h"
#include "layout_pragmas.h"
#include "response_file.h"
#include "roots.h"

#include "lang/lang.h"

#include <string.h>

typedef struct reading {
  job *job;
  const command *command;
  token_map macros; /* every name that is ever defined */
  source_file file;
  source_file marked; /* if it has text, the kernels read that instead; see with_layouts_marked */
  source_file blocks; /* what plain cc would show the kernels */
  const source *text;
  root *roots;
  const root *last_root; /* the embedded text is expanded after it */
} reading;

/* ---- What the compiler did ---- */

/* Blanks the definitions, in which cexec's own macros would look like kernels. */
static void take_out_macros(reading *r, char *text) {
  for (char *line = text, *end = text; *end; line = end + 1) {
    end = strchrnul(line, '\n');
    const char *name = after_prefix(line, "#define ");
    if (!name) continue;
    token t = next_token(&name);
    t.text = job_keep(r->job, r->job->memory, t.text, t.length);
    token_map_enter(r->job, &r->macros, t, 1);
    memset(line, ' ', (size_t)(end - line));
  }
}

static token name_token(const char *name) { return (token){TOKEN_NAME, name, strlen(name)}; }
static bool is_macro(const reading *r, const char *name) { return token_map_find(&r->macros, name_token(name)); }

/* These decide only what is embedded. The library reads that with the facts in the descriptors. */
static compiler_facts facts_of_compiler(const reading *r) {
  const command *c = r->command;
  const bool is_clang = is_macro(r, "__clang__");
  return (compiler_facts){
      .is_clang = is_clang,
      .has_short_enums = is_switched_on(c, "-fshort-enums", "-fno-short-enums"),
      .has_other_char_sign = is_macro(r, "__CHAR_UNSIGNED__") != (CHAR_MIN == 0),
      .has_float_constants =
          !is_clang && is_switched_on(c, "-fsingle-precision-constant", "-fno-single-precision-constant"),
      .has_unsigned_fields = !is_clang && is_switched_on(c, "-funsigned-bitfields", "-fsigned-bitfields"),
      .has_microsoft_layout = is_switched_on(c, "-mms-bitfields", "-mno-ms-bitfields"),
      .has_short_wchar = is_switched_on(c, "-fshort-wchar", "-fno-short-wchar"),
      .has_openmp = is_macro(r, "_OPENMP")};
}

/* ---- The declarations ---- */

static bool sees_whole_file(const reading *r, const root *each) { return each->kernel.source != &r->blocks; }

/* The two texts are never mixed, since one name may mean something else in each. */
static void choose_source(reading *r, root *each) {
  if (r->marked.preprocessed) each->kernel.source = &r->marked;
  kernel_info with_blocks = each->kernel;
  with_blocks.source = &r->blocks;
  with_blocks.memo = &each->memo_with_blocks;
  if (r->blocks.blocks && needs_blocks(r->job, &each->kernel, &with_blocks)) each->kernel = with_blocks;
}

/* Writes the new start of a path that -ffile-prefix-map shortens, and returns the rest of the path. */
static const char *write_mapped_prefix(const command *c, const char *path, text_buffer *out) {
  for (size_t k = c->count; k-- > 0;) {
    const char *map = after_prefix(c->arguments[k].text, "-ffile-prefix-map=");
    if (!map) map = after_prefix(c->arguments[k].text, "-fmacro-prefix-map=");
    const char *equals = map ? strchr(map, '=') : NULL;
    if (!equals || strncmp(path, map, (size_t)(equals - map)) != 0) continue;
    text_add(out, equals + 1);
    return path + (equals - map);
  }
  return path;
}

/* So that a build which hides its folder is still reproducible. */
static const char *with_mapped_paths(const reading *r, const char *text) {
  text_buffer mapped = {0};
  for (const char *marker; (marker = strstr(text, "\n# "));) {
    const char *end = marker + 1 + strcspn(marker + 1, "\"\n");
    const bool has_path = *end == '"';
    text_add_bytes(&mapped, text, (size_t)(end + has_path - text));
    text = has_path ? write_mapped_prefix(r->command, end + 1, &mapped) : end;
  }
  text_add(&mapped, text);
  return finish_text(r->job, &mapped);
}

static const char *used_declarations(const reading *r) {
  size_t count = 0;
  for (const root *each = r->roots; each; each = each->next) ++count;
  const kernel_info **kernels = job_alloc(r->job, count * sizeof *kernels), **end = kernels;
  for (const root *each = r->roots; each; each = each->next)
    if (sees_whole_file(r, each)) *end++ = &each->kernel;
  text_buffer text = {0};
  const cx_status status = write_used_declarations(kernels, (size_t)(end - kernels), &text, NULL);
  if (status == CX_ERR_NO_MEMORY) job_out_of_memory(r->job);
  /* The library must refuse it again, in the same words. */
  if (status != CX_OK) text_add(&text, kernels[0]->source->preprocessed);
  return with_mapped_paths(r, finish_text(r->job, &text));
}

/* A question mark could start a trigraph, and other bytes could be recoded. */
static void write_string_literal(text_buffer *out, const char *text) {
  text_add(out, "\"");
  for (const unsigned char *at = (const unsigned char *)text; *at; ++at) {
    if (*at < ' ' || *at > '~' || strchr("\"\\?", *at)) text_printf(out, "\\%03o", *at);
    else text_add_bytes(out, at, 1);
  }
  text_add(out, "\"");
}

/* ---- The variables ---- */

typedef struct variable_list {
  token_map listed; /* of bool */
  size_t count;
  text_buffer aliases, entries;
} variable_list;

static bool is_static(const declaration *d) {
  const lexeme *l = d->first;
  while (l < d->end && l->id != KW_STATIC) l = lexeme_skip(l);
  return l < d->end;
}

static void list_variable(const reading *r, variable_list *list, const copied_variable *v) {
  bool *is_listed = token_map_enter(r->job, &list->listed, name_token(v->name), sizeof *is_listed);
  const declared_name *declared = token_map_find(&r->text->names, name_token(v->name));
  if (*is_listed || !declared || !declared->ordinary) return;
  *is_listed = true;
  const declaration *first = declared->ordinary->by;
  const char *object = v->name;
  /* Its name cannot be used before its declaration, or if a macro may hide it. Its symbol can. */
  if (first->number > r->last_root->descriptor->number || is_macro(r, v->name)) {
    object = job_print(r->job, "cx_alias_%zu_", list->count);
    text_printf(&list->aliases, "CX_ALIAS_OF_%s_(%s, \"%s\", %zu) ", is_static(first) ? "STATIC" : "EXTERN", object,
                v->name, v->size);
  }
  text_printf(&list->entries, "CX_LIST_VARIABLE_(%zu, \"%s\", %s, %zu) ", list->count++, v->name, object, v->size);
}

/* ---- The whole ---- */

/* The headers cannot see this under Clang, where a flag about wrapping outranks one about overflow. */
static bool clang_wraps(const reading *r) {
  const command *c = r->command;
  if (!is_macro(r, "__clang__")) return false;
  if (has_word(c, "-fwrapv") || has_word(c, "-fno-wrapv")) return is_switched_on(c, "-fwrapv", "-fno-wrapv");
  return is_switched_on(c, "-fno-strict-overflow", "-fstrict-overflow");
}

static const char *definitions_of(const reading *r, variable_list *variables) {
  job *j = r->job;
  text_buffer code = {0}, file = {0};
  text_printf(&code, "-DCX_EMBEDDING_()=%sCX_EMBED_FILE_(", finish_text(j, &variables->aliases));
  write_string_literal(&code, used_declarations(r));
  text_printf(&code, ", %zu, %s)", variables->count, finish_text(j, &variables->entries));
  write_quoted(&file, finish_text(j, &code));
  write_quoted(&file, job_print(j, "-DCX_AFTER_%s=~,CX_EMBEDDING_", r->last_root->descriptor_name));
  if (clang_wraps(r)) write_quoted(&file, "-DCX_GIVEN_WRAPV_");
  for (const root *each = r->roots; each; each = each->next)
    if (!sees_whole_file(r, each))
      write_quoted(&file, job_print(j, "-DCX_APART_%s=~,cx_file_blocks_", each->descriptor_name));
  return finish_text(j, &file);
}

static void check_root(const reading *r, const root *each, variable_list *variables, const char *severity,
                       text_buffer *diagnostics) {
  const kernel_code *code = NULL;
  cx_error refusal;
  const cx_status status = code_of_kernel(&each->kernel, &code, &refusal);
  if (status == CX_ERR_NO_MEMORY) job_out_of_memory(r->job);
  for (size_t k = 0; status == CX_OK && k < code->variable_count; ++k)
    if (code->variables[k].name) list_variable(r, variables, &code->variables[k]);
  const char *cause = status == CX_OK ? code->refusal_on_gpu : refusal.message;
  if (!cause) return;
  const char *place = job_print(r->job, "%s:%d: ", each->kernel.file, each->kernel.line);
  text_printf(diagnostics, "%s%s: the %s `%s` cannot run on a device: %s\n", place, severity, each->kind,
              each->kernel.name, after_prefix(cause, place) ? after_prefix(cause, place) : cause);
}

/* Clang 14 leaves a universal character name in a name that it pastes, which then matches no macro. */
static const root *last_usable_root(const root *each, bool is_clang) {
  const root *last = NULL;
  for (; each; each = each->next)
    if (!is_clang || !each->has_escaped_name) last = each;
  return last;
}

/* Returns the definitions, or NULL if no kernel needs them. */
static const char *check_roots(reading *r, const layout_pragmas *pragmas, const char *severity,
                               text_buffer *diagnostics) {
  r->marked.preprocessed = with_layouts_marked(r->job, pragmas, r->text);
  /* The blocks know nothing of a pragma that stands outside them. */
  if (!r->marked.preprocessed) r->blocks.blocks = find_blocks(r->job, r->text);
  variable_list variables = {0};
  bool is_needed = false;
  for (root *each = r->roots; each; each = each->next) {
    choose_source(r, each);
    check_root(r, each, &variables, severity, diagnostics);
    is_needed |= sees_whole_file(r, each);
  }
  return is_needed ? definitions_of(r, &variables) : NULL;
}

static void release(reading *r) {
  for (root *each = r->roots; each; each = each->next) {
    kernel_memo_release(&each->memo);
    kernel_memo_release(&each->memo_with_blocks);
  }
  source_file_release(&r->blocks);
  source_file_release(&r->marked);
  source_file_release(&r->file);
}

embedding find_embedding(job *j, const command *c, char *preprocessed, const char *severity) {
  reading r = {j, c, .file = {.preprocessed = preprocessed}};
  respell_names_in_utf8(preprocessed);
  take_out_macros(&r, preprocessed);
  const compiler_facts compiler = facts_of_compiler(&r);
  embedding result = {.diagnostics = "", .is_clang = compiler.is_clang};
  if (!may_have_roots(preprocessed)) return result;
  const layout_pragmas pragmas = take_out_layout_pragmas(j, preprocessed, compiler.is_clang);
  r.text = source_of(&r.file, ORIGIN_COMPILER);
  if (!r.text) job_out_of_memory(j);
  text_buffer diagnostics = {0};
  if (r.text->refusal.code == CX_OK) r.roots = find_roots(j, &r.file, r.text, compiler);
  else
    text_printf(&diagnostics, "cexec-cc: %s: kernels cannot see their file: %s\n", severity, r.text->refusal.message);
  r.last_root = last_usable_root(r.roots, compiler.is_clang);
  if (r.last_root) result.definitions = check_roots(&r, &pragmas, severity, &diagnostics);
  else if (r.roots)
    text_printf(&diagnostics, "%s:%d: %s: kernels cannot see their file: for Clang, write this %s's name in UTF-8\n",
                r.roots->kernel.file, r.roots->kernel.line, severity, r.roots->kind);
  result.diagnostics = finish_text(j, &diagnostics);
  release(&r);
  return result;
}
