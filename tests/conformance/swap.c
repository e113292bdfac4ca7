/* cx_swap exchanges contents, whether the planner moves the data or renames it. */
#include "harness/harness.h"

#include <stdio.h>
#include <string.h>

CX_SHARED(
    enum {CELLS = 33}; typedef struct {
      uint32_t *next;
      const uint32_t *now, *before;
    } levels;

    static inline uint32_t advanced(const uint32_t *now, const uint32_t *before, int64_t i, int64_t round) {
      return 3 * now[(i + 1) % CELLS] + 5 * before[i] + (uint32_t)round;
    })

CX_FOR_KERNEL(advance, (i), ((levels, l), (const int64_t *, round)),
              { l.next[i] = advanced(l.now, l.before, i, *round); })

CX_FOR_KERNEL(advance_indirectly, (i), ((const levels *, l), (const int64_t *, round)),
              { l->next[i] = advanced(l->now, l->before, i, *round); })

CX_THEN_KERNEL(compare_round,
               ((const int64_t *, round), (int64_t, with), (bool, wanted), (const uint32_t *, cells),
                (uint32_t *, first), (bool *, answer)),
               {
                 *first = cells[0];
                 *answer = (*round == with) == wanted;
               })

CX_THEN_KERNEL(note_order, ((const uint32_t *, a), (const uint32_t *, b), (uint32_t *, count)), { *count += a < b; })

enum { BUFFERS = 3, BYTES = CELLS * sizeof(uint32_t), MAX_ROUNDS = 7 };

typedef struct world {
  cx_scheduler *s;
  int rotated; /* buffers, 2 or 3 */
  uint32_t *on_device[BUFFERS], right[BUFFERS][CELLS];
} world;

static void *device_memory(cx_scheduler *s, size_t bytes) {
  void *p = cx_alloc(s, bytes);
  CHECK(p);
  test_defer(cx_free, p);
  return p;
}

static world new_world(cx_scheduler *s, int rotated) {
  world w = {.s = s, .rotated = rotated};
  for (int b = 0; b < BUFFERS; ++b) {
    for (int i = 0; i < CELLS; ++i) w.right[b][i] = (uint32_t)(100 * b + i);
    w.on_device[b] = device_memory(s, BYTES);
    CHECK_RUN(s, cx_copy(w.on_device[b], w.right[b], BYTES));
  }
  return w;
}

static levels levels_of(const world *w) { return (levels){w->on_device[0], w->on_device[1], w->on_device[2]}; }

static cx_sender *rotation(const world *w) {
  cx_sender *last = cx_swap(w->on_device[0], w->on_device[1], BYTES);
  return w->rotated == 2 ? last : cx_pipe(cx_swap(w->on_device[1], w->on_device[2], BYTES), last);
}

static cx_sender *one_round(const world *w) {
  return cx_pipe(cx_iteration(), CX_FOR(advance, cx_range1(CELLS), .l = levels_of(w), .round = CX_IN(0, int64_t)),
                 rotation(w));
}

static void run_plainly(world *w, int64_t rounds) {
  for (int64_t round = 0; round < rounds; ++round) {
    uint32_t next[CELLS];
    for (int i = 0; i < CELLS; ++i) next[i] = advanced(w->right[1], w->right[2], i, round);
    memcpy(w->right[0], w->right[w->rotated - 1], BYTES);
    if (w->rotated == 3) memcpy(w->right[2], w->right[1], BYTES);
    memcpy(w->right[1], next, BYTES);
  }
}

static void check_contents(const world *w) {
  for (int b = 0; b < BUFFERS; ++b) {
    uint32_t got[CELLS];
    CHECK_RUN(w->s, cx_copy(got, w->on_device[b], BYTES));
    for (int i = 0; i < CELLS; ++i) CHECK_EQ(got[i], w->right[b][i]);
  }
}

/* Sends the first cell of the newest level, and whether the round is, or is not, `with`. */
static cx_sender *test_round(const world *w, int64_t with, bool wanted) {
  return cx_pipe(cx_iteration(), CX_THEN(compare_round, .round = CX_IN(0, int64_t), .with = with, .wanted = wanted,
                                         .cells = w->on_device[1], .first = CX_OUT(uint32_t), .answer = CX_OUT(bool)));
}

TEST_ON(swap_exchanges_any_number_of_bytes, ON_ALL) {
  char *memory = device_memory(s, 64), text[] = "abcdefghijklmnopqrstuvwxyz012345";
  CHECK_RUN(s, cx_pipe(cx_copy(memory, text, 32), cx_swap(memory, memory + 16, 8), cx_swap(memory + 8, memory + 12, 4),
                       cx_swap(memory + 25, memory + 29, 3), cx_swap(NULL, NULL, 0), cx_copy(text, memory, 32)));
  CHECK_STR(text, "qrstuvwxmnopijklabcdefghy3452z01");
}

TEST_ON(swap_in_a_counted_loop_leaves_the_contents_true, ON_ALL) {
  for (int rotated = 2; rotated <= BUFFERS; ++rotated) {
    world w = new_world(s, rotated);
    for (int64_t rounds = 0; rounds <= MAX_ROUNDS; ++rounds) {
      CHECK_RUN(s, cx_repeat_n(rounds, one_round(&w)));
      run_plainly(&w, rounds);
      check_contents(&w);
    }
  }
}

TEST_ON(swap_in_a_tested_loop_leaves_the_contents_true, ON_ALL) {
  for (int rotated = 2; rotated <= BUFFERS; ++rotated) {
    world w = new_world(s, rotated);
    for (int64_t rounds = 1; rounds <= MAX_ROUNDS; ++rounds) {
      uint32_t first = 0;
      CHECK_RUN(s, cx_pipe(cx_repeat_until(cx_pipe(one_round(&w), test_round(&w, rounds - 1, true))), CX_INTO(&first)));
      run_plainly(&w, rounds);
      CHECK_EQ(first, w.right[1][0]);
      check_contents(&w);
      CHECK_RUN(s, cx_repeat_while(test_round(&w, rounds - 1, false), one_round(&w)));
      run_plainly(&w, rounds - 1);
      check_contents(&w);
    }
  }
}

TEST_ON(swap_is_seen_by_copies_and_by_an_outer_loop, ON_ALL) {
  world w = new_world(s, 3);
  uint32_t latest[2] = {0};
  CHECK_RUN(s,
            cx_repeat_n(2, cx_repeat_n(5, cx_pipe(one_round(&w), cx_copy(latest, w.on_device[1] + 7, sizeof latest)))));
  run_plainly(&w, 5);
  run_plainly(&w, 5);
  check_contents(&w);
  CHECK_EQ(latest[1], w.right[1][8]);
}

static cx_status request_stop(cx_call *call, void *source) {
  (void)call;
  cx_request_stop(source);
  return CX_OK;
}

TEST_ON(swap_has_happened_when_an_inner_loop_stops, ON_ALL) {
  world w = new_world(s, 2);
  cx_stop_source *source = cx_stop_source_create();
  cx_sender *loop = cx_repeat_n(4, cx_pipe(one_round(&w), cx_repeat_until(test_round(&w, -1, true))));
  CHECK_STATUS(cx_run(s, cx_stoppable(source, cx_pipe(cx_then(request_stop, source), loop)), NULL), CX_STOPPED, NULL);
  cx_stop_source_destroy(source);
  run_plainly(&w, 1);
  check_contents(&w);
}

TEST_ON(swap_is_seen_through_pointers_in_memory, ON_ALL) {
  world w = new_world(s, 2);
  const levels l = levels_of(&w);
  levels *stored = device_memory(s, sizeof l);
  CHECK_RUN(s, cx_copy(stored, &l, sizeof l));
  CHECK_RUN(
      s, cx_repeat_n(4, cx_pipe(cx_iteration(),
                                CX_FOR(advance_indirectly, cx_range1(CELLS), .l = stored, .round = CX_IN(0, int64_t)),
                                rotation(&w))));
  run_plainly(&w, 4);
  check_contents(&w);
}

TEST_ON(swap_leaves_addresses_as_they_are, ON_ALL) {
  uint32_t *cells = device_memory(s, 3 * sizeof *cells), got[3] = {0};
  CHECK_RUN(s, cx_pipe(cx_copy(cells, got, sizeof got),
                       cx_repeat_n(4, cx_pipe(CX_THEN(note_order, .a = cells, .b = cells + 1, .count = cells + 2),
                                              cx_swap(cells, cells + 1, sizeof *cells))),
                       cx_copy(got, cells, sizeof got)));
  CHECK_EQ(got[2], 4);
}

TEST(swap_in_a_loop_moves_data_only_after_an_odd_round) {
  cx_scheduler *s = test_open("threads");
  const world w = new_world(s, 2);
  for (int odd = 0; odd < 2; ++odd) {
    char plan[2048] = "";
    cx_op *op = cx_connect(cx_starts_on(s, cx_repeat_n(100 + odd, one_round(&w))), NULL, NULL);
    FILE *out = fmemopen(plan, sizeof plan - 1, "w");
    CHECK(op && out);
    cx_op_explain(op, "text", out);
    fclose(out);
    cx_op_destroy(op);
    CHECK_CONTAINS(plan, "repeat 50 times");
    CHECK_EQ(strstr(plan, "swap_contents") != NULL, odd);
  }
}

TEST_ON(swap_refuses_ranges_that_overlap_or_are_missing, ON_SERIAL) {
  char bytes[8];
  cx_error err;
  CHECK_STATUS(cx_run(s, cx_swap(bytes, bytes + 3, 4), &err), CX_ERR_INVALID, &err);
  CHECK_CONTAINS(err.message, "overlap");
  CHECK_STATUS(cx_run(s, cx_swap(bytes, NULL, 4), &err), CX_ERR_INVALID, &err);
  CHECK_CONTAINS(err.message, "second range is NULL");
  CHECK_STATUS(cx_run(s, cx_swap(bytes, CX_OUT(char), 1), &err), CX_ERR_INVALID, &err);
  CHECK_STATUS(cx_run(s, cx_swap(bytes, bytes + 4, SIZE_MAX), &err), CX_ERR_LIMIT, &err);
}
