/* cx_copy, above all where ordinary host memory is staged and the order must survive that. */
#include "harness/kernels.h"

#include <string.h>

enum { N = 100, BYTES = N * sizeof(int64_t), SPACES = 3 };

static char *buffer_in(cx_scheduler *s, int space, size_t bytes) {
  if (space == 0) return host_bytes(bytes);
  return space == 1 ? pinned_bytes(s, bytes) : device_bytes(s, bytes);
}

/* Odd offsets and an odd length, with a byte on each side that must stay as it is. */
static void check_every_direction(cx_scheduler *owner, cx_scheduler *s) {
  enum { SIZE = 1003 };
  char pattern[SIZE], back[SIZE];
  for (int k = 0; k < SIZE; ++k) pattern[k] = (char)(1 + k % 101);
  for (int pair = 0; pair < SPACES * SPACES; ++pair) {
    char *from = buffer_in(owner, pair / SPACES, SIZE), *to = buffer_in(owner, pair % SPACES, SIZE);
    CHECK_SENDS(
        s, cx_pipe(just(1), cx_copy(from, pattern, SIZE), cx_copy(to + 1, from + 2, SIZE - 2), cx_copy(back, to, SIZE)),
        1);
    if (back[0] || back[SIZE - 1] || memcmp(back + 1, pattern + 2, SIZE - 2) != 0)
      FAIL("the copy from space %d to space %d is wrong", pair / SPACES, pair % SPACES);
  }
}

TEST_ON(copy_works_in_every_direction_and_passes, ON_ALL) { check_every_direction(s, s); }

TEST_ON(copy_reaches_device_memory_from_a_cpu_scheduler, ON_DEVICE) {
  check_every_direction(s, test_open("serial"));
  check_every_direction(s, test_open("threads,count=2"));
}

TEST_ON(copy_of_no_bytes_does_nothing, ON_ALL) { CHECK_SENDS(s, cx_pipe(just(1), cx_copy(NULL, NULL, 0)), 1); }

TEST_ON(copy_with_null_or_overlapping_ranges_is_refused, ON_ALL) {
  int64_t *x = device_array(s, N);
  CHECK_REFUSED(s, cx_copy(x + 1, x, 16), CX_ERR_INVALID, "overlap");
  CHECK_REFUSED(s, cx_copy(x, x + 1, 16), CX_ERR_INVALID, "overlap");
  CHECK_REFUSED(s, cx_copy(NULL, x, 8), CX_ERR_INVALID, "NULL");
  CHECK_REFUSED(s, cx_copy(x, NULL, 8), CX_ERR_INVALID, "NULL");
  CHECK_RUN(s, cx_copy(x + 1, x, 8));
}

TEST_ON(copies_and_stores_refuse_the_stand_ins_for_values, ON_ALL) {
  int64_t *x = device_array(s, N);
  CHECK_REFUSED(s, cx_pipe(just(1), cx_copy(x, CX_IN(0, int64_t), 8)), CX_ERR_INVALID, "cx_copy: only kernels take");
  CHECK_REFUSED(s, cx_copy(CX_OUT(int64_t), x, 8), CX_ERR_INVALID, "cx_copy: only kernels take");
  CHECK_REFUSED(s, cx_pipe(just(1), CX_INTO(CX_OUT(int64_t))), CX_ERR_INVALID, "pointer 0 is CX_IN or CX_OUT");
}

/* Two device arrays and two in ordinary host memory. */
typedef struct buffers {
  int64_t *x, *y, *host, *other;
} buffers;

static buffers new_buffers(cx_scheduler *s) {
  return (buffers){device_array(s, N), device_array(s, N), host_bytes(BYTES), host_bytes(BYTES)};
}

TEST_ON(upload_sees_an_earlier_download_to_the_same_buffer, ON_ALL) {
  const buffers b = new_buffers(s);
  CHECK_SENDS(s, cx_pipe(fill(b.x, N, 3), cx_copy(b.host, b.x, BYTES), cx_copy(b.y, b.host, BYTES), sum_of(b.y, N)),
              3 * N);
  CHECK_SENDS(s, cx_pipe(fill(b.x, N, 5), cx_copy(b.host + 10, b.x, 80), cx_copy(b.y, b.host, BYTES), sum_of(b.y, N)),
              3 * N + 20);
  CHECK_SENDS(s,
              cx_pipe(fill(b.x, N, 7), cx_copy(b.host, b.x, BYTES), cx_copy(b.other, b.host, BYTES),
                      cx_copy(b.y, b.other, BYTES), sum_of(b.y, N)),
              7 * N);
}

TEST_ON(upload_is_not_changed_by_a_later_download_to_the_same_buffer, ON_ALL) {
  const buffers b = new_buffers(s);
  b.host[0] = 4;
  CHECK_SENDS(s, cx_pipe(fill(b.x, N, 3), cx_copy(b.y, b.host, BYTES), cx_copy(b.host, b.x, BYTES), sum_of(b.y, N)), 4);
  CHECK_EQ(b.host[0], 3);
}

TEST_ON(later_download_wins_where_two_overlap, ON_ALL) {
  const buffers b = new_buffers(s);
  CHECK_RUN(s, cx_pipe(fill(b.x, N, 1), fill(b.y, N, 2), cx_copy(b.host, b.x, 60 * sizeof *b.x),
                       cx_copy(b.host + 40, b.y, 30 * sizeof *b.y), cx_copy(b.host + 50, b.x, sizeof *b.x)));
  for (int i = 0; i < N; ++i) CHECK_EQ(b.host[i], i < 40 || i == 50 ? 1 : i < 70 ? 2 : 0);
}

TEST_ON(host_buffer_carries_data_between_queues_and_branches, ON_ALL) {
  const buffers b = new_buffers(s);
  cx_scheduler *twin = test_open(test_spec());
  CHECK_SENDS(s,
              cx_pipe(fill(b.x, N, 3), cx_copy(b.host, b.x, BYTES), cx_continues_on(twin), cx_copy(b.y, b.host, BYTES),
                      sum_of(b.y, N)),
              3 * N);
  cx_sender *halves =
      cx_when_all(cx_copy(b.host, b.x, BYTES / 2), cx_on(twin, cx_copy(b.host + N / 2, b.x, BYTES / 2)));
  CHECK_SENDS(s, cx_pipe(fill(b.x, N, 4), halves, cx_copy(b.y, b.host, BYTES), sum_of(b.y, N)), 4 * N);
}

TEST_ON(host_buffer_carries_data_from_round_to_round, ON_ALL) {
  const buffers b = new_buffers(s);
  cx_sender *round =
      cx_pipe(cx_copy(b.x, b.host, BYTES), add_to(b.x, N, 1), cx_copy(b.host, b.x, BYTES), fill(b.x, N, -1));
  CHECK_RUN(s, cx_repeat_n(5, cx_ref(round)));
  CHECK_EQ(b.host[N - 1], 5);
  CHECK_RUN(s, cx_repeat_while(cx_pipe(cx_iteration(), device_below(3)), round));
  CHECK_EQ(b.host[0], 8);
}

static cx_status double_first(cx_call *call, void *host) {
  (void)call;
  *(int64_t *)host *= 2;
  return CX_OK;
}

TEST_ON(host_function_sees_downloads_and_feeds_uploads, ON_ALL) {
  const buffers b = new_buffers(s);
  cx_sender *round = cx_pipe(add_to(b.x, N, 1), cx_copy(b.host, b.x, BYTES), cx_then(double_first, b.host),
                             cx_copy(b.x, b.host, BYTES));
  CHECK_SENDS(s, cx_pipe(cx_repeat_n(3, round), device_load(b.x)), 14);
}

TEST_ON(upload_sees_what_a_kernel_wrote_to_pinned_memory, ON_ALL) {
  const buffers b = new_buffers(s);
  int64_t *pinned = pinned_array(s, N);
  CHECK_SENDS(s,
              cx_pipe(fill(pinned, N, 2), cx_copy(b.host, pinned, BYTES), cx_copy(b.x, b.host, BYTES), sum_of(b.x, N)),
              2 * N);
}

TEST_ON(download_in_an_untaken_branch_leaves_the_buffer_alone, ON_ALL) {
  const buffers b = new_buffers(s);
  int64_t *taken = pinned_array(s, 1);
  cx_sender *choice =
      cx_pipe(device_load(taken), device_at_least(1), cx_if(cx_copy(b.host, b.x, BYTES), cx_copy(b.other, b.x, BYTES)));
  cx_op *op = connect_on(s, cx_pipe(fill(b.x, N, 3), choice));
  for (int run = 0; run < 4; ++run) {
    *taken = run % 2;
    b.host[0] = b.other[0] = -1;
    start_and_wait(op);
    CHECK_EQ(b.host[0], *taken ? 3 : -1);
    CHECK_EQ(b.other[0], *taken ? -1 : 3);
  }
  cx_op_destroy(op);
}

TEST_ON(download_in_a_loop_of_no_rounds_leaves_the_buffer_alone, ON_ALL) {
  const buffers b = new_buffers(s);
  b.host[0] = -1;
  CHECK_RUN(s, cx_repeat_while(cx_pipe(device_emit(0), device_below(0)), cx_copy(b.host, b.x, BYTES)));
  CHECK_EQ(b.host[0], -1);
}

TEST_ON(stopped_loop_keeps_the_downloads_before_it_and_skips_those_after, ON_ALL & ~ON_SERIAL) {
  const buffers b = new_buffers(s);
  int64_t *cell = pinned_array(s, 1), result = -1;
  cx_stop_source *source = new_stop_source();
  b.other[0] = -1;
  cx_op *op =
      start_on(s, cx_stoppable(source, cx_pipe(fill(b.x, N, 3), cx_copy(b.host, b.x, BYTES), ticking_for_ever(cell),
                                               cx_copy(b.other, b.x, BYTES), sum_of(b.x, N), CX_INTO(&result))));
  await_ticks(s, cell, 2);
  cx_request_stop(source);
  CHECK_ENDS(op, CX_STOPPED);
  CHECK_EQ(b.host[0], 3);
  CHECK_EQ(b.other[0], -1);
  CHECK_EQ(result, -1);
}

TEST_ON(copies_too_large_to_stage_keep_their_order, ON_SHUFFLE_GRAPH | ON_CUDA_AUTO | ON_OPENCL) {
  const int64_t n = (64 << 20) / sizeof(int64_t) + 1;
  const size_t bytes = (size_t)n * sizeof(int64_t);
  if (TEST_THREAD_SANITIZED) test_skip("too slow under a sanitizer");
  int64_t *host = host_bytes(bytes), *x = cx_alloc(s, bytes);
  CHECK(x);
  test_defer(cx_free, x);
  int64_t *last = x + n - 1;
  host[n - 1] = 5;
  CHECK_SENDS(s,
              cx_pipe(fill(last, 1, 1), cx_copy(x, host, bytes), add_to(last, 1, 1), cx_copy(host, x, bytes),
                      add_to(last, 1, 1), device_load(last)),
              7);
  CHECK_EQ(host[n - 1], 6);
}
