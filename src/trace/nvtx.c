/* NVTX ranges, for Nsight. NVTX is a header of the CUDA toolkit, which loads the tool that the environment names. */
#include "trace/trace.h"

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>

/* A region may end on another thread; the rest are calls. */
static void enter(trace_event *e) {
  if (e->shown.kind == CX_EVENT_REGION) e->nvtx_id = nvtxRangeStartA(e->shown.name);
  else if (e->shown.kind == CX_EVENT_SEGMENT) nvtxRangePushA(e->shown.name);
}

static void leave(trace_event *e) {
  if (e->shown.kind == CX_EVENT_REGION) nvtxRangeEnd(e->nvtx_id);
  else if (e->shown.kind == CX_EVENT_SEGMENT) nvtxRangePop();
}

const trace_sink *nvtx_attach(void) {
  static const trace_sink sink = {.needs = TRACE_RANGES, .enter = enter, .leave = leave};
  return &sink;
}
#else
const trace_sink *nvtx_attach(void) { return NULL; }
#endif
