/* The macros that come from outside a header. They were captured after it, so it may have changed them. */
#include "lang/preprocess/reader.h"

/* Expanding these for a capture would paste the parameter's own name. The last has no value that both sides share. */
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
                                             "__COUNTER__ __COUNTER__is_not_available_on_a_GPU"};

void define_builtin_macros(reader *r) {
  for (size_t k = 0; k < sizeof builtin_macros / sizeof *builtin_macros; ++k) {
    const word *name = words_of(r, builtin_macros[k], &r->files->origin);
    identifier_of(r, name->t)->captured = define_macro(r, name);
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
  for (const header_file *file = r->files; file; file = file->next) {
    for (const source_line *line = file->lines; line; line = line->next) {
      const word *defined = is_directive(line, "define") ? directive_of(line)->next : NULL;
      for (const word *w = line->words; w; w = w->next)
        if (tokens_equal(w->t, name->t) && word_is(w->next, "(") && !(w == defined && w->next->after_space))
          reader_refuse(r, w, "%.*s takes arguments; list it in CX_INCLUDE with its parameters, as in %.*s(a, b)",
                        SPELLING(name), SPELLING(name));
    }
  }
}

/* A name that the compiler left as it was is undefined. */
static void capture(reader *r, word_list name, word *value, bool is_listed) {
  const bool is_defined = !same_words(name.first, value);
  if (is_listed && !is_defined && name.first == name.last) check_takes_no_arguments(r, name.first);
  if (name.first->next) name.first->next->after_space = false;
  if (value) value->after_space = true;
  name.last->next = value;
  identifier_of(r, name.first->t)->captured = is_defined ? define_macro(r, name.first) : undefine_macro(r, name.first);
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
    if (!is_path && !(only_unknown && identifier_of(r, own_name.first->t)->macro))
      capture(r, own_name, own_value.first, is_listed);
    if (!name_end) return;
    name = name_end->next;
    value = value_end->next;
  }
}

void capture_macros(reader *r, const header_file *file, bool is_nested) {
  if (!is_nested) capture_list(r, file, &file->header->standard, false);
  capture_list(r, file, &file->header->listed, is_nested);
}

/* ---- Lines that change a captured macro ---- */

/* NULL unless the line is a #define or #undef of a captured macro. */
static const identifier *changed_by(reader *r, const source_line *line) {
  const word *name = is_directive(line, "define undef") ? directive_of(line)->next : NULL;
  const identifier *id = name ? identifier_of(r, name->t) : NULL;
  return id && id->captured ? id : NULL;
}

/* The macro, if the line may have given it its captured state, which it has now. */
static macro *captured_result_of(reader *r, const source_line *line) {
  const identifier *id = changed_by(r, line);
  return id && id->macro == id->captured && id->macro->is_defined == is_directive(line, "define") ? id->macro : NULL;
}

void check_capture_holds(reader *r, const source_line *line) {
  const identifier *id = changed_by(r, line);
  const macro *m = id ? id->captured : NULL;
  if (!m || !m->was_consulted) return;
  if (m->is_defined || is_directive(line, "undef"))
    reader_refuse(r, line->words,
                  "the header depends on the macro %.*s and then changes it, so its first value is lost; give it a "
                  "default before any other use, in an #ifndef that only defines macros listed in CX_INCLUDE",
                  SPELLING(id));
}

const source_line *skip_defaults(reader *r, const source_line *line) {
  const source_line *end = line;
  for (long depth = 1; depth > 0; depth += is_directive(end, "if ifdef ifndef") - is_directive(end, "endif")) {
    end = end->next;
    if (!captured_result_of(r, end) && !is_directive(end, "if ifdef ifndef elif else endif")) return NULL;
  }
  for (line = line->next; line != end; line = line->next) {
    macro *m = captured_result_of(r, line);
    if (!m || m->is_settled) continue;
    check_capture_holds(r, line);
    m->is_settled = true;
  }
  return end;
}
