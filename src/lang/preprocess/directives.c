/* Reading a header line by line: conditionals, includes and pragmas. */
#include "lang/preprocess/reader.h"

#include <string.h>

static const char openers[] = "if ifdef ifndef";
static const char branches[] = "elif elifdef elifndef else";

typedef struct output {
  word_list expanded;
  word_list waiting; /* for the next directive that changes macros, since a macro's arguments may span lines */
} output;

static void read_file(reader *r, header_file *file, output *out);

/* The next #elif, #else or #endif of the conditional that `line` is part of. */
static const source_line *next_branch(reader *r, const source_line *line) {
  long depth = 0;
  for (const source_line *at = line->next; at; at = at->next) {
    if (depth == 0 && (is_directive(at, branches) || is_directive(at, "endif"))) return at;
    depth += is_directive(at, openers) - is_directive(at, "endif");
  }
  reader_refuse(r, line->words, "this conditional has no #endif");
}

static void flush(reader *r, output *out) {
  append_words(r, &out->expanded, expand_macros(r, out->waiting.first), NULL);
  out->waiting = (word_list){0};
}

/* It goes on as a _Pragma, since it may set the layout of what follows. */
static void pass_pragma_on(reader *r, const word *name, output *out) {
  if (token_is_among(name->t, "push_macro pop_macro"))
    reader_refuse(r, name, "#pragma %.*s is not available in CX_INCLUDE; compile with cexec-cc", SPELLING(name));
  if (!token_is_among(name->t, "pack scalar_storage_order ms_struct")) return;
  const word *last = name;
  while (last->next) last = last->next;
  const char *text =
      reader_print(r, "_Pragma(\"%.*s\")", (int)(last->t.text + last->t.length - name->t.text), name->t.text);
  append_words(r, &out->waiting, words_of(r, text, name), NULL);
}

/* ---- Includes ---- */

/* Without its delimiters. */
static const char *included_name(reader *r, const word *w) {
  if (w->t.kind == TOKEN_QUOTED && w->t.length > 1) return reader_print(r, "%.*s", (int)w->t.length - 2, w->t.text + 1);
  const char *name = "";
  for (w = w->next; w && !word_is(w, ">"); w = w->next) name = reader_print(r, "%s%.*s", name, SPELLING(w));
  return name;
}

static bool path_ends_with(const char *path, const char *name) {
  while (strncmp(name, "./", 2) == 0 || strncmp(name, "../", 3) == 0) name = strchr(name, '/') + 1;
  if (strlen(name) > strlen(path)) return false;
  const char *tail = path + strlen(path) - strlen(name);
  return strcmp(tail, name) == 0 && (tail == path || tail[-1] == '/');
}

/* The one beside `from`, or else one that a search path would lead to. */
static header_file *find_embedded(reader *r, const header_file *from, const char *name) {
  const char *beside = path_beside(r, from->path, name);
  header_file *found = NULL;
  for (header_file *file = r->files; file; file = file->next) {
    if (strcmp(file->path, beside) == 0) return file;
    if (!found && path_ends_with(file->path, name)) found = file;
  }
  return found;
}

/* The system's headers are not needed: the GPU has its own C library, and their macros were captured. */
static void include(reader *r, const header_file *from, const word *operand, output *out) {
  word_list words = {0};
  append_words(r, &words, operand, NULL);
  if (word_is_name(operand)) operand = expand_macros(r, words.first);
  if (!operand) return;
  header_file *file = find_embedded(r, from, included_name(r, operand));
  if (file && !file->is_open) {
    capture_macros(r, file, true);
    read_file(r, file, out);
  }
  if (!file && !word_is(operand, "<")) r->unseen = append_word(r, &words, operand);
}

/* ---- Lines ---- */

static void obey(reader *r, header_file *file, const source_line *line, output *out) {
  const word *operand = directive_of(line)->next;
  if (is_directive(line, "error")) reader_refuse(r, line->words, "this #error is reached for a GPU");
  if (!operand) return;
  if (is_directive(line, "define undef include")) flush(r, out);
  check_capture_holds(r, line);
  if (is_directive(line, "define")) define_macro(r, operand)->is_guard = operand == file->guard;
  if (is_directive(line, "undef")) undefine_macro(r, operand);
  if (is_directive(line, "include")) include(r, file, operand, out);
  if (is_directive(line, "pragma")) pass_pragma_on(r, operand, out);
  if (is_directive(line, "pragma") && word_is(operand, "once")) file->is_once = true;
}

static void read_lines(reader *r, header_file *file, const source_line *line, const source_line *end, output *out);

/* `#ifdef X`, `#undef X`, `#endif` has one outcome, whatever X was. */
static bool only_undefines(const source_line *line) {
  if (!is_directive(line, "ifdef") || !is_directive(line->next, "undef")) return false;
  const word *tested = directive_of(line)->next, *undefined = directive_of(line->next)->next;
  return tested && undefined && tokens_equal(tested->t, undefined->t) && is_directive(line->next->next, "endif");
}

/* Returns its #endif. */
static const source_line *read_conditional(reader *r, header_file *file, const source_line *line, output *out) {
  const source_line *after_defaults = skip_defaults(r, line);
  if (after_defaults) return after_defaults;
  for (bool was_taken = false; !is_directive(line, "endif");) {
    const source_line *end = next_branch(r, line);
    const bool is_taken =
        !was_taken && (is_directive(line, "else") || only_undefines(line) || condition_holds(r, directive_of(line)));
    if (is_taken) read_lines(r, file, line->next, end, out);
    for (; !is_taken && line != end; line = line->next) check_capture_holds(r, line);
    was_taken |= is_taken;
    line = end;
  }
  return line;
}

static void read_lines(reader *r, header_file *file, const source_line *line, const source_line *end, output *out) {
  reader_descend(r, &file->origin);
  for (; line && line != end; line = line->next) {
    if (is_directive(line, openers)) line = read_conditional(r, file, line, out);
    else if (directive_of(line)) obey(r, file, line, out);
    else if (!word_is(line->words, "#")) append_words(r, &out->waiting, line->words, NULL);
  }
  reader_ascend(r);
}

/* ---- Files ---- */

/* The X of `#ifndef X` or `#if !defined(X)`. */
static const word *name_tested_as_undefined(const source_line *line) {
  if (is_directive(line, "ifndef")) return directive_of(line)->next;
  const word *w = is_directive(line, "if") ? directive_of(line)->next : NULL;
  if (!w || !word_is(w, "!") || !word_is(w->next, "defined")) return NULL;
  w = w->next->next;
  if (!word_is(w, "(")) return w && !w->next ? w : NULL;
  return closer_of(w) && !closer_of(w)->next ? w->next : NULL;
}

static bool is_named_like_a_guard(token name) {
  while (name.length > 0 && name.text[name.length - 1] == '_') --name.length;
  return name.length > 2 && memcmp(name.text + name.length - 2, "_H", 2) == 0;
}

/* The name in the #define of an include guard. A default differs from one by its value, or by guarding nothing else. */
static const word *find_guard(reader *r, const source_line *line) {
  while (is_directive(line, "pragma")) line = line->next;
  const word *tested = name_tested_as_undefined(line);
  const word *defined = tested && is_directive(line->next, "define") ? directive_of(line->next)->next : NULL;
  if (!defined || !tokens_equal(tested->t, defined->t)) return NULL;
  if (defined->next && (!word_is(defined->next, "1") || defined->next->next)) return NULL;
  const source_line *end = next_branch(r, line);
  const bool guards_all = end != line->next->next && !end->next;
  return is_directive(end, "endif") && (guards_all || is_named_like_a_guard(defined->t)) ? defined : NULL;
}

static bool was_read_once(const reader *r, const header_file *file) {
  for (const header_file *other = r->files; other; other = other->next)
    if (other->is_once && strcmp(other->header->text, file->header->text) == 0) return true;
  return false;
}

static void read_file(reader *r, header_file *file, output *out) {
  file->was_read = true;
  if (was_read_once(r, file)) return;
  file->guard = find_guard(r, file->lines);
  const macro *guard = file->guard ? identifier_of(r, file->guard->t)->macro : NULL;
  if (guard && guard->is_guard) return;
  if (file->guard && !guard) undefine_macro(r, file->guard);
  file->is_open = true;
  read_lines(r, file, file->lines, NULL, out);
  flush(r, out);
  file->is_open = false;
}

word *preprocess_file(reader *r, header_file *file) {
  if (file->was_read) return NULL;
  output out = {0};
  capture_macros(r, file, false);
  read_file(r, file, &out);
  return out.expanded.first;
}
