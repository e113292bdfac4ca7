/* An array accumulator whose type, reducer and extent come from the file. */
#include "emitted.h"

typedef struct tally {
  int count, sum;
} tally;

enum { BINS = 3 };

static tally joined(tally a, tally b) { return (tally){a.count + b.count, a.sum + b.sum}; }
static int bin_of(int64_t i) { return (int)(i % BINS); }

CX_REDUCER(join_tallies, (tally, a, b), (0, 0), { return joined(a, b); })
CX_REDUCE_KERNEL(count_and_sum, (i), (), (tally, tallies, join_tallies, [BINS]), {
  tallies[bin_of(i)] = joined(tallies[bin_of(i)], (tally){1, (int)i});
})

TEST_ON(array_accumulator_sees_the_whole_file, ON_EMITTED) {
  tally *tallies = pinned_bytes(s, BINS * sizeof *tallies);
  CHECK_RUN(s, CX_REDUCE(count_and_sum, cx_range1(100), .tallies = tallies));
  CHECK(tallies[0].count == 34 && tallies[0].sum == 1683);
  CHECK(tallies[2].count == 33 && tallies[2].sum == 1650);
}
