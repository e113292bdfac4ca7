/* What counts as written, and who may touch device memory. */
#include "check/support.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 16 };

static int64_t *unwritten_array(cx_scheduler *s) { return unwritten_bytes(s, N * sizeof(int64_t)); }

TEST(copies_and_swaps_carry_what_is_unwritten) {
  cx_scheduler *s = open_checked();
  int64_t *a = unwritten_array(s), *b = unwritten_array(s), *c = unwritten_array(s), host[N] = {0};
  CHECK_FINDS(s, sum_of(a, N), "element 0 of an allocation of 16, which nothing has written");
  CHECK_RUN(s, cx_pipe(fill(a, N / 2, 1), fill(b, N, 2), cx_copy(b, a, sizeof host), cx_copy(host, a, sizeof host)));
  CHECK_SENDS(s, sum_of(b, N / 2), N / 2);
  CHECK_FINDS(s, sum_of(b, N), "element 8 of");
  CHECK_SENDS(s, cx_pipe(cx_swap(b, c, sizeof host), sum_of(c, N / 2)), N / 2);
  CHECK_FINDS(s, sum_of(b, 1), "nothing has written");
  CHECK_FINDS(s, sum_of(c, N), "element 8 of");
  CHECK_RUN(s, cx_copy2d(b, 2 * sizeof *b, host, sizeof *host, sizeof *b, N / 2));
  CHECK_SENDS(s, sum_of(b + 2, 1), 1);
  CHECK_FINDS(s, sum_of(b + 2, 2), "element 3 of");
  CHECK_RUN(test_open("serial"), cx_pipe(just(5), CX_INTO(&b[3]), cx_copy(b + 5, host, sizeof *b)));
  CHECK_SENDS(s, sum_of(b + 2, 4), 8);
}

CX_REDUCE_KERNEL(count_values, (i), ((const int64_t *, x), (int64_t, m)), (int64_t, bins, CX_SUM, [m]), {
  CX_EACH(k, 0, 2) bins[x[i]] += 1;
})

static cx_sender *counting_values(const int64_t *x, int64_t m, int64_t *bins) {
  return CX_REDUCE(count_values, cx_range1(N), .x = x, .m = m, .bins = bins);
}

TEST(totals_of_an_array_accumulator_count_as_written) {
  cx_scheduler *s = open_checked();
  int64_t *x = unwritten_array(s), *bins = unwritten_array(s);
  CHECK_SENDS(s, cx_pipe(fill(x, N, 2), counting_values(x, 3, bins), sum_of(bins, 3)), 2 * N);
  CHECK_FINDS(s, sum_of(bins, 4), "element 3 of an allocation of 16, which nothing has written");
  CHECK_FINDS(s, counting_values(x, 2, bins), "`bins[x[i]]` at i = 0, k = 0 has the subscript 2");
  CHECK_FINDS(s, cx_when_all(counting_values(x, 3, bins), sum_of(bins, 1)), "the store of the totals");
}

static cx_status write_first_half(cx_call *call, void *array) {
  (void)call;
  memset(array, 0, N / 2 * sizeof(int64_t));
  return CX_OK;
}

TEST(foreign_function_may_write_device_memory) {
  cx_scheduler *s = open_checked();
  int64_t *x = unwritten_array(s);
  CHECK_SENDS(s, cx_pipe(cx_enqueue(write_first_half, x), add_to(x, N / 2, 1), sum_of(x, N / 2)), N / 2);
  CHECK_FINDS(s, sum_of(x, N), "element 8 of an allocation of 16, which nothing has written");
}

TEST(host_may_write_pinned_memory) {
  cx_scheduler *s = open_checked();
  int64_t *x = cx_alloc_host(s, N * sizeof *x);
  test_defer(cx_free, x);
  for (int k = 0; k < N; ++k) x[k] = 1;
  CHECK_SENDS(s, cx_pipe(add_to(x, N, 1), sum_of(x, N)), 2 * N);
  CHECK_EQ(x[N - 1], 2);
}

static bool faults(volatile int64_t *cell, bool writes) {
  const pid_t child = fork();
  if (child == 0) {
    signal(SIGSEGV, SIG_DFL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    if (writes) *cell = 1;
    _exit((int)*cell);
  }
  int status = 0;
  CHECK_EQ(waitpid(child, &status, 0), child);
  return WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV;
}

TEST(host_faults_on_device_memory) {
  cx_scheduler *s = open_checked();
  int64_t *x = unwritten_array(s);
  CHECK(faults(x, true));
  CHECK_RUN(s, cx_pipe(fill(x, N, 0), cx_enqueue(write_first_half, x)));
  CHECK(faults(x + N - 1, false));
  CHECK(!faults(pinned_array(s, 1), true));
}

TEST(memory_with_checks_is_another_devices) {
  cx_scheduler *checked = open_checked(), *plain = test_open("shuffle");
  int64_t *x = device_array(checked, N), *y = device_array(plain, N);
  CHECK_REFUSED(plain, fill(x, N, 1), CX_ERR_MEMORY_SPACE, "another device's");
  CHECK_RUN(plain, cx_pipe(fill(y, N, 3), cx_copy(x, y, N * sizeof *x)));
  CHECK_SENDS(open_checked(), sum_of(x, N), 3 * N);
}
