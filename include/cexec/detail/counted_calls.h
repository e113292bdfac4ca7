/* Gives the functions that take a count the conversion of count.h. Each macro leaves its arguments to the compiler,
 * since the preprocessor would split a compound literal at its commas. C++ refuses a pointer by itself. */
#ifndef CEXEC_DETAIL_COUNTED_CALLS_H
#define CEXEC_DETAIL_COUNTED_CALLS_H

#include <cexec/detail/count.h>
#include <cexec/kernel.h>
#include <cexec/memory.h>
#include <cexec/sender.h>

#if !defined(__cplusplus) && __LDBL_MANT_DIG__ >= 64

CX_ONLY_INLINE_ cx_range cx_range1_(cx_number_not_pointer_ n) { return cx_range1(cx_count_of_(n)); }
#define cx_range1(...) cx_range1_(__VA_ARGS__)

CX_ONLY_INLINE_ cx_range cx_range2_(cx_number_not_pointer_ rows, cx_number_not_pointer_ cols) {
  return cx_range2(cx_count_of_(rows), cx_count_of_(cols));
}
#define cx_range2(...) cx_range2_(__VA_ARGS__)

CX_ONLY_INLINE_ cx_range cx_range3_(cx_number_not_pointer_ planes, cx_number_not_pointer_ rows,
                                    cx_number_not_pointer_ cols) {
  return cx_range3(cx_count_of_(planes), cx_count_of_(rows), cx_count_of_(cols));
}
#define cx_range3(...) cx_range3_(__VA_ARGS__)

CX_ONLY_INLINE_ cx_range cx_slice_(cx_number_not_pointer_ begin, cx_number_not_pointer_ end) {
  return cx_slice(cx_count_of_(begin), cx_count_of_(end));
}
#define cx_slice(...) cx_slice_(__VA_ARGS__)

CX_ONLY_INLINE_ cx_range cx_slice2_(cx_number_not_pointer_ row_begin, cx_number_not_pointer_ row_end,
                                    cx_number_not_pointer_ col_begin, cx_number_not_pointer_ col_end) {
  return cx_slice2(cx_count_of_(row_begin), cx_count_of_(row_end), cx_count_of_(col_begin), cx_count_of_(col_end));
}
#define cx_slice2(...) cx_slice2_(__VA_ARGS__)

CX_ONLY_INLINE_ cx_range cx_slice3_(cx_number_not_pointer_ plane_begin, cx_number_not_pointer_ plane_end,
                                    cx_number_not_pointer_ row_begin, cx_number_not_pointer_ row_end,
                                    cx_number_not_pointer_ col_begin, cx_number_not_pointer_ col_end) {
  return cx_slice3(cx_count_of_(plane_begin), cx_count_of_(plane_end), cx_count_of_(row_begin), cx_count_of_(row_end),
                   cx_count_of_(col_begin), cx_count_of_(col_end));
}
#define cx_slice3(...) cx_slice3_(__VA_ARGS__)

CX_ONLY_INLINE_ cx_range cx_range_at_(const int64_t *n, cx_number_not_pointer_ most) {
  return cx_range_at(n, cx_count_of_(most));
}
#define cx_range_at(...) cx_range_at_(__VA_ARGS__)

CX_ONLY_INLINE_ void *cx_alloc_(cx_scheduler *s, cx_number_not_pointer_ bytes) {
  return cx_alloc(s, (size_t)cx_count_of_(bytes));
}
#define cx_alloc(...) cx_alloc_(__VA_ARGS__)

CX_ONLY_INLINE_ void *cx_alloc_host_(cx_scheduler *s, cx_number_not_pointer_ bytes) {
  return cx_alloc_host(s, (size_t)cx_count_of_(bytes));
}
#define cx_alloc_host(...) cx_alloc_host_(__VA_ARGS__)

CX_ONLY_INLINE_ void *cx_call_temp_(cx_call *call, cx_number_not_pointer_ bytes) {
  return cx_call_temp(call, (size_t)cx_count_of_(bytes));
}
#define cx_call_temp(...) cx_call_temp_(__VA_ARGS__)

CX_ONLY_INLINE_ cx_sender *cx_copy_(void *dst, const void *src, cx_number_not_pointer_ bytes) {
  return cx_copy(dst, src, (size_t)cx_count_of_(bytes));
}
#define cx_copy(...) cx_copy_(__VA_ARGS__)

CX_ONLY_INLINE_ cx_sender *cx_pipe_n_(cx_sender *const *steps, cx_number_not_pointer_ n) {
  return cx_pipe_n(steps, (size_t)cx_count_of_(n));
}
#define cx_pipe_n(...) cx_pipe_n_(__VA_ARGS__)

CX_ONLY_INLINE_ cx_sender *cx_when_all_n_(cx_sender *const *branches, cx_number_not_pointer_ n) {
  return cx_when_all_n(branches, (size_t)cx_count_of_(n));
}
#define cx_when_all_n(...) cx_when_all_n_(__VA_ARGS__)

CX_ONLY_INLINE_ cx_sender *cx_when_any_n_(cx_sender *const *branches, cx_number_not_pointer_ n) {
  return cx_when_any_n(branches, (size_t)cx_count_of_(n));
}
#define cx_when_any_n(...) cx_when_any_n_(__VA_ARGS__)

CX_ONLY_INLINE_ cx_sender *cx_repeat_n_(cx_number_not_pointer_ n, cx_sender *body) {
  return cx_repeat_n(cx_count_of_(n), body);
}
#define cx_repeat_n(...) cx_repeat_n_(__VA_ARGS__)

CX_ONLY_INLINE_ cx_sender *cx_bulk_(cx_number_not_pointer_ n, cx_bulk_fn *fn, void *user) {
  return cx_bulk(cx_count_of_(n), fn, user);
}
#define cx_bulk(...) cx_bulk_(__VA_ARGS__)

CX_ONLY_INLINE_ cx_sender *cx_delay_(cx_number_not_pointer_ nanoseconds) { return cx_delay(cx_count_of_(nanoseconds)); }
#define cx_delay(...) cx_delay_(__VA_ARGS__)

#endif
#endif
