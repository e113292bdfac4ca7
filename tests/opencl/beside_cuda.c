/* Copies between the two GPU back ends, with the stand-in for CUDA's driver. Its memory is the host's, so the test can
 * look at it. */
#include "../cuda/support.h"
#include "watch.h"

#include "backend/cuda/driver.h"
#include "backend/opencl/svm.h"

enum { N = 100 };

/* Neither driver can reach the other's memory. */
static CUresult copy_bytes(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  (void)stream;
  CHECK(!svm_holder((void *)to) && !svm_holder((void *)from));
  memcpy((void *)to, (void *)from, bytes);
  return CUDA_SUCCESS;
}

static CUresult copy_2d(const CUDA_MEMCPY2D *rows, CUstream stream) {
  for (size_t k = 0; k < rows->Height; ++k)
    copy_bytes(rows->dstDevice + k * rows->dstPitch, rows->srcDevice + k * rows->srcPitch, rows->WidthInBytes, stream);
  return CUDA_SUCCESS;
}

TEST_WITH(opencl_exchanges_copies_with_a_stand_in_for_cuda, WATCHED) {
  cx_scheduler *s = test_open("opencl");
  if (opencl_device_of(s)->type == CL_DEVICE_TYPE_GPU) test_skip("a GPU's runtime may need the real CUDA driver");
  use_fake_driver();
  cx_scheduler *cuda = test_open("cuda");
  cu.MemcpyAsync = copy_bytes;
  cu.Memcpy2DAsync = copy_2d;
  int64_t *here = device_array(s, N), *there = cx_alloc(cuda, N * sizeof *there);
  test_defer(cx_free, there);
  CHECK_RUN(s, cx_pipe(fill(here, N, 3), cx_copy(there, here, N * sizeof *here)));
  for (int k = 0; k < N; ++k) CHECK_EQ(there[k]++, 3);
  CHECK_SENDS(s, cx_pipe(cx_copy2d(here, 16, there, 24, 8, 10), sum_of(here, N)), 3 * N + 10);
  CHECK_RUN(cuda, cx_copy(there, here, N * sizeof *here));
  for (int k = 0; k < N; ++k) CHECK_EQ(there[k], k < 20 && k % 2 == 0 ? 4 : 3);
  CHECK_RUN(cuda, cx_copy(here, there + 1, sizeof *here));
  CHECK_EQ(fetch(s, here), 3);
  CHECK_REFUSED(s, fill(there, N, 1), CX_ERR_MEMORY_SPACE, "another device's");
  CHECK_REFUSED(cuda, fill(here, N, 1), CX_ERR_MEMORY_SPACE, "another device's");
}
