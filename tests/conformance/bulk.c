/* cx_bulk. */
#include "harness/kernels.h"

static cx_status visit(cx_call *call, int64_t begin, int64_t end, void *user) {
  int64_t *x = user;
  CHECK_LT(begin, end);
  const int64_t amount = CX_GET(call, 0, int64_t);
  for (int64_t i = begin; i < end; ++i) x[i] += amount;
  return CX_OK;
}

TEST_ON(bulk_visits_each_index_once_and_passes, ON_CPU) {
  static const int64_t sizes[] = {1, 2, 3, 63, 1000, 100003};
  for (size_t k = 0; k < COUNT_OF(sizes); ++k) {
    int64_t *x = host_bytes((size_t)(sizes[k] + 1) * sizeof *x);
    CHECK_SENDS(s, cx_pipe(just(3), cx_bulk(sizes[k], visit, x)), 3);
    for (int64_t i = 0; i <= sizes[k]; ++i) CHECK_EQ(x[i], i < sizes[k] ? 3 : 0);
  }
}

TEST_ON(bulk_over_an_empty_or_negative_range_calls_nothing, ON_CPU) {
  CHECK_SENDS(s, cx_pipe(just(3), cx_bulk(0, visit, NULL), cx_bulk(-1, visit, NULL), cx_bulk(INT64_MIN, visit, NULL)),
              3);
}

typedef struct coverage {
  _Atomic uint64_t length;
  _Atomic uint64_t squares; /* end^2 - begin^2 adds up to n^2 if the chunks tile the range */
} coverage;

static cx_status cover(cx_call *call, int64_t begin, int64_t end, void *user) {
  (void)call;
  coverage *c = user;
  c->length += (uint64_t)(end - begin);
  c->squares += (uint64_t)end * (uint64_t)end - (uint64_t)begin * (uint64_t)begin;
  return CX_OK;
}

TEST_ON(bulk_reaches_past_32_bits, ON_CPU) {
  static const uint64_t sizes[] = {(UINT64_C(1) << 32) + 5, INT64_MAX};
  for (size_t k = 0; k < COUNT_OF(sizes); ++k) {
    coverage c = {0};
    CHECK_RUN(s, cx_bulk((int64_t)sizes[k], cover, &c));
    CHECK_EQ(c.length, sizes[k]);
    CHECK_EQ(c.squares, sizes[k] * sizes[k]);
  }
}

typedef struct chunks {
  atomic_int entered;
  atomic_int ended;
} chunks;

/* The first chunk fails only when a second is under way, and the second outlasts it. */
static cx_status fail_together(cx_call *call, int64_t begin, int64_t end, void *user) {
  (void)end;
  chunks *c = user;
  if (c->entered++ == 0) {
    await_count(&c->entered, 2);
  } else {
    await_count(&c->ended, 1);
    sleep_microseconds(1000);
  }
  ++c->ended;
  return cx_fail(call, FIRST_ERROR, "chunk at %lld", (long long)begin);
}

static cx_status check_chunks_ended(cx_call *call, void *user) {
  chunks *c = user;
  CHECK_EQ(c->ended, c->entered);
  CHECK_CONTAINS(cx_call_error(call)->message, "rows: chunk at");
  CX_PUT(call, int64_t, cx_call_error(call)->code);
  return CX_OK;
}

TEST(failing_chunks_give_one_error_after_every_chunk_has_ended) {
  chunks c = {0};
  cx_sender *work = cx_label("rows", cx_bulk(1000, fail_together, &c));
  CHECK_SENDS(test_open("threads,count=4"),
              cx_pipe(work, cx_upon_error(check_chunks_ended, &c), cx_upon_error(forbidden_call, NULL)), FIRST_ERROR);
  CHECK_LE(2, c.ended);
}

static cx_status end_at_last_index(cx_call *call, int64_t begin, int64_t end, void *status) {
  (void)call;
  (void)begin;
  return end == 1000 ? *(const cx_status *)status : CX_OK;
}

TEST_ON(one_chunk_fails_or_stops_the_whole_bulk, ON_CPU) {
  for (int k = 1; k < CHANNEL_COUNT; ++k) {
    cx_status status = channel_status[k];
    CHECK_FAILS(s, cx_pipe(cx_bulk(1000, end_at_last_index, &status), forbidden()), status, "");
  }
}

/* Were the range just cut in halves, the other thread would stop short of three quarters. */
static cx_status stall_at_index_zero(cx_call *call, int64_t begin, int64_t end, void *user) {
  (void)call;
  atomic_int *done = user;
  if (begin == 0) await_count(done, 3000);
  *done += (int)(end - begin);
  return CX_OK;
}

TEST(uneven_chunks_are_balanced) {
  atomic_int done = 0;
  CHECK_RUN(test_open("threads,count=2"), cx_bulk(4000, stall_at_index_zero, &done));
  CHECK_EQ(done, 4000);
}

TEST_ON(bulk_is_refused_on_a_device, ON_DEVICE) { CHECK_REFUSED(s, cx_bulk(1, visit, NULL), CX_ERR_INVALID, "bulk"); }
