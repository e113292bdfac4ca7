/* Which of the versions of versions.h suits an algorithm. */
#include "algorithm/cuda/versions.h"

#include "algorithm/own_versions.h"
#include "backend/scheduler.h"
#include "sender/call.h"

static cx_sender *scan(composer *c) {
  cx_sender *by_cub = cub_scan(c);
  return by_cub ? by_cub : tiled_scan(c);
}

cx_sender *device_version(composer *c) {
  if (c->call->scheduler->backend != &cuda_backend) return NULL;
  switch (c->a->kind) {
  case CX_ALGORITHM_SORT:
  case CX_ALGORITHM_SORT_BY_KEY: return cub_sort(c);
  case CX_ALGORITHM_INCLUSIVE_SCAN:
  case CX_ALGORITHM_EXCLUSIVE_SCAN: return scan(c);
  case CX_ALGORITHM_INCLUSIVE_SCAN_BY_KEY:
  case CX_ALGORITHM_EXCLUSIVE_SCAN_BY_KEY: return tiled_scan_by_key(c);
  case CX_ALGORITHM_UNIQUE_BY_KEY: return tiled_unique_by_key(c);
  case CX_ALGORITHM_PARTITION: return tiled_partition(c);
  case CX_ALGORITHM_COPY_IF:
  case CX_ALGORITHM_REMOVE_IF:
  case CX_ALGORITHM_UNIQUE: return tiled_select(c);
  case CX_ALGORITHM_REDUCE_BY_KEY: return tiled_reduce_by_key(c);
  case CX_ALGORITHM_SET_UNION:
  case CX_ALGORITHM_SET_INTERSECTION:
  case CX_ALGORITHM_SET_DIFFERENCE:
  case CX_ALGORITHM_SET_SYMMETRIC_DIFFERENCE: return tiled_set(c);
  default: return NULL;
  }
}
