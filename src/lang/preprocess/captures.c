/* The macros that come from outside a header. They were captured after it, so it may have changed them. */
#include "lang/preprocess/reader.h"

#include <string.h>

/* What the host had, unless a capture says otherwise. */
static const char *const builtin_macros[] = {
    /* Expanding these for a capture would paste the parameter's own name. */
    "INT8_C(c) c", "INT16_C(c) c", "INT32_C(c) c", "INT64_C(c) c##L", "UINT8_C(c) c", "UINT16_C(c) c",
    "UINT32_C(c) c##U", "UINT64_C(c) c##UL", "INTMAX_C(c) c##L", "UINTMAX_C(c) c##UL",
    /* Version 0.1.0 did not capture these, and its device compiler had them. */
    "__LP64__ 1", "__STDC_HOSTED__ 1",
    /* This has no value that both sides share. */
    "__COUNTER__ __COUNTER__is_not_available_on_a_GPU"};

static macro *define_settled(reader *r, const char *definition, const word *place) {
  const word *name = words_of(r, definition, place);
  macro *m = identifier_of(r, name->t)->captured = define_macro(r, name);
  m->is_settled = true;
  return m;
}

void define_builtin_macros(reader *r) {
  for (size_t k = 0; k < sizeof builtin_macros / sizeof *builtin_macros; ++k)
    define_settled(r, builtin_macros[k], &r->files->origin);
}

void define_operator_words(reader *r, const word *place) {
  for (const operator_word *w = operator_words; w->word; ++w) {
    const macro *known = identifier_of(r, words_of(r, w->word, place)->t)->macro;
    if (!known || known->doubt)
      define_settled(r, reader_print(r, "%s %s", w->word, w->symbol), place)->doubt = r->doubt;
  }
}

/* ---- Capturing ---- */

/* The comma that ends the item at `w`, or NULL. */
static const word *end_of_item(const word *w) {
  for (long depth = 0; w && (depth > 0 || !word_is(w, ",")); w = w->next) depth += token_nesting(w->t);
  return w;
}

/* Without arguments, a macro that takes some looks undefined. */
static void check_takes_no_arguments(reader *r, const word *name) {
  const word *call = identifier_of(r, name->t)->call;
  if (call)
    reader_refuse(r, call, "%.*s takes arguments, so CX_INCLUDE must list it with its parameters, as in %.*s(a, b)",
                  SPELLING(name), SPELLING(name));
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
  if (is_listed) survey_listed_macro(r, m);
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
