/* A short run of the fuzzer's mutations, which is the same every time. */
#include "input.h"

#include "harness/harness.h"

#include <glob.h>
#include <string.h>

enum { INPUT_BYTES = 2048, MAX_SEEDS = 64, ROUNDS = TEST_THREAD_SANITIZED ? 10 : 150 };

static size_t read_seeds(char seeds[MAX_SEEDS][INPUT_BYTES]) {
  glob_t found;
  if (glob(SEED_FOLDER "/*.txt", 0, NULL, &found) != 0) test_skip("the source tree is not here");
  const size_t count = found.gl_pathc;
  CHECK_LE(count, MAX_SEEDS);
  for (size_t k = 0; k < count; ++k) {
    FILE *file = fopen(found.gl_pathv[k], "r");
    CHECK(file && fread(seeds[k], 1, INPUT_BYTES - 1, file) > 0 && feof(file));
    fclose(file);
  }
  globfree(&found);
  return count;
}

TEST(mutated_programs_are_accepted_or_refused) {
  static char seeds[MAX_SEEDS][INPUT_BYTES];
  const size_t count = read_seeds(seeds);
  size_t verdicts[2] = {0};
  for (size_t k = 0; k < count; ++k) {
    if (check_input(seeds[k]) != INPUT_ACCEPTED) FAIL("this seed is refused:\n%s", seeds[k]);
    for (size_t round = 0; round < ROUNDS; ++round) {
      char input[INPUT_BYTES];
      memcpy(input, seeds[k], sizeof input);
      mutate_input(input, sizeof input, seeds[round % count], k * ROUNDS + round);
      ++verdicts[check_input(input)];
    }
  }
  /* The mutations reach both the emitter and the refusals. */
  CHECK_LT(count * ROUNDS, 20 * verdicts[INPUT_ACCEPTED]);
  CHECK_LT(count * ROUNDS, 20 * verdicts[INPUT_REFUSED]);
}
