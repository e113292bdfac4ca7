#include "common/error.h"

#include <stdarg.h>
#include <stdio.h>

void describe_error(cx_error *err, cx_status code, const char *format, ...) {
  if (!err) return;
  err->code = code;
  va_list args;
  va_start(args, format);
  vsnprintf(err->message, sizeof err->message, format, args);
  va_end(args);
}
