/* Queues prepared segments and waits for them, as device_ops describes. */
#ifndef CEXEC_CUDA_SUBMIT_H
#define CEXEC_CUDA_SUBMIT_H

#include "segment/segment.h"

cx_status cuda_submit(segment *seg, const submission *order, cx_error *err);
cx_status cuda_wait(segment *seg, int64_t patience_ns, bool *finished, cx_error *err);

#endif
