/* Each kind of finding within one kernel, with its words, and the sound kernel that is nearest to it. */
#include "check/support.h"

#include <stdio.h>
#include <string.h>

enum { N = 8 };

CX_SHARED(
    typedef struct {
      int64_t *cells;
      int64_t counts[2];
      int64_t last;
    } table;

    static const int64_t primes[4] = {2, 3, 5, 7};

    enum {BY_POINTER, BY_LOCAL, BY_HELPER, BY_MEMBER, BY_CONSTANT, BY_CONSTANTS_ADDRESS, BY_STRUCT, BY_ARRAY, BY_MEMCPY,
          BY_VALUE, BY_HEAP};

    static inline int64_t element(const int64_t *p, int64_t k) { return p[k]; })

CX_THEN_KERNEL(look_up,
               ((int, way), (int64_t, k), (const int64_t *, x), (table, t), (const int64_t *, in), (int64_t *, out)), {
                 int64_t local[3] = {10, 11, 12};
                 int64_t *heap = memset(malloc(2 * sizeof *heap), 0, 2 * sizeof *heap);
                 switch (way) {
                 case BY_POINTER: *out = x[k]; break;
                 case BY_LOCAL: *out = local[k]; break;
                 case BY_HELPER: *out = element(local + 3, k); break;
                 case BY_MEMBER: *out = t.counts[k]; break;
                 case BY_CONSTANT: *out = primes[k]; break;
                 case BY_CONSTANTS_ADDRESS: *out = element(primes, k); break;
                 case BY_STRUCT: *out = t.cells[k]; break;
                 case BY_ARRAY: *out = ((int64_t *const *)x)[k][0]; break;
                 case BY_MEMCPY: memcpy(out, x + k, sizeof *out); break;
                 case BY_VALUE: *out = in[k]; break;
                 default: *out = heap[k];
                 }
                 free(heap);
               })

static cx_sender *looking_up(int way, int64_t k, const void *x, void *cells) {
  const table t = {cells, {20, 21}, 22};
  return cx_pipe(just(30),
                 CX_THEN(look_up, .way = way, .k = k, .x = x, .t = t, .in = CX_IN(0, int64_t), .out = CX_OUT(int64_t)));
}

TEST(access_outside_its_object_is_found) {
  cx_scheduler *s = open_checked();
  int64_t *x = device_array(s, N), *y = device_array(s, N);
  CHECK_SENDS(s, looking_up(BY_POINTER, N - 1, x, NULL), 0);
  CHECK_FINDS(s, looking_up(BY_POINTER, N, x, NULL),
              "): `x[k]` reads element 8 of an allocation of 8, which is outside it");
  CHECK_FINDS(s, looking_up(BY_POINTER, -1, x, NULL), "element -1 of an allocation of 8");
  CHECK_SENDS(s, looking_up(BY_POINTER, -1, x + N, NULL), 0);
  CHECK_FINDS(s, looking_up(BY_POINTER, ((intptr_t)y - (intptr_t)x) / 8, x, NULL), "which is outside it");
  CHECK_FINDS(s, looking_up(BY_POINTER, N, pinned_array(s, N), NULL), "which is outside it");
  CHECK_SENDS(s, looking_up(BY_MEMCPY, N - 1, x, NULL), 0);
  CHECK_FINDS(s, looking_up(BY_MEMCPY, N, x, NULL), "reads 8 bytes from byte 64 of an allocation of 64 bytes");

  CHECK_SENDS(s, looking_up(BY_LOCAL, 2, x, NULL), 12);
  CHECK_FINDS(s, looking_up(BY_LOCAL, 3, x, NULL), "`local[k]` has the subscript 3, which is outside an extent of 3");
  CHECK_SENDS(s, looking_up(BY_HELPER, -3, x, NULL), 10);
  CHECK_FINDS(s, looking_up(BY_HELPER, 0, x, NULL), "reads element 3 of the local `local` of 3");
  CHECK_FINDS(s, looking_up(BY_HELPER, -1000, x, NULL), "`p[k]` (findings.c:");
  CHECK_SENDS(s, looking_up(BY_MEMBER, 1, x, NULL), 21);
  CHECK_FINDS(s, looking_up(BY_MEMBER, 2, x, NULL), "`t.counts[k]` has the subscript 2");
  CHECK_SENDS(s, looking_up(BY_CONSTANT, 3, x, NULL), 7);
  CHECK_FINDS(s, looking_up(BY_CONSTANT, -1, x, NULL), "`primes[k]` has the subscript -1");
  CHECK_SENDS(s, looking_up(BY_CONSTANTS_ADDRESS, 3, x, NULL), 7);
  CHECK_FINDS(s, looking_up(BY_CONSTANTS_ADDRESS, 4, x, NULL), "element 4 of an object of 4");
  CHECK_SENDS(s, looking_up(BY_VALUE, 0, x, NULL), 30);
  CHECK_FINDS(s, looking_up(BY_VALUE, 1, x, NULL), "element 1 of the value `in` of 1");
  CHECK_SENDS(s, looking_up(BY_HEAP, 1, x, NULL), 0);
  CHECK_FINDS(s, looking_up(BY_HEAP, 2, x, NULL), "element 2 of an allocation of 2");
}

TEST(pointer_that_the_device_cannot_reach_is_found) {
  cx_scheduler *s = open_checked();
  int64_t *host = host_bytes(N * sizeof *host), *freed = cx_alloc(s, sizeof *freed);
  int64_t **pointers = pinned_bytes(s, 5 * sizeof *pointers);
  pointers[0] = device_array(s, 1);
  pointers[1] = pinned_array(test_open("shuffle"), 1);
  pointers[2] = host;
  pointers[3] = freed;
  cx_free(freed);
  CHECK_SENDS(s, looking_up(BY_ARRAY, 0, pointers, NULL), 0);
  CHECK_SENDS(s, looking_up(BY_ARRAY, 1, pointers, NULL), 0);
  CHECK_FINDS(s, looking_up(BY_ARRAY, 2, pointers, NULL), "which the device cannot reach");
  CHECK_FINDS(s, looking_up(BY_ARRAY, 3, pointers, NULL), "which the device cannot reach");
  CHECK_FINDS(s, looking_up(BY_ARRAY, 4, pointers, NULL), "through a null pointer");
  CHECK_SENDS(s, looking_up(BY_STRUCT, 0, NULL, pointers[0]), 0);
  CHECK_SENDS(s, looking_up(BY_LOCAL, 0, NULL, host), 10);
  CHECK_FINDS(s, looking_up(BY_STRUCT, 0, NULL, host), "`t.cells[k]` reads 0x");
}

CX_FOR_KERNEL(shift_shaped, (y, x),
              ((int64_t, ny), (int64_t, nx), (const int64_t, u, [ny][nx]), (int64_t, v, [ny][nx]), (int, dy),
               (int, dx)),
              { v[y][x] = u[y + dy][x + dx]; })

static cx_sender *shifting(const int64_t *u, int64_t *v, int dy, int dx) {
  return CX_FOR(shift_shaped, cx_slice2(1, 3, 1, 4), .ny = 4, .nx = 5, .u = u, .v = v, .dy = dy, .dx = dx);
}

TEST(subscript_outside_a_shape_is_found_inside_the_allocation) {
  cx_scheduler *s = open_checked();
  int64_t *u = device_array(s, 100) + 40, *v = device_array(s, 20);
  CHECK_RUN(s, cx_pipe(shifting(u, v, 1, 1), shifting(u, v, -1, -1)));
  CHECK_FINDS(s, shifting(u, v, 0, 2),
              "`u[y + dy][x + dx]` at y = 1, x = 3 has the subscript 5, which is outside an extent of 5");
  CHECK_FINDS(s, shifting(u, v, 2, 0), "at y = 2, x = 1 has the subscript 4, which is outside an extent of 4");
  CHECK_FINDS(s, shifting(u, v, -2, 0), "the subscript -1");
}

TEST(race_names_both_iterations) {
  cx_scheduler *s = open_checked();
  int64_t *u = device_array(s, 20);
  CHECK_RUN(s, shifting(u, u, 0, 0));
  CHECK_FINDS(s, shifting(u, u, 1, 0),
              "`v[y][x]` at y = 2, x = 1 writes element 11 of an allocation of 20, which `u[y + dy][x + dx]` reads at "
              "y = 1, x = 1; iterations");
  CHECK_FINDS(s, shifting(u, u, 0, -1),
              "at y = 1, x = 2 reads element 6 of an allocation of 20, which `v[y][x]` writes at y = 1, x = 1");
}

CX_FOR_KERNEL(store_index, (i), ((int64_t *, x)), { *x = i; })
enum { LINE_OF_STORE_INDEX = __LINE__ - 1 };

TEST(finding_starts_with_the_label_and_the_kernel) {
  cx_scheduler *s = open_checked();
  cx_error err;
  char wanted[sizeof err.message];
  snprintf(wanted, sizeof wanted,
           "last: store_index (findings.c:%d): `*x` at i = 6 writes element 0 of an allocation of 1, which `*x` writes "
           "at i = 5; iterations must be independent",
           LINE_OF_STORE_INDEX);
  CHECK_STATUS(cx_run(s, cx_label("last", CX_FOR(store_index, cx_slice(5, 9), .x = device_array(s, 1))), &err),
               CX_ERR_CHECK, &err);
  CHECK_STR(err.message, wanted);
}

CX_FOR_KERNEL(fail_in_a_round, (i), ((const char *, text)), {
  char own[] = "own text";
  CX_EACH(k, 0, 2) if (i + k > 0) cx_kernel_fail(CX_ERR_INVALID, text ? text : own, i + k);
})

TEST(kernel_can_fail_with_any_text) {
  cx_scheduler *s = open_checked();
  char *text = device_bytes(s, N);
  CHECK_FAILS(s, cx_pipe(cx_copy(text, "passed", sizeof "passed"), CX_FOR(fail_in_a_round, cx_range1(N), .text = text)),
              CX_ERR_INVALID, "passed 1");
  CHECK_FAILS(s, CX_FOR(fail_in_a_round, cx_range1(N), .text = NULL), CX_ERR_INVALID, "own text 1");
}

TEST(finding_fails_its_own_step) {
  cx_scheduler *s = open_checked();
  int64_t *u = device_array(s, 20), *later = device_array(s, 1);
  cx_error err;
  cx_sender *work = cx_pipe(fill(u, 20, 1), cx_label("smoothing", shifting(u, u, 1, 0)), fill(later, 1, 1));
  CHECK_STATUS(cx_run(s, cx_repeat_n(3, cx_ref(work)), &err), CX_ERR_CHECK, &err);
  CHECK_CONTAINS(err.message, "shift_shaped (findings.c:");
  CHECK(!strstr(err.message, "segment"));
  CHECK_EQ(fetch(s, later), 0);
  probe seen = {0};
  CHECK_RUN(s, cx_pipe(work, cx_upon_error(probe_call, &seen)));
  CHECK_EQ(seen.error.code, CX_ERR_CHECK);
}

CX_SHARED(typedef struct {
  char tag;
  double weight;
  unsigned low : 4, high : 12;
} padded;

          enum {SET_MEMBERS, SET_TAG, COPY_WHOLE, READ_WEIGHT, SHARE_A_BYTE};)

CX_FOR_KERNEL(use_structs, (i), ((int, way), (padded *, p), (padded *, q)), {
  if (way == SET_MEMBERS) p[i].weight = p[i].low = p[i].high = 1;
  if (way <= SET_TAG) p[i].tag = 1;
  if (way == COPY_WHOLE) q[i] = p[i];
  if (way == READ_WEIGHT) q[i].weight = p[i].weight;
  if (way == SHARE_A_BYTE && i == 0) p->low = 1;
  if (way == SHARE_A_BYTE && i == 1) p->high = 1;
})

static cx_sender *using_structs(int way, padded *p, padded *q) {
  return CX_FOR(use_structs, cx_range1(N), .way = way, .p = p, .q = q);
}

TEST(padding_need_not_be_written) {
  cx_scheduler *s = open_checked();
  padded *p = unwritten_bytes(s, N * sizeof *p), *q = unwritten_bytes(s, N * sizeof *q);
  CHECK_FINDS(s, using_structs(COPY_WHOLE, p, q),
              "`p[i]` at i = 0 reads element 0 of an allocation of 8, which nothing has written");
  CHECK_RUN(s, cx_pipe(using_structs(SET_TAG, p, q), using_structs(COPY_WHOLE, p, q)));
  CHECK_FINDS(s, using_structs(READ_WEIGHT, p, q), "`p[i].weight` at i = 0 reads element 0");
  CHECK_RUN(s, cx_pipe(using_structs(SET_MEMBERS, p, q), using_structs(READ_WEIGHT, p, q)));
  CHECK_FINDS(s, using_structs(SHARE_A_BYTE, p, q), "which `p->low` writes at i = 0");
}

CX_SHARED(
    enum {TILE_SOUND, TILE_READ_EARLY, TILE_SHARED_SCRATCH, TILE_SHARED_MEMBER, TILE_IN_HELPER};

    static inline void rotate(int64_t *row, int by) {
      CX_EACH(k, 0, 4) row[k] = row[(k + by) % 4];
    } static inline void add_into(int64_t *sum, int64_t term) { *sum += term; })

CX_REDUCE_KERNEL(use_tile, (i), ((int, way), (int64_t *, out)), (int64_t, total, CX_SUM), {
  int64_t tile[4][4], outer[1], sum = 0;
  table t = {0};
  CX_EACH(y, 0, 4) CX_EACH(x, 0, 4) {
    int64_t inner[1];
    int64_t *scratch = way == TILE_SHARED_SCRATCH ? outer : inner;
    *scratch = 4 * y + x;
    tile[y][x] = *scratch;
    if (way == TILE_READ_EARLY && y > 0) tile[y][x] += tile[y - 1][x];
    if (way == TILE_SHARED_MEMBER) t.last = x;
  }
  CX_EACH(y, 0, 4) rotate(tile[y], way == TILE_IN_HELPER);
  CX_EACH(y, 0, 4) CX_EACH(x, 0, 4) add_into(&total, out[16 * i + 4 * y + x] = tile[x][y]);
  CX_EACH_REDUCE(k, 0, 16, sum, CX_SUM) add_into(&sum, out[16 * i + 15 - k]);
  total += sum + (way == TILE_SHARED_MEMBER ? t.last : 0);
})

TEST(rounds_that_share_a_local_are_found) {
  cx_scheduler *s = open_checked();
  int64_t *out = unwritten_bytes(s, 3 * 16 * sizeof *out);
#define USING_TILE(how) CX_REDUCE(use_tile, cx_range1(3), .way = (how), .out = out)
  CHECK_SENDS(s, USING_TILE(TILE_SOUND), 3 * 2 * 120);
  CHECK_FINDS(s, USING_TILE(TILE_READ_EARLY),
              "`tile[y - 1][x]` at i = 0, y = 1, x = 0 reads element 0 of the local `tile` of 16, which `tile[y][x]` "
              "writes at i = 0, y = 0; the rounds of a CX_EACH");
  CHECK_FINDS(s, USING_TILE(TILE_SHARED_SCRATCH), "at i = 0, y = 0, x = 1 writes element 0 of the local `outer`");
  CHECK_FINDS(s, USING_TILE(TILE_SHARED_MEMBER), "`t.last` at i = 0, y = 0, x = 1 writes");
  CHECK_FINDS(s, USING_TILE(TILE_IN_HELPER), "at i = 0, y = 0, k = 1 writes element 1 of the local `tile`");
}
