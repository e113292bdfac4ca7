/* A generic kernel, for the types and the function of one call. Equal calls get the same object, so whatever is worked
 * out about a kernel, such as its digest or its parsed text, is worked out once and not at each connect. */
#ifndef CEXEC_ALGORITHM_TYPED_KERNEL_H
#define CEXEC_ALGORITHM_TYPED_KERNEL_H

#include "algorithm/elements.h"

typedef struct kernel_typing {
  const kernel_info *generic;
  const char *algorithm; /* the name in messages; a constant of the library */
  element_types types;
  bool needs_text; /* the kernel sees the text of the function's file, and that of element_text.h */
} kernel_typing;

/* A reduction with no accumulators gets one, `total`, of the call's sum type and reducer. The result lasts as long as
 * the file of the user's function, or else for good. Callable from any thread. NULL if there is no memory. */
const kernel_info *typed_kernel(const kernel_typing *typing);

#endif
