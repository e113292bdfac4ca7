/* A plugin whose results depend on VALUE through both a kernel's text and its file's. */
#include "plugin.h"

#define SHARE_VALUE(value) CX_SHARED(enum {TERM = (value)};)
SHARE_VALUE(VALUE)

CX_FOR_KERNEL(fill, (i), ((int *, x)), { x[i] = TERM; })
CX_REDUCE_KERNEL(add_up, (i), ((const int *, x)), (int64_t, total, CX_SUM), { total += (int64_t)VALUE * x[i]; })
CX_PREDICATE(is_two, (int, v), (), { return v == 2; })

static cx_sender *work(int *x, int64_t *twos, int64_t *total) {
  return cx_pipe(CX_FOR(fill, cx_range1(PLUGIN_ELEMENTS), .x = x), cx_delay(1000),
                 CX_COUNT_IF(x, PLUGIN_ELEMENTS, is_two), CX_INTO(twos),
                 CX_REDUCE(add_up, cx_range1(PLUGIN_ELEMENTS), .x = x), CX_INTO(total));
}

static cx_sender *kernels_alone(int *x, int64_t *total) {
  return cx_pipe(CX_FOR(fill, cx_range1(PLUGIN_ELEMENTS), .x = x),
                 CX_REDUCE(add_up, cx_range1(PLUGIN_ELEMENTS), .x = x), CX_INTO(total));
}

const plugin the_plugin = {work, &cx_kernel_of_fill, kernels_alone};
