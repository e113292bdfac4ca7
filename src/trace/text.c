#include "trace/text.h"

/* The bytes of the character at `p`, or 0 if they are not UTF-8: overlong, a surrogate, or beyond U+10FFFF. */
static size_t character_length(const unsigned char *p) {
  if (*p < 0x80) return 1;
  if (*p < 0xC2 || *p > 0xF4) return 0;
  const size_t length = *p < 0xE0 ? 2 : *p < 0xF0 ? 3 : 4;
  const unsigned least = *p == 0xE0 ? 0xA0 : *p == 0xF0 ? 0x90 : 0x80;
  const unsigned most = *p == 0xED ? 0x9F : *p == 0xF4 ? 0x8F : 0xBF;
  if (p[1] < least || p[1] > most) return 0;
  for (size_t k = 2; k < length; ++k)
    if ((p[k] & 0xC0) != 0x80) return 0;
  return length;
}

static void write_control(FILE *out, unsigned c, text_format format) {
  if (c == '\n') (void)fputs("\\n", out);
  else (void)fprintf(out, format == TEXT_JSON ? "\\u%04x" : format == TEXT_DOT ? "\\\\x%02x" : "\\x%02x", c);
}

void write_text(FILE *out, const char *text, text_format format) {
  for (const unsigned char *p = (const unsigned char *)text; *p;) {
    const size_t length = character_length(p);
    if (length == 0) (void)fputs("\xEF\xBF\xBD", out);
    else if (*p < ' ' || *p == 0x7F) write_control(out, *p, format);
    else if ((*p == '"' || *p == '\\') && format != TEXT_ONE_LINE) (void)fprintf(out, "\\%c", *p);
    else if (*p == '&' && format == TEXT_DOT) (void)fputs("&amp;", out);
    else (void)fwrite(p, 1, length, out);
    p += length > 0 ? length : 1;
  }
}
