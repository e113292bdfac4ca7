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
