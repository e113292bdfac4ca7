/* Finds the kernels of a preprocessed file, and the functions for algorithms, by reading their descriptors as text. */
#ifndef CEXEC_CC_ROOTS_H
#define CEXEC_CC_ROOTS_H

#include "lang/source.h"

typedef struct root {
  struct root *next;
  kernel_info kernel; /* for a function, a kernel that calls it */
  const char *kind;   /* "kernel" or "function" */
  const declaration *descriptor;
  const char *descriptor_name;
  bool has_escaped_name; /* the source spells it with a universal character name */
  kernel_memo memo, memo_with_blocks;
} root;

/* False only if there are none. Far quicker than reading the text. */
bool may_have_roots(const char *preprocessed);

/* In the order of the text. `text` is what the front end has read of `file`. */
root *find_roots(job *j, source_file *file, const source *text, compiler_facts compiler);

#endif
