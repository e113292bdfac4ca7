/* A Kokkos Tools connector in a program that also uses Kokkos or MPI. The connector refuses to begin or end twice. */
#include "apps/shell.h"

#define FOLDER "bin=$(dirname \"$(command -v sequence)\"); export KOKKOS_PLUGIN=$bin/libkokkos_stand_in.so; "
#define CONNECTOR(name) \
  FOLDER "export KOKKOS_TOOLS_LIBS=$bin/lib" name ".so KOKKOS_PROFILE_LIBRARY=$bin/lib" name ".so; "

#define CEXEC "for cexec;end;"
#define KOKKOS "for kokkos;end;"

/* With Kokkos linked into the program, and in a plugin. */
static void check_report(const char *steps, const char *wanted) {
  CHECK_STR(CHECK_EXIT(shell(CONNECTOR("strict_connector") "sequence-kokkos %s", steps), 0, "")->out, wanted);
  CHECK_STR(CHECK_EXIT(shell(CONNECTOR("strict_connector") "sequence load %s", steps), 0, "")->out, wanted);
}

TEST(kokkos_and_cexec_share_one_report_whichever_starts_first) {
  check_report("kokkos:initialize kokkos:kernel cexec region:kokkos:kernel kokkos:finalize",
               KOKKOS CEXEC "push region;" KOKKOS "pop;finalize;kokkos:finalize;");
  check_report("cexec kokkos:initialize kokkos:kernel cexec kokkos:finalize",
               CEXEC KOKKOS CEXEC "finalize;kokkos:finalize;");
}

TEST(connector_that_kokkos_has_finalised_hears_no_more) {
  check_report("kokkos:initialize cexec kokkos:finalize cexec", CEXEC "finalize;kokkos:finalize;");
  check_report("kokkos:initialize kokkos:kernel kokkos:finalize cexec", KOKKOS "finalize;kokkos:finalize;");
  check_report("kokkos:initialize region:kokkos:finalize cexec", "push region;pop;finalize;kokkos:finalize;");
}

TEST(connector_is_finalised_at_exit_if_kokkos_is_not) {
  check_report("cexec", CEXEC "finalize;");
  check_report("kokkos:initialize kokkos:kernel cexec", KOKKOS CEXEC "finalize;");
}

TEST(connector_that_kokkos_did_not_load_is_left_to_cexec) {
  const outcome *run = shell(CONNECTOR("strict_connector") "KOKKOS_PROFILE_LIBRARY= sequence-kokkos kokkos:initialize "
                                                           "kokkos:kernel cexec kokkos:finalize cexec");
  CHECK_STR(CHECK_EXIT(run, 0, "")->out, CEXEC "kokkos:finalize;" CEXEC "finalize;");
}

static void check_ranks_report(const char *steps, const char *wanted) {
  if (!*LAUNCH) test_skip("this cexec was built without MPI");
  const outcome *run =
      shell(CONNECTOR("mpi_connector") LAUNCH " 2 sh -c 'exec sequence-mpi %s >rank.$$' && "
                                              "cmp rank.* && cat \"$(ls rank.* | head -n 1)\" && rm rank.*",
            steps);
  CHECK_STR(CHECK_EXIT(run, 0, "")->out, wanted);
}

TEST(connector_is_finalised_while_mpi_still_works) {
  check_ranks_report("mpi:init cexec mpi:duplicate cexec mpi:finalize cexec",
                     CEXEC CEXEC "2 ranks;finalize;mpi:finalize;");
  check_ranks_report("cexec mpi:init thread:cexec cexec mpi:finalize",
                     CEXEC CEXEC CEXEC "2 ranks;finalize;mpi:finalize;");
}

TEST(shared_connector_is_finalised_by_the_first_of_kokkos_and_mpi) {
  check_ranks_report("load mpi:init kokkos:initialize cexec kokkos:finalize mpi:finalize",
                     CEXEC "2 ranks;finalize;kokkos:finalize;mpi:finalize;");
  check_ranks_report("load mpi:init kokkos:initialize cexec mpi:finalize kokkos:kernel kokkos:finalize",
                     CEXEC "2 ranks;finalize;mpi:finalize;kokkos:finalize;");
}
