/* jit=on: kernels as machine code for this CPU, made from their text. Callable from any thread.
 *
 * Code is looked for in the kernel's memo, then among all that this process has loaded, then in the disk cache, and
 * only then compiled. It stays loaded until the process ends. */
#ifndef CEXEC_JIT_NATIVE_CODE_H
#define CEXEC_JIT_NATIVE_CODE_H

#include "base/kernel.h"
#include "trace/counters.h"

typedef struct native_code {
  /* As a cx_run_fn_, with begin < end. Returns 0, or the least number of a failure in its kernel_code. */
  int (*run)(const void *args, const void *globals, int64_t begin, int64_t end, void *part);
  /* For a reduction: combines the parts in order, and stores each accumulator in its slot. */
  void (*finish)(const void *parts, int64_t count, void *const *slots);
  struct cx_check_state *check_state; /* NULL unless it is checked */
} native_code;

/* Bits, for the options of a spec that change the code. */
typedef unsigned native_variant;
enum { NATIVE_FMA = 1, NATIVE_CHECKED = 2 };

/* NULL until a batch has been resolved with it. */
static inline const native_code *native_code_of(const kernel_info *kernel, native_variant variant) {
  return atomic_load_explicit(&kernel->memo->native[variant], memory_order_acquire);
}

/* Kernels whose code is missing, so that they can be compiled side by side. All zero is empty. */
typedef struct native_batch {
  struct native_request *first, *last;
} native_batch;

/* CX_ERR_COMPILE if the kernel is refused. `counts` counts the compiler's run, if there is one. Errors name the kernel.
 */
cx_status native_batch_add(native_batch *batch, const kernel_info *kernel, native_variant variant, counters *counts,
                           cx_error *err);

cx_status native_batch_resolve(native_batch *batch, cx_error *err);
void native_batch_free(native_batch *batch);

#endif
