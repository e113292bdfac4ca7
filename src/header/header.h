/* Turns the headers that CX_INCLUDE embeds into text like that of CX_SHARED: preprocessed, and fit for a GPU. */
#ifndef CEXEC_HEADER_HEADER_H
#define CEXEC_HEADER_HEADER_H

#include "base/arena.h"
#include "base/kernel.h"

#include <cexec/status.h>

/* Sets `*blocks` to the shared blocks of kernels[0]. In those of headers, `text` has the declarations that are used by
 * the kernels from the same file, between #line directives. What exists only on the host is declared cx_host_only.
 * The result lives in `memory`; a file with no header takes none. A failure leaves `*blocks` alone.
 * CX_ERR_COMPILE names a place where it is not certain how the host's compiler read a header. */
cx_status resolve_headers(const kernel_info *const *kernels, size_t count, arena *memory, const source_block **blocks,
                          cx_error *err);

#endif
