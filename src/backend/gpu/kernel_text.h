/* A kernel's code from lang/, as a GPU takes it. Callable from any thread. */
#ifndef CEXEC_GPU_KERNEL_TEXT_H
#define CEXEC_GPU_KERNEL_TEXT_H

#include "jit/digest.h"
#include "lang/lang.h"
#include "segment/segment.h"

/* Whether a GPU can run the kernel, or all those of a list. It is cheap to ask again. CX_ERR_COMPILE gives the kernel,
 * the place and the cause. The functions below take only a kernel that has passed. */
cx_status kernel_text_check(const kernel_info *kernel, cx_error *err);
cx_status kernel_text_check_all(node *list, cx_error *err);

/* In place of that, for a device whose dialect is plain. It sets `most_plain_lanes` in the steps. */
cx_status kernel_text_check_plain(node *list, int most_lanes, cx_error *err);

/* If `status` is CX_ERR_COMPILE, puts the kernel's name and place before the message. Returns `status`. */
cx_status blame_kernel(const kernel_info *kernel, cx_status status, cx_error *err);

/* Appends the code that lang/lang.h describes. Kernels with different prefixes can share a program. */
void kernel_text_write(const kernel_info *kernel, const char *prefix, text_buffer *out);

/* Of its name and its code, which does not depend on file names and line numbers. */
digest kernel_digest(const kernel_info *kernel);

/* Whether it is one of the library's one-pass algorithms, which take a whole block for each tile. */
static inline bool kernel_takes_tiles(const kernel_info *kernel) { return effects_of_kernel(kernel)->has_device_code; }

#endif
