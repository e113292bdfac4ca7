/* On a CPU a kernel can write a host's variable through a pointer, and the steps after it must see that. The text that
 * cexec-cc would embed is written by hand here. */
#include "support.h"

static int64_t level = 1;

CX_FOR_KERNEL(add_level, (i), ((int64_t *, x)), { x[i] += level; })

__attribute__((constructor(101))) static void embed(void) {
  static const cx_variable_ variables[] = {{"level", &level, sizeof level}, {0, 0, 0}};
  cx_add_preprocessed_("static long level = 1;", variables);
}

TEST(variable_that_a_kernel_wrote_through_a_pointer_is_read_afresh) {
  int64_t x = 0;
  cx_sender *round = cx_pipe(add_to(&level, 1, 10), CX_FOR(add_level, cx_range1(1), .x = &x));
  CHECK_RUN(test_open("threads,jit=on"), cx_repeat_n(3, round));
  CHECK_EQ(x, 11 + 21 + 31);
}
