/* C23's spelling of attributes, and those that only one compiler has. */
#include "language/case.h"

/* clang-format off */
CX_SHARED(
    struct [[gnu::packed]] tight { char tag; double value; };
    struct [[gnu::aligned(32), maybe_unused]] wide { char tag; };
    typedef struct { char tag; [[gnu::aligned(16)]] int before; short after [[__gnu__::__aligned__(8)]] [3]; } mixed;
    typedef struct { char tag; long loose [[gnu::packed]]; } partly;
    typedef union __attribute__((transparent_union)) { int *plain; unsigned *natural; } either;
    static inline int first_of(either e) { return *e.plain; })
/* clang-format on */

CASE(c23_attributes_set_layouts, {
  [[gnu::aligned(64)]] char line = 1;
  const struct tight rows[2] = {{1, 2.5}, {3, 4.5}};
  SHOW(sizeof rows, rows[one].value, sizeof(struct wide), __alignof__(line), sizeof(partly));
  SHOW(sizeof(mixed), offsetof(mixed, before), offsetof(mixed, after));
})

CASE(a_transparent_union_is_a_union, { SHOW(first_of((either){&one})); })

#ifdef __clang__
#define OVERLOADED static inline __attribute__((overloadable))

/* clang-format off */
CX_SHARED(
    OVERLOADED int kind(float x);
    OVERLOADED int kind(double x) { return 2; }
    OVERLOADED int kind(const int *p) { return 3; }
    OVERLOADED int kind(int *p) { return 4; }
    OVERLOADED int kind(float x, float y) { return 10 * kind(x) + kind((double)y); }
    static inline int too_early(void) { return kind((char)1, 1); }
    OVERLOADED int kind(char x, int y) { return 5; }
    OVERLOADED int kind(float x) { return 1; })
/* clang-format on */

CASE(an_overloaded_function_is_chosen_by_its_arguments,
     { SHOW(kind(1.0f), kind(1.0), kind((const int *)&one), kind(&one), kind(1.0f, 1.0f), kind((char)1, 1)); })
REFUSED(an_overloaded_call_that_converts_is_refused, ("`kind`", "is overloaded", "exactly its types"),
        { SHOW(kind(1.0f, 1L)); })

CASE_STEP(too_early, { SHOW(too_early()); })
TEST(a_later_overload_is_not_taken) {
  cx_error err;
  const cx_status status = cx_check_kernels(too_early_step(NULL), &err);
  if (status == CX_ERR_UNAVAILABLE) test_skip(err.message);
  CHECK_STATUS(status, CX_ERR_COMPILE, &err);
  CHECK_CONTAINS(err.message, "`kind` is overloaded");
}
#endif
