/* Both programs pass the checks, with the results that they have without them. */
#include "apps/shell.h"

static void compare_with_plain(const char *command, const char *key) {
  if (TEST_SANITIZED) test_skip("the sanitizers do not see into checked kernels");
  test_open("shuffle,check=on");
  const double plain = json_value(CHECK_EXIT(shell("%s --json --scheduler shuffle,tile=off", command), 0, ""), key);
  CHECK_EQ(json_value(CHECK_EXIT(shell("%s --json --scheduler shuffle,check=on", command), 0, ""), key), plain);
}

TEST(cg_passes_the_checks) { compare_with_plain("cexec-cg --poisson 64", "residual"); }
TEST(maxwell_passes_the_checks) { compare_with_plain("cexec-maxwell --size 48", "energy"); }
