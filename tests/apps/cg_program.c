#include "cg/mtx/mtx.h"
#include "shell.h"

#include <string.h>

#define MATRIX(text) scratch_file("a.mtx", "%%MatrixMarket matrix coordinate real symmetric\n" text)
#define RHS(text) scratch_file("b.mtx", "%%MatrixMarket matrix array real general\n" text)

/* Its solution is (1, -2, 3). */
static void write_system(void) {
  MATRIX("3 3 5\n1 1 4\n2 1 -1\n2 2 5\n3 2 2\n3 3 6\n");
  RHS("3 1\n6\n-5\n14\n");
}

static void check_written(const char *name, double scale) {
  double x[3];
  cx_error err;
  CHECK_STATUS(mtx_read_vector(scratch_path(name), x, 3, &err), CX_OK, &err);
  CHECK_NEAR(x[0], scale, 1e-12);
  CHECK_NEAR(x[1], -2 * scale, 1e-12);
  CHECK_NEAR(x[2], 3 * scale, 1e-12);
}

TEST_ON(cg_program_solves_a_file_and_writes_x, ON_SELF_SERVING) {
  write_system();
  const outcome *run =
      CHECK_EXIT(shell("cexec-cg a.mtx --rhs b.mtx --output x.mtx --json --scheduler %s", test_spec()), 0, "");
  CHECK_STR(run->err, "");
  CHECK(run->out[0] == '{' && strcmp(strchr(run->out, '}'), "}\n") == 0);
  CHECK_CONTAINS(run->out, cx_scheduler_name(s));
  CHECK_CONTAINS(run->out, "\"converged\": true");
  CHECK_EQ(json_value(run, "iterations"), 3);
  CHECK_LE(json_value(run, "residual"), 1e-14);
  check_written("x.mtx", 1);
}

TEST(cg_program_has_a_built_in_problem_and_a_report_for_people) {
  const outcome *run = CHECK_EXIT(shell("cexec-cg --tol 0.1 --scheduler serial"), 0, "");
  CHECK_CONTAINS(run->out, "65536 unknowns");
  CHECK_CONTAINS(run->out, "jacobi");
  CHECK_CONTAINS(run->out, "us per iteration");
  CHECK_CONTAINS(CHECK_EXIT(shell("cexec-cg --help"), 0, "")->out, "--precond jacobi|none");
}

TEST(cg_program_reads_and_writes_pipes) {
  write_system();
  CHECK_EXIT(shell("cat a.mtx | cexec-cg - --rhs b.mtx --output x.mtx --scheduler serial"), 0, "");
  check_written("x.mtx", 1);
  CHECK_EXIT(
      shell("cat b.mtx | cexec-cg a.mtx --rhs /dev/stdin --output /dev/stdout --scheduler serial | tail -n 5 >y"), 0,
      "");
  check_written("y", 1);
  CHECK_EXIT(shell("head -n 4 a.mtx | cexec-cg - --scheduler serial"), 2,
             "<stdin>:4: the file is truncated: 5 entries were promised, and 2 found");
}

TEST(cg_program_gives_zero_for_a_zero_right_hand_side) {
  write_system();
  RHS("3 1\n0\n0\n0\n");
  const outcome *run = CHECK_EXIT(shell("cexec-cg a.mtx --rhs b.mtx --output x.mtx --json --scheduler serial"), 0, "");
  CHECK(json_value(run, "iterations") == 0 && json_value(run, "residual") == 0);
  check_written("x.mtx", 0);
}

TEST(cg_program_says_why_it_has_no_solution) {
  const outcome *run = CHECK_EXIT(shell("cexec-cg --poisson 20 --max-iter 3 --json --output x --scheduler serial"), 1,
                                  "did not converge in 3 iterations");
  CHECK_CONTAINS(run->out, "\"converged\": false");
  CHECK_CONTAINS(run->err, "x holds the last iterate");
  run = CHECK_EXIT(shell("cexec-cg --poisson 4 --tol 0 --json --rhs /dev/stdin --scheduler serial <<.\n"
                         "%%%%MatrixMarket matrix coordinate real general\n16 1 1\n1 1 0.1\n."),
                   1, "did not converge");
  CHECK_EQ(json_value(run, "iterations"), 160);
  CHECK_EXIT(shell("cexec-cg --poisson 20 --tol 1e-25 --scheduler serial"), 1, "rounding holds the true residual");

  MATRIX("2 2 2\n1 1 1\n2 1 1\n");
  CHECK_EXIT(shell("cexec-cg a.mtx --scheduler serial"), 1, "not positive definite: its diagonal entry (2, 2) is 0");
  MATRIX("2 2 3\n1 1 1\n2 1 2\n2 2 1\n");
  RHS("2 1\n1\n0\n");
  CHECK_EXIT(shell("cexec-cg a.mtx --rhs b.mtx --output y --scheduler serial"), 1,
             "not positive definite: iteration 2");
  CHECK_STR(shell("ls")->out, "a.mtx\nb.mtx\nx\n");
}

TEST(cg_program_prints_valid_json_when_x_overflows) {
  MATRIX("1 1 1\n1 1 1e-200\n");
  RHS("1 1\n1e200\n");
  const outcome *run = CHECK_EXIT(shell("cexec-cg a.mtx --rhs b.mtx --json --scheduler serial"), 1, "overflowed");
  CHECK_CONTAINS(run->out, "\"residual\": null");
}

TEST(cg_program_refuses_bad_input_and_says_why) {
  static const char *const cases[][2] = {
      {"--frobnicate", "unknown option '--frobnicate'"},
      {"-x", "unknown option '-x'"},
      {"--tol", "--tol needs a value"},
      {"--tol -1", "not '-1'"},
      {"--tol nan", "not 'nan'"},
      {"--tol 1e-8x", "not '1e-8x'"},
      {"--max-iter 2.5", "--max-iter needs a whole number"},
      {"--poisson 0", "--poisson needs a whole number from 1"},
      {"--poisson 1e6", "a side of 1 to 20724 points, not 1000000"},
      {"--json=yes", "--json takes no value"},
      {"--output ''", "--output has an empty value"},
      {"--precond ilu", "jacobi or none, not 'ilu'"},
      {"--scheduler warp", "warp"},
      {"--scheduler loop", "the loop scheduler"},
      {"a.mtx b.mtx", "unexpected argument 'b.mtx'"},
      {"a.mtx --poisson 4", "not both"},
      {"- --rhs -", "cannot both come from the standard input"},
      {"none.mtx", "cannot open none.mtx: No such file"},
      {".", "cannot read .: Is a directory"},
      {"b.mtx", "b.mtx:2: the matrix is not square: 3 x 1"},
      {"--poisson 2 --rhs b.mtx", "b.mtx:2: the right-hand side is 3 x 1, but the matrix needs 4 x 1"},
      {"a.mtx --output ./a.mtx", "would overwrite the input"},
      {"--tol 0 --max-iter 1e15 --output none/x", "cannot write none/x: No such file"},
      {"--tol 0 --max-iter 1e15 --output .", "cannot write .: Is a directory"},
  };
  write_system();
  for (size_t k = 0; k < sizeof cases / sizeof *cases; ++k)
    CHECK_STR(CHECK_EXIT(shell("cexec-cg --scheduler serial %s", cases[k][0]), 2, cases[k][1])->out, "");
}

TEST(cg_program_keeps_the_old_output_if_writing_fails) {
  scratch_file("x.mtx", "old\n");
  CHECK_EXIT(shell("ulimit -f 4; cexec-cg --poisson 20 --output x.mtx --scheduler serial"), 2,
             "cannot write x.mtx: File too large");
  CHECK_STR(shell("cat x.mtx; ls -A")->out, "old\n.err\n.out\nx.mtx\n");
}

TEST(cg_program_writes_through_a_link_and_keeps_permissions) {
  write_system();
  CHECK_EXIT(shell(": >x.mtx && chmod 600 x.mtx && ln -s x.mtx link && "
                   "cexec-cg a.mtx --rhs b.mtx --output link --scheduler serial && test -L link"),
             0, "");
  check_written("x.mtx", 1);
  CHECK_CONTAINS(shell("ls -l x.mtx")->out, "-rw-------");
}

TEST_ON(cg_program_shows_progress_and_stops_on_ctrl_c, ON_SELF_SERVING) {
  const outcome *run =
      shell_interrupted("iteration [1-9][0-9]*, residual",
                        "cexec-cg --poisson 8 --tol 0 --max-iter 1e15 --output x --json --scheduler %s", test_spec());
  CHECK_EXIT(run, 130, "interrupted after");
  CHECK_CONTAINS(run->out, "\"status\": \"interrupted\", \"converged\": false");
  CHECK_LT(0, json_value(run, "iterations"));
  CHECK_LT(json_value(run, "residual"), 1);
  CHECK_STR(shell("ls -A")->out, ".err\n.out\n");
}
