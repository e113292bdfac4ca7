/* Kernel text is C, as this compiler has expanded it, and means the same on a GPU. */
#include "support.h"

#include "backend/cuda/driver.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

/* Promoting a float argument is the point: C++ would pick another overload. */
/* NOLINTBEGIN(performance-type-promotion-in-math-fn) */

/* clang-format off */
CX_SHARED(
  /* CUDA has its own of each of these. */
  typedef struct float3 { float x, y, z, w; } float3;
  static inline double norm(float3 v) { return v.x + v.w; }
  static inline int max(int a, int b) { return a * b; }

  static const double table[] = {1.5, INFINITY, DBL_MAX};
  typedef struct pair { int narrow; double wide; } pair;
  _Static_assert(sizeof(pair) == 16, "as on the host");
  static inline _Bool is_null(const double *restrict p) { return p == NULL; }
)

#define FACTS(d, f, zero)                                                                                             \
  isnan(zero / zero) != 0, isinf(-1 / zero), isfinite(f) != 0, isnormal(f * FLT_MIN / 4) != 0, signbit(-zero) != 0,   \
  signbit(f) != 0, fpclassify(f * FLT_MIN / 4), fpclassify(d * FLT_MIN / 4), fpclassify(zero), fpclassify(f * NAN),   \
  isgreater(d, f), isgreaterequal(d, NAN), isless(f, d), islessequal(d, d), islessgreater(d, f), isunordered(d, NAN), \
  HUGE_VAL, HUGE_VALF, DBL_MIN, DBL_TRUE_MIN, FLT_EPSILON, sizeof(sqrt(f)), sizeof(floor(1)), sizeof(pow(f, 2)),       \
  sizeof(abs((short)d)), sqrt(f), fmin(f, 1), ilogb(d), llround(d), scalbn(f, 2), sizeof(int_fast16_t), SIZE_MAX % 999,     \
  INT64_C(1) << 40, UINT8_MAX, LLONG_MIN, CHAR_MIN, offsetof(pair, wide), _Alignof(pair), table[(int)zero + 2],       \
  __builtin_popcount((unsigned)d), __builtin_clzll((uint64_t)d), max(2, 3), is_null(NULL), true
/* clang-format on */

CX_THEN_KERNEL(tell_facts, ((double, d), (float, f), (double, blockIdx), (float3, threadIdx), (double *restrict, new)),
               {
                 const double facts[] = {FACTS(d, f, blockIdx), norm(threadIdx)};
                 register size_t class = 0;
                 const pair p = (pair){.narrow = class, .wide = 0};
                 for (; class < sizeof facts / sizeof *facts; ++class) new[class] = facts[class] + p.wide;
               })

static const double d = 7.25, zero = 0;
static const float f = 1.1F;
static const float3 corner = {1, 2, 3, 4};

static cx_sender *telling_facts(double *out) {
  return CX_THEN(tell_facts, .d = d, .f = f, .blockIdx = zero, .threadIdx = corner, .new = out);
}

TEST_ON(macros_of_the_c_library_and_clashing_names_give_the_results_of_c, ON_SERIAL | ON_CUDA_STREAM) {
  const double wanted[] = {FACTS(d, f, zero), norm(corner)};
  double *out = pinned_bytes(s, sizeof wanted);
  CHECK_RUN(s, telling_facts(out));
  for (size_t k = 0; k < COUNT_OF(wanted); ++k)
    if (out[k] != wanted[k]) FAIL("fact %zu is %a, but should be %a", k, out[k], wanted[k]);
}

/* NOLINTEND(performance-type-promotion-in-math-fn) */

CX_THEN_KERNEL(count_locally, ((int64_t *, out)), {
  int64_t local[2] = {5, 5};
  cx_atomic_add(&local[*out], 2);
  cx_atomic_min(&local[1 - *out], 3);
  *out = 10 * local[0] + local[1];
})

TEST_ON(atomics_work_on_local_variables, ON_CUDA_STREAM) {
  int64_t *out = pinned_bytes(s, sizeof *out);
  *out = 0;
  CHECK_RUN(s, CX_THEN(count_locally, .out = out));
  CHECK_EQ(*out, 73);
}

CX_THEN_KERNEL(greet, ((int, number)), { printf("kernel %d of %s\n", number, "text"); })

static void check_greets(cx_scheduler *s, cx_sender *afterwards) {
  FILE *captured = tmpfile();
  CHECK(captured && dup2(fileno(captured), STDOUT_FILENO) >= 0);
  CHECK_RUN(s, cx_pipe(CX_THEN(greet, .number = 7), afterwards));
  fflush(stdout);
  char line[64] = "";
  CHECK_LT(0, pread(fileno(captured), line, sizeof line - 1, 0));
  CHECK_STR(line, "kernel 7 of text\n");
  fclose(captured);
}

TEST_ON(printf_has_printed_when_the_wait_returns, ON_CUDA_STREAM | OWN_PROCESS) {
  atomic_int calls = 0;
  check_greets(s, cx_pass());
  check_greets(s, cx_pipe(cx_enqueue(count_call, &calls), cx_enqueue(count_call, &calls)));
}

static atomic_int synchronisations;

static CUresult count_synchronisation(CUevent event) {
  synchronisations += event != NULL;
  return CUDA_SUCCESS;
}

TEST_WITH(driver_is_made_to_print_by_a_wait_for_a_later_segment, OWN_PROCESS) {
  use_fake_driver();
  cx_scheduler *s = test_open("cuda");
  cu.EventSynchronize = count_synchronisation;
  atomic_int calls = 0;
  CHECK_RUN(s, cx_enqueue(count_call, &calls));
  CHECK_EQ(synchronisations, 0);
  CHECK_RUN(s, cx_pipe(CX_THEN(greet, .number = 7), cx_enqueue(count_call, &calls), cx_enqueue(count_call, &calls)));
  CHECK_EQ(synchronisations, 1);
}

TEST(c_text_compiles_for_a_gpu) {
  need_compiler();
  cx_error err;
  cx_sender *all = cx_pipe(telling_facts(NULL), CX_THEN(count_locally, .out = NULL), CX_THEN(greet, .number = 7));
  CHECK_STATUS(cx_check_kernels(all, &err), CX_OK, &err);
}

/* ---- What cannot work is refused by name ---- */

static int host_only(void) { return 1; }

enum { FIRST_LINE = __LINE__ + 1 };
CX_THEN_KERNEL(long_type, ((double *, out)), { *out = (double)((long double)*out / 3); })
CX_THEN_KERNEL(long_literal, ((double *, out)), { *out = (double)(*out / 3e400L); })
CX_THEN_KERNEL(long_function, ((double *, out)), { *out = (double)sqrtl(*out); })
CX_THEN_KERNEL(host_call, ((double *, out)), { *out = host_only(); })

static void check_message(const cx_error *err, const char *name, int line, const char *cause) {
  char place[64];
  snprintf(place, sizeof place, "%s (c_text.c:%d)", name, line);
  CHECK_STATUS(err->code, CX_ERR_COMPILE, err);
  CHECK_CONTAINS(err->message, place);
  CHECK_CONTAINS(err->message, cause);
}

static void check_refusal(cx_sender *work, const char *name, int line, const char *cause) {
  cx_error err = {0};
  cx_check_kernels(work, &err);
  check_message(&err, name, line, cause);
}

TEST(what_a_gpu_cannot_do_is_refused_with_the_kernel_file_and_line) {
  need_compiler();
  check_refusal(CX_THEN(long_type, .out = NULL), "long_type", FIRST_LINE, "long double");
  check_refusal(CX_THEN(long_literal, .out = NULL), "long_literal", FIRST_LINE + 1, "long double");
  check_refusal(CX_THEN(long_function, .out = NULL), "long_function", FIRST_LINE + 2, "long double");
  check_refusal(CX_THEN(host_call, .out = NULL), "host_call", FIRST_LINE + 3, "host_only");
}

TEST_WITH(kernel_at_fault_is_named_within_a_persistent_kernel, OWN_PROCESS) {
  use_fake_driver();
  cx_error err = {0};
  cx_sender *loop = cx_repeat_n(3, cx_pipe(CX_THEN(greet, .number = 1), CX_THEN(host_call, .out = NULL)));
  cx_run(test_open("cuda"), loop, &err);
  check_message(&err, "host_call", FIRST_LINE + 3, "host_only");
}
