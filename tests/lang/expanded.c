/* The effects of what this compiler and C library really expand a body to. */
#include "harness/internal.h"
#include "sample.h"

#include <float.h>
#include <math.h>

CX_SHARED(typedef struct { bool on; } option;)
CX_SHARED(static inline bool is_on(option o) { return o.on == true; })

CX_FOR_KERNEL(classify, (i), ((const double *restrict, x), (double *, y), (const float *, z), (option, o)), {
  bool odd = isnan(x[i]) || isinf(x[i]) || !isfinite(x[i]) || !isnormal(x[i]) || signbit(x[i]);
  if (z != NULL && isless(z[i], FLT_MIN) && fpclassify(z[i]) == FP_ZERO) odd = false;
  y[i] = odd && is_on(o) ? NAN : fmin(INFINITY, HUGE_VAL) * M_PI * DBL_EPSILON + (double)(INT64_MAX / UINT32_C(2));
})

CX_FOR_KERNEL(histogram, (i), ((const int *, x), (int *, y), (double *, z)), {
  cx_atomic_add(&y[x[i]], 1);
  cx_atomic_max(y + 1, x[i]);
  cx_atomic_min(z, 1.0);
})

CX_FOR_KERNEL(swap_bits, (i), ((float *, a), (double *, b), (int *, c), (long *, d), (unsigned *, e)), {
  cx_atomic_exchange(a, 1);
  cx_atomic_cas(b + i, 1, 2);
  cx_atomic_and(c, (int)cx_atomic_or(d, cx_atomic_xor(e, 1)));
})

CX_FOR_KERNEL(add_to_own, (i), ((int *, x)), { cx_atomic_add(&x[i], 1); })
CX_FOR_KERNEL(add_to_loaded, (i), ((int *const *, x)), { cx_atomic_add(x[i], 1); })
CX_FOR_KERNEL(add_to_row, (row, col), ((double *, x), (double *, y)), { x[row] = y[col]; })

TEST(the_macros_of_the_c_library_are_followed) {
  CHECK_STR(effects_text(KERNEL(classify)), "x[8i+0:8] y[8i+0:8]! z[4i+0:4]");
}

TEST(atomics_count_as_writes) {
  CHECK_STR(effects_text(KERNEL(histogram)), "x[4i+0:4] y[any]! z[0i+0:8]!");
  CHECK_STR(effects_text(KERNEL(add_to_own)), "x[4i+0:4]!");
  CHECK_CONTAINS(effects_text(KERNEL(add_to_loaded)), "follows a pointer that is not an argument");
}

TEST(every_atomic_is_known_as_one) {
  const kernel_accesses *seen = &effects_of_kernel(KERNEL(swap_bits))->accesses;
  CHECK_EQ(seen->count, 5);
  for (size_t k = 0; k < seen->count; ++k) CHECK(seen->list[k].is_atomic && seen->list[k].writes);
}

TEST(the_last_index_is_the_fastest) { CHECK_STR(effects_text(KERNEL(add_to_row)), "x[0i+0:8]! y[8i+0:8]"); }

TEST(a_kernel_is_parsed_only_once) {
  kernel_info emptied = *KERNEL(add_to_own);
  CHECK(effects_of_kernel(&emptied)->written_params & 1);
  emptied.body = "{}";
  CHECK(effects_of_kernel(&emptied)->written_params & 1);
}
