/* The text that the generic kernels give to a device. */
#include "base/descriptor.h"
#include "harness/harness.h"
#include "plan/plan.h"

#include <unistd.h>

CX_SHARED(typedef struct { double low, high; } interval; typedef unsigned char word[3];)
CX_PREDICATE(is_wide, (const interval, v), ((double, limit)), { return v.high - v.low > limit; })
CX_COMPARATOR(by_initial, (const word, a, b), (), { return a[0] < b[0]; })
CX_REDUCER(last, (interval, a, b), (1, 0), { return b.low <= b.high ? b : a; })
CX_REDUCER(either, (long long, a, b), (0), { return a | b; })

/* More than one tile of a device. */
enum { N = 40 };
static interval intervals[N];
static word words[N];
static short shorts[N];
static float reals[2 * N];
static long long sums[N];
static bool flags[N];

static void for_each_kernel(cx_sender *work, void (*check)(const kernel_info *)) {
  cx_error err;
  plan p = {0};
  const plan_context context = {.scheduler = &unnamed_scheduler, .only_inspected = true};
  CHECK_STATUS(plan_build(&p, work, &context, &err), CX_OK, &err);
  int kernels = 0;
  for (uint32_t i = 0; i < p.count; ++i) {
    if (p.steps[i].kind != STEP_KERNEL) continue;
    check(p.steps[i].sender->kernel);
    ++kernels;
  }
  CHECK_LT(0, kernels);
  plan_destroy(&p);
}

static void check_is_c11(const kernel_info *kernel) {
  /* NOLINTNEXTLINE(cert-env33-c) */
  FILE *compiler = popen("'" C_COMPILER "' -std=c11 -pedantic-errors -fsyntax-only -I'" HEADERS "' -xc -", "w");
  CHECK(compiler);
  fputs("#include <cexec/kernel.h>\n#undef bool\n#undef true\n#undef false\n#undef NULL\n", compiler);
  for (const source_block *block = kernel->source->blocks; block; block = block->next)
    fprintf(compiler, "%s\n", block->text);
  fprintf(compiler, "void kernel(int64_t %s", kernel->rank ? kernel->indices : "cx_unused");
  for (const field_info *f = kernel->params; f->name; ++f) fprintf(compiler, ", %s %s", f->type_name, f->name);
  for (const field_info *f = kernel->results; f->name; ++f) fprintf(compiler, ", %s %s", f->type_name, f->name);
  fprintf(compiler, ") %s\n", kernel->body);
  if (pclose(compiler) != 0) FAIL("the text of %s is not C11", kernel->name);
}

TEST(generic_kernels_are_standard_c) {
  if (access(C_COMPILER, X_OK) != 0 || access(HEADERS, R_OK) != 0)
    test_skip("the build's compiler or headers are gone");
  for_each_kernel(
      cx_pipe(CX_FILL(intervals, N, (interval){0, 1}), CX_SEQUENCE(shorts, N, 0, 1),
              CX_GATHER(reals, reals + N, shorts, N), CX_REVERSE(words, words, N),
              CX_REDUCE_ARRAY(interval, intervals, N, last), CX_REDUCE_ARRAY(bool, reals, N, CX_PRODUCT),
              CX_INNER_PRODUCT(short, flags, flags, N), CX_MIN_ELEMENT(reals, 2),
              CX_COUNT_IF(intervals, N, is_wide, .limit = 1), CX_FIND_IF(intervals, N, is_wide, .limit = 1),
              CX_EQUAL(words, words, N, by_initial), CX_EQUAL(reals, reals, N), CX_IS_SORTED(flags, N, CX_DESCENDING),
              CX_HISTOGRAM(sums, 2, reals, N, 0, 1), CX_HISTOGRAM(sums, 2, shorts, N, 0, 1),
              CX_INCLUSIVE_SCAN(sums, shorts, N, either), CX_EXCLUSIVE_SCAN_BY_KEY(reals, shorts, sums, N, CX_MIN),
              CX_REDUCE_BY_KEY(reals, sums, reals + N, flags, 2, CX_MAX),
              CX_PARTITION(intervals, intervals, 2, is_wide, .limit = 1), CX_UNIQUE(reals, reals, 2),
              CX_SORT_BY_KEY(words, intervals, 2, by_initial), CX_MERGE(reals, reals + N, 1, reals + N, 1),
              CX_LOWER_BOUND(sums, words, 1, words, N, by_initial), CX_ADJACENT_DIFFERENCE(shorts, shorts, N),
              CX_MISMATCH(words, words, N, by_initial),
              CX_UNIQUE_BY_KEY(words, intervals, words, intervals, N, by_initial),
              CX_SET_UNION(reals, reals + N, 1, reals + N, 1), CX_SEGMENTED_SORT(words, 9, shorts, 1, by_initial),
              CX_SEGMENTED_REDUCE(intervals, intervals + 1, shorts, 1, last),
              CX_SEGMENTED_REDUCE(sums, flags, shorts, 1, CX_SUM)),
      check_is_c11);
}

static void check_has_the_users_facts(const kernel_info *kernel) {
  CHECK(kernel->compiler.has_short_enums);
  CHECK_EQ(kernel->compiler.pack, 0);
}

TEST_WITH(a_composed_kernel_knows_how_the_users_function_was_compiled, OWN_PROCESS) {
  function_info *function = (function_info *)read_function(cx_function_of_last_, &(cx_error){0});
  CHECK(function);
  function->compiler = (compiler_facts){.has_short_enums = true, .pack = 1};
  for_each_kernel(CX_INCLUSIVE_SCAN(intervals, intervals, N, last), check_has_the_users_facts);
}

static const kernel_info *first_seen;

static void note_first(const kernel_info *kernel) {
  if (!first_seen) first_seen = kernel;
}

static const kernel_info *first_kernel(cx_sender *work) {
  first_seen = NULL;
  for_each_kernel(work, note_first);
  return first_seen;
}

TEST(equal_calls_share_a_kernel_and_other_types_or_functions_do_not) {
  enum { CALLS = 8 };
  const kernel_info *kernels[2][CALLS];
  for (int round = 0; round < 2; ++round) {
    const int64_t n = N - round;
    cx_sender *const calls[CALLS] = {CX_SORT(words, n, by_initial),
                                     CX_SORT(shorts, n),
                                     CX_SORT(shorts, n, CX_DESCENDING),
                                     CX_SORT((unsigned short *)shorts, n),
                                     CX_REDUCE_ARRAY(long long, sums, n, CX_SUM),
                                     CX_REDUCE_ARRAY(long long, shorts, n, CX_SUM),
                                     CX_REDUCE_ARRAY(long long, sums, n, CX_MAX),
                                     CX_REDUCE_ARRAY(long long, sums, n, either)};
    for (size_t k = 0; k < CALLS; ++k) kernels[round][k] = first_kernel(calls[k]);
  }
  for (size_t k = 0; k < CALLS; ++k)
    for (size_t other = 0; other < CALLS; ++other) CHECK_EQ(kernels[0][k] == kernels[1][other], k == other);
}
