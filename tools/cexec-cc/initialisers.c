#include "initialisers.h"

#include "support.h"

#include <string.h>

bool declares_name_starting_with(const declaration *d, const char *prefix) {
  const lexeme *l = d->first;
  while (l < d->end && !token_starts_with(l->t, prefix)) l = lexeme_skip(l);
  return l < d->end;
}

const lexeme *initialiser_after(const lexeme *name) {
  const lexeme *l = name[1].id == '[' ? lexeme_skip(name + 1) : name + 1;
  return l->id == '=' && l[1].id == '{' ? l + 1 : NULL;
}

const lexeme *element(const lexeme *brace, int number) {
  const lexeme *l = brace + 1;
  for (; number > 0 && l->id != '}'; l = lexeme_skip(l)) number -= l->id == ',';
  return l;
}

static bool is_octal(char c) { return c >= '0' && c <= '7'; }

char *unescaped(job *j, const char *text) {
  char *value = job_alloc(j, strlen(text) + 1);
  for (char *to = value; *text; ++text) {
    if (text[0] == '\\' && is_octal(text[1]) && is_octal(text[2]) && is_octal(text[3])) {
      *to++ = (char)((text[1] - '0') << 6 | (text[2] - '0') << 3 | (text[3] - '0'));
      text += 3;
      continue;
    }
    if (text[0] == '\\' && (text[1] == '\\' || text[1] == '"')) ++text;
    *to++ = *text;
  }
  return value;
}

char *string_at(job *j, const lexeme *l) {
  const char *text = NULL;
  for (; l->id == ID_STRING && l->t.length >= 2; ++l)
    text = job_print(j, "%s%.*s", text ? text : "", (int)l->t.length - 2, l->t.text + 1);
  return text ? unescaped(j, text) : NULL;
}

const char *stringised(job *j, const lexeme *l) {
  char *text = string_at(j, l);
  if (text) respell_names_in_utf8(text);
  return text;
}
