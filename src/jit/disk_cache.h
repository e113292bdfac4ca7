/* Compiled kernels, kept between processes. A cache that is missing, damaged, read-only or open to other users only
 * costs time. */
#ifndef CEXEC_JIT_DISK_CACHE_H
#define CEXEC_JIT_DISK_CACHE_H

#include "base/text.h"
#include "jit/digest.h"

#include <cexec/status.h>

#include <limits.h>

/* Some thousands of kernels. Each write lists the folder, which then still takes less time than a compile. */
enum { MAX_CACHE_BYTES = 128 << 20 };

typedef struct cache_size {
  uint64_t entries, bytes;
} cache_size;

/* False if the environment names no place for it. */
bool disk_cache_folder(char path[PATH_MAX]);

/* Removes the least recently used entries until fewer bytes are left than `most_bytes`, or none can be removed.
 * False if there is a folder that cannot be read or trusted. */
bool disk_cache_trim(uint64_t most_bytes, cache_size *left);

/* Removes every entry, or says with CX_ERR_UNAVAILABLE why it cannot. */
cx_status disk_cache_clear(cx_error *err);

/* Fills the empty `contents` and returns true, or leaves it empty. */
bool disk_cache_read(digest key, text_buffer *contents);

/* Other processes see the entry whole or not at all. */
void disk_cache_write(digest key, const text_buffer *contents);

#endif
