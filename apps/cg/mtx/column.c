#include "cg/mtx/column.h"

#include "common/error.h"

#include <inttypes.h>
#include <string.h>

/* A spreadsheet may put a cell in quotes, and ends a row with a separator for each empty cell. */
static void trim_cell(scanner *in) {
  while (in->length > 0 && strchr(",;", in->word[in->length - 1])) in->word[--in->length] = 0;
  if (in->length < 2 || in->word[0] != '"' || in->word[in->length - 1] != '"') return;
  in->length -= 2;
  memmove(in->word, in->word + 1, in->length);
  in->word[in->length] = 0;
}

/* Takes the line's next word that is not empty, unless a comment comes first. */
static bool take_cell(scanner *in) {
  while (scanner_word(in) && in->word[0] != '#') {
    if (in->length < LONGEST_WORD) trim_cell(in);
    if (in->length > 0) return true;
  }
  return false;
}

/* Lines of text before the first number are headings. If one was a mistyped number, the count then falls short. */
static bool is_heading(const scanner *in) { return !strchr("+-.0123456789?", in->word[0]) && !scanner_is_number(in); }

cx_status read_plain_column(scanner *in, double *v, int32_t n) {
  int64_t found = 0, first_line = 0;
  for (; scanner_skip_to_data(in); scanner_skip_line(in)) {
    if (in->next == 0) return BAD(in, "found a zero byte, which is not text");
    if (!take_cell(in) || (found == 0 && is_heading(in))) continue;
    if (in->next == '%') return BAD(in, "'%.40s%%' is a percentage; write a plain number", in->word);
    double value;
    cx_status status = scanner_real(in, "the value", &value);
    if (status != CX_OK) return status;
    if (take_cell(in))
      return BAD(in, "unexpected '%.40s': without a Matrix Market banner, each line holds one number", in->word);
    if (found == 0) first_line = in->line;
    if (found < n) v[found] = value;
    ++found;
  }
  if (found == n) return CX_OK;
  if (found == 0) return BAD(in, "found neither a Matrix Market banner nor a column of numbers");
  return BAD(in, "the column that starts on line %" PRId64 " has %" PRId64 " numbers, but the matrix needs %d",
             first_line, found, n);
}
