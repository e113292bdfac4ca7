/* Adds segments to the graph that a stream of the caller's is capturing. These are device_ops. */
#ifndef CEXEC_CUDA_RECORD_H
#define CEXEC_CUDA_RECORD_H

#include "backend/backend.h"

bool cuda_is_being_captured(const cx_scheduler *s);
cx_status cuda_record(segment *seg, const submission *order, cx_error *err);

#endif
