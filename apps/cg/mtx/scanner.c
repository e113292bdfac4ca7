#include "cg/mtx/scanner.h"

#include "common/error.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

/* ---- Characters ---- */

static int take_byte(scanner *in) {
  int c = getc_unlocked(in->file);
  if (c == EOF && ferror(in->file)) in->read_error = errno;
  return c;
}

static bool take_if(scanner *in, int wanted) {
  int c = take_byte(in);
  if (c != wanted) ungetc(c, in->file);
  return c == wanted;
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

cx_status scanner_open(scanner *in, const char *path, cx_error *err) {
  bool standard = strcmp(path, "-") == 0;
  *in = (scanner){.name = standard ? "<stdin>" : path, .err = err, .line = 1};
  in->file = standard ? stdin : fopen(path, "rb");
  if (!in->file) return FAIL(err, ERR_SYSTEM, "cannot open %s: %s", path, strerror(errno));
  advance(in);
  for (const char *mark = "\xEF\xBB\xBF"; *mark && in->next == (unsigned char)*mark; ++mark) advance(in);
  return CX_OK;
}

cx_status scanner_close(scanner *in, cx_status status) {
  if (in->file && in->file != stdin) fclose(in->file);
  return in->read_error ? FAIL(in->err, ERR_SYSTEM, "cannot read %s: %s", in->name, strerror(in->read_error)) : status;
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
  struct stat about;
  if (fstat(fileno(in->file), &about) != 0 || !S_ISREG(about.st_mode)) return -1;
  return about.st_size - ftello(in->file);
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

/* ---- Numbers. The programs never call setlocale, so strtod expects a decimal point everywhere. ---- */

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
