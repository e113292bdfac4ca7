/* A plan that is kept for a band of sizes gives, at each of them, the bits of a plan for that size alone. */
#include "sized_pipelines.h"

#include "backend/scheduler.h"
#include "run/reuse/kept_plans.h"
#include "run/reuse/sizes.h"

#include <stdlib.h>

TEST(each_size_lies_in_one_band_whose_bottom_is_over_four_fifths_of_its_top) {
  for (uint32_t bottom = GREATEST_EXACT_SIZE + 1; bottom < MAX_FREE_SIZE; bottom = top_of_band(bottom) + 1) {
    const uint32_t top = top_of_band(bottom);
    CHECK(bottom_of_band(bottom) == bottom && bottom_of_band(top) == bottom && top_of_band(top) == top);
    CHECK(bottom < top && 5 * bottom > 4 * top);
  }
}

static void copy_now(void *to, const void *from, size_t bytes) {
  CHECK_STATUS(cx_sync_wait(cx_copy(to, from, bytes), NULL), CX_OK, NULL);
}

/* Returns all of the memory afterwards, for free(). */
static double *outcome_of(cx_scheduler *s, const sized_pipeline *form, int64_t n, int64_t room, bool connects) {
  const sized_arrays a = allocate_sized(s, n, room);
  double *const places[] = {a.x, a.y, a.z, a.cells}, *all = malloc((size_t)(3 * room + 2) * sizeof *all);
  const size_t bytes[] = {room * sizeof *all, room * sizeof *all, room * sizeof *all, 2 * sizeof *all};
  CHECK(all);
  for (int64_t i = 0; i < 3 * room + 2; ++i) all[i] = (double)((i + n) * 7919 % 1009) / 1009;
  for (int k = 0; k < 4; ++k) copy_now(places[k], all + k * room, bytes[k]);
  if (connects) {
    cx_op *op = connect_on(s, form->make(a));
    start_and_wait(op);
    cx_op_destroy(op);
  } else {
    CHECK_RUN(s, form->make(a));
  }
  for (int k = 0; k < 4; ++k) copy_now(all + k * room, places[k], bytes[k]);
  free_sized(a);
  return all;
}

/* Returns how many of the runs took a plan that was there. */
static uint64_t check_sizes(cx_scheduler *s, const sized_pipeline *form, const int64_t *sizes, size_t count,
                            int64_t spare) {
  cx_scheduler *own = cx_scheduler_derive(s, NULL, NULL, NULL); /* which starts with no plans */
  for (size_t k = 0; k < count; ++k) {
    const int64_t n = sizes[k], room = (n ? n : 1) + form->margin + spare;
    double *wanted = outcome_of(own, form, n, room, true), *found = outcome_of(own, form, n, room, false);
    const bool is_same = memcmp((void *)wanted, (void *)found, (size_t)(3 * room + 2) * sizeof *found) == 0;
    free(wanted);
    free(found);
    if (!is_same) FAIL("%s of %ld, with %ld to spare, differs from a connected one", form->name, n, spare);
  }
  const uint64_t hits = kept_plan_hits(own);
  cx_scheduler_close(own);
  return hits;
}

/* Enough that a run at the top of its band would stay within the arrays, and so show. */
static int64_t ample_spare(int64_t n) { return n / 2 + 1; }

TEST_ON(sizes_on_both_sides_of_a_change_of_plan_give_the_bits_of_connected_operations, ON_SHUFFLE | ON_CUDA) {
  static const int64_t sizes[] = {990, 991, 897, 1000, 1001, 1024, 999, 1010, 1002, 1000, 1025, 896, 0,
                                  1,   2,   32,  33,   34,   40,   35,  125,  126,  128,  129,  130, 160};
  for (const sized_pipeline *form = sized_pipelines; form < sized_pipelines + sized_pipeline_count; ++form) {
    check_sizes(s, form, sizes, COUNT_OF(sizes), 0);
    check_sizes(s, form, sizes, COUNT_OF(sizes), ample_spare(TURNING_SIZE));
  }
}

/* A GPU's loop changes its team above 2,560, 14,336 and 24,576, and a grid has a block more for each 256. */
TEST_ON(new_sizes_within_a_band_are_not_planned_again_after_the_second_run, ON_SHUFFLE | ON_CUDA) {
  static const uint32_t tops[] = {640, 2560, 3072, 14336, 16384, 28672, 1 << 18};
  const size_t bands = test_is_on(ON_CUDA) ? COUNT_OF(tops) : 2;
  for (const sized_pipeline *form = sized_pipelines; form < sized_pipelines + sized_pipeline_count; ++form) {
    for (size_t k = 0; k < bands; ++k) {
      const int64_t top = tops[k], bottom = bottom_of_band(tops[k]) + 1;
      const int64_t sizes[] = {top - 50, top - 7, bottom, top, (top + bottom) / 2, top - 1};
      const uint64_t hits = check_sizes(s, form, sizes, COUNT_OF(sizes), 0);
      check_sizes(s, form, sizes, COUNT_OF(sizes), ample_spare(top));
      if (form->serves_bands && !s->spec.check && hits != COUNT_OF(sizes) - 2)
        FAIL("%s up to %ld has found a plan %lu times", form->name, top, hits);
    }
  }
}
