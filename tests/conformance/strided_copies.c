/* cx_copy2d. */
#include "harness/kernels.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct block {
  size_t dst_at, dst_pitch, src_at, src_pitch, row_bytes, rows;
} block;

static cx_sender *copy_block(char *dst, const char *src, block b) {
  return cx_copy2d(dst + b.dst_at, b.dst_pitch, src + b.src_at, b.src_pitch, b.row_bytes, b.rows);
}

static void copy_plainly(char *dst, const char *src, block b) {
  for (size_t row = 0; row < b.rows; ++row)
    memcpy(dst + b.dst_at + row * b.dst_pitch, src + b.src_at + row * b.src_pitch, b.row_bytes);
}

static char *pattern(size_t bytes, size_t period) {
  char *p = host_bytes(bytes);
  for (size_t k = 0; k < bytes; ++k) p[k] = (char)(1 + k % period);
  return p;
}

/* ---- Results ---- */

static void check_every_direction(cx_scheduler *owner, cx_scheduler *s) {
  enum { SIZE = 1 << 18, SPACES = 3 };
  const block blocks[] = {{1, 13, 2, 7, 5, 11},    {4, 40, 8, 4, 4, 100},        {8, 8, 16, 72, 8, 33},
                          {16, 64, 32, 48, 32, 9}, {0, 17, 0, 16, 16, 8},        {3, 9, 5, 9, 9, 7},
                          {3, 500, 5, 90, 9, 1},   {1, 1003, 0, 1001, 999, 250}, {0, 131072, 8, 70001, 70000, 2}};
  char *const first = pattern(SIZE, 101), *const before = pattern(SIZE, 7);
  char *const right = host_bytes(SIZE), *const got = host_bytes(SIZE);
  char *const sources[SPACES] = {host_bytes(SIZE), pinned_bytes(owner, SIZE), device_bytes(owner, SIZE)};
  char *const targets[SPACES] = {host_bytes(SIZE), pinned_bytes(owner, SIZE), device_bytes(owner, SIZE)};
  for (size_t k = 0; k < COUNT_OF(blocks); ++k) {
    copy_plainly(memcpy(right, before, SIZE), first, blocks[k]);
    for (int pair = 0; pair < SPACES * SPACES; ++pair) {
      char *from = sources[pair / SPACES], *to = targets[pair % SPACES];
      CHECK_SENDS(s,
                  cx_pipe(just(1), cx_copy(from, first, SIZE), cx_copy(to, before, SIZE),
                          copy_block(to, from, blocks[k]), cx_copy(got, to, SIZE)),
                  1);
      if (memcmp(got, right, SIZE) != 0)
        FAIL("block %zu from space %d to %d is wrong", k, pair / SPACES, pair % SPACES);
    }
  }
}

TEST_ON(copy2d_works_in_every_direction_and_passes, ON_ALL) { check_every_direction(s, s); }

TEST_ON(copy2d_reaches_device_memory_from_a_cpu_scheduler, ON_SHUFFLE_STREAM | ON_CUDA_AUTO | ON_OPENCL) {
  check_every_direction(s, test_open("serial"));
}

/* ---- Gaps ---- */

enum { ROWS = 3, ROW_CELLS = 5, ROW_BYTES = ROW_CELLS * sizeof(int64_t), CELLS = ROWS * ROW_CELLS };

/* Ordinary memory, of which only the pages of the rows can be touched. Each row ends with its page. */
static void check_gaps_are_left_alone(cx_scheduler *owner, cx_scheduler *s, size_t pitch) {
  const size_t page = (size_t)sysconf(_SC_PAGESIZE);
  char *mapped = mmap(NULL, ROWS * pitch, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) test_skip("too few addresses");
  for (size_t row = 0; row < ROWS; ++row) CHECK_EQ(mprotect(mapped + row * pitch, page, PROT_READ | PROT_WRITE), 0);
  char *host = mapped + page - ROW_BYTES;
  int64_t *x = device_array(owner, CELLS), got[CELLS];
  for (int64_t k = 0; k < CELLS; ++k) ((int64_t *)(void *)(host + (size_t)k / ROW_CELLS * pitch))[k % ROW_CELLS] = k;
  CHECK_RUN(s, cx_repeat_n(3, cx_pipe(cx_copy2d(x, ROW_BYTES, host, pitch, ROW_BYTES, ROWS),
                                      s == owner ? add_to(x, CELLS, 10) : cx_on(owner, add_to(x, CELLS, 10)),
                                      cx_copy2d(host, pitch, x, ROW_BYTES, ROW_BYTES, ROWS))));
  copy_plainly((char *)got, host, (block){0, ROW_BYTES, 0, pitch, ROW_BYTES, ROWS});
  for (int64_t k = 0; k < CELLS; ++k) CHECK_EQ(got[k], k + 30);
  munmap(mapped, ROWS * pitch);
}

TEST_ON(copy2d_touches_no_gap_in_ordinary_memory, ON_ALL) {
  const size_t pitch = 2 * (size_t)sysconf(_SC_PAGESIZE);
  check_gaps_are_left_alone(s, s, pitch);
  check_gaps_are_left_alone(s, test_open("serial"), pitch);
}

TEST_ON(copy2d_takes_pitches_too_large_to_stage, ON_SERIAL | ON_SHUFFLE_GRAPH | ON_CUDA_AUTO | ON_OPENCL) {
  check_gaps_are_left_alone(s, s, (size_t)64 << 20);
  check_gaps_are_left_alone(s, s, (size_t)4 << 30);
}

TEST_ON(copy2d_into_interleaved_rows_of_one_host_array_keeps_the_order, ON_ALL) {
  enum { CELL = sizeof(int64_t), PITCH = 3 * CELL };
  int64_t *x = device_array(s, CELLS), *y = device_array(s, CELLS), host[CELLS][3] = {{0}};
  for (int k = 0; k < CELLS; ++k) host[k][2] = k;
  CHECK_SENDS(s,
              cx_pipe(fill(x, CELLS, 100), cx_copy2d(&host[0][0], PITCH, x, CELL, CELL, CELLS),
                      cx_copy2d(&host[0][1], PITCH, &host[0][0], PITCH, CELL, CELLS), cx_copy(y, host, sizeof host / 3),
                      sum_of(y, CELLS)),
              10 * 100 + 0 + 1 + 2 + 3 + 4);
  for (int k = 0; k < CELLS; ++k) CHECK(host[k][0] == 100 && host[k][1] == 100 && host[k][2] == k);
}

/* ---- Halos in a time loop ---- */

enum { NY = 19, NX = 23, GRID_BYTES = NY * NX * sizeof(int64_t), GRID_PITCH = NX * sizeof(int64_t) };

CX_FOR_KERNEL(mix_sideways, (y, x),
              ((int64_t, ny), (int64_t, nx), (const int64_t, u, [ny][nx]), (int64_t, v, [ny][nx])),
              { v[y][x] = u[y][x - 1] + 2 * u[y][x + 1]; })

static const block left_halo = {0, GRID_PITCH, GRID_PITCH - 16, GRID_PITCH, 8, NY};
static const block right_halo = {GRID_PITCH - 8, GRID_PITCH, 8, GRID_PITCH, 8, NY};

static cx_sender *time_step(char *u, char *v) {
  return cx_pipe(copy_block(u, u, left_halo), copy_block(u, u, right_halo),
                 CX_FOR(mix_sideways, cx_slice2(0, NY, 1, NX - 1), .ny = NY, .nx = NX, .u = (void *)u, .v = (void *)v),
                 cx_swap(u, v, GRID_BYTES));
}

static void step_plainly(int64_t u[NY][NX], int64_t v[NY][NX]) {
  copy_plainly((char *)u, (char *)u, left_halo);
  copy_plainly((char *)u, (char *)u, right_halo);
  for (int y = 0; y < NY; ++y)
    for (int x = 1; x < NX - 1; ++x) v[y][x] = u[y][x - 1] + 2 * u[y][x + 1];
}

TEST_ON(copy2d_fills_halos_in_a_loop_that_swaps, ON_ALL) {
  char *u = device_bytes(s, GRID_BYTES), *v = device_bytes(s, GRID_BYTES);
  for (int rounds = 4; rounds < 8; ++rounds) {
    int64_t right[2][NY][NX] = {{{0}}}, got[2][NY][NX];
    for (int k = 0; k < NY * NX; ++k) right[0][k / NX][k % NX] = k;
    cx_sender *loop = rounds < 6 ? cx_repeat_n(rounds, time_step(u, v))
                                 : cx_repeat_while(cx_pipe(cx_iteration(), device_below(rounds)), time_step(u, v));
    CHECK_RUN(s, cx_pipe(cx_copy(u, right[0], GRID_BYTES), cx_copy(v, right[1], GRID_BYTES), loop,
                         cx_copy(got[rounds % 2], u, GRID_BYTES), cx_copy(got[1 - rounds % 2], v, GRID_BYTES)));
    for (int round = 0; round < rounds; ++round) step_plainly(right[round % 2], right[1 - round % 2]);
    CHECK(memcmp(got, right, sizeof got) == 0);
  }
}

static bool moves_data_to_swap(cx_scheduler *s, cx_sender *round) {
  char plan[4096] = "";
  cx_op *op = connect_on(s, cx_repeat_n(10, round));
  FILE *out = fmemopen(plan, sizeof plan - 1, "w");
  CHECK(out && cx_op_explain(op, "text", out) == CX_OK);
  fclose(out);
  cx_op_destroy(op);
  return strstr(plan, "swap_contents") != NULL;
}

TEST_ON(copy2d_is_renamed_unless_its_rows_leave_their_buffer, ON_SERIAL) {
  char *u = device_bytes(s, 3 * GRID_BYTES), *v = u + GRID_BYTES, *spare = v + GRID_BYTES;
  CHECK(!moves_data_to_swap(s, time_step(u, v)));
  CHECK(moves_data_to_swap(s, cx_pipe(cx_copy2d(spare, 8, u, GRID_BYTES, 8, 2), time_step(u, v))));
  CHECK(moves_data_to_swap(s, cx_pipe(cx_copy2d(u, GRID_BYTES, spare, 8, 8, 2), time_step(u, v))));
}

/* ---- Bad input ---- */

static bool shares_a_byte(block b) {
  for (size_t i = 0; i < b.rows; ++i)
    for (size_t j = 0; j < b.rows; ++j) {
      const size_t dst = b.dst_at + i * b.dst_pitch, src = b.src_at + j * b.src_pitch;
      if (dst < src + b.row_bytes && src < dst + b.row_bytes) return true;
    }
  return false;
}

TEST_ON(copy2d_refuses_exactly_the_rows_that_overlap, ON_SERIAL) {
  char bytes[128] = {0};
  block b = {.src_at = 24};
  for (b.rows = 1; b.rows <= 5; ++b.rows)
    for (b.row_bytes = 1; b.row_bytes <= 3; ++b.row_bytes)
      for (b.dst_pitch = b.row_bytes; b.dst_pitch <= 8; ++b.dst_pitch)
        for (b.src_pitch = b.row_bytes; b.src_pitch <= 8; ++b.src_pitch)
          for (b.dst_at = 0; b.dst_at < 48; ++b.dst_at)
            CHECK_EQ(cx_run(s, copy_block(bytes, bytes, b), NULL), shares_a_byte(b) ? CX_ERR_INVALID : CX_OK);
}

TEST_ON(copy2d_of_nothing_does_nothing, ON_ALL) {
  CHECK_SENDS(s, cx_pipe(just(1), cx_copy2d(NULL, 0, NULL, 0, 0, 5), cx_copy2d(NULL, 0, NULL, 0, 5, 0)), 1);
}

TEST_ON(copy2d_names_what_is_wrong, ON_SERIAL) {
  char a[64] = {0}, b[64] = {0};
  const size_t half = (size_t)1 << 32;
  CHECK_REFUSED(s, cx_copy2d(a + 3, 8, a, 8, 4, 2), CX_ERR_INVALID,
                "cx_copy2d: the source and the destination overlap");
  CHECK_REFUSED(s, cx_copy2d(NULL, 8, b, 8, 4, 2), CX_ERR_INVALID, "the destination is NULL");
  CHECK_REFUSED(s, cx_copy2d(a, 8, CX_IN(0, int64_t), 8, 4, 2), CX_ERR_INVALID, "only kernels take");
  CHECK_REFUSED(s, cx_copy2d(a, 3, b, 8, 4, 2), CX_ERR_INVALID,
                "pitch of the destination, 3 bytes, is less than a row of 4");
  CHECK_REFUSED(s, cx_copy2d(a, 8, b, 0, 4, 1), CX_ERR_INVALID, "pitch of the source, 0 bytes");
  CHECK_REFUSED(s, cx_copy2d(a, -8, b, 8, 4, 2), CX_ERR_LIMIT, "bytes of pitch is more than can exist");
  CHECK_REFUSED(s, cx_copy2d(a, 8, b, 8, 4, -1), CX_ERR_LIMIT, "rows is more than can exist");
  CHECK_REFUSED(s, cx_copy2d(a, 8, b, 8, -4, 2), CX_ERR_LIMIT, "bytes in a row is more than can exist");
  CHECK_REFUSED(s, cx_copy2d(a, 8, b, half, 4, half + 1), CX_ERR_LIMIT, "the source, 4294967297 rows with a pitch");
}
