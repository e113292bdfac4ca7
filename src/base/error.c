#include "base/error.h"

#include "base/heap.h"

#include <stdio.h>
#include <string.h>

static failure no_memory = {1, {CX_ERR_NO_MEMORY, "out of memory"}};

cx_status error_set_v(cx_error *err, cx_status code, const char *format, va_list args) {
  if (!err) return code;
  err->code = code;
  if (vsnprintf(err->message, sizeof err->message, format, args) < 0) err->message[0] = '\0';
  return code;
}

cx_status error_set(cx_error *err, cx_status code, const char *format, ...) {
  va_list args;
  va_start(args, format);
  error_set_v(err, code, format, args);
  va_end(args);
  return code;
}

cx_status error_copy(cx_error *err, const cx_error *from) {
  if (err) *err = *from;
  return from->code;
}

cx_status error_no_memory(cx_error *err) { return error_copy(err, &no_memory.error); }

void error_prefix(cx_error *err, const char *prefix) {
  if (!err) return;
  const cx_error plain = *err;
  error_set(err, plain.code, "%.300s: %s", prefix, plain.message);
}

failure *failure_no_memory(void) { return &no_memory; }

failure *failure_from(const cx_error *error) {
  failure *f = heap_alloc(sizeof *f);
  if (!f) return &no_memory;
  atomic_init(&f->refs, 1);
  f->error = *error;
  return f;
}

failure *failure_create(cx_status code, const char *format, ...) {
  cx_error error;
  va_list args;
  va_start(args, format);
  error_set_v(&error, code, format, args);
  va_end(args);
  return failure_from(&error);
}

failure *failure_ref(failure *f) {
  if (f && f != &no_memory) atomic_fetch_add_explicit(&f->refs, 1, memory_order_relaxed);
  return f;
}

void failure_unref(failure *f) {
  if (f && f != &no_memory && atomic_fetch_sub_explicit(&f->refs, 1, memory_order_acq_rel) == 1) heap_free(f);
}
