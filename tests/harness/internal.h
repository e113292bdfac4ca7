/* For suites that are linked with the library's objects. */
#ifndef CEXEC_TESTS_HARNESS_INTERNAL_H
#define CEXEC_TESTS_HARNESS_INTERNAL_H

#include "base/descriptor.h"
#include "harness/harness.h"

/* The library's object for a kernel of this file. */
#define KERNEL(name) test_read_kernel(&cx_kernel_of_##name)

static inline const kernel_info *test_read_kernel(const cx_kernel_ *descriptor) {
  cx_error err;
  const kernel_info *kernel = read_kernel(descriptor, &err);
  if (!kernel) FAIL("%s", err.message);
  return kernel;
}

#endif
