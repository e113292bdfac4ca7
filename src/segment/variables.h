/* The host's variables that emitted code reads. It gets a copy of them, taken when its segment is submitted. */
#ifndef CEXEC_SEGMENT_VARIABLES_H
#define CEXEC_SEGMENT_VARIABLES_H

#include "lang/lang.h"

/* Whether any of them has a byte in the range. */
bool variables_overlap(const kernel_code *code, const void *begin, size_t bytes);

/* Brings the `globals_size` bytes of `copy` up to date, and returns whether that changed them. */
bool variables_refresh(const kernel_code *code, char *copy);

#endif
