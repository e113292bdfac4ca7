/* What is known about a pointer. Callable from any thread. */
#ifndef CEXEC_BACKEND_MEMORY_H
#define CEXEC_BACKEND_MEMORY_H

#include "backend/backend.h"

/* What `p` is to `s`. To a CPU scheduler, all that it can touch is MEMORY_HOST. */
memory_kind memory_locate(const cx_scheduler *s, const void *p);

/* Refuses a pointer that the kernels of `s` cannot use. If a device reaches it in ordinary host memory, that sets
 * `*reads_host`; or is refused too, without `reads_host`. */
cx_status memory_check_argument(const cx_scheduler *s, const char *name, const char *p, bool *reads_host,
                                cx_error *err);

/* The back end whose device memory `p` is, or NULL if the host can touch it. */
const backend *memory_device_of(const void *p);

/* Sets [*begin, *end) to the whole allocation that `p` lies in, if cx_alloc made it or the back end of `s` knows it. */
bool memory_find_allocation(const cx_scheduler *s, const void *p, uintptr_t *begin, uintptr_t *end);

/* The bytes from `p` to the end of its allocation, which may be none; or SIZE_MAX if cx_alloc did not make one there.
 */
size_t memory_room_at(const void *p);

/* As cx_alloc_host, for memory that only copies touch. */
void *memory_alloc_staging(cx_scheduler *s, size_t bytes);

/* Whether `p` is from cx_alloc or cx_alloc_host, so that a kernel might find its address in memory. */
bool memory_is_users(const void *p);

/* As copy_now, between two devices that cannot reach each other. */
cx_status copy_through_host(const backend *to, const backend *from, const copy_node *copy, cx_error *err);

/* Memory of `s` for the library's own use: not listed, and holding no reference to `s`. */
void *memory_take(cx_scheduler *s, size_t bytes, memory_use use);
void memory_give_back(cx_scheduler *s, void *p, size_t bytes, memory_use use);

#endif
