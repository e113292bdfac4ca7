/* cx_copy and cx_copy2d, which make the same kind of sender. */
#ifndef CEXEC_SENDER_COPY_H
#define CEXEC_SENDER_COPY_H

#include "base/rows.h"
#include "sender/sender.h"

static inline const row_layout *sender_rows(const cx_sender *copy) { return sender_data(copy); }

/* What messages call a function and the two ranges that it takes. */
typedef struct range_names {
  const char *function, *first, *second;
} range_names;

/* NULL if `a` and `b` are two separate ranges of `bytes`, else a broken sender that says what is wrong. */
cx_sender *flaw_of_ranges(const range_names *names, const void *a, const void *b, size_t bytes);

#endif
