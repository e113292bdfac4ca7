/* What a compiler at run time meets on a cluster. */
#include "support.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void check_unavailable(const char *spec, const char *cause) {
  cx_error err = {0};
  CHECK(!cx_scheduler_open(spec, &err));
  CHECK_STATUS(err.code, CX_ERR_UNAVAILABLE, &err);
  CHECK_CONTAINS(err.message, cause);
  CHECK_CONTAINS(err.message, "CEXEC_JIT_COMPILER");
}

TEST(node_without_a_compiler_refuses_only_jit) {
  isolate();
  setenv("PATH", scratch_path("tmp"), 1);
  check_unavailable("serial,jit=on", "`cc` cannot be started");
  check_unavailable("threads,jit=on", "`cc` cannot be started");
  check_unavailable("shuffle,jit=on", "`cc` cannot be started");
  CHECK_EQ(run_two_kernels("threads,jit=off"), 0);
}

TEST(compiler_that_does_not_work_is_quoted_at_open_and_tried_again) {
  isolate();
  use_compiler_script("echo 'no licence is free' >&2; exit 1");
  check_unavailable("serial,jit=on", "no licence is free");
  use_compiler_script("exit 0");
  check_unavailable("serial,jit=on", "it gave no reason");
  use_compiler_script("exec cc \"$@\"");
  CHECK_EQ(run_two_kernels("serial,jit=on"), 2);
  CHECK_EQ(count_files("tmp"), 0);
}

/* A folder that is mounted with noexec forbids just that. */
TEST(no_code_is_mapped_from_the_cache_or_the_temporary_folder) {
  isolate();
  CHECK_EQ(run_two_kernels("serial,jit=on"), 2);
  CHECK_EXIT(shell("grep -q 'r-x.*/memfd:cexec-kernel' /proc/%d/maps", (int)getpid()), 0, "");
  CHECK_EXIT(shell("grep -F \"$PWD\" /proc/%d/maps", (int)getpid()), 1, "");
  CHECK_EQ(count_files("tmp"), 0);
}

TEST(missing_temporary_folder_and_unwritable_cache_only_cost_time) {
  isolate();
  setenv("TMPDIR", scratch_path("only on the login node"), 1);
  setenv("CEXEC_CACHE_DIR", "/dev/null/cache", 1);
  CHECK_EQ(compiles_of(start_process()), 2);
  CHECK_EQ(compiles_of(start_process()), 2);
}

TEST(damaged_cache_is_mended) {
  isolate();
  CHECK_EQ(compiles_of(start_process()), 2);
  CHECK_EXIT(shell("truncate -s 5000 cache/*"), 0, "");
  CHECK_EQ(compiles_of(start_process()), 2);
  CHECK_EQ(compiles_of(start_process()), 0);
}

TEST(unlike_cpus_share_a_cache_but_no_code) {
#ifndef __x86_64__
  test_skip("it names kinds of x86-64");
#endif
  isolate();
  use_compiler_script("exec cc \"$@\" -march=\"$NODE\"");
  for (int visit = 0; visit < 2; ++visit) {
    setenv("NODE", "nehalem", 1);
    CHECK_EQ(compiles_of(start_process()), visit ? 0 : 2);
    setenv("NODE", "core2", 1);
    CHECK_EQ(compiles_of(start_process()), visit ? 0 : 2);
  }
}

TEST(many_ranks_start_at_once_on_an_empty_cache) {
  enum { RANKS = 8 };
  isolate();
  pid_t ranks[RANKS];
  for (int k = 0; k < RANKS; ++k) ranks[k] = start_process();
  for (int k = 0; k < RANKS; ++k) CHECK_LE(compiles_of(ranks[k]), 2);
  CHECK_EQ(count_files("cache"), 2);
  CHECK_EQ(count_files("tmp"), 0);
  CHECK_EQ(compiles_of(start_process()), 0);
}

static atomic_int forks;

static void count_fork(void) { ++forks; }

/* A fork copies memory that a network card has pinned. MPI libraries warn or abort from such a handler. */
TEST(compiler_is_started_without_a_fork) {
  isolate();
  CHECK_EQ(pthread_atfork(count_fork, NULL, NULL), 0);
  CHECK_EQ(run_two_kernels("serial,jit=on"), 2);
  CHECK_EQ(forks, 0);
}

TEST(child_of_a_fork_keeps_the_kernels_and_compiles_more) {
  isolate();
  int64_t x = 0;
  CHECK_RUN(test_open("serial,jit=on"), fill(&x, 1, 1));
  setenv("CEXEC_CACHE_DIR", "/dev/null/cache", 1);
  CHECK_EQ(compiles_of(start_process()), 1);
}

TEST(program_may_ignore_its_children) {
  isolate();
  use_compiler_script("[ -z \"$BROKEN\" ] || { echo 'the disk is full' >&2; exit 1; }; exec cc \"$@\"");
  signal(SIGCHLD, SIG_IGN);
  CHECK_EQ(run_two_kernels("serial,jit=on"), 2);
  setenv("BROKEN", "1", 1);
  CHECK_REFUSED(test_open("serial,jit=on"), device_emit(1), CX_ERR_COMPILE, "the disk is full");
}

static void reap_children(int number) {
  (void)number;
  const int before = errno;
  while (waitpid(-1, NULL, WNOHANG) > 0) continue;
  errno = before;
}

TEST(program_may_reap_every_child_and_be_interrupted) {
  isolate();
  const struct sigaction without_restart = {.sa_handler = reap_children};
  sigaction(SIGCHLD, &without_restart, NULL);
  sigaction(SIGUSR1, &without_restart, NULL);
  use_compiler_script("for _ in 1 2 3; do kill -USR1 $PPID; sleep 0.01; done; exec cc \"$@\"");
  CHECK_EQ(run_two_kernels("serial,jit=on"), 2);
}

TEST(compiler_neither_reads_the_input_nor_gets_what_was_preloaded) {
  isolate();
  use_compiler_script("[ -z \"$LD_PRELOAD$(cat)\" ] && exec cc \"$@\"");
  CHECK(freopen(scratch_file("input", "for rank 0\n"), "r", stdin));
  setenv("LD_PRELOAD", "libm.so.6", 1);
  CHECK_EQ(run_two_kernels("serial,jit=on"), 2);
  CHECK_EQ(getchar(), 'f');
}
