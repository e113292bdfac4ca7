/* Kernels that use a header. The command line defines STEPS as 5, and FAST. */
#include "harness/kernels.h"
#include "other_file.h"

#include <string.h>

#include "lib/physics.h"
CX_INCLUDE("lib/physics.h", STEPS, FAST, SINGLE)
CX_INCLUDE("lib/vector.h")

double time_step;
double rnorm(int count, const double *values) { return values[count]; }

CX_SHARED(static inline int64_t four_times(int64_t v) { return twice(twice(v)); })

CX_THEN_KERNEL(facts, ((double *, out), (real, one)), { tell_facts(out, one); })
CX_FOR_KERNEL(advancing, (i), ((int64_t *, x)), { advance(x, i); })
CX_REDUCE_KERNEL(weight, (i), ((const int64_t *, x)), (int64_t, sum, CX_SUM), { sum += weigh(x, i); })
CX_FOR_KERNEL(growing, (i), ((int64_t *, x), (vector, by)), {
  const real report = (real)norm(by); /* also the name of a function for the host */
  x[i] = four_times(x[i]) + (int64_t)report + masses[ELEMENT_HELIUM] + (int64_t)sizeof(real);
})
CX_COMPARATOR(shorter, (vector, a, b), (), { return norm(a) < norm(b); })

TEST_ON(header_gives_the_same_facts_on_both_sides, ON_ALL) {
  double wanted[8], *out = pinned_bytes(s, sizeof wanted);
  tell_facts(wanted, 1);
  CHECK_RUN(s, CX_THEN(facts, .out = out, .one = 1));
  CHECK_EQ(out[0], 5);
  for (size_t k = 0; k < COUNT_OF(wanted); ++k) CHECK_EQ(out[k], wanted[k]);
}

static cx_sender *advancing_and_weighing(int64_t *x) {
  return cx_pipe(CX_FOR(advancing, cx_range1(300), .x = x), CX_REDUCE(weight, cx_range1(300), .x = x));
}

TEST_ON(functions_of_a_header_follow_the_macros_of_the_command_line, ON_ALL) {
  CHECK_SENDS(s, advancing_and_weighing(device_array(s, 300)), 5 * 10 * 100 * (1 + 4 + 12));
}

static cx_sender *steps_of_both_files(int64_t *x, int64_t n) {
  return cx_pipe(CX_FOR(growing, cx_range1(n), .x = x, .by = {3, 4}), doubling_elsewhere(x, n));
}

TEST_ON(two_files_with_one_header_fuse_and_keep_their_own_macros, ON_ALL) {
  int64_t *x = device_array(s, 1000);
  enum { FIRST_ROUND = 2 * 17 + 304, SECOND_ROUND = 2 * (4 * FIRST_ROUND + 17) + 304 };
  CHECK_SENDS(s, cx_pipe(cx_repeat_n(2, steps_of_both_files(x, 1000)), sum_of(x, 1000)), 1000 * SECOND_ROUND);

  cx_op *op = cx_connect(cx_starts_on(s, steps_of_both_files(x, 1000)), NULL, NULL);
  char plan[4096] = "";
  FILE *out = fmemopen(plan, sizeof plan, "w");
  CHECK(op && out && cx_op_explain(op, "text", out) == CX_OK);
  fclose(out);
  cx_op_destroy(op);
  if (test_is_on(ON_THREADS | ON_DEVICE) && !strstr(test_spec(), "fuse=off")) CHECK_CONTAINS(plan, "fused: doubling");
}

TEST_ON(comparator_sees_the_header, ON_ALL) {
  vector *v = pinned_bytes(s, 3 * sizeof *v);
  memcpy(v, (vector[]){{6, 8}, {0, 1}, {-3, 4}}, 3 * sizeof *v);
  CHECK_RUN(s, CX_SORT(v, 3, shorter));
  CHECK(v[0].y == 1 && v[1].y == 4 && v[2].y == 8);
}

TEST(kernels_with_headers_compile_for_a_gpu) {
  check_compiles(
      cx_pipe(CX_THEN(facts, .out = NULL, .one = 1), advancing_and_weighing(NULL), steps_of_both_files(NULL, 1)));
}

CX_THEN_KERNEL(reads_variable, ((double *, out)), { *out = scaled(*out); })
CX_THEN_KERNEL(reads_static, ((double *, out)), { *out = calls; })
CX_THEN_KERNEL(calls_host, ((double *, out)), { *out = rnorm(0, out); })
CX_THEN_KERNEL(has_statements, ((double *, out)), { *out = __extension__({ *out + 1; }); })
CX_THEN_KERNEL(is_only_c, ((double *, out)), { *out = first(out); })

static void check_fault(cx_sender *work, const char *kernel, int header_line, const char *cause) {
  cx_error err = {0};
  if (cx_check_kernels(work, &err) == CX_ERR_UNAVAILABLE) test_skip(err.message);
  CHECK_STATUS(err.code, CX_ERR_COMPILE, &err);
  CHECK_CONTAINS(err.message, kernel);
  CHECK_CONTAINS(err.message, cause);
  char place[64];
  snprintf(place, sizeof place, "lib/physics.h:%d:", header_line);
  if (header_line) CHECK_CONTAINS(err.message, place);
}

TEST(fault_on_a_gpu_is_found_with_the_headers_file_and_line) {
  check_fault(CX_THEN(reads_variable, .out = NULL), "reads_variable (kernels.c:", LINE_OF_SCALED,
              "exists only on the host");
  check_fault(CX_THEN(reads_static, .out = NULL), "reads_static (kernels.c:", 0, "`calls` exists only on the host");
  check_fault(CX_THEN(calls_host, .out = NULL), "calls_host (kernels.c:", 0, "`rnorm` is a function with no body");
}

TEST(c_that_is_not_cxx_compiles_for_a_gpu) {
  check_compiles(cx_pipe(CX_THEN(is_only_c, .out = NULL), CX_THEN(has_statements, .out = NULL)));
}
