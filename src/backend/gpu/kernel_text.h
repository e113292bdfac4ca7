/* The one place that reads a user's text for a GPU, and writes it as device code that gives C's results.
 * Callable from any thread. */
#ifndef CEXEC_GPU_KERNEL_TEXT_H
#define CEXEC_GPU_KERNEL_TEXT_H

#include "base/kernel.h"
#include "base/text.h"
#include "jit/digest.h"

#include <cexec/status.h>

/* Appends the device code of `kernel`, with all that it uses from its file. Kernels with different prefixes can share
 * a program. The rest of the program knows the kernel only by these names, here for the prefix k:
 *
 *   void k_run(const void *args, long plane, long row, long col, void *sums);
 *
 * runs one iteration. `args` has the host's layout, size and alignment, and the bytes of its cx_range are not the
 * kernel's to read. A kernel of a lower rank takes the last indices. `sums` is a k_sums, or null unless it reduces.
 * A reduction also gets:
 *
 *   k_sums                                                   plain data, with each accumulator at its host offset
 *   void k_clear(k_sums *sums);                              sets the identities
 *   void k_merge(k_sums *sums, const k_sums *later);
 *   void k_store(const k_sums *sums, void *const *slots);    one slot for each accumulator
 *
 * k_sums takes at most `results_size` bytes. It leaves out the byte that ends the host's struct, since every word of it
 * travels between threads.
 *
 * CX_ERR_COMPILE gives the place and the cause; the caller adds the kernel's name. */
cx_status kernel_text_write(const kernel_info *kernel, const char *prefix, text_buffer *out, cx_error *err);

/* ---- Facts, which are cheap to ask for again ---- */

/* Of everything that the device code depends on, apart from file names and line numbers. */
digest kernel_digest(const kernel_info *kernel);

/* Roughly the operations of one iteration, with those of the functions that it calls. A loop counts several times. */
int kernel_cost(const kernel_info *kernel);

/* Whether it may call printf. */
bool kernel_prints(const kernel_info *kernel);

/* Whether it is one of the library's one-pass algorithms, which take a whole block for each tile. */
bool kernel_takes_tiles(const kernel_info *kernel);

/* Whether it is likely to write through the pointer that is parameter number `param`. Only speed depends on this. */
bool kernel_writes_through(const kernel_info *kernel, size_t param);

#endif
