/* Unusual parameters, in kernels with two indices, which have every version of the loop. */
#include "harness/steps.h"

typedef float two_floats[2];
typedef float three_floats[3];

CX_FOR_KERNEL(add_two, (row, col), ((float *, sums), (const two_floats, terms)), { sums[col] = terms[0] + terms[1]; })
CX_FOR_KERNEL(add_three, (row, col), ((const three_floats, terms)), {})

TEST(array_of_the_size_of_a_pointer_is_passed_by_value) {
  cx_scheduler *s = test_open("serial");
  float sums[2] = {0};
  CHECK_RUN(s, CX_FOR(add_two, cx_range2(1, 2), .sums = sums, .terms = {1, 2}));
  CHECK(sums[0] == 3 && sums[1] == 3);
}

TEST(array_of_another_size_is_refused_at_connect) {
  CHECK_REFUSED(test_open("serial"), CX_FOR(add_three, cx_range2(1, 1), .terms = {1, 2, 3}), CX_ERR_INVALID,
                "parameter terms is an array; put it in a struct");
}

/* clang-format off */
#define NAMED_LIKE_TYPES                                                                                    \
  (int, size_t), (int, ptrdiff_t), (int, intptr_t), (int, uintptr_t), (int, int32_t), (int, uint32_t),      \
  (int, int64_t), (int, uint64_t)
/* clang-format on */
#pragma GCC diagnostic ignored "-Wshadow"
CX_FOR_KERNEL(named_like_types, (row, col), (NAMED_LIKE_TYPES, (int *, plain), (int, shaped, [1][size_t])),
              { shaped[row][col] = col > 0 ? uintptr_t : int64_t + *plain; })

TEST(parameter_may_have_the_name_of_a_standard_typedef) {
  int plain = 10, shaped[2] = {0};
  CHECK_RUN(test_open("serial"), CX_FOR(named_like_types, cx_range2(1, 2), 2, 0, 0, 4, 0, 0, 7, 0, &plain, shaped));
  CHECK(shaped[0] == 17 && shaped[1] == 4);
}
