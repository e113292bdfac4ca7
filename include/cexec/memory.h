/* Memory that kernels can reach. All functions are callable from any thread. */
#ifndef CEXEC_MEMORY_H
#define CEXEC_MEMORY_H

#include <cexec/detail/api.h>

/** The scheduler's own memory, 64-byte aligned and not cleared. NULL only on failure, also for 0 bytes. */
CX_API_ void *cx_alloc(cx_scheduler *s, size_t bytes);

/** Like cx_alloc, but host memory that the scheduler's kernels can also touch. */
CX_API_ void *cx_alloc_host(cx_scheduler *s, size_t bytes);

/** Frees what cx_alloc or cx_alloc_host returned. No running operation may still use it. NULL is ignored. */
CX_API_ void cx_free(void *p);

/** A step that copies in any direction, and passes. The two ranges are borrowed and must not overlap. */
CX_API_ cx_sender *cx_copy(void *dst, const void *src, size_t bytes);

/** Like cx_copy, for `rows_` rows of `row_bytes_`. A pitch is the bytes from one row to the next, and at least a row.
 *  The gaps between rows are neither read nor written, so the rows of one side may lie in the gaps of the other. */
CX_API_ cx_sender *cx_copy2d(void *dst, size_t dst_pitch_, const void *src, size_t src_pitch_, size_t row_bytes_,
                             size_t rows_);

/** A step that exchanges the contents of two ranges, and passes. They are borrowed, must not overlap, and must be
 *  memory that kernels can reach. In a loop it moves no data where the planner can exchange the addresses instead. */
CX_API_ cx_sender *cx_swap(void *a_, void *b_, size_t bytes);

#endif
