#include "layout_pragmas.h"

#include "initialisers.h"
#include "support.h"

#include <string.h>

static const char *obeyed_name(const layout_pragmas *pragmas) {
  return pragmas->is_clang ? "ms_struct" : "scalar_storage_order";
}

layout_pragmas take_out_layout_pragmas(job *j, char *text, bool is_clang) {
  layout_pragmas found = {text, is_clang, NULL};
  const char *const text_end = text + strlen(text);
  stretch **end = &found.stretches, *open = NULL;
  for (char *line = text; (line = strstr(line, "\n#pragma "));) {
    const size_t length = strcspn(++line, "\n");
    const char *cursor = job_print(j, "%.*s", (int)length, line) + strlen("#pragma");
    const token name = next_token(&cursor), setting = next_token(&cursor);
    if (!token_is_among(name, "scalar_storage_order ms_struct")) continue;
    memset(line, ' ', length);
    if (!token_is(name, obeyed_name(&found))) continue;
    if (token_is_among(setting, is_clang ? "off reset" : "default little")) {
      if (open) open->end = line;
      open = NULL;
    } else if (!open) {
      open = *end = job_alloc(j, sizeof *open);
      *open = (stretch){NULL, line, text_end};
      end = &open->next;
    }
  }
  return found;
}

/* The brace that opens the members of the struct or union that starts at `l`, or NULL. */
static const lexeme *members_after(const lexeme *l) {
  if (l->id != KW_STRUCT && l->id != KW_UNION) return NULL;
  for (++l; l->id == KW_ATTRIBUTE;) l = lexeme_skip(l + 1);
  l += l->id == ID_NAME;
  return l->id == '{' ? l : NULL;
}

static bool has_bit_field(const lexeme *brace) {
  const lexeme *l = brace + 1;
  while (l->id != '}' && l->id != ':') l = lexeme_skip(l);
  return l->id == ':';
}

/* `s` is the first stretch that ends after the type starts, or NULL. */
static bool is_changed(const layout_pragmas *pragmas, const stretch *s, const lexeme *brace) {
  return s && s->begin < brace[brace->span].t.text && (!pragmas->is_clang || has_bit_field(brace));
}

/* The library has its own copy of these, in the descriptor, and no attribute can be put there. */
static bool is_part_of_kernel(const declaration *d) {
  return declares_name_starting_with(d, "cx_args_") || declares_name_starting_with(d, "cx_body_");
}

const char *with_layouts_marked(job *j, const layout_pragmas *pragmas, const source *read) {
  text_buffer marked = {0};
  const char *rest = pragmas->text;
  const stretch *s = pragmas->stretches;
  for (const declaration *d = read->first; d && s; d = d->next) {
    for (const lexeme *l = d->first; l < d->end; ++l) {
      while (s && s->end < l->t.text) s = s->next;
      const lexeme *brace = members_after(l);
      if (!brace || !is_changed(pragmas, s, brace)) continue;
      if (is_part_of_kernel(d)) {
        text_free(&marked);
        return job_print(j, "\n# %d \"%s\"\n#pragma %s\n", l->line, l->file, obeyed_name(pragmas));
      }
      text_add_bytes(&marked, rest, (size_t)(l->t.text + l->t.length - rest));
      text_printf(&marked, " __attribute__((%s))", obeyed_name(pragmas));
      rest = l->t.text + l->t.length;
    }
  }
  if (rest == pragmas->text) return NULL;
  text_add(&marked, rest);
  return finish_text(j, &marked);
}
