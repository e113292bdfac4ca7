/* What the library asks of libcexec-cub.so. The two are built together, and the module's name holds the version. */
#ifndef CEXEC_ALGORITHM_CUDA_CUB_MODULE_H
#define CEXEC_ALGORITHM_CUDA_CUB_MODULE_H

#include <cexec/detail/types.h>

typedef enum cub_task { CUB_SORT, CUB_SORT_DESCENDING, CUB_INCLUSIVE_SUM, CUB_EXCLUSIVE_SUM } cub_task;

/* Elements take 4 or 8 bytes, and are aligned to that. */
typedef struct cub_job {
  cub_task task;
  cx_type_ type;     /* of `in` and `out` */
  size_t value_size; /* 0 unless it is a sort by key */
  int64_t n;
  void *in, *out; /* a sort leaves its result in `in`, and uses `out` as scratch */
  void *values, *spare_values;
  void *scratch;
  size_t scratch_bytes;
} cub_job;

/* Queues `job` on `stream`, in the current context; without `scratch`, only sets `scratch_bytes`.
 * Returns NULL, or what went wrong. */
typedef const char *cub_run_fn(cub_job *job, void *stream);

#endif
