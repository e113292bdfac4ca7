/* The library's own small kernels. They also use all that generated code needs of a compiler, so that a device which
 * lacks it is found when it is opened. */
#include "prelude.cl"

#include "launch.h"

WORDS_OF(gpu_copy);
WORDS_OF(gpu_inline_copy);

#define COPY_UNITS(unit)                                                                                   \
  for (u64 at = thread_in_launch(); at < job.bytes / sizeof(unit); at += launch_threads()) {               \
    const u64 row = job.row_bytes ? at / (job.row_bytes / sizeof(unit)) : 0;                               \
    const u64 col = at - row * (job.row_bytes / sizeof(unit));                                             \
    ((unit *)(job.dst + row * job.dst_pitch))[col] = ((const unit *)(job.src + row * job.src_pitch))[col]; \
  }

__kernel __attribute__((reqd_work_group_size(256, 1, 1))) void cexec_copy(gpu_copy_words given, ulong gate) {
  if (!CX_GPU_GATE_IS_OPEN) return;
  gpu_copy job;
  memcpy(&job, &given, sizeof job);
  const u64 misalignment =
      (u64)job.dst | (u64)job.src | (job.row_bytes ? job.row_bytes | job.dst_pitch | job.src_pitch : job.bytes);
  if (misalignment % sizeof(u64) == 0) COPY_UNITS(u64)
  else COPY_UNITS(char)
}

#ifndef CX_WITHOUT_TABLES
CX_STATIC_DATA const double probed_table[] = {1, 2};
#else
#define probed_table ((const double *)gate)
#endif

/* The host gives it no gate, which the compiler cannot know. */
__kernel __attribute__((reqd_work_group_size(1, 1, 1))) void cexec_deliver(gpu_inline_copy_words given, ulong gate) {
  const gpu_inline_copy *job = (const gpu_inline_copy *)&given;
  char *dst = (char *)given.at[0];
  for (u32 at = 0; at < given.at[1]; ++at) dst[at] = job->data[at];
  if (!gate) return;
  cx_atomic_add_double_(dst, probed_table[gate % 2]);
  fence_in_gpu();
}
