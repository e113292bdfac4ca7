/* The programs report their own failures as the library does: a status, and a message in a cx_error. */
#ifndef APPS_COMMON_ERROR_H
#define APPS_COMMON_ERROR_H

#include <cexec/status.h>

enum {
  ERR_BAD_FILE = 1, /**< the message starts with FILE:LINE, or FILE for a fault in its packing */
  ERR_SYSTEM,       /**< a file could not be opened, read or written */
};

/** Fills `err`, which may be NULL. */
void describe_error(cx_error *err, cx_status code, const char *format, ...) __attribute__((format(printf, 3, 4)));

/** For `return FAIL(err, CX_ERR_INVALID, "format", ...)`. A macro, so that static analysis sees the status. */
#define FAIL(err, code, ...) (describe_error(err, code, __VA_ARGS__), (code))

#endif
