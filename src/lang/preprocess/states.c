/* What is certain about a macro at the current line.
 *
 * A captured state is the one after the header. It holds here too if no line ahead can change the macro. The lines of
 * the open files are counted, so that is known in time; one in a file that is opened later refuses the whole header. */
#include "lang/preprocess/reader.h"

static const char *first_value_is_lost(reader *r, const word *name) {
  return reader_print(r, "the header depends on the macro %.*s and then changes it, so its first value is lost",
                      SPELLING(name));
}

static bool capture_holds(const identifier *id) {
  return !id->undefs_ahead && (!id->defines_ahead || !id->captured->is_defined || id->captured->is_settled);
}

/* `changed` is what the macro is if a doubtful line was obeyed. */
static void change_in_doubt(reader *r, identifier *id, macro *changed, const header_doubt *doubt) {
  changed->doubt = doubt;
  id->macro = id->captured && id->captured->captured_for == r->outermost ? id->captured : changed;
  id->has_lasting_doubt |= doubt->is_lasting;
}

macro_state consult_macro(reader *r, const word *name) {
  identifier *id = identifier_of(r, name->t);
  macro *m = id->macro;
  if (!m) return (macro_state){0};
  if (m != id->captured && !m->doubt && !m->is_guard && m->unseen != r->unseen.last) {
    const char *cause =
        reader_print(r, "%.*s may have changed the macro %.*s", SPELLING(r->unseen.last), SPELLING(name));
    change_in_doubt(r, id, m, new_doubt(r, name, true, cause));
    m = id->macro;
  }
  if (m->doubt) return (macro_state){.doubt = m->doubt};
  if (m == id->captured && !capture_holds(id))
    return (macro_state){.doubt = new_doubt(r, name, true, first_value_is_lost(r, name))};
  m->was_consulted = true;
  return (macro_state){.certain = m};
}

/* ---- Lines that change a macro ---- */

static const word *name_changed_by(const source_line *line) {
  return is_directive(line, "define undef") ? directive_of(line)->next : NULL;
}

static size_t *count_for(reader *r, const source_line *line) {
  identifier *id = identifier_of(r, name_changed_by(line)->t);
  return is_directive(line, "define") ? &id->defines_ahead : &id->undefs_ahead;
}

void count_changes_ahead(reader *r, const header_file *file) {
  for (const source_line *line = file->lines; line; line = line->next)
    if (name_changed_by(line)) ++*count_for(r, line);
}

/* Even a line that seems skipped counts, since the captured state may be what made it seem so. */
static void pass_change(reader *r, const source_line *line, bool is_surely_obeyed) {
  --*count_for(r, line);
  macro *captured = identifier_of(r, name_changed_by(line)->t)->captured;
  if (!captured) return;
  const bool undefines = is_directive(line, "undef");
  if (undefines || is_surely_obeyed) captured->is_settled = false;
  if (captured->was_consulted && (undefines || (captured->is_defined && !captured->is_settled)))
    reader_refuse(r, line->words, "%s", first_value_is_lost(r, name_changed_by(line)));
}

void pass_line(reader *r, const source_line *line) {
  if (name_changed_by(line)) pass_change(r, line, false);
}

void change_macro(reader *r, const source_line *line, bool is_guard) {
  const word *name = name_changed_by(line);
  identifier *id = identifier_of(r, name->t);
  pass_change(r, line, !r->doubt);
  const bool is_default = id == r->defaulted && id->macro == id->captured && id->captured && id->captured->is_defined;
  macro *m = is_directive(line, "define") ? define_macro(r, name) : undefine_macro(r, name);
  m->is_guard = is_guard;
  m->doubt = r->doubt;
  if (m->is_defined) {
    m->earlier = id->definitions;
    id->definitions = m;
  }
  if (is_default && m->is_defined) {
    id->macro = id->captured;
    id->captured->is_settled = true;
  } else if (r->doubt && !is_guard) {
    change_in_doubt(r, id, m, r->doubt);
  }
}
