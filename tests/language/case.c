#include "language/case.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static cx_status run_case(cx_scheduler *s, case_step *step, shown_values *result, cx_error *err) {
  shown_values *shown = cx_alloc(s, sizeof *shown);
  CHECK(shown);
  memset(result, 0, sizeof *result);
  const cx_status status = cx_run(
      s, cx_pipe(cx_copy(shown, result, sizeof *shown), step(shown), cx_copy(result, shown, sizeof *shown)), err);
  cx_free(shown);
  return status;
}

static bool is_close(double got, double wanted, double tolerance) {
  if (isnan(wanted)) return isnan(got);
  return !signbit(got) == !signbit(wanted) && (got == wanted || fabs(got / wanted - 1) <= tolerance);
}

static void print_value(const char *whose, const shown_value *v) {
  fprintf(stderr, "  %s type %d, integer %#" PRIx64 ", parts %.17g and %.17g\n", whose, v->type, v->integer,
          v->parts[0], v->parts[1]);
}

void check_same_values(cx_scheduler *s, case_step *step, double tolerance) {
  static shown_values wanted, got;
  cx_error err = {0};
  CHECK_STATUS(run_case(test_open("serial"), step, &wanted, &err), CX_OK, &err);
  const cx_status status = run_case(s, step, &got, &err);
  if (status == CX_ERR_COMPILE && strstr(err.message, "this_device_has_no_int128"))
    test_skip("the device has no __int128");
  CHECK_STATUS(status, CX_OK, &err);
  CHECK_LT(0, wanted.count);
  CHECK_LE(wanted.count, MAX_SHOWN);
  int differences = 0;
  for (int k = 0; k < wanted.count; ++k) {
    const shown_value *a = &got.values[k], *b = &wanted.values[k];
    if (a->type == b->type && a->integer == b->integer && is_close(a->parts[0], b->parts[0], tolerance) &&
        is_close(a->parts[1], b->parts[1], tolerance))
      continue;
    fprintf(stderr, "value %d, %s\n", k, b->text);
    print_value("the compiler's: ", b);
    print_value("the front end's:", a);
    ++differences;
  }
  CHECK_EQ(differences, 0);
  CHECK_EQ(got.count, wanted.count);
}

static cx_status compile_for_a_gpu(cx_sender *work, cx_error *err) {
  const cx_status status = cx_check_kernels(work, err);
  if (status == CX_ERR_UNAVAILABLE) test_skip(err->message);
  return status;
}

void check_compiles_for_a_gpu(cx_sender *work) {
  static cx_error err;
  CHECK_STATUS(compile_for_a_gpu(work, &err), CX_OK, &err);
}

static void check_refusal(cx_status status, const cx_error *err, refusal wanted) {
  char place[64];
  snprintf(place, sizeof place, "%s:%d: ", basename(wanted.file), wanted.line);
  CHECK_STATUS(status, CX_ERR_COMPILE, err);
  CHECK_CONTAINS(err->message, place);
  CHECK_CONTAINS(err->message, wanted.quoted);
  CHECK_CONTAINS(err->message, wanted.cause);
  CHECK_CONTAINS(err->message, wanted.remedy);
}

void check_is_refused(cx_scheduler *s, case_step *step, refusal wanted) {
  static shown_values unused;
  cx_error err = {0};
  check_refusal(run_case(s, step, &unused, &err), &err, wanted);
}

void check_recursion_is_refused(cx_scheduler *s, case_step *step) {
  static shown_values unused;
  cx_error err = {0};
  CHECK_STATUS(run_case(s, step, &unused, &err), CX_ERR_COMPILE, &err);
  CHECK_CONTAINS(err.message, "a recursive call, which OpenCL C forbids");
}

void check_is_refused_for_a_gpu(case_step *step, refusal wanted) {
  static cx_error err;
  check_refusal(compile_for_a_gpu(step(NULL), &err), &err, wanted);
}

void check_fails(cx_scheduler *s, case_step *step, const char *message) {
  static shown_values unused;
  cx_error err = {0};
  CHECK_STATUS(run_case(s, step, &unused, &err), CX_ERR_DEVICE, &err);
  CHECK_CONTAINS(err.message, message);
}
