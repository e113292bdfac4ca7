/* Pipelines of each kind that cx_start must queue whole on a stream of the caller's. */
#ifndef CEXEC_TESTS_FOREIGN_PIPELINES_H
#define CEXEC_TESTS_FOREIGN_PIPELINES_H

#include <cexec/cexec.h>

/* Each adds GAIN to every element of an ascending array, and takes far longer than copying it does. */
enum { ELEMENTS = 1 << 14, GAIN = 2000 };

typedef struct workspace {
  cx_scheduler *stream; /* the caller's */
  cx_scheduler *other;  /* of the same GPU */
  int64_t *x, *spare;
  bool host_decides; /* mode=stream, in which a loop's condition ends the leading work */
} workspace;

/* NULL past the last. */
const char *pipeline_name(int k);
cx_sender *pipeline_make(int k, const workspace *w);

/* NULL if it can be recorded in a graph of the caller's; else a part of the error. */
const char *pipeline_refusal(int k);

#endif
