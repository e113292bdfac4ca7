#include "sender/swap.h"

#include "segment/count_rounds.h"
#include "sender/copy.h"

#include <cexec/cexec.h>

#define EXCHANGE(type)                \
  {                                   \
    const type kept = ((type *)a)[i]; \
    ((type *)a)[i] = ((type *)b)[i];  \
    ((type *)b)[i] = kept;            \
  }

CX_FOR_KERNEL(swap_contents, (i), ((void *, a), (void *, b), (size_t, width)), {
  if (width == sizeof(uint64_t)) EXCHANGE(uint64_t)
  else if (width == sizeof(uint32_t)) EXCHANGE(uint32_t)
  else EXCHANGE(char)
})

cx_sender *(cx_swap)(void *a, void *b, size_t bytes) {
  static const range_names names = {"cx_swap", "first range", "second range"};
  if (bytes == 0) return cx_pipe_n(NULL, 0);
  cx_sender *flaw = flaw_of_ranges(&names, a, b, bytes);
  if (flaw) return flaw;
  const uintptr_t all_bits = (uintptr_t)a | (uintptr_t)b | bytes;
  const size_t width = all_bits % sizeof(uint32_t)   ? 1
                       : all_bits % sizeof(uint64_t) ? sizeof(uint32_t)
                                                     : sizeof(uint64_t);
  return CX_FOR(swap_contents, cx_range1(bytes / width), .a = a, .b = b, .width = width);
}

bool read_swap(const cx_sender *s, swapped_pair *pair) {
  if (s->kind != SENDER_KERNEL || s->kernel->body != cx_kernel_of_swap_contents.body) return false;
  struct cx_args_swap_contents args;
  memcpy(&args, sender_data(s), sizeof args);
  *pair = (swapped_pair){args.a, args.b, (size_t)range_most(&args.cx_range_) * args.width};
  return true;
}

cx_sender *scaled_round(int64_t period, int64_t offset) {
  return CX_THEN(count_rounds, .r = CX_IN(0, int64_t), .period = period, .offset = offset, .number = CX_OUT(int64_t));
}
