/* The end of a kernel's source under jit=on: the loop over a part of its range. It follows the emitter's text, which
 * has the prefix k, and needs CX_RANK, CX_REDUCES and CX_PART_BYTES. jit/native_code.h says what it exports.
 *
 * A reduction adds its terms in the order of CX_RANGE_LOOP_ in cexec/detail/kernel.h, so that the bits are the same. */

/* The start of a cx_range, and so of the arguments. */
typedef struct cx_box {
  long begin[3], extent[3];
} cx_box;

#if CX_REDUCES
enum { CX_LANES = 16 };
#else
enum { CX_LANES = 1 };
typedef char k_sums;
#endif

CX_ALWAYS_INLINE int cx_least_failure(int so_far, int next) {
  return next && (!so_far || next < so_far) ? next : so_far;
}

CX_ALWAYS_INLINE int cx_run_row(const void *args, const void *globals, long plane, long row, long col, long count,
                                k_sums *lanes) {
  int failure = 0;
  const long whole = CX_REDUCES ? count & -CX_LANES : 0;
  for (long k = 0; k < whole; k += CX_LANES)
    for (int lane = 0; lane < CX_LANES; ++lane)
      failure = cx_least_failure(failure, k_run(args, globals, plane, row, col + k + lane, &lanes[lane]));
  for (long k = col + whole; k < col + count; ++k)
    failure = cx_least_failure(failure, k_run(args, globals, plane, row, k, CX_REDUCES ? lanes : NULL));
  return failure;
}

CX_ALWAYS_INLINE int cx_run_rows(const void *args, const void *globals, long at, long end, k_sums *lanes) {
  const cx_box box = *(const cx_box *)args;
  if (CX_RANK < 2) return cx_run_row(args, globals, 0, 0, box.begin[2] + at, end - at, lanes);
  long col = at % box.extent[2], row = at / box.extent[2], plane = 0;
  if (CX_RANK > 2) {
    plane = row / box.extent[1];
    row %= box.extent[1];
  }
  int failure = 0;
  for (; at < end; col = 0) {
    const long count = end - at < box.extent[2] - col ? end - at : box.extent[2] - col;
    failure = cx_least_failure(
        failure, cx_run_row(args, globals, box.begin[0] + plane, box.begin[1] + row, box.begin[2] + col, count, lanes));
    at += count;
    if (++row == box.extent[1] && CX_RANK > 2) {
      row = 0;
      ++plane;
    }
  }
  return failure;
}

/* `restrict` lets the compiler keep the arguments in registers across the kernel's stores. */
int cx_native_run(const void *restrict args, const void *restrict globals, long begin, long end, void *part) {
#ifdef CX_ARGS_TO_COPY /* checked code makes calls, across which the compiler trusts only a local */
  char own_args[CX_ARGS_TO_COPY] CX_ALIGNED(CX_ARGS_ALIGN);
  args = memcpy(own_args, args, sizeof own_args);
#endif
  if (CX_RANK == 0) return k_run(args, globals, 0, 0, 0, NULL);
#if CX_REDUCES
  k_sums lanes[CX_LANES];
  for (int lane = 0; lane < CX_LANES; ++lane) k_clear(&lanes[lane]);
  const int failure = cx_run_rows(args, globals, begin, end, lanes);
  for (int half = CX_LANES / 2; half > 0; half /= 2)
    for (int lane = 0; lane < half; ++lane) k_merge(&lanes[lane], &lanes[lane + half]);
  memcpy(part, lanes, sizeof *lanes);
  return failure;
#else
  return cx_run_rows(args, globals, begin, end, NULL);
#endif
}

#if CX_REDUCES
_Static_assert(sizeof(k_sums) <= CX_PART_BYTES, "a part holds the accumulators");

void cx_native_finish(const void *parts, long count, void *const *slots) {
  k_sums total, part;
  k_clear(&total);
  for (long k = 0; k < count; ++k) {
    memcpy(&part, (const char *)parts + k * CX_PART_BYTES, sizeof part);
    k_merge(&total, &part);
  }
  k_store(&total, slots);
}
#endif
