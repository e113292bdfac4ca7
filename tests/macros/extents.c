/* What the library reads of a parameter with a shape. */
#include "base/array_shape.h"
#include "harness/internal.h"

#define BORDER 2
#define CELLS(n) [(n) + BORDER]

typedef struct {
  int rows;
  unsigned char cols;
} grid;
typedef struct {
  float x, y, z;
} vector;
enum { SPECIES = 5 };

CX_THEN_KERNEL(arrays,
               ((int64_t, a), (int64_t, b), (const double, line, CELLS(a)), (grid, g),
                (vector, field, [g.rows][g.cols]), (double *, plain),
                (char, deep, [a][b][SPECIES][a < b ? 0 : 1][b][7][a][b]), (char *, rows, [plain ? 3 : 0])),
               {})

static void check_extents(int param, const struct cx_args_arrays *args, int rank, const int64_t *wanted) {
  const array_shape found = array_shape_of(KERNEL(arrays), &KERNEL(arrays)->params[param], args);
  CHECK_EQ(found.rank, rank);
  for (int k = 0; k < rank; ++k) CHECK_EQ(found.extents[k], wanted[k]);
}

TEST(parameter_with_a_shape_is_a_pointer_with_the_name_of_its_element) {
  const field_info *params = KERNEL(arrays)->params;
  CHECK_STR(params[2].shape, "[(a) + 2]");
  CHECK_STR(params[2].type_name, "const double");
  CHECK(params[2].is_pointer && params[2].type == CX_TYPE_(void *) && params[2].pointee == CX_TYPE_(double));
  CHECK_STR(params[4].shape, "[g.rows][g.cols]");
  CHECK(params[4].pointee == 0 && params[4].pointee_size == sizeof(vector));
  CHECK(params[7].pointee == 0 && params[7].pointee_size == sizeof(char *));
  CHECK(!params[0].shape && !params[5].shape);
}

TEST(each_extent_is_found_exactly_however_large_or_negative) {
  const int64_t values[] = {0, 1, 7, -1, -7, INT64_C(1) << 32, INT64_C(1) << 62, INT64_MAX - BORDER, INT64_MIN};
  enum { COUNT = sizeof values / sizeof *values };
  for (int k = 0; k < COUNT * COUNT; ++k) {
    const int64_t a = values[k / COUNT], b = values[k % COUNT];
    const struct cx_args_arrays args = {.a = a, .b = b, .g = {-k, 200}, .plain = k % 2 ? &(double){0} : NULL};
    check_extents(2, &args, 1, (int64_t[]){a + BORDER});
    check_extents(4, &args, 2, (int64_t[]){-k, 200});
    check_extents(6, &args, 8, (int64_t[]){a, b, SPECIES, a >= b, b, 7, a, b});
    check_extents(7, &args, 1, (int64_t[]){k % 2 ? 3 : 0});
  }
}
