#include "cg/mtx/foreign.h"

#include <regex.h>
#include <stdbool.h>
#include <stdio.h>

#define REMEDY "; download or save it in Matrix Market format"

enum { HEADER_BYTES = 512 };

static const struct {
  const char *pattern, *message;
} formats[] = {
    {"^MATLAB [0-9.]+ MAT-file", "this is a MATLAB file" REMEDY},
    /* A title, counts of lines, a type such as RSA with the sizes, and Fortran formats. */
    {"^[^\n]*\n[ 0-9\r]+\n[rcpiq][suhzr][ae] [ 0-9\r]+\n *\\(",
     "this is a Harwell-Boeing or Rutherford-Boeing file" REMEDY},
};

static bool matches(const char *pattern, const char *text) {
  regex_t compiled;
  if (regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0) return false;
  bool found = regexec(&compiled, text, 0, NULL, 0) == 0;
  regfree(&compiled);
  return found;
}

const char *describe_foreign_format(const unsigned char *start, size_t length) {
  char header[HEADER_BYTES];
  snprintf(header, sizeof header, "%.*s", (int)length, (const char *)start);
  for (size_t k = 0; k < sizeof formats / sizeof *formats; ++k)
    if (matches(formats[k].pattern, header)) return formats[k].message;
  return NULL;
}
