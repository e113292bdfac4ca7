/* Gives the functions that take a count the conversion of count.h. Each has a macro that converts its counts, and a
 * function for the calls that CX_COUNTED_ cannot take apart. C++ refuses a pointer by itself.
 * A name in parentheses is plainly the function, so Clang does not warn of a recursive macro. */
#ifndef CEXEC_DETAIL_COUNTED_CALLS_H
#define CEXEC_DETAIL_COUNTED_CALLS_H

#include <cexec/detail/count.h>
#include <cexec/kernel.h>
#include <cexec/memory.h>
#include <cexec/sender.h>

#if !defined(__cplusplus) && __LDBL_MANT_DIG__ >= 64

#define CX_RANGE1_APART_(n) (cx_range1)(cx_count_of_(n))
CX_ONLY_INLINE_ cx_range cx_range1_(cx_number_not_pointer_ n) { return CX_RANGE1_APART_(n); }
#define cx_range1(...) CX_COUNTED_(1, CX_RANGE1_APART_, cx_range1_, __VA_ARGS__)

#define CX_RANGE2_APART_(rows, cols) (cx_range2)(cx_count_of_(rows), cx_count_of_(cols))
CX_ONLY_INLINE_ cx_range cx_range2_(cx_number_not_pointer_ rows, cx_number_not_pointer_ cols) {
  return CX_RANGE2_APART_(rows, cols);
}
#define cx_range2(...) CX_COUNTED_(2, CX_RANGE2_APART_, cx_range2_, __VA_ARGS__)

#define CX_RANGE3_APART_(planes, rows, cols) (cx_range3)(cx_count_of_(planes), cx_count_of_(rows), cx_count_of_(cols))
CX_ONLY_INLINE_ cx_range cx_range3_(cx_number_not_pointer_ planes, cx_number_not_pointer_ rows,
                                    cx_number_not_pointer_ cols) {
  return CX_RANGE3_APART_(planes, rows, cols);
}
#define cx_range3(...) CX_COUNTED_(3, CX_RANGE3_APART_, cx_range3_, __VA_ARGS__)

#define CX_SLICE_APART_(begin, end) (cx_slice)(cx_count_of_(begin), cx_count_of_(end))
CX_ONLY_INLINE_ cx_range cx_slice_(cx_number_not_pointer_ begin, cx_number_not_pointer_ end) {
  return CX_SLICE_APART_(begin, end);
}
#define cx_slice(...) CX_COUNTED_(2, CX_SLICE_APART_, cx_slice_, __VA_ARGS__)

#define CX_SLICE2_APART_(row_begin, row_end, col_begin, col_end) \
  (cx_slice2)(cx_count_of_(row_begin), cx_count_of_(row_end), cx_count_of_(col_begin), cx_count_of_(col_end))
CX_ONLY_INLINE_ cx_range cx_slice2_(cx_number_not_pointer_ row_begin, cx_number_not_pointer_ row_end,
                                    cx_number_not_pointer_ col_begin, cx_number_not_pointer_ col_end) {
  return CX_SLICE2_APART_(row_begin, row_end, col_begin, col_end);
}
#define cx_slice2(...) CX_COUNTED_(4, CX_SLICE2_APART_, cx_slice2_, __VA_ARGS__)

#define CX_SLICE3_APART_(plane_begin, plane_end, row_begin, row_end, col_begin, col_end)                          \
  (cx_slice3)(cx_count_of_(plane_begin), cx_count_of_(plane_end), cx_count_of_(row_begin), cx_count_of_(row_end), \
              cx_count_of_(col_begin), cx_count_of_(col_end))
CX_ONLY_INLINE_ cx_range cx_slice3_(cx_number_not_pointer_ plane_begin, cx_number_not_pointer_ plane_end,
                                    cx_number_not_pointer_ row_begin, cx_number_not_pointer_ row_end,
                                    cx_number_not_pointer_ col_begin, cx_number_not_pointer_ col_end) {
  return CX_SLICE3_APART_(plane_begin, plane_end, row_begin, row_end, col_begin, col_end);
}
#define cx_slice3(...) CX_COUNTED_(6, CX_SLICE3_APART_, cx_slice3_, __VA_ARGS__)

#define CX_RANGE_AT_APART_(n, most) (cx_range_at)(n, cx_count_of_(most))
CX_ONLY_INLINE_ cx_range cx_range_at_(const int64_t *n, cx_number_not_pointer_ most) {
  return CX_RANGE_AT_APART_(n, most);
}
#define cx_range_at(...) CX_COUNTED_(2, CX_RANGE_AT_APART_, cx_range_at_, __VA_ARGS__)

#define CX_LANES_APART_(range, lanes) (cx_lanes)(range, cx_count_of_(lanes))
CX_ONLY_INLINE_ cx_range cx_with_lanes_(cx_range range, cx_number_not_pointer_ lanes_) {
  return CX_LANES_APART_(range, lanes_);
}
#define cx_lanes(...) CX_COUNTED_(2, CX_LANES_APART_, cx_with_lanes_, __VA_ARGS__)

#define CX_ALLOC_APART_(s, bytes) (cx_alloc)(s, cx_size_of_(bytes))
CX_ONLY_INLINE_ void *cx_alloc_(cx_scheduler *s, cx_number_not_pointer_ bytes) { return CX_ALLOC_APART_(s, bytes); }
#define cx_alloc(...) CX_COUNTED_(2, CX_ALLOC_APART_, cx_alloc_, __VA_ARGS__)

#define CX_ALLOC_HOST_APART_(s, bytes) (cx_alloc_host)(s, cx_size_of_(bytes))
CX_ONLY_INLINE_ void *cx_alloc_host_(cx_scheduler *s, cx_number_not_pointer_ bytes) {
  return CX_ALLOC_HOST_APART_(s, bytes);
}
#define cx_alloc_host(...) CX_COUNTED_(2, CX_ALLOC_HOST_APART_, cx_alloc_host_, __VA_ARGS__)

#define CX_CALL_TEMP_APART_(call, bytes) (cx_call_temp)(call, cx_size_of_(bytes))
CX_ONLY_INLINE_ void *cx_call_temp_(cx_call *call, cx_number_not_pointer_ bytes) {
  return CX_CALL_TEMP_APART_(call, bytes);
}
#define cx_call_temp(...) CX_COUNTED_(2, CX_CALL_TEMP_APART_, cx_call_temp_, __VA_ARGS__)

#define CX_COPY_APART_(dst, src, bytes) (cx_copy)(dst, src, cx_size_of_(bytes))
CX_ONLY_INLINE_ cx_sender *cx_copy_(void *dst, const void *src, cx_number_not_pointer_ bytes) {
  return CX_COPY_APART_(dst, src, bytes);
}
#define cx_copy(...) CX_COUNTED_(3, CX_COPY_APART_, cx_copy_, __VA_ARGS__)

#define CX_COPY2D_APART_(dst, dst_pitch, src, src_pitch, row_bytes, rows) \
  (cx_copy2d)(dst, cx_size_of_(dst_pitch), src, cx_size_of_(src_pitch), cx_size_of_(row_bytes), cx_size_of_(rows))
CX_ONLY_INLINE_ cx_sender *cx_copy2d_(void *dst, cx_number_not_pointer_ dst_pitch_, const void *src,
                                      cx_number_not_pointer_ src_pitch_, cx_number_not_pointer_ row_bytes_,
                                      cx_number_not_pointer_ rows) {
  return CX_COPY2D_APART_(dst, dst_pitch_, src, src_pitch_, row_bytes_, rows);
}
#define cx_copy2d(...) CX_COUNTED_(6, CX_COPY2D_APART_, cx_copy2d_, __VA_ARGS__)

#define CX_SWAP_APART_(a, b, bytes) (cx_swap)(a, b, cx_size_of_(bytes))
CX_ONLY_INLINE_ cx_sender *cx_swap_(void *a, void *b, cx_number_not_pointer_ bytes) {
  return CX_SWAP_APART_(a, b, bytes);
}
#define cx_swap(...) CX_COUNTED_(3, CX_SWAP_APART_, cx_swap_, __VA_ARGS__)

#define CX_PIPE_N_APART_(steps, n) (cx_pipe_n)(steps, cx_size_of_(n))
CX_ONLY_INLINE_ cx_sender *cx_pipe_n_(cx_sender *const *steps, cx_number_not_pointer_ n) {
  return CX_PIPE_N_APART_(steps, n);
}
#define cx_pipe_n(...) CX_COUNTED_(2, CX_PIPE_N_APART_, cx_pipe_n_, __VA_ARGS__)

#define CX_WHEN_ALL_N_APART_(branches, n) (cx_when_all_n)(branches, cx_size_of_(n))
CX_ONLY_INLINE_ cx_sender *cx_when_all_n_(cx_sender *const *branches, cx_number_not_pointer_ n) {
  return CX_WHEN_ALL_N_APART_(branches, n);
}
#define cx_when_all_n(...) CX_COUNTED_(2, CX_WHEN_ALL_N_APART_, cx_when_all_n_, __VA_ARGS__)

#define CX_WHEN_ANY_N_APART_(branches, n) (cx_when_any_n)(branches, cx_size_of_(n))
CX_ONLY_INLINE_ cx_sender *cx_when_any_n_(cx_sender *const *branches, cx_number_not_pointer_ n) {
  return CX_WHEN_ANY_N_APART_(branches, n);
}
#define cx_when_any_n(...) CX_COUNTED_(2, CX_WHEN_ANY_N_APART_, cx_when_any_n_, __VA_ARGS__)

#define CX_REPEAT_N_APART_(n, body) (cx_repeat_n)(cx_count_of_(n), body)
CX_ONLY_INLINE_ cx_sender *cx_repeat_n_(cx_number_not_pointer_ n, cx_sender *body) {
  return CX_REPEAT_N_APART_(n, body);
}
#define cx_repeat_n(...) CX_COUNTED_(2, CX_REPEAT_N_APART_, cx_repeat_n_, __VA_ARGS__)

#define CX_BULK_APART_(n, fn, user) (cx_bulk)(cx_count_of_(n), fn, user)
CX_ONLY_INLINE_ cx_sender *cx_bulk_(cx_number_not_pointer_ n, cx_bulk_fn *fn, void *user) {
  return CX_BULK_APART_(n, fn, user);
}
#define cx_bulk(...) CX_COUNTED_(3, CX_BULK_APART_, cx_bulk_, __VA_ARGS__)

#define CX_DELAY_APART_(nanoseconds) (cx_delay)(cx_count_of_(nanoseconds))
CX_ONLY_INLINE_ cx_sender *cx_delay_(cx_number_not_pointer_ nanoseconds) { return CX_DELAY_APART_(nanoseconds); }
#define cx_delay(...) CX_COUNTED_(1, CX_DELAY_APART_, cx_delay_, __VA_ARGS__)

#endif
#endif
