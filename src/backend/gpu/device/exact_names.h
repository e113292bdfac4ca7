/* From here on, the usual names of these functions mean their exact versions. */
#ifndef CEXEC_GPU_EXACT_NAMES_H
#define CEXEC_GPU_EXACT_NAMES_H

#include "exact_math.h"

/* Some runtimes have these as macros. */
#undef cbrt
#undef exp2
#undef exp10
#undef hypot
#undef log2
#undef log10
#undef pow
#define cbrt cx_cbrt
#define cbrtf cx_cbrtf
#define exp2 cx_exp2
#define exp2f cx_exp2f
#define exp10 cx_exp10
#define exp10f cx_exp10f
#define hypot cx_hypot
#define hypotf cx_hypotf
#define log2 cx_log2
#define log2f cx_log2f
#define log10 cx_log10
#define log10f cx_log10f
#define pow cx_pow
#define powf cx_powf

#endif
