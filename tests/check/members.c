/* Without check=on: what a device says at connect about the pointers in a struct argument. */
#include "harness/kernels.h"

enum { N = 8 };

CX_SHARED(typedef struct {
  int64_t n;
  int64_t *always, *below_n, *if_flagged;
} fields;)

CX_FOR_KERNEL(use_fields, (i), ((fields, f), (const int64_t *, flags)), {
  if (flags[i - 1]) f.if_flagged[i - 1] = 1;
  f.always[i] = 2;
  if (i > f.n) return;
  f.below_n[i - 1] = 3;
})

TEST_ON(pointer_in_a_struct_is_refused_if_it_is_certainly_followed, ON_SHUFFLE_GRAPH | ON_CUDA_STREAM) {
  int64_t *host = host_bytes(N * sizeof *host), *x = device_array(s, N), *flags = device_array(s, N);
  int64_t *from_one = (int64_t *)((uintptr_t)device_array(s, N) - sizeof *from_one);
  cx_op *takes_host_memory = cx_connect(cx_starts_on(s, fill(host, N, 0)), NULL, NULL);
  cx_op_destroy(takes_host_memory);
  if (takes_host_memory) test_skip("this GPU reaches ordinary host memory");
#define USING(end, ...) CX_FOR(use_fields, cx_slice(1, end), .f = (fields){__VA_ARGS__}, .flags = flags)
  CHECK_REFUSED(s, USING(N, N, host, x, x), CX_ERR_MEMORY_SPACE, "argument f.always is ordinary host memory");
  CHECK_REFUSED(s, USING(N, 1, from_one, host, x), CX_ERR_MEMORY_SPACE, "f.below_n");
  CHECK_RUN(s, USING(N, 0, from_one, host, host));
  CHECK_RUN(s, USING(1, N, host, host, host));
  CHECK_EQ(fetch(s, from_one + 1), 2);
}
