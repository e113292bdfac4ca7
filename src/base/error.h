/* Filling in a caller's cx_error, and the counted errors that travel on the error channel. */
#ifndef CEXEC_BASE_ERROR_H
#define CEXEC_BASE_ERROR_H

#include <cexec/status.h>

#include <stdarg.h>
#include <stdatomic.h>

/* Each returns `code`, and accepts a NULL `err`. */
cx_status error_set(cx_error *err, cx_status code, const char *format, ...) __attribute__((format(printf, 3, 4)));
cx_status error_set_v(cx_error *err, cx_status code, const char *format, va_list args)
    __attribute__((format(printf, 3, 0)));
cx_status error_no_memory(cx_error *err);
cx_status error_copy(cx_error *err, const cx_error *from);

/* Puts "prefix: " before the message. */
void error_prefix(cx_error *err, const char *prefix);

typedef struct failure {
  atomic_size_t refs;
  cx_error error;
} failure;

/* Never NULL: without memory, the result is a shared CX_ERR_NO_MEMORY. */
failure *failure_create(cx_status code, const char *format, ...) __attribute__((format(printf, 2, 3)));
failure *failure_from(const cx_error *error);
failure *failure_no_memory(void);
failure *failure_ref(failure *f);
void failure_unref(failure *f);

#endif
