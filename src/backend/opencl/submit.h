/* The `submit` and `wait` of device_ops. A wait also queues the further rounds of loops. */
#ifndef CEXEC_OPENCL_SUBMIT_H
#define CEXEC_OPENCL_SUBMIT_H

#include "backend/backend.h"

cx_status opencl_submit(segment *seg, const submission *order, cx_error *err);
cx_status opencl_wait(segment *seg, int64_t patience_ns, bool *finished, cx_error *err);

#endif
