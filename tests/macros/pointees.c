/* The size of what a parameter points to. */
#include "harness/internal.h"
#include "harness/steps.h"

typedef struct __attribute__((packed)) {
  char tag;
  double weight;
} record;
typedef double row[3];
typedef double endless_row[];
typedef int function(int);
struct incomplete;

CX_THEN_KERNEL(sized,
               ((const record *restrict, a), (volatile short *, b), (row *, c), (char **, d), (float _Complex *, e)),
               {})
CX_THEN_KERNEL(unsized,
               ((void *, a), (const void *, b), (struct incomplete *, c), (function *, d), (endless_row *, e), (int, f),
                (record, g)),
               {})
CX_PREDICATE(is_listed, (int, x), ((int, n), (const short *, list)), { return n > 0 && x == *list; })

TEST(pointer_to_a_complete_type_records_its_size) {
  const size_t wanted[] = {9, 2, 24, 8, 8};
  for (size_t k = 0; k < COUNT_OF(wanted); ++k) CHECK_EQ(KERNEL(sized)->params[k].pointee_size, wanted[k]);
  cx_error err;
  CHECK_EQ(read_function(cx_function_of_is_listed_, &err)->params[1].pointee_size, 2);
}

TEST(any_other_parameter_records_zero) {
  CHECK_EQ(field_count(KERNEL(unsized)->params), 7);
  for (const field_info *param = KERNEL(unsized)->params; param->name; ++param) CHECK_EQ(param->pointee_size, 0);
}
