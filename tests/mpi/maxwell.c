/* cexec-maxwell-mpi against cexec-maxwell. */
#include "apps/shell.h"

#include <string.h>

#define PICTURE(folder) (HAS_LIBPNG ? "--png " folder "/field.png" : "")

static int occurrences(const char *text, const char *part) {
  int count = 0;
  for (; (text = strstr(text, part)); ++text) ++count;
  return count;
}

static void check_same_output(int ranks, int size, const char *spec) {
  const char *options = "--steps 23 --json --size";
  const double energy = json_value(
      CHECK_EXIT(shell("cexec-maxwell %s %d --scheduler serial --vtk one %s", options, size, PICTURE("one")), 0, ""),
      "energy");
  const outcome *run = shell(LAUNCH " %d cexec-maxwell-mpi %s %d --scheduler %s --vtk many %s", ranks, options, size,
                             spec, PICTURE("many"));
  CHECK_EXIT(run, 0, "");
  CHECK_EQ(occurrences(run->out, "energy"), 1);
  CHECK_EQ(json_value(run, "ranks"), ranks);
  CHECK_NEAR(json_value(run, "energy") / energy, 1, 1e-12);
  CHECK_EXIT(shell("test -s many/maxwell_000023.vtk && diff -r one many"), 0, "");
}

TEST(maxwell_mpi_gives_the_same_bits_on_one_rank) { check_same_output(1, 12, "serial"); }

TEST(maxwell_mpi_gives_the_same_bits_where_rows_do_not_divide) { check_same_output(4, 23, "threads,count=2"); }

TEST(maxwell_mpi_gives_the_same_bits_with_more_ranks_than_rows) { check_same_output(4, 3, "serial"); }

TEST(maxwell_mpi_gives_the_same_bits_with_staged_halos) { check_same_output(3, 17, "shuffle"); }

TEST_WITH(maxwell_mpi_gives_the_same_bits_on_a_shared_gpu, NEEDS_GPU) {
  check_same_output(2, 67, "cuda,device=local_rank");
}

TEST_ON(maxwell_mpi_gives_the_same_bits_on_a_shared_opencl_device, ON_OPENCL) {
  check_same_output(2, 67, "opencl,device=local_rank");
}

TEST(maxwell_mpi_says_once_what_is_wrong_on_any_rank) {
  const outcome *run = shell(LAUNCH " 1 cexec-maxwell-mpi --scheduler serial : -n 2 cexec-maxwell-mpi --scheduler x");
  CHECK_EXIT(run, 2, "cexec-maxwell-mpi: rank 1: unknown scheduler");
  CHECK_EQ(occurrences(run->err, "unknown scheduler"), 1);
  CHECK_EQ(occurrences(CHECK_EXIT(shell(LAUNCH " 2 cexec-maxwell-mpi --help"), 0, "")->out, "Usage"), 1);
}

TEST(maxwell_mpi_ends_on_all_ranks_when_a_snapshot_cannot_be_written) {
  CHECK_EXIT(shell("mkdir -p frames/maxwell_000002.vtk; " LAUNCH
                   " 2 cexec-maxwell-mpi --size 8 --steps 40 --vtk frames --scheduler serial"),
             2, "cannot write frames/maxwell_000002.vtk: Is a directory");
  CHECK_STR(shell("ls -A frames")->out, "maxwell_000000.vtk\nmaxwell_000002.vtk\n");
}

/* The first snapshot shows that the run has begun. Only one rank gets the signal. */
TEST(maxwell_mpi_stops_on_all_ranks_after_ctrl_c) {
  const char *program = "cexec-maxwell-mpi --size 4 --steps 1e12 --vtk frames --json --scheduler serial";
  const outcome *run =
      shell("(until test -s frames/maxwell_000000.vtk; do sleep 0.05; done; kill -INT $(cat pid)) & " LAUNCH
            " 1 %s : -n 1 sh -c 'echo $$ >pid; exec %s'",
            program, program);
  CHECK_EXIT(run, 130, "interrupted after");
  CHECK_EQ(occurrences(run->out, "\"status\": \"interrupted\""), 1);
}
