/* Defining and expanding macros. */
#include "lang/preprocess/reader.h"

#include "lang/limits.h"

#include <string.h>

/* ---- The table ---- */

macro *undefine_macro(reader *r, const word *name) {
  macro *m = reader_alloc(r, sizeof *m);
  *m = (macro){.name = name, .unseen = r->unseen.last};
  return identifier_of(r, name->t)->macro = m;
}

static void read_params(reader *r, macro *m, const word *opener) {
  const word *closer = closer_of(opener);
  if (!closer) reader_refuse(r, opener, "the parameters of %.*s do not end", SPELLING(m->name));
  word_list params = {0};
  for (const word *before = opener, *w = opener->next; w != closer; before = w, w = w->next) {
    m->is_variadic = word_is(w, "...");
    if (!word_is_name(w) && (!m->is_variadic || word_is_name(before))) continue;
    append_word(r, &params, m->is_variadic ? words_of(r, "__VA_ARGS__", w) : w);
    if (++m->param_count > MAX_MACRO_PARAMS)
      reader_refuse(r, opener, "%.*s has more than %d parameters", SPELLING(m->name), MAX_MACRO_PARAMS);
  }
  m->params = params.first;
  m->body = closer->next;
}

macro *define_macro(reader *r, const word *name) {
  macro *m = undefine_macro(r, name);
  m->is_defined = true;
  m->body = name->next;
  m->takes_arguments = word_is(name->next, "(") && !name->next->after_space;
  if (m->takes_arguments) read_params(r, m, name->next);
  return m;
}

long parameter_number(const macro *m, const word *w) {
  long k = 0;
  for (const word *param = m->params; param && word_is_name(w); param = param->next, ++k)
    if (tokens_equal(param->t, w->t)) return k;
  return -1;
}

/* ---- Scanning. A macro is not expanded again until the scan has passed the mark that ends its expansion. ---- */

static word *pass_marks(word **at) {
  for (; *at && (*at)->ends; *at = (*at)->next) (*at)->ends->is_expanding = false;
  return *at;
}

static word *word_after(word *w) { return w ? pass_marks(&w->next) : NULL; }

static void note_if_final(reader *r, word *w) {
  const macro *m = word_is_name(w) ? identifier_of(r, w->t)->macro : NULL;
  w->is_final |= m && m->is_expanding;
}

/* ---- One use of a macro ---- */

typedef struct argument {
  word_list written;
  word *expanded;
  bool is_expanded;
} argument;

typedef struct invocation {
  const macro *macro;
  word *name;
  argument *arguments;       /* one for each parameter */
  word *last;                /* the name, or the closing parenthesis */
  const header_doubt *doubt; /* about any of its words, which then holds for all that it gives */
} invocation;

/* A long token takes as long to look up as several short ones. */
enum { BYTES_PER_TOKEN = 16 };

static void count_word(reader *r, const invocation *use, const word *w) {
  count_expanded(r, use->name, 1 + w->t.length / BYTES_PER_TOKEN);
}

static word *copy_words(reader *r, const invocation *use, word_list *list, const word *first, const word *end) {
  for (; first != end; first = first->next) {
    count_word(r, use, first);
    append_word(r, list, first);
  }
  return list->first;
}

static void read_arguments(reader *r, invocation *use) {
  const macro *m = use->macro;
  count_expanded(r, use->name, m->param_count);
  use->arguments = reader_alloc(r, (m->param_count + 1) * sizeof *use->arguments);
  use->doubt = use->name->next->doubt;
  size_t k = 0;
  long depth = 0;
  for (word *w = word_after(use->name->next); w && (k <= m->param_count || use->doubt); w = word_after(w)) {
    depth += word_is(w, "(") - word_is(w, ")");
    use->last = w;
    if (!use->doubt) use->doubt = w->doubt;
    if (depth < 0) return;
    note_if_final(r, w);
    if (depth == 0 && word_is(w, ",") && !(m->is_variadic && k + 1 == m->param_count)) ++k;
    else if (k < m->param_count) copy_words(r, use, &use->arguments[k].written, w, w->next);
  }
  reader_refuse(r, use->name, "the arguments of the macro %.*s do not fit it", SPELLING(use->name));
}

/* NULL if `w` is no parameter. */
static argument *argument_for(const invocation *use, const word *w) {
  const long k = use->arguments ? parameter_number(use->macro, w) : -1;
  return k < 0 ? NULL : &use->arguments[k];
}

word *stringize(reader *r, const word *words, const word *place) {
  size_t most = sizeof "\"\"";
  for (const word *w = words; w; w = w->next) most += 2 * w->t.length + 1;
  count_expanded(r, place, most / 2);
  char *text = reader_alloc(r, most), *end = text;
  *end++ = '"';
  for (const word *w = words; w; w = w->next) {
    if (w->after_space && w != words) *end++ = ' ';
    for (size_t k = 0; k < w->t.length; ++k) {
      if (w->t.kind == TOKEN_QUOTED && strchr("\"\\", w->t.text[k])) *end++ = '\\';
      *end++ = w->t.text[k];
    }
  }
  *end = '"';
  return words_of(r, text, place);
}

static const word *expanded(reader *r, const invocation *use, argument *given) {
  if (!given->is_expanded)
    given->expanded = expand_macros(r, copy_words(r, use, &(word_list){0}, given->written.first, NULL));
  given->is_expanded = true;
  return given->expanded;
}

/* What the item of the body at `*at` stands for: the words from the result up to `*end`. Moves past it. */
static const word *replace_item(reader *r, const invocation *use, const word **at, const word **end, bool is_pasted) {
  const word *item = *at, *operand = word_is(item, "#") && item->next ? item->next : item;
  argument *given = argument_for(use, operand);
  *at = given ? operand->next : item->next;
  *end = given ? NULL : item->next;
  if (!given) return item;
  if (operand != item) return stringize(r, given->written.first, item);
  return is_pasted || word_is(*at, "##") ? given->written.first : expanded(r, use, given);
}

/* Joins `right` to the last word of `out`. */
static void paste(reader *r, const invocation *use, word_list *out, const word *right) {
  count_word(r, use, out->last);
  const word *joined = words_of(r, reader_print(r, "%.*s%.*s", SPELLING(out->last), SPELLING(right)), right);
  out->last->t = joined->t;
  out->last->is_final = false;
  copy_words(r, use, out, joined->next, NULL);
}

/* GNU C drops the comma of `, ## __VA_ARGS__` if there are no such arguments. Returns what follows, or NULL. */
static const word *after_optional_comma(const invocation *use, const word *item) {
  const bool fits = use->macro->is_variadic && item->next && word_is(item, ",") && word_is(item->next, "##") &&
                    parameter_number(use->macro, item->next->next) + 1 == (long)use->macro->param_count;
  return fits && argument_for(use, item->next->next) ? item->next->next : NULL;
}

static word_list substitute(reader *r, const invocation *use) {
  word_list out = {0};
  bool has_left = false; /* the item before a ## gave a word */
  for (const word *at = use->macro->body; at;) {
    count_expanded(r, use->name, 1);
    const word *rest = after_optional_comma(use, at);
    if (rest && argument_for(use, rest)->written.first) append_word(r, &out, at);
    if (rest) at = rest;
    const bool is_pasted = word_is(at, "##") && at->next, after_space = at->after_space;
    if (is_pasted) at = at->next;
    const word *end = NULL, *words = replace_item(r, use, &at, &end, is_pasted);
    if (words && is_pasted && has_left) paste(r, use, &out, words);
    else if (words) append_word(r, &out, words)->after_space = after_space;
    if (words) count_expanded(r, use->name, words->t.length / BYTES_PER_TOKEN);
    if (words) copy_words(r, use, &out, words->next, end);
    has_left = words || (is_pasted && has_left);
  }
  return out;
}

/* A macro pastes an argument as it is written, or expanded if it leaves that to another macro. */
static void doubt_joined_arguments(reader *r, invocation *use) {
  const size_t count = use->macro->param_count;
  const word **words = reader_alloc(r, (count + 1) * sizeof(word *));
  for (size_t k = 0; k < count; ++k) words[k] = use->arguments[k].written.first;
  use->doubt = doubt_if_joined(r, use->macro, words);
  bool has_changed = false;
  for (size_t k = 0; k < count; ++k) {
    words[k] = expanded(r, use, &use->arguments[k]);
    has_changed |= !same_words(words[k], use->arguments[k].written.first);
  }
  if (has_changed && !use->doubt) use->doubt = doubt_if_joined(r, use->macro, words);
}

/* Returns the replacement of `name` and its arguments, followed by the words after them. */
static word *replace(reader *r, macro *m, word *name) {
  invocation use = {.macro = m, .name = name, .last = name};
  if (m->takes_arguments) read_arguments(r, &use);
  if (m->may_join && use.arguments && !use.doubt) doubt_joined_arguments(r, &use);
  word_list out = substitute(r, &use);
  if (!out.first && use.doubt) append_doubt(r, &out, name, use.doubt);
  if (!out.first) return use.last->next;
  out.first->after_space = name->after_space;
  for (word *w = out.first; w; w = w->next) {
    w->file = name->file;
    w->line = name->line;
    if (use.doubt) w->doubt = use.doubt;
  }
  m->is_expanding = true;
  append_word(r, &out, &(word){.ends = m})->next = use.last->next;
  return out.first;
}

/* The macro that `w` calls for, or NULL. */
static macro *macro_to_expand(reader *r, word *w) {
  if (!word_is_name(w) || w->doubt) return NULL;
  note_if_final(r, w);
  const macro_state state = consult_macro(r, w);
  w->doubt = state.doubt;
  macro *m = state.certain;
  return m && m->is_defined && !w->is_final && (!m->takes_arguments || word_is(word_after(w), "(")) ? m : NULL;
}

word *expand_macros(reader *r, word *words) {
  if (!words) return NULL;
  reader_descend(r, words);
  for (word **at = &words, *w; (w = pass_marks(at));) {
    macro *m = macro_to_expand(r, w);
    if (m) {
      *at = replace(r, m, w);
      continue;
    }
    if (word_is(w, "__LINE__")) w->t = words_of(r, reader_print(r, "%d", w->line), w)->t;
    if (word_is(w, "__FILE__")) w->t = words_of(r, reader_print(r, "\"%s\"", w->file), w)->t;
    if (r->in_condition && word_is(w, "defined")) {
      w = word_after(w);
      if (word_is(w, "(")) w = word_after(w);
    }
    if (!w) break;
    at = &w->next;
  }
  reader_ascend(r);
  return words;
}
