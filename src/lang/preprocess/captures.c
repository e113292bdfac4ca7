/* The macros that come from outside a header. They were captured after it, so it may have changed them. */
#include "lang/preprocess/reader.h"

#include <string.h>

/* Expanding the first ones for a capture would paste the parameter's own name. The last has no value that both sides
 * share. */
static const char *const builtin_macros[] = {"INT8_C(c) c",
                                             "INT16_C(c) c",
                                             "INT32_C(c) c",
                                             "INT64_C(c) c##L",
                                             "UINT8_C(c) c",
                                             "UINT16_C(c) c",
                                             "UINT32_C(c) c##U",
                                             "UINT64_C(c) c##UL",
                                             "INTMAX_C(c) c##L",
                                             "UINTMAX_C(c) c##UL",
                                             "__STDC_HOSTED__ 1",
                                             "__LP64__ 1",
                                             "__COUNTER__ __COUNTER__is_not_available_on_a_GPU"};

void define_builtin_macros(reader *r) {
  for (size_t k = 0; k < sizeof builtin_macros / sizeof *builtin_macros; ++k) {
    const word *name = words_of(r, builtin_macros[k], &r->files->origin);
    macro *m = identifier_of(r, name->t)->captured = define_macro(r, name);
    m->is_settled = true;
  }
}

/* ---- Capturing ---- */

/* The comma that ends the item at `w`, or NULL. */
static const word *end_of_item(const word *w) {
  for (long depth = 0; w && (depth > 0 || !word_is(w, ",")); w = w->next) depth += token_nesting(w->t);
  return w;
}

static bool same_words(const word *a, const word *b) {
  for (; a && b; a = a->next, b = b->next)
    if (!tokens_equal(a->t, b->t)) return false;
  return a == b;
}

/* Without arguments, a macro that takes some looks undefined. */
static void check_takes_no_arguments(reader *r, const word *name) {
  const word *call = identifier_of(r, name->t)->call;
  if (call)
    reader_refuse(r, call, "%.*s takes arguments, so CX_INCLUDE must list it with its parameters, as in %.*s(a, b)",
                  SPELLING(name), SPELLING(name));
}

/* ---- A macro with parameters was expanded with their names as its arguments, which used up its # and ## ---- */

static bool is_string_of(const word *w, const word *param) {
  return w->t.length == param->t.length + 2 && *w->t.text == '"' &&
         memcmp(w->t.text + 1, param->t.text, param->t.length) == 0;
}

/* No value would spell such a name by chance. */
static bool is_distinct(const word *param) {
  return token_starts_with(param->t, "cx_") || param->t.text[param->t.length - 1] == '_';
}

static void restore_operators(reader *r, const word *head, word *value) {
  for (word *w = value; w; w = w->next) {
    const word *last = NULL;
    for (const word *param = head->next->next; param->next; last = param, param = param->next) {
      if (!word_is_name(param) || !is_distinct(param) || !is_string_of(w, param)) continue;
      word *operand = append_word(r, &(word_list){0}, param);
      operand->next = w->next;
      w->t = words_of(r, "#", w)->t;
      w->next = operand;
    }
    if (word_is(w, "...") && word_is(last, "...")) w->t = words_of(r, "__VA_ARGS__", w)->t;
  }
}

static const header_doubt *doubt_operators(reader *r, const macro *m, const word *param) {
  return new_doubt(r, m->name, true,
                   reader_print(r, "%.*s may use # or ## on `%.*s`, which CX_INCLUDE cannot record", SPELLING(m->name),
                                SPELLING(param)));
}

static bool is_inside(const word *w, const word *param) {
  return w->t.length > param->t.length && memmem(w->t.text, w->t.length, param->t.text, param->t.length);
}

static bool stands_alone_in(const macro *m, const word *param) {
  for (const word *w = m->body; w; w = w->next)
    if (tokens_equal(w->t, param->t)) return true;
  return false;
}

static void doubt_if_surely_used_up(reader *r, macro *m) {
  for (const word *param = m->params; param; param = param->next) {
    const bool must_be_joined = is_distinct(param) && !stands_alone_in(m, param);
    for (const word *w = m->body; w && !m->doubt; w = w->next)
      if (is_string_of(w, param) || (must_be_joined && is_inside(w, param))) m->doubt = doubt_operators(r, m, param);
  }
}

/* ---- Most often a parameter is inside a word by chance, as `v` is in `void`. Had it been joined, an argument in its
 * place would have to make a number, or a name that the text has had. ---- */

static void enter_names_of_blocks(reader *r) {
  for (; r->unentered; r->unentered = r->unentered->next) {
    const char *text = r->unentered->text;
    for (token t = next_token(&text); t.kind != TOKEN_END; t = next_token(&text))
      if (t.kind == TOKEN_NAME) identifier_of(r, t);
  }
}

static bool makes_sense_with(reader *r, const word *w, const word *param, const word *argument) {
  const char *text = reader_print(r, "%.*s", SPELLING(w)), *name = reader_print(r, "%.*s", SPELLING(param));
  for (const char *at = strstr(text, name); at; at = strstr(at + 1, name)) {
    const char *rest = at + strlen(name);
    if (at == text && argument->t.kind == TOKEN_NUMBER && !rest[strspn(rest, "fFlLuU")]) return true;
    count_expanded(r, argument, w->t.length + argument->t.length);
    const char *joined = reader_print(r, "%.*s%.*s%s", (int)(at - text), text, SPELLING(argument), rest);
    if (token_map_find(&r->identifiers, (token){TOKEN_NAME, joined, strlen(joined)})) return true;
  }
  return false;
}

const header_doubt *doubt_if_joined(reader *r, const macro *m, const word *param, const word *argument) {
  if (!argument || argument->next || tokens_equal(argument->t, param->t)) return NULL;
  if (stands_alone_in(m, param) && !is_distinct(param)) return NULL;
  enter_names_of_blocks(r);
  for (const word *w = m->body; w; w = w->next) {
    count_expanded(r, argument, 1);
    if (word_is_name(w) && is_inside(w, param) && makes_sense_with(r, w, param, argument))
      return doubt_operators(r, m, param);
  }
  return NULL;
}

/* ---- Lists ---- */

/* A name that the compiler left as it was is undefined. */
static void capture(reader *r, word_list name, word *value, bool is_listed) {
  const bool is_defined = !same_words(name.first, value);
  if (is_listed && !is_defined && name.first == name.last) check_takes_no_arguments(r, name.first);
  if (is_defined && word_is(name.first->next, "(") && name.first->next->next) restore_operators(r, name.first, value);
  if (name.first->next) name.first->next->after_space = false;
  if (value) value->after_space = true;
  name.last->next = value;
  macro *m = is_defined ? define_macro(r, name.first) : undefine_macro(r, name.first);
  m->captured_for = r->outermost;
  m->is_listed = is_listed;
  if (is_listed) doubt_if_surely_used_up(r, m);
  identifier_of(r, name.first->t)->captured = m;
}

static void capture_list(reader *r, const header_file *file, const macro_list *list, bool only_unknown) {
  const bool is_listed = list == &file->header->listed;
  const word *name = words_of(r, list->names, &file->origin), *value = words_of(r, list->values, &file->origin);
  for (bool is_path = is_listed;; is_path = false) {
    const word *name_end = end_of_item(name), *value_end = end_of_item(value);
    if (!name_end != !value_end)
      reader_refuse(r, &file->origin, "the value of a macro in CX_INCLUDE has a comma outside brackets");
    word_list own_name = {0}, own_value = {0};
    append_words(r, &own_name, name, name_end);
    append_words(r, &own_value, value, value_end);
    if (!is_path && (!word_is_name(own_name.first) || token_starts_with(own_name.first->t, "__has_")))
      reader_refuse(r, &file->origin, "after its path, CX_INCLUDE takes only the names of macros");
    const macro *known = is_path || !only_unknown ? NULL : identifier_of(r, own_name.first->t)->macro;
    if (!is_path && (!known || known->doubt)) capture(r, own_name, own_value.first, is_listed);
    if (!name_end) return;
    name = name_end->next;
    value = value_end->next;
  }
}

void capture_macros(reader *r, const header_file *file, bool is_nested) {
  if (!is_nested) capture_list(r, file, &file->header->standard, false);
  capture_list(r, file, &file->header->listed, is_nested);
}
