/* A line on the terminal that is redrawn while a long computation runs. */
#ifndef APPS_COMMON_PROGRESS_H
#define APPS_COMMON_PROGRESS_H

#include <cexec/cexec.h>

typedef struct progress {
  void (*describe)(char *line, size_t size, void *user); /**< called on another thread, a few times a second */
  void *user;
  cx_op *ticker;
  bool drawn; /**< the ticker writes; progress_end reads once that has ended */
} progress;

/** Whether anyone would see it: the standard error is a terminal. */
bool progress_is_wanted(void);

/** Does nothing unless progress is wanted. If it cannot be shown, the computation goes on without. */
void progress_begin(progress *p);

/** Stops drawing, and clears the line. */
void progress_end(progress *p);

#endif
