/* The macros of kernel.h, as version 0.1.0 expands them. */
#include "arrays.h"

#define FACTOR 3
#include "scale.h"
CX_INCLUDE("scale.h", FACTOR)

CX_SHARED(typedef struct { double low, high; } interval;)
CX_SHARED(static inline double width(interval v) { return v.high - v.low; })
CX_REDUCER(either, (unsigned, a, b), (0), { return a | b; })

CX_FOR_KERNEL(scale, (i), ((int64_t *, x)), { x[i] = scaled(x[i]); })
CX_FOR_KERNEL(number, (row, col), ((char, first), (int64_t *, x), (interval, v)),
              { x[2 * row + col] = first + (int64_t)width(v) * row + col; })
CX_FOR_KERNEL(tally, (plane, row, col), ((int64_t *, sum), (double *, extremes)), {
  cx_atomic_add(sum, plane + row + col);
  cx_atomic_min(&extremes[0], (double)(plane - col));
  cx_atomic_max(&extremes[1], (double)(plane + row));
})
CX_REDUCE_KERNEL(add_up, (i), ((const int64_t *, x)), (int64_t, total, CX_SUM), { total += x[i]; })
CX_REDUCE_KERNEL(summarise, (i), ((const int *, x)),
                 ((int, least, CX_MIN), (float, most, CX_MAX), (int64_t, product, CX_PRODUCT),
                  (unsigned, bits, either)),
                 {
                   if (x[i] < least) least = x[i];
                   if ((float)x[i] > most) most = (float)x[i];
                   product *= x[i];
                   bits = either(bits, (unsigned)x[i]);
                 })
CX_THEN_KERNEL(is_below, ((const int64_t *, value), (int64_t, limit), (bool *, below)), { *below = *value < limit; })

TEST_ON(kernels_of_each_rank_see_their_arguments_and_shared_text, ON_ALL) {
  int64_t *x = ARRAY(int64_t, 0, 0, 0, 0), *sum = ARRAY(int64_t, 0);
  double *extremes = ARRAY(double, 0, 0);
  CHECK_RUN(s, cx_pipe(CX_FOR(number, cx_range2(2, 2), .first = 1, .x = x, .v = {5, 15}),
                       CX_FOR(scale, cx_slice(1, 4), .x = x),
                       CX_FOR(tally, cx_range3(2, 3, 4), .sum = sum, .extremes = extremes)));
  CHECK_HOLDS(x, 1, 6, 33, 36);
  CHECK_HOLDS(sum, 72);
  CHECK_HOLDS(extremes, -3, 3);
}

TEST_ON(each_reducer_gives_its_result, ON_ALL) {
  int least = 0;
  float most = 0;
  int64_t product = 0;
  unsigned bits = 0;
  CHECK_RUN(s, cx_pipe(CX_REDUCE(summarise, cx_range1(3), .x = ARRAY(int, 4, 2, 9)),
                       CX_INTO(&least, &most, &product, &bits)));
  CHECK(least == 2 && most == 9 && product == 72 && bits == 15);
}

TEST_ON(fused_kernels_loop_on_a_value_that_they_compute, ON_ALL) {
  int64_t *x = ARRAY(int64_t, 1, 2, 3);
  cx_sender *test = cx_pipe(CX_REDUCE(add_up, cx_range1(3), .x = x),
                            CX_THEN(is_below, .value = CX_IN(0, int64_t), .limit = 400, .below = CX_OUT(bool)));
  CHECK_RUN(s,
            cx_repeat_while(test, cx_pipe(CX_FOR(scale, cx_range1(3), .x = x), CX_FOR(scale, cx_range1(3), .x = x))));
  CHECK_HOLDS(x, 81, 162, 243);
  CHECK_GIVES(int64_t, 243, CX_JUST(int64_t, 2), CX_REDUCE(add_up, cx_range_at(CX_IN(0, int64_t), 3), .x = x));
}

CX_SHARED(
    static const double origin[2] = {1, 1}; typedef struct { const double *xy; } cloud;
    static inline double square_distance(const double *a, const double *b) {
      if (a == b) return 0;
      return (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]);
    })
CX_FOR_KERNEL(from_origin, (i), ((cloud, c), (double *, d2)), { d2[i] = square_distance(c.xy + 2 * i, origin); })
CX_PREDICATE(is_near, (cloud, c), (), { return square_distance(c.xy, origin) < 9; })
CX_REDUCER(farther, (cloud, a, b), (origin),
           { return square_distance(a.xy, origin) < square_distance(b.xy, origin) ? b : a; })
CX_REDUCE_KERNEL(find_farthest, (i), ((cloud, c)), (cloud, found, farther),
                 { found = farther(found, (cloud){c.xy + 2 * i}); })

TEST_ON(a_pointer_in_a_struct_may_be_compared_with_a_constants_address, ON_ALL) {
  double *xy = ARRAY(double, 1, 1, 4, 5, 2, 3), *d2 = ARRAY(double, -1, -1, -1);
  CHECK_RUN(s, CX_FOR(from_origin, cx_range1(3), .c = {xy}, .d2 = d2));
  CHECK_HOLDS(d2, 0, 25, 5);
  CHECK_GIVES(int64_t, 2, CX_COUNT_IF(ARRAY(cloud, {xy}, {xy + 2}, {xy + 4}), 3, is_near));
}

TEST_ON(so_may_it_in_a_reducer, ON_GPU) {
  double *xy = ARRAY(double, 1, 1, 4, 5, 2, 3);
  cloud found = {0};
  CHECK_RUN(s, cx_pipe(CX_REDUCE(find_farthest, cx_range1(3), .c = {xy}), CX_INTO(&found)));
  CHECK(found.xy == xy + 2);
}

#define TRACE(v) ((void)0)
#include <iso646.h>

/* NOLINTBEGIN(clang-diagnostic-reserved-macro-identifier) */
#define __host__
#define __device__
#define __forceinline__ inline
/* NOLINTEND(clang-diagnostic-reserved-macro-identifier) */
#include "words.h"
CX_INCLUDE("words.h")
CX_FOR_KERNEL(take_low_bits, (i), ((int *, x)), { x[i] = low_bits(x[i]); })

TEST_ON(a_header_has_the_words_that_its_file_defines, ON_ALL) {
  int *x = ARRAY(int, 0, 2, 5);
  CHECK_RUN(s, CX_FOR(take_low_bits, cx_range1(3), .x = x));
  CHECK_HOLDS(x, -1, 12, -1);
}

#include "everyday.h"
CX_INCLUDE("everyday.h", TRACE(v))

CX_FOR_KERNEL(score, (i), ((int *, x)), { x[i] = score_of(x[i]); })
CX_THEN_KERNEL(skip_hook, ((options, o), (double *, x)), { x[0] = o.scale * apply(o.hook, x[0]); })
CX_THEN_KERNEL(use_own_hook, ((options, o), (double *, x)), { x[0] = o.scale * apply(square, x[0]); })
CX_REDUCER(last, (int, a, b), (0), { return last_by(a, b, is_less); })

TEST_ON(a_header_of_everyday_c_still_runs, ON_ALL) {
  int *x = ARRAY(int, 0, 2, 5);
  double *y = ARRAY(double, 3);
  CHECK_RUN(s, cx_pipe(CX_FOR(score, cx_range1(3), .x = x), CX_THEN(skip_hook, .o = {NULL, 2}, .x = y),
                       CX_THEN(use_own_hook, .o = {square, 10}, .x = y)));
  CHECK_HOLDS(x, -1, 8, 6);
  CHECK_HOLDS(y, 360);
  CHECK_GIVES(int, 8, CX_REDUCE_ARRAY(int, x, 3, last));
}

TEST(kernels_compile_for_a_gpu) {
  cx_error err;
  const cx_status status = cx_check_kernels(
      cx_pipe(CX_FOR(number, cx_range2(1, 1), .first = 0, .x = NULL, .v = {0, 0}),
              CX_FOR(from_origin, cx_range1(1), .c = {NULL}, .d2 = NULL),
              CX_REDUCE(find_farthest, cx_range1(1), .c = {NULL}), CX_REDUCE(add_up, cx_range1(1), .x = NULL),
              CX_THEN(is_below, .value = CX_IN(0, int64_t), .limit = 0, .below = CX_OUT(bool)),
              CX_FOR(scale, cx_range1(1), .x = NULL), CX_FOR(tally, cx_range3(1, 1, 1), .sum = NULL, .extremes = NULL),
              CX_REDUCE(summarise, cx_range1(1), .x = NULL), CX_REDUCE_ARRAY(unsigned, (unsigned[1]){0}, 1, either)),
      &err);
  if (status == CX_ERR_UNAVAILABLE) test_skip(err.message);
  CHECK_STATUS(status, CX_OK, &err);
}
