/* Reading kernel descriptors and ranges. */
#ifndef CEXEC_BASE_KERNEL_H
#define CEXEC_BASE_KERNEL_H

#include <cexec/detail/descriptor.h>

#include <stdatomic.h>

enum { MOST_PARAMS = 24, KERNEL_NAME_BYTES = 256 };

static inline size_t type_size(cx_type_ type) { return (size_t)(type >> 8); }

/* Who owns which words of cx_kernel_.memo. Threads may race to fill a word, but only with the same value. */
enum { MEMO_CONTENT_HASH = 0 /* and 1: the cuda back end's */, MEMO_ACCESSES = 2 /* to 9: fusion's */ };

static inline _Atomic uint64_t *kernel_memo(const cx_kernel_ *kernel, int word) {
  return (_Atomic uint64_t *)&kernel->memo[word];
}

size_t field_count(const cx_field_ *fields);

/* The value of a pointer parameter. */
void *field_pointer(const cx_field_ *field, const void *args);

/* Writes "axpy (solver.c:41)" and returns `buffer`. */
const char *kernel_name(const cx_kernel_ *kernel, char buffer[KERNEL_NAME_BYTES]);

/* The version of the CPU code that suits this machine. */
cx_run_fn_ *kernel_cpu_code(const cx_kernel_ *kernel);

typedef enum range_flaw { RANGE_SOUND, RANGE_OVERFLOWS, RANGE_WITHOUT_LIMIT } range_flaw;

/* The number of iterations; for cx_range_at, the most. It cannot overflow in a sound range. */
static inline int64_t range_most(const cx_range *range) {
  return range->extent_[0] * range->extent_[1] * range->extent_[2];
}

/* The number of iterations now. The caller must be able to read the range's limit. */
static inline int64_t range_count(const cx_range *range) {
  const int64_t most = range_most(range);
  if (!range->limit_) return most;
  const int64_t limit = *range->limit_;
  return limit < 0 ? 0 : limit < most ? limit : most;
}

#endif
