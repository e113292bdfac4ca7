/* Pointers inside a kernel's struct arguments. A struct may hold some that only the host uses. */
#ifndef CEXEC_PLAN_MEMBER_POINTERS_H
#define CEXEC_PLAN_MEMBER_POINTERS_H

#include "backend/backend.h"

/* An address outside the memory of `s` that the kernel certainly reaches through one, whose name it sets; or NULL. */
const char *find_unreachable_member(const cx_scheduler *s, const kernel_info *kernel, const void *args,
                                    const char **name);

#endif
