#include "cg/mtx/scanner.h"

#include "cg/mtx/foreign.h"
#include "common/error.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* ---- Characters ---- */

static bool has_byte(scanner *in) {
  if (in->taken < in->filled) return true;
  in->taken = 0;
  in->filled = in->text->read(in->text, in->block, sizeof in->block);
  in->bytes_read += (int64_t)in->filled;
  return in->filled > 0;
}

static int take_byte(scanner *in) { return has_byte(in) ? in->block[in->taken++] : EOF; }

static bool take_if(scanner *in, int wanted) {
  bool found = has_byte(in) && in->block[in->taken] == wanted;
  in->taken += found;
  return found;
}

/* A final line end starts no new line, so that a message about the end of the file names a line that exists. */
static void advance(scanner *in) {
  int c = take_byte(in);
  if (c == '\r') {
    take_if(in, '\n');
    c = '\n';
  }
  if (c == 0xC2 && take_if(in, 0xA0)) c = ' '; /* a no-break space, from a web page */
  if (in->next == '\n' && c != EOF) ++in->line;
  in->next = c;
}

static bool is_blank(int c) { return c == ' ' || c == '\t' || c == '\f' || c == '\v'; }
static bool ends_data(int c) { return c == '\n' || c == EOF || c == '%'; }

static void skip_blanks(scanner *in) {
  while (is_blank(in->next)) advance(in);
}

/* Gives up at a zero byte: that is no text, and may be an endless device. */
void scanner_skip_line(scanner *in) {
  while (in->next != '\n' && in->next != EOF && in->next != 0) advance(in);
  if (in->next == '\n') advance(in);
}

/* ---- The file ---- */

enum { SNIFFED_BYTES = 512, GZIP_MARK = 0x1F };

void scanner_start(scanner *in, byte_stream *text, cx_error *err) {
  *in = (scanner){.text = text, .name = text->name, .err = err, .line = 1};
  if (has_byte(in)) in->foreign_format = describe_foreign_format(in->block, in->filled);
  for (size_t k = 0; k < in->filled && k < SNIFFED_BYTES; ++k)
    in->is_binary |= in->block[k] < '\t' || in->block[k] == GZIP_MARK;
  advance(in);
  for (const char *mark = "\xEF\xBB\xBF"; *mark && in->next == (unsigned char)*mark; ++mark) advance(in);
}

void scanner_describe(const scanner *in, int64_t line, const char *format, ...) {
  char cause[sizeof in->err->message];
  va_list args;
  va_start(args, format);
  vsnprintf(cause, sizeof cause, format, args);
  va_end(args);
  describe_error(in->err, ERR_BAD_FILE, "%s:%" PRId64 ": %s", in->name, line, cause);
}

int64_t scanner_bytes_left(const scanner *in) {
  return in->text->size < 0 ? -1 : in->text->size - in->bytes_read + (int64_t)(in->filled - in->taken);
}

/* ---- Words ---- */

/* Words are quoted in messages, so whatever a terminal would not show becomes a question mark. */
bool scanner_word(scanner *in) {
  skip_blanks(in);
  in->length = 0;
  for (; !is_blank(in->next) && !ends_data(in->next) && in->length < LONGEST_WORD; advance(in))
    in->word[in->length++] = (char)(in->next > ' ' && in->next <= '~' ? in->next : '?');
  in->word[in->length] = 0;
  return in->length > 0;
}

bool scanner_skip_to_data(scanner *in) {
  for (skip_blanks(in); in->next == '\n' || in->next == '%'; skip_blanks(in)) scanner_skip_line(in);
  return in->next != EOF;
}

bool scanner_skip_to_banner(scanner *in) {
  for (skip_blanks(in); in->next == '\n' || in->next == '%'; skip_blanks(in)) {
    while (in->next == '%') advance(in);
    if (scanner_word(in) && strcasecmp(in->word, "MatrixMarket") == 0) return true;
    scanner_skip_line(in);
  }
  return false;
}

/* ---- Numbers. The programs never set LC_NUMERIC, so strtod expects a decimal point everywhere. ---- */

/* Fortran writes 1.5D+03 and 1.5Q+03, and drops the letter before a long exponent: 1.5+103. */
static bool parse_number(const scanner *in, double *value) {
  if (in->length == LONGEST_WORD) return false;
  char *end;
  *value = strtod(in->word, &end);
  if (!*end) return true;
  int mantissa = (int)(end - in->word);
  bool lettered = strchr("dDqQ", *end) != NULL;
  bool bare = (*end == '+' || *end == '-') && memchr(in->word, '.', (size_t)mantissa);
  if (!lettered && !bare) return false;
  char rewritten[LONGEST_WORD + 2];
  snprintf(rewritten, sizeof rewritten, "%.*se%s", mantissa, in->word, lettered ? end + 1 : end);
  *value = strtod(rewritten, &end);
  return !*end;
}

bool scanner_is_number(const scanner *in) {
  double value;
  return parse_number(in, &value);
}

static const char *advice_on(const char *word) {
  if (strchr(word, ',')) return "; write a decimal point, and no commas in or between numbers";
  return strchr(word, '?') ? "; each ? is a byte that is not printable ASCII" : "";
}

cx_status scanner_real(const scanner *in, const char *what, double *value) {
  if (parse_number(in, value) && isfinite(*value)) return CX_OK;
  return BAD(in, "%s '%.40s' is not a finite number%s", what, in->word, advice_on(in->word));
}

/* Some programs write every column as a real number: 1.000000e+00. */
cx_status scanner_integer(const scanner *in, const char *what, int64_t *value) {
  char *end;
  errno = 0;
  *value = strtoll(in->word, &end, 10);
  if (!*end && !errno && in->length < LONGEST_WORD) return CX_OK;
  double real;
  if (!parse_number(in, &real) || real != floor(real))
    return BAD(in, "%s '%.40s' is not a whole number%s", what, in->word, advice_on(in->word));
  if (fabs(real) >= 0x1p63) return BAD(in, "%s '%.40s' is out of range", what, in->word);
  *value = (int64_t)real;
  return CX_OK;
}
