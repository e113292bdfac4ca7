/* Compiled kernels, kept between processes. A cache that is missing, damaged, read-only or open to other users only
 * costs time. */
#ifndef CEXEC_CUDA_DISK_CACHE_H
#define CEXEC_CUDA_DISK_CACHE_H

#include "backend/cuda/buffer.h"

/* Fills the empty `contents` and returns true, or leaves it empty. */
bool disk_cache_read(digest key, buffer *contents);

/* Other processes see the entry whole or not at all. */
void disk_cache_write(digest key, const buffer *contents);

#endif
