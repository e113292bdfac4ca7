/* Reading a header line by line: conditionals, includes and pragmas. */
#include "lang/preprocess/reader.h"

#include <string.h>

typedef struct output {
  word_list expanded;
  word_list waiting; /* for the next directive that changes macros, since a macro's arguments may span lines */
  const word *last_doubtful;
  long doubtful_depth; /* of the brackets in doubtful lines */
  bool is_open_ended;  /* a doubtful branch may have begun the declaration that follows it */
} output;

static void read_file(reader *r, header_file *file, output *out);

static void flush(reader *r, output *out) {
  word *w = *(out->expanded.last ? &out->expanded.last->next : &out->expanded.first) =
      expand_macros(r, out->waiting.first);
  for (; w; w = w->next) out->expanded.last = w;
  out->waiting = (word_list){0};
}

static void add_text(reader *r, output *out, const word *w) {
  for (; w; w = w->next) {
    append_word(r, &out->waiting, w)->doubt = r->doubt;
    if (!r->doubt) continue;
    out->last_doubtful = w;
    out->doubtful_depth += token_nesting(w->t);
  }
}

/* It goes on as a _Pragma, since it may set the layout of what follows. */
static void pass_pragma_on(reader *r, const word *name, output *out) {
  if (token_is_among(name->t, "push_macro pop_macro"))
    reader_refuse(r, name, "#pragma %.*s is not available in CX_INCLUDE", SPELLING(name));
  if (!token_is_among(name->t, "pack scalar_storage_order ms_struct")) return;
  const word *last = name;
  while (last->next) last = last->next;
  const char *text =
      reader_print(r, "_Pragma(\"%.*s\")", (int)(last->t.text + last->t.length - name->t.text), name->t.text);
  add_text(r, out, words_of(r, text, name));
}

/* ---- Includes ---- */

/* Without its delimiters. */
static const char *included_name(reader *r, const word *w) {
  if (w->t.kind == TOKEN_QUOTED && w->t.length > 1) return reader_print(r, "%.*s", (int)w->t.length - 2, w->t.text + 1);
  const token quoted = stringize(r, w->next, w)->t;
  return reader_print(r, "%.*s", (int)strcspn(quoted.text + 1, ">\""), quoted.text + 1);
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
  header_file *file = operand->doubt ? NULL : find_embedded(r, from, included_name(r, operand));
  if (file && !file->is_open) read_file(r, file, out);
  if (!file && word_is(operand, "<") && word_is(operand->next, "iso646")) define_operator_words(r, operand);
  if (!file && !word_is(operand, "<")) append_word(r, &r->unseen, operand);
}

/* ---- Lines ---- */

static void obey(reader *r, header_file *file, const source_line *line, output *out) {
  const word *operand = directive_of(line)->next;
  if (is_directive(line, "error") && !r->doubt) reader_refuse(r, line->words, "this #error is reached for a GPU");
  if (!operand) return;
  if (is_directive(line, "define undef include")) flush(r, out);
  if (is_directive(line, "define undef")) change_macro(r, line, operand == file->guard);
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

/* The X of `#ifndef X` or `#if !defined(X)`. */
static const word *name_tested_as_undefined(const source_line *line) {
  if (is_directive(line, "ifndef")) return directive_of(line)->next;
  const word *w = is_directive(line, "if") ? directive_of(line)->next : NULL;
  if (!w || !word_is(w, "!") || !word_is(w->next, "defined")) return NULL;
  w = w->next->next;
  if (!word_is(w, "(")) return w && !w->next ? w : NULL;
  return closer_of(w) && !closer_of(w)->next ? w->next : NULL;
}

/* The text of all branches that may be taken is kept, so that the names they declare are known. */
static void read_branch(reader *r, header_file *file, const source_line *line, output *out) {
  const long depth = out->doubtful_depth;
  const word *before = out->last_doubtful;
  read_lines(r, file, line->next, line->branch, out);
  if (out->last_doubtful == before || !r->doubt) return;
  if (out->doubtful_depth != depth && !r->unconfined) r->unconfined = r->doubt;
  out->is_open_ended |= !token_is_among(out->last_doubtful->t, "; }");
}

/* Returns its #endif. */
static const source_line *read_conditional(reader *r, header_file *file, const source_line *line, output *out) {
  const header_doubt *outer = r->doubt;
  const identifier *outer_defaulted = r->defaulted;
  for (bool was_taken = false; line->branch; line = line->branch) {
    const header_doubt *doubt = NULL;
    const bool may_be_taken = !was_taken && (is_directive(line, "else") || only_undefines(line) ||
                                             condition_may_hold(r, directive_of(line), &doubt));
    const word *defaulted = doubt && !outer ? name_tested_as_undefined(line) : NULL;
    r->defaulted = defaulted ? identifier_of(r, defaulted->t) : outer_defaulted;
    if (doubt && (!r->doubt || (doubt->is_lasting && !r->doubt->is_lasting))) r->doubt = doubt;
    if (may_be_taken) read_branch(r, file, line, out);
    for (const source_line *at = line; !may_be_taken && at != line->branch; at = at->next) pass_line(r, at);
    was_taken |= may_be_taken && !doubt;
  }
  if (out->is_open_ended && !outer) append_doubt(r, &out->waiting, line->words, r->doubt);
  if (!outer) out->is_open_ended = false;
  r->doubt = outer;
  r->defaulted = outer_defaulted;
  return line;
}

static void read_lines(reader *r, header_file *file, const source_line *line, const source_line *end, output *out) {
  reader_descend(r, line ? line->words : &file->origin);
  for (; line && line != end; line = line->next) {
    if (line->branch) line = read_conditional(r, file, line, out);
    else if (directive_of(line)) obey(r, file, line, out);
    else if (!word_is(line->words, "#")) add_text(r, out, line->words);
  }
  reader_ascend(r);
}

/* ---- Files ---- */

static bool is_named_like_a_guard(token name) {
  while (name.length > 0 && name.text[name.length - 1] == '_') --name.length;
  return name.length > 2 && memcmp(name.text + name.length - 2, "_H", 2) == 0;
}

/* The name in the #define of an include guard. A default differs from one by its value, or by guarding nothing else. */
static const word *find_guard(const source_line *line) {
  while (is_directive(line, "pragma")) line = line->next;
  const word *tested = name_tested_as_undefined(line);
  const word *defined = tested && is_directive(line->next, "define") ? directive_of(line->next)->next : NULL;
  if (!defined || !tokens_equal(tested->t, defined->t)) return NULL;
  if (defined->next && (!word_is(defined->next, "1") || defined->next->next)) return NULL;
  const source_line *end = line->branch;
  const bool guards_all = end != line->next->next && !end->next;
  return is_directive(end, "endif") && (guards_all || is_named_like_a_guard(defined->t)) ? defined : NULL;
}

static bool was_read_once(const reader *r, const header_file *file) {
  for (const header_file *other = r->files; other; other = other->next)
    if (other->is_once && strcmp(other->header->text, file->header->text) == 0) return true;
  return false;
}

static void read_file(reader *r, header_file *file, output *out) {
  const bool was_read = file->was_read;
  file->was_read = true;
  if (!was_read) file->guard = find_guard(file->lines);
  if (!was_read && file != r->outermost) capture_macros(r, file, true);
  if (was_read_once(r, file)) return;
  const identifier *guard = file->guard ? identifier_of(r, file->guard->t) : NULL;
  if (guard && guard->macro && guard->macro->is_guard) return;
  if (guard && (!guard->macro || guard->macro == guard->captured)) undefine_macro(r, file->guard);
  if (was_read) count_expanded(r, &file->origin, file->word_count);
  count_changes_ahead(r, file);
  file->is_open = true;
  read_lines(r, file, file->lines, NULL, out);
  flush(r, out);
  file->is_open = false;
}

word *preprocess_file(reader *r, header_file *file) {
  if (file->was_read) return NULL;
  output out = {0};
  r->outermost = file;
  capture_macros(r, file, false);
  read_file(r, file, &out);
  return out.expanded.first;
}
