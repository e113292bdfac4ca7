/* Matrices of the Harwell-Boeing and Oberwolfach collections, from the folder that $CEXEC_MATRICES names. */
#include "shell.h"

#include <limits.h>
#include <stdlib.h>

typedef struct reference {
  const char *name;
  int n, nonzeros;
  int iterations[2]; /* of SciPy's cg, with and without Jacobi */
} reference;

static const reference references[] = {
    {"LFAT5", 14, 46, {7, 20}},          {"bcsstk01", 48, 400, {47, 131}},  {"pts5ldd03", 161, 745, {36, 36}},
    {"494_bus", 494, 1666, {393, 1149}}, {"gr_30_30", 900, 7744, {41, 41}}, {"1138_bus", 1138, 4054, {936, 2204}},
};

TEST_ON(real_matrices_take_as_many_iterations_as_in_scipy, ON_SELF_SERVING) {
  const char *given = getenv("CEXEC_MATRICES");
  if (!given) test_skip("CEXEC_MATRICES names no folder of matrices");
  char folder[PATH_MAX];
  CHECK(realpath(given, folder));
  for (size_t k = 0; k < sizeof references / sizeof *references; ++k)
    for (int plain = 0; plain < 2; ++plain) {
      const reference *wanted = &references[k];
      const outcome *run = shell("cexec-cg '%s/%s.mtx' --precond %s --json --scheduler %s", folder, wanted->name,
                                 plain ? "none" : "jacobi", test_spec());
      CHECK_EXIT(run, 0, "");
      CHECK_EQ(json_value(run, "unknowns"), wanted->n);
      CHECK_EQ(json_value(run, "nonzeros"), wanted->nonzeros);
      CHECK_NEAR(json_value(run, "iterations"), wanted->iterations[plain], 0.1 * wanted->iterations[plain] + 2);
      CHECK_LE(json_value(run, "residual"), 2e-8);
    }
}
