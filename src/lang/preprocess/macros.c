/* Defining and expanding macros. */
#include "lang/preprocess/reader.h"

#include <string.h>

typedef struct hidden_macro {
  const struct hidden_macro *next;
  const macro *macro;
} hidden_macro;

/* ---- The table ---- */

macro *undefine_macro(reader *r, const word *name) {
  macro *m = reader_alloc(r, sizeof *m);
  *m = (macro){.name = name, .unseen = r->unseen};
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
    ++m->param_count;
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

const macro *consult_macro(reader *r, const word *name) {
  const identifier *id = identifier_of(r, name->t);
  macro *m = id->macro;
  if (!m) return NULL;
  if (m != id->captured && !m->is_guard && m->unseen != r->unseen)
    reader_refuse(r, name, "%.*s may have changed the macro %.*s; give that file a CX_INCLUDE too", SPELLING(r->unseen),
                  SPELLING(name));
  m->was_consulted = true;
  return m;
}

/* ---- One use of a macro ---- */

typedef struct invocation {
  const macro *macro;
  const word *name;
  word_list *arguments; /* one for each parameter */
  word *last;           /* the name, or the closing parenthesis */
} invocation;

static void read_arguments(reader *r, invocation *use) {
  const macro *m = use->macro;
  use->arguments = reader_alloc(r, (m->param_count + 1) * sizeof *use->arguments);
  size_t k = 0;
  long depth = 0;
  for (word *w = use->name->next->next; w && k <= m->param_count; w = w->next) {
    depth += word_is(w, "(") - word_is(w, ")");
    use->last = w;
    if (depth < 0) return;
    if (depth == 0 && word_is(w, ",") && !(m->is_variadic && k + 1 == m->param_count)) ++k;
    else append_word(r, &use->arguments[k], w);
  }
  reader_refuse(r, use->name, "the arguments of the macro %.*s do not fit it", SPELLING(use->name));
}

/* NULL if `w` is no parameter. */
static const word_list *argument_for(const invocation *use, const word *w) {
  size_t k = 0;
  for (const word *param = use->macro->params; param && w; param = param->next, ++k)
    if (tokens_equal(param->t, w->t)) return &use->arguments[k];
  return NULL;
}

static word *stringize(reader *r, const word *words, const word *place) {
  size_t most = sizeof "\"\"";
  for (const word *w = words; w; w = w->next) most += 2 * w->t.length + 1;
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

/* What the item of the body at `*at` stands for. Moves past it. */
static word *replace_item(reader *r, const invocation *use, const word **at, bool is_pasted) {
  const word *item = *at;
  *at = item->next;
  const word *operand = word_is(item, "#") && item->next ? item->next : item;
  const word_list *argument = argument_for(use, operand);
  if (argument && operand != item) {
    *at = operand->next;
    return stringize(r, argument->first, item);
  }
  word_list copy = {0};
  if (!argument) return append_word(r, &copy, item);
  append_words(r, &copy, argument->first, NULL);
  if (copy.first) copy.first->after_space = item->after_space;
  return is_pasted || word_is(*at, "##") ? copy.first : expand_macros(r, copy.first);
}

/* Joins `right` to the last word of `out`. */
static void paste(reader *r, word_list *out, const word *right) {
  const word *joined = words_of(r, reader_print(r, "%.*s%.*s", SPELLING(out->last), SPELLING(right)), right);
  out->last->t = joined->t;
  out->last->hidden = NULL;
  append_words(r, out, joined->next, NULL);
  append_words(r, out, right->next, NULL);
}

/* GNU C drops the comma of `, ## __VA_ARGS__` if there are no such arguments. Returns what follows, or NULL. */
static const word *after_optional_comma(const invocation *use, const word *item) {
  const bool fits = use->macro->is_variadic && word_is(item, ",") && word_is(item->next, "##") &&
                    argument_for(use, item->next->next) == &use->arguments[use->macro->param_count - 1];
  return fits ? item->next->next : NULL;
}

static word_list substitute(reader *r, const invocation *use) {
  word_list out = {0};
  bool has_left = false; /* the item before a ## gave a word */
  for (const word *at = use->macro->body; at;) {
    const word *rest = after_optional_comma(use, at);
    if (rest && argument_for(use, rest)->first) append_word(r, &out, at);
    if (rest) at = rest;
    const bool is_pasted = word_is(at, "##") && at->next;
    if (is_pasted) at = at->next;
    const word *words = replace_item(r, use, &at, is_pasted);
    if (is_pasted && has_left && words) paste(r, &out, words);
    else append_words(r, &out, words, NULL);
    has_left = words || (is_pasted && has_left);
  }
  return out;
}

/* ---- Rescanning. A word remembers the macros that it came from, and they do not expand it again. ---- */

static bool hides(const hidden_macro *set, const macro *m) {
  while (set && set->macro != m) set = set->next;
  return set != NULL;
}

static const hidden_macro *hide(reader *r, const hidden_macro *set, const macro *m) {
  if (hides(set, m)) return set;
  hidden_macro *added = reader_alloc(r, sizeof *added);
  *added = (hidden_macro){set, m};
  return added;
}

/* Returns the replacement of `name` and its arguments, followed by the words after them. */
static word *replace(reader *r, const macro *m, word *name) {
  invocation use = {m, name, NULL, name};
  if (m->takes_arguments) read_arguments(r, &use);
  const hidden_macro *hidden = hide(r, NULL, m);
  for (const hidden_macro *h = name->hidden; h; h = h->next)
    if (hides(use.last->hidden, h->macro)) hidden = hide(r, hidden, h->macro);

  const word_list out = substitute(r, &use);
  if (!out.first) return use.last->next;
  for (word *w = out.first; w; w = w->next) {
    const hidden_macro *own = word_is_name(w) ? w->hidden : NULL;
    *w = (word){w->next, w->t, name->file, name->line, w == out.first ? name->after_space : w->after_space, hidden};
    for (; own; own = own->next) w->hidden = hide(r, w->hidden, own->macro);
  }
  out.last->next = use.last->next;
  return out.first;
}

word *expand_macros(reader *r, word *words) {
  if (!words) return NULL;
  reader_descend(r, words);
  for (word **at = &words; *at;) {
    word *w = *at;
    const macro *m = word_is_name(w) ? consult_macro(r, w) : NULL;
    if (m && m->is_defined && !hides(w->hidden, m) && (!m->takes_arguments || word_is(w->next, "("))) {
      *at = replace(r, m, w);
      continue;
    }
    if (word_is(w, "__LINE__")) w->t = words_of(r, reader_print(r, "%d", w->line), w)->t;
    if (word_is(w, "__FILE__")) w->t = words_of(r, reader_print(r, "\"%s\"", w->file), w)->t;
    if (r->in_condition && word_is(w, "defined") && w->next) w = word_is(w->next, "(") ? w->next->next : w->next;
    if (!w) break;
    at = &w->next;
  }
  reader_ascend(r);
  return words;
}
