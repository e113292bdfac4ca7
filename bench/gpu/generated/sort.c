#include "gpu/generated/subjects.h"

#include "library.h"
CX_INCLUDE("library.h")

CX_COMPARATOR(higher_curve, (int32_t, a, b), (), { return curve_100(a, 1) > curve_100(b, 1); })

cx_sender *sort_beside_header(int32_t *keys, int64_t n) { return CX_SORT(keys, n, higher_curve); }
