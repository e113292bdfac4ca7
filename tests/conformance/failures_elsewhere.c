#include "failures_elsewhere.h"

#include "harness/steps.h"

int64_t take_one_elsewhere(int64_t stock, int64_t row) {
  if (stock == 0) cx_kernel_fail(FIRST_ERROR, "none elsewhere in row", row);
  return stock - 1;
}
