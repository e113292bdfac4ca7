/* check=on: what the rest of the library calls. One checked kernel or copy runs at a time, in the whole process. */
#ifndef CEXEC_BACKEND_SHUFFLE_CHECK_CHECK_H
#define CEXEC_BACKEND_SHUFFLE_CHECK_CHECK_H

#include "backend/cpu/pass.h"
#include "backend/shuffle/check/past.h"

/* A copy of a kernel's node whose arguments check_kernel may change; or NULL, if there is no memory. */
const node *checkable_node(const node *n, arena *memory);

/* Runs `p`, which was made from the checkable node of `n`, and adds it to `*so_far`. A finding is CX_ERR_CHECK, and
 * names the kernel. */
cx_status check_kernel_pass(const segment *seg, const node *n, pass *p, past **so_far, cx_error *err);

/* Calls the function, which may touch device memory. What it does there is not checked. */
cx_status check_foreign(const foreign_node *foreign, segment *seg, cx_error *err);

/* Checks a copy and adds it to `*so_far`. It does not copy, but points `copy` to where the bytes are. */
cx_status check_copy(copy_node *copy, past **so_far, cx_error *err);

/* A consumer takes the result of a split. It is a finding if the body needed something to come first that another
 * consumer came after, but not this one. */
cx_status check_consumer(past **consumer, past *body, cx_error *err);

#endif
