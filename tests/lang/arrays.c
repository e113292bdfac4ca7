/* The forms that a GPU gets of a kernel with an array accumulator, run here against the compiler's own code. */
#include "compile.h"
#include "harness/internal.h"
#include "lang/lang.h"

#include <dlfcn.h>
#include <stdio.h>

enum { LENGTH = 64, ITERATIONS = 9 };
enum { ONLY_FOLDS = 1, SPARSE = 2 | ONLY_FOLDS, BATCHED = 4 };

/* clang-format off */
CX_SHARED(
  static inline void add_to(int64_t *sum, int64_t amount) { *sum += amount; }
  static inline void shorten(int64_t *length) { --*length; }
)

/* X(name, what is found, reducer, body). x is four numbers that start as m. */
#define BODIES(X)                                                                                                      \
  X(dense, ONLY_FOLDS | BATCHED, CX_SUM, { for (int64_t j = 0; j < m; ++j) h[j] += i * j + 1; })                       \
  X(up_to, ONLY_FOLDS | BATCHED, CX_SUM, { for (int j = -3; j <= m; j++) h[j + 3] += i - j; })                         \
  X(unsigned_counter, ONLY_FOLDS | BATCHED, CX_SUM, { for (unsigned j = 5; j < (unsigned)m; j += 1) h[j] -= i; })      \
  X(bound_in_memory, ONLY_FOLDS | BATCHED, CX_SUM, { for (int j = 0; j < x[1]; ++j) if (j % 3) h[j] += i; })           \
  X(carries, ONLY_FOLDS | BATCHED, CX_SUM, { int64_t t = i; int j = 0; for (; j < m; ++j) h[j] += t++; h[j] += t; })   \
  X(each, ONLY_FOLDS | BATCHED, CX_SUM, { CX_EACH(j, i, m) h[j] += j; })                                               \
  X(steps_by_two, ONLY_FOLDS, CX_SUM, { for (int j = 0; j < m; j += 2) h[j] += i; })                                   \
  X(moves_counter, ONLY_FOLDS, CX_SUM, { for (int j = 0; j < m; ++j) h[j] += i, j += j % 2; })                         \
  X(moves_bound, ONLY_FOLDS, CX_SUM, { for (int j = 0; j < m; ++j) h[j] += i, --m; })                                  \
  X(stores_bound, ONLY_FOLDS, CX_SUM, { for (int j = 0; j < x[0]; ++j) h[j] += i, --x[0]; })                           \
  X(call_moves_bound, ONLY_FOLDS, CX_SUM, { for (int j = 0; j < m; ++j) h[j] += i, shorten(&m); })                     \
  X(bound_needs_counter, ONLY_FOLDS, CX_SUM, { for (int j = 0; j < m - j; ++j) h[j] += i; })                           \
  X(leaves, ONLY_FOLDS, CX_SUM, { for (int j = 0; j < m; ++j) { if (j == 4 * i) break; h[j] += i; } })                 \
  X(skips, ONLY_FOLDS, CX_SUM, { for (int j = 0; j < m; ++j) { if (j == i) continue; h[j] += i; } })                   \
  X(histogram, SPARSE, CX_SUM, { h[(i * m) % 5]++; --*(h + 7); })                                                      \
  X(rewritten, SPARSE, CX_SUM, { h[i % 3] = h[i % 3] + i; })                                                           \
  X(neighbours, SPARSE | BATCHED, CX_SUM, { const int64_t b = i % 4; for (int k = 0; k < 2; ++k) h[b + k] += m; })     \
  X(guarded, SPARSE, CX_MAX, { if (i * m % 7 > h[i % 2]) { h[i % 2] = i * m % 7; } })                                  \
  X(chosen, SPARSE, CX_MIN, { h[i % 2] = i * m % 7 < h[i % 2] ? i * m % 7 : h[i % 2]; })                               \
  X(subscript_has_effect, SPARSE, CX_PRODUCT, { int64_t b; h[b = i % 2] *= 2; h[b] *= 3; })                            \
  X(by_call, 0, CX_SUM, { add_to(&h[i % 2], m); })                                                                     \
  X(by_pointer, 0, CX_SUM, { int64_t *p = h; p[i % 2] += m; })                                                         \
  X(through_local, 0, CX_SUM, { int64_t t = h[0]; t += i; h[0] = t; t += m; h[0] = t; })                               \
  X(value_is_used, 0, CX_SUM, { int64_t t = h[0] += i; h[0] = t + m; })                                                \
  X(value_is_kept, 0, CX_SUM, { int64_t t; h[0] = t = h[0] + i; h[0] = t + m; })                                       \
  X(guards_two, 0, CX_MAX, { if (i > h[0]) { h[0] = i - 1; h[0] += 1; } })

#define DEFINE(name, found, op, ...) \
  CX_REDUCE_KERNEL(name, (i), ((int64_t, m), (int64_t *, x)), (int64_t, h, op, [64]), __VA_ARGS__)
#define LIST(name, found, ...) {&cx_kernel_of_##name, found},
/* clang-format on */

BODIES(DEFINE)

static const struct {
  const cx_kernel_ *descriptor;
  int found;
} bodies[] = {BODIES(LIST)};
enum { BODY_COUNT = sizeof bodies / sizeof *bodies };

static const kernel_code *form_of(const kernel_info *kernel, bool is_shared) {
  const kernel_code *code = NULL;
  cx_error err;
  CHECK_STATUS(code_for_arrays(kernel, is_shared, &code, &err), CX_OK, &err);
  return code;
}

TEST(folds_and_counted_loops_are_recognised) {
  for (int k = 0; k < BODY_COUNT; ++k) {
    const kernel_info *kernel = test_read_kernel(bodies[k].descriptor);
    const kernel_effects *effects = effects_of_kernel(kernel);
    const kernel_code *plain = NULL;
    CHECK_EQ(code_of_kernel(kernel, &plain, NULL), CX_OK);
    const int found = (effects->folds.only_folds ? ONLY_FOLDS : 0) | (effects->folds.is_sparse ? SPARSE : 0) |
                      (form_of(kernel, false)->length > plain->length ? BATCHED : 0);
    if (found != bodies[k].found) FAIL("%s: found %d, not %d", kernel->name, found, bodies[k].found);
    CHECK(effects->doubt && effects->written_params >> 2 & 1);
  }
}

static void write_form(const kernel_info *kernel, bool is_shared, text_buffer *source) {
  char prefix[64];
  snprintf(prefix, sizeof prefix, "%s%d", kernel->name, is_shared);
  text_printf(source, "#undef cx_fold_element\n#define cx_fold_element %s_merge_element\n", prefix);
  text_printf(source, "static inline void cx_fold_element(int n, void *at, const void *later);\n");
  write_kernel_code(form_of(kernel, is_shared), prefix, source);
  text_printf(source, "void run_%s(const void *args, long begin, long end, void *part) {\n", prefix);
  text_printf(source, "  for (long i = begin; i < end; ++i) %s_run(args, 0, 0, 0, i, part);\n}\n", prefix);
}

static void run(const kernel_info *kernel, cx_run_fn_ *code, int64_t m, int64_t h[LENGTH]) {
  int64_t x[4] = {m, m, m, m}, part = 0;
  kernel->params[2].merge(h, NULL, LENGTH);
  code(&(struct cx_args_dense){cx_range1(ITERATIONS), m, x, h}, 0, ITERATIONS, &part);
}

static void check_form(const kernel_info *kernel, bool is_shared, void *library) {
  char name[80];
  snprintf(name, sizeof name, "run_%s%d", kernel->name, is_shared);
  cx_run_fn_ *form = NULL;
  *(void **)&form = dlsym(library, name);
  for (int64_t m = 0; m < LENGTH - 4; ++m) {
    int64_t wanted[LENGTH], found[LENGTH];
    run(kernel, kernel->run, m, wanted);
    run(kernel, form, m, found);
    if (memcmp(found, wanted, sizeof found) != 0) FAIL("%s differs with m = %d", name, (int)m);
  }
}

TEST(batches_and_atomic_folds_keep_the_totals) {
  text_buffer source = {0};
  text_printf(&source, "#include \"%s\"\n", PRELUDE_FILE);
  for (int k = 0; k < BODY_COUNT; ++k)
    for (int is_shared = 0; is_shared <= (bodies[k].found & ONLY_FOLDS); ++is_shared)
      write_form(test_read_kernel(bodies[k].descriptor), is_shared, &source);
  void *library = load_as_library(&source);
  text_free(&source);
  for (int k = 0; k < BODY_COUNT; ++k)
    for (int is_shared = 0; is_shared <= (bodies[k].found & ONLY_FOLDS); ++is_shared)
      check_form(test_read_kernel(bodies[k].descriptor), is_shared, library);
}
