/* The scanner on what this compiler and C library really expand a body to. */
#include "harness/internal.h"
#include "sample.h"

#include <float.h>
#include <math.h>
#include <string.h>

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

CX_FOR_KERNEL(add_to_own, (i), ((int *, x)), { cx_atomic_add(&x[i], 1); })
CX_FOR_KERNEL(add_to_loaded, (i), ((int *const *, x)), { cx_atomic_add(x[i], 1); })
CX_FOR_KERNEL(add_to_row, (row, col), ((double *, x), (double *, y)), { x[row] = y[col]; })

static void check_same(accesses a, accesses b) { CHECK(memcmp(&a, &b, sizeof a) == 0); }

TEST(scanner_follows_the_macros_of_the_c_library) {
  check_same(scan_kernel(KERNEL(classify)), (accesses){.at_index = X | Y | Z, .written = Y});
}

TEST(scanner_counts_atomics_as_writes) {
  check_same(scan_kernel(KERNEL(histogram)), (accesses){.at_index = X, .at_zero = Z, .anywhere = Y, .written = Y | Z});
  CHECK_EQ(scan_kernel(KERNEL(add_to_own)).written, X);
  CHECK_EQ(scan_kernel(KERNEL(add_to_loaded)).doubt, DOUBT_POINTER);
}

TEST(one_of_two_indices_is_not_the_own_element) {
  check_same(scan_kernel(KERNEL(add_to_row)), (accesses){.anywhere = X | Y, .written = X});
}

TEST(a_kernel_is_scanned_only_once) {
  const kernel_info *const kernels[] = {KERNEL(histogram), KERNEL(add_to_loaded)};
  for (size_t k = 0; k < 2; ++k) {
    const accesses scanned = scan_kernel(kernels[k]);
    check_same(kernel_accesses(kernels[k]), scanned);
    kernel_info emptied = *kernels[k];
    emptied.body = "{}";
    check_same(kernel_accesses(&emptied), scanned);
  }
}
