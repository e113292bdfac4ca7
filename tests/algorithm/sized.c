/* cx_sized_at. The other files hold the calls of fixed size against models; here those calls are the model. */
#include "arrays.h"
#include "calls.h"

#include <string.h>

enum { M = 37, ARRAYS = 5, OFFSETS = 4 };

/* All arrays lie in one block, so that one comparison also finds a write beyond the size. */
static operands operands_in(int *block, int64_t pitch) {
  return (operands){
      block, block + pitch, block + 2 * pitch, block + 3 * pitch, block + 4 * pitch, block + ARRAYS * pitch, M};
}

static int *new_block(int64_t pitch, int64_t n, bool sorted) {
  int *block = HOST(int, ARRAYS *pitch + OFFSETS);
  const operands on = operands_in(block, pitch);
  int *indices = block + 4 * pitch;
  for (int i = 0; i < pitch; ++i) {
    /* What lies beyond the size would change any result that it got into. */
    on.x[i] = i >= n ? -i : sorted ? i / 3 : random_bits() % 3 && i > 0 ? on.x[i - 1] : (int)(random_bits() % 9);
    on.y[i] = i < M ? i / 2 : (int)(random_bits() % 100);
    on.out[i] = on.out_keys[i] = -1;
    indices[i] = i < n ? i : i % 2 ? 1 << 30 : 0;
  }
  memcpy(block + ARRAYS * pitch, (int[OFFSETS]){0, 3, (int)pitch / 3, (int)pitch}, sizeof(int[OFFSETS]));
  return block;
}

static int64_t result_of(cx_scheduler *s, int k, cx_sender *call, int64_t incoming) {
  cx_sender *work = cx_pipe(CX_JUST(int64_t, incoming), call);
  return call_sends_bool(k) ? answer_from(s, work) : count_from(s, work);
}

static void check_every_call(cx_scheduler *s, cx_scheduler *serial, int64_t most, int64_t size) {
  const int64_t n = size < 0 ? 0 : size < most ? size : most;
  const int64_t pitch = most + M;
  const int64_t length = ARRAYS * pitch + OFFSETS;
  for (int k = 0; k < CALLS; ++k) {
    int *wanted = new_block(pitch, n, k >= SORTED_CALLS);
    int *found = UPLOAD(s, wanted, length);
    const int64_t result = result_of(serial, k, call_number(k, operands_in(wanted, pitch), n), size);
    cx_sender *sized = cx_sized_at(CX_IN(0, int64_t), call_number(k, operands_in(found, pitch), most));
    if (result_of(s, k, sized, size) != result)
      FAIL("call %d, on %lld of %lld, is wrong", k, (long long)size, (long long)most);
    CHECK_ARRAY(s, found, wanted, length);
    free_arrays();
  }
}

TEST_ON(a_sized_call_does_what_a_call_of_that_size_does, ON_ALL) {
  cx_scheduler *serial = test_open("serial");
  const int64_t tile = test_is_on(ON_DEVICE) ? 2048 : 8192; /* on a device, more than a tile of tiles */
  const int64_t sizes[][2] = {{0, 5},
                              {1, 0},
                              {1, 1},
                              {70, INT64_MIN},
                              {70, 1},
                              {70, 2},
                              {70, 33},
                              {70, 64},
                              {71, INT64_MAX},
                              {2 * tile + 5, 0},
                              {2 * tile + 5, tile},
                              {2 * tile + 5, tile + 1},
                              {4 * tile + 5, 2 * tile + 1}};
  for (size_t k = 0; k < sizeof sizes / sizeof *sizes; ++k) check_every_call(s, serial, sizes[k][0], sizes[k][1]);
}

/* From this size on, a GPU moves elements in teams. */
TEST_ON(long_arrays_are_reversed_and_differenced_up_to_their_size, ON_DEVICE) {
  enum { MOST = 1 << 15 };
  static const int sizes[] = {0, 1, 2048, 2049};
  for (size_t k = 0; k < sizeof sizes / sizeof *sizes; ++k) {
    const int n = sizes[k];
    int *wanted = HOST(int, MOST), *x = JUNK(s, int, MOST), *out = UPLOAD(s, wanted, MOST);
    const int64_t *size = UPLOAD(s, &(int64_t){n}, 1);
    for (int i = 0; i < n; ++i) wanted[i] = i == 0 ? 3 * n : -3;
    CHECK_RUN(s, cx_pipe(CX_SEQUENCE(x, MOST, 3, 3), cx_sized_at(size, CX_REVERSE(out, x, MOST)),
                         cx_sized_at(size, CX_ADJACENT_DIFFERENCE(out, out, MOST))));
    CHECK_ARRAY(s, out, wanted, MOST);
  }
}

typedef struct large {
  int words[20];
} large;

TEST_ON(a_sized_fill_with_a_large_value_may_write_nothing, ON_ALL) {
  large wanted[3] = {{{0}}};
  large *out = UPLOAD(s, wanted, 3);
  CHECK_RUN(s, cx_pipe(CX_JUST(int64_t, 0), cx_sized_at(CX_IN(0, int64_t), CX_FILL(out, 3, (large){{[19] = 5}}))));
  CHECK_ARRAY(s, out, wanted, 3);
  CHECK_RUN(s, cx_pipe(CX_JUST(int64_t, 2), cx_sized_at(CX_IN(0, int64_t), CX_FILL(out, 3, (large){{[19] = 5}}))));
  wanted[0].words[19] = wanted[1].words[19] = 5;
  CHECK_ARRAY(s, out, wanted, 3);
}

TEST_ON(the_size_is_read_once_even_if_the_algorithm_overwrites_it, ON_ALL) {
  int64_t *x = UPLOAD(s, ((int64_t[]){3, 1, 2, 0}), 4);
  CHECK_RUN(s, cx_sized_at(x, CX_SORT(x, 4)));
  CHECK_ARRAY(s, x, ((int64_t[]){1, 2, 3, 0}), 4);
}

CX_FOR_KERNEL(halve_all, (i), ((int *, x)), { x[i] /= 2; })
CX_THEN_KERNEL(are_few, ((bool *, done), (const int64_t *, count)), { *done = *count <= 10; })

TEST_ON(a_device_loop_shrinks_its_array_without_the_host, ON_ALL) {
  enum { N = 1000 };
  int *x = JUNK(s, int, N);
  int64_t *size = JUNK(s, int64_t, 1);
  cx_sender *round = cx_pipe(CX_FOR(halve_all, cx_range_at(size, N), .x = x), cx_sized_at(size, CX_REVERSE(x, x, N)),
                             cx_sized_at(size, CX_SORT(x, N)), cx_sized_at(size, CX_UNIQUE(x, x, N)), CX_INTO(size),
                             CX_THEN(are_few, .done = CX_OUT(bool), .count = CX_IN(0, int64_t)));
  cx_error err;
  cx_op *op = cx_connect(cx_starts_on(s, cx_pipe(CX_FILL(size, 1, N), CX_SEQUENCE(x, N, 0, 1), cx_repeat_until(round))),
                         NULL, &err);
  if (!op) FAIL("%s", err.message);
  for (int run = 0; run < 2; ++run) {
    const uint64_t waits = cx_scheduler_count(s, CX_COUNT_HOST_WAITS);
    CHECK_STATUS(cx_start(op), CX_OK, NULL);
    CHECK_STATUS(cx_wait(op, &err), CX_OK, &err);
    if (test_is_on(ON_SHUFFLE_GRAPH | ON_CUDA_GRAPH | ON_CUDA_PERSISTENT))
      CHECK_EQ(cx_scheduler_count(s, CX_COUNT_HOST_WAITS) - waits, 1);
    CHECK_ARRAY(s, size, &(int64_t){8}, 1);
    CHECK_ARRAY(s, x, ((int[]){0, 1, 2, 3, 4, 5, 6, 7}), 8);
  }
  cx_op_destroy(op);
}
