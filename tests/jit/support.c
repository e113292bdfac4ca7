#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* So that a count differs from the status of a failed check. */
enum { EXIT_WITH_NO_COMPILES = 100 };

static void point_to_new_folder(const char *variable, const char *name) {
  CHECK_EQ(mkdir(scratch_path(name), S_IRWXU), 0);
  setenv(variable, scratch_path(name), 1);
}

void isolate(void) {
  if (shell("command -v cc")->status != 0) test_skip("there is no cc");
  unsetenv("CEXEC_JIT_COMPILER");
  point_to_new_folder("CEXEC_CACHE_DIR", "cache");
  point_to_new_folder("TMPDIR", "tmp");
}

void use_compiler_script(const char *body) {
  char script[1024];
  snprintf(script, sizeof script, "#!/bin/sh\n%s\n", body);
  const char *path = scratch_file("my $compiler; really", script);
  CHECK_EQ(chmod(path, S_IRWXU), 0);
  setenv("CEXEC_JIT_COMPILER", path, 1);
}

int run_two_kernels(const char *spec) {
  cx_error err = {0};
  cx_scheduler *s = cx_scheduler_open(spec, &err);
  if (!s) FAIL("%s", err.message);
  int64_t x[100];
  CHECK_SENDS(s, cx_pipe(fill(x, 100, 7), sum_of(x, 100)), 700);
  const int compiles = (int)cx_scheduler_count(s, CX_COUNT_COMPILES);
  cx_scheduler_close(s);
  return compiles;
}

pid_t start_process(void) {
  const pid_t child = fork();
  CHECK_LE(0, child);
  if (child == 0) _exit(EXIT_WITH_NO_COMPILES + run_two_kernels("serial,jit=on"));
  return child;
}

int compiles_of(pid_t child) {
  int status = 0;
  CHECK_EQ(waitpid(child, &status, 0), child);
  CHECK(WIFEXITED(status) && WEXITSTATUS(status) >= EXIT_WITH_NO_COMPILES);
  return WEXITSTATUS(status) - EXIT_WITH_NO_COMPILES;
}

int count_files(const char *folder) {
  return (int)strtol(CHECK_EXIT(shell("ls -A '%s' | wc -l", folder), 0, "")->out, NULL, 10);
}
