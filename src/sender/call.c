#include "sender/call.h"

#include "backend/derived.h"
#include "base/heap.h"

/* The first fault that the library finds is kept. */
static void doom(cx_call *call, const cx_error *error) {
  if (call->doomed) return;
  failure_unref(call->failure);
  call->failure = failure_from(error);
  call->doomed = true;
}

__attribute__((cold, noinline)) void call_refuse(cx_call *call, cx_status code, const char *message) {
  cx_error error;
  error_set(&error, code, "%s", message);
  doom(call, &error);
}

__attribute__((cold, noinline)) static void doom_by_type(cx_call *call, size_t k, cx_type_ wanted) {
  cx_error error;
  type_mismatch(&error, k, call->in.count, wanted, k < call->in.count ? call->in.items[k].type : 0);
  doom(call, &error);
}

void *cx_call_get_(cx_call *call, size_t k, cx_type_ type, void *copy) {
  if (!call) return copy;
  if (k < call->in.count && call->in.items[k].type == type)
    copy_value_bytes(copy, value_data(&call->in.items[k]), type_size(type));
  else doom_by_type(call, k, type);
  return copy;
}

void cx_call_put_(cx_call *call, cx_type_ type, const void *data) {
  if (!call) return;
  if (!call->out) {
    call_refuse(call, CX_ERR_INVALID, "CX_PUT cannot send a value from here; use cx_then");
    return;
  }
  const cx_status status = buffer_put(call->out, type, data);
  if (status != CX_OK) call_refuse(call, status, buffer_problem(status));
}

size_t cx_call_count(const cx_call *call) { return call ? call->in.count : 0; }

const cx_error *cx_call_error(const cx_call *call) { return call && call->handled ? &call->handled->error : NULL; }

cx_scheduler *cx_call_scheduler(const cx_call *call) { return call ? call->scheduler : NULL; }

void *cx_call_stream(const cx_call *call) { return call ? call->stream : NULL; }

bool cx_stop_requested(const cx_call *call) { return call && stop_requested(call->stop); }

void *cx_call_temp(cx_call *call, size_t bytes) {
  if (!call) return NULL;
  if (!call->temps) {
    call_refuse(call, CX_ERR_INVALID, "cx_call_temp works only in cx_defer");
    return NULL;
  }
  temp *t = heap_alloc(sizeof *t);
  void *memory = t ? scheduler_temp_alloc(call->scheduler, bytes) : NULL;
  if (!memory) {
    heap_free(t);
    call_refuse(call, CX_ERR_NO_MEMORY, "out of memory in cx_call_temp");
    return NULL;
  }
  *t = (temp){*call->temps, scheduler_ref(call->scheduler), memory, bytes};
  *call->temps = t;
  return memory;
}

void free_temps(temp *first) {
  for (temp *next; first; first = next) {
    next = first->next;
    scheduler_temp_free(first->scheduler, first->memory, first->bytes);
    cx_scheduler_close(first->scheduler);
    heap_free(first);
  }
}

cx_status cx_fail(cx_call *call, cx_status code, const char *format, ...) {
  if (!call || call->doomed) return code;
  cx_error error;
  va_list args;
  va_start(args, format);
  if (format) error_set_v(&error, code, format, args);
  else error_set(&error, code, "failed with code %d", code);
  va_end(args);
  failure_unref(call->failure);
  call->failure = failure_from(&error);
  return code;
}

failure *call_conclude(cx_call *call, cx_status status, const char *label) {
  failure *cause = call->failure;
  failure *result = NULL;
  call->failure = NULL;
  if (call->doomed) status = cause->error.code;
  if (status != CX_OK && status != CX_STOPPED) {
    if (cause == failure_no_memory()) result = cause;
    else if (cause) result = failure_create(status, "%.300s: %s", label, cause->error.message);
    else result = failure_create(status, "%.300s: failed with code %d", label, status);
  }
  failure_unref(cause);
  return result;
}
