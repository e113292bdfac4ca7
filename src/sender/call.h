/* The object behind cx_call. */
#ifndef CEXEC_SENDER_CALL_H
#define CEXEC_SENDER_CALL_H

#include "base/error.h"
#include "base/stop.h"
#include "sender/sender.h"

/* Scratch memory from cx_call_temp. */
typedef struct temp {
  struct temp *next;
  cx_scheduler *scheduler; /* counted */
  void *memory;
  size_t bytes;
} temp;

struct cx_call {
  value_list in;
  value_buffer *out; /* NULL where nothing can be sent */
  cx_scheduler *scheduler;
  const environment *environment;
  stop_node *stop;
  void *stream;
  const failure *handled;
  failure *failure; /* without the step's label */
  bool doomed;      /* `failure` is the library's, and stands whatever the function returns */
  bool is_async;
  bool only_inspected; /* a cx_defer under cx_check_kernels */
  temp **temps;        /* in cx_defer */
};

/* Turns a function's status into a failure with the step's label, or into NULL for CX_OK and CX_STOPPED. */
failure *call_conclude(cx_call *call, cx_status status, const char *label);

/* Fails the step, whatever its function returns. */
void call_refuse(cx_call *call, cx_status code, const char *message);

void free_temps(temp *first);

#endif
