/* Reads the descriptors that the macros leave in a program. Nothing else in the library touches one.
 *
 * Each is read once, by its recorded size, into an object of base/kernel.h; later calls find that object. Any thread
 * may call. A failure is CX_ERR_NO_MEMORY, or CX_ERR_UNAVAILABLE if the program needs a newer library. */
#ifndef CEXEC_BASE_DESCRIPTOR_H
#define CEXEC_BASE_DESCRIPTOR_H

#include "base/kernel.h"

#include <cexec/status.h>

/* Both return NULL on failure, with a message that names the kernel or the function. `err` is not NULL. */
const kernel_info *read_kernel(const cx_kernel_ *descriptor, cx_error *err);
const function_info *read_function(const cx_function_ *descriptor, cx_error *err);

#endif
