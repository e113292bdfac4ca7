/* The failures of kernels. It follows launch.h. */
#include "failure_report.h"
#include "failure_sink.h"

CX_ALWAYS_INLINE void cx_kernel_fail(const cx_context *cx, int code, const char *text, long number) {
  record_call_to_fail((const failure_sink *)cx->failure_sink, code, text, number);
}
