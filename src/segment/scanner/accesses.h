/* What the text of a kernel shows about the memory that it touches. */
#ifndef CEXEC_SEGMENT_SCANNER_ACCESSES_H
#define CEXEC_SEGMENT_SCANNER_ACCESSES_H

#include "base/kernel.h"

/* Why a kernel might touch any memory at all. */
typedef enum doubt {
  DOUBT_NONE,
  DOUBT_SYNTAX,  /* text that the scanner does not follow */
  DOUBT_NAME,    /* perhaps a global variable */
  DOUBT_CALL,    /* a function that is not known to be pure */
  DOUBT_POINTER, /* an access through anything but a pointer parameter or a private array */
  DOUBT_ESCAPE,  /* a pointer parameter that is changed, copied, cast or passed on */
  DOUBT_STATIC,  /* a variable that outlives the iteration */
  DOUBT_HEADER,  /* a CX_INCLUDE that cannot be read with certainty */
  DOUBT_FIELDS,  /* more than MAX_SCANNED_FIELDS parameters or accumulators */
  DOUBT_SHAPE,   /* a parameter with a shape */
  DOUBT_NO_MEMORY
} doubt;

enum { MAX_SCANNED_FIELDS = 24 };

/* In each mask, bit k stands for parameter k. The masks mean nothing if there is a doubt. */
typedef struct accesses {
  uint32_t at_index; /* p[i], where i is the kernel's only index */
  uint32_t at_zero;  /* *p, p[0] or p->member */
  uint32_t anywhere;
  uint32_t written;
  doubt doubt;
  uint32_t doubt_at; /* where in the body the token that raised it starts */
} accesses;

/* Reads the kernel's CX_SHARED blocks, its headers and its body. Any text is accepted. */
accesses scan_kernel(const kernel_info *kernel);

/* The same, but scans each kernel only once. Callable from any thread. */
accesses kernel_accesses(const kernel_info *kernel);

#endif
