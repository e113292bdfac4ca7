/* The versions of algorithms that the cuda back end has of its own. */
#ifndef CEXEC_ALGORITHM_CUDA_VERSIONS_H
#define CEXEC_ALGORITHM_CUDA_VERSIONS_H

#include "algorithm/composer.h"

/* Through the CUB module. They decline if it is missing, or was not compiled for this GPU. */
version_fn cub_sort, cub_scan;

/* In one pass, with kernels that are compiled for the call's types and functions. */
version_fn tiled_scan, tiled_scan_by_key, tiled_select, tiled_unique_by_key, tiled_partition, tiled_reduce_by_key,
    tiled_set;

#endif
