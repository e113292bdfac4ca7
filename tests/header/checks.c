/* A header with an assertion, and with a default for a macro that is not listed. */
#undef NDEBUG
#include "harness/internal.h"
#include "lang/lang.h"

#include "lib/checked.h"
CX_INCLUDE("lib/checked.h")

CX_FOR_KERNEL(halving, (i), ((int *, x)), { x[i] = halved(x[i]); })

TEST(assertion_in_a_header_has_its_own_text_file_and_line) {
  const kernel_code *code = NULL;
  cx_error err = {0};
  CHECK_STATUS(code_of_kernel(KERNEL(halving), &code, &err), CX_OK, &err);
  char wanted[128];
  snprintf(wanted, sizeof wanted, "lib/checked.h:%d: the assertion `v %% TWO == 0` failed", LINE_OF_ASSERTION);
  CHECK_EQ(code->failure_count, 1);
  CHECK_CONTAINS(code->failures[0], wanted);
}
