/* jit=on, for the back ends that run kernels on the CPU. */
#ifndef CEXEC_BACKEND_CPU_JIT_H
#define CEXEC_BACKEND_CPU_JIT_H

#include "backend/backend.h"
#include "jit/native_code.h"

/* For `open`: checks that the spec's jit and fma can be had. */
cx_status jit_open(cx_scheduler *s, cx_error *err);

/* Asks for the code of the segment's kernels. The batch must be resolved before the segment is prepared. */
cx_status jit_request_segment(const segment *seg, native_batch *batch, cx_error *err);

/* NULL if the node runs the code that was compiled with the program. */
const native_code *jit_code_of(const segment *seg, const kernel_node *launch);

/* What follows a back end's own words in cx_op_explain. */
void jit_explain(const segment *seg, FILE *out);

#endif
