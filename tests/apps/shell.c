#include "shell.h"

#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <regex.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONGEST_COMMAND = 2048 };

/* ---- The scratch folder ---- */

static char folder[PATH_MAX / 2];

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place) {
  (void)about, (void)kind, (void)place;
  return remove(path);
}

static void remove_folder(void *unused) {
  (void)unused;
  nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  folder[0] = 0;
}

const char *scratch_path(const char *name) {
  if (!folder[0]) {
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/cexec-apps-XXXXXX", parent ? parent : "/tmp");
    CHECK(mkdtemp(folder));
    test_defer(remove_folder, NULL);
  }
  static char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  return path;
}

const char *scratch_file(const char *name, const char *text) {
  const char *path = scratch_path(name);
  FILE *file = fopen(path, "wb");
  CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
  return path;
}

size_t scratch_read(const char *name, char *bytes, size_t size) {
  FILE *file = fopen(scratch_path(name), "rb");
  if (!file) FAIL("there is no file %s", name);
  size_t length = fread(bytes, 1, size - 1, file);
  bytes[length] = 0;
  fclose(file);
  return length;
}

/* ---- Commands ---- */

static outcome last;
static char last_command[LONGEST_COMMAND];

/* An endless program must not outlive a failed test: the shell dies with it, and its children run out of CPU time. */
static pid_t launch(const char *prefix, const char *err_path) {
  char self[PATH_MAX], script[4 * PATH_MAX];
  CHECK(realpath("/proc/self/exe", self));
  snprintf(script, sizeof script,
           "ulimit -t 120; PATH='%s:" PROGRAM_FOLDER ":'$PATH; cd '%s' && exec <%s >.out 2>%s; %s%s", dirname(self),
           scratch_path(""), "/dev/null", err_path, prefix, last_command);
  pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execl("/bin/sh", "sh", "-c", script, (char *)NULL);
    _exit(127);
  }
  CHECK_LT(0, child);
  return child;
}

static const outcome *await(pid_t child) {
  int status;
  CHECK_EQ(waitpid(child, &status, 0), child);
  last.status = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  scratch_read(".out", last.out, sizeof last.out);
  remove(scratch_path(".out"));
  return &last;
}

const outcome *shell(const char *format, ...) {
  va_list args;
  va_start(args, format);
  vsnprintf(last_command, sizeof last_command, format, args);
  va_end(args);
  await(launch("", ".err"));
  scratch_read(".err", last.err, sizeof last.err);
  remove(scratch_path(".err"));
  return &last;
}

/* Appends what the terminal shows to the outcome, until `cue` appears or the program has gone. */
static void watch(int terminal, const regex_t *cue) {
  size_t length = strlen(last.err);
  while (length < sizeof last.err - 1 && (!cue || regexec(cue, last.err, 0, NULL, 0) != 0)) {
    ssize_t got = read(terminal, last.err + length, sizeof last.err - 1 - length);
    if (got <= 0) return;
    length += (size_t)got;
    last.err[length] = 0;
  }
}

const outcome *shell_interrupted(const char *cue, const char *format, ...) {
  int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  if (terminal < 0 || grantpt(terminal) != 0 || unlockpt(terminal) != 0) test_skip("there are no pseudo-terminals");
  va_list args;
  va_start(args, format);
  vsnprintf(last_command, sizeof last_command, format, args);
  va_end(args);
  regex_t pattern;
  CHECK_EQ(regcomp(&pattern, cue, REG_NOSUB), 0);
  last.err[0] = 0;
  pid_t child = launch("exec ", ptsname(terminal));
  watch(terminal, &pattern);
  regfree(&pattern);
  kill(child, SIGINT);
  watch(terminal, NULL);
  await(child);
  close(terminal);
  return &last;
}

const outcome *check_exit(const char *file, int line, const outcome *result, int wanted, const char *part) {
  if (result->status != wanted || !strstr(result->err, part))
    test_fail(file, line, "`%s` should end with %d and \"%s\", but ended with %d and:\n%s%s", last_command, wanted,
              part, result->status, result->out, result->err);
  return result;
}

double json_value(const outcome *result, const char *key) {
  char label[64];
  snprintf(label, sizeof label, "\"%s\": ", key);
  CHECK_CONTAINS(result->out, label);
  const char *start = strstr(result->out, label) + strlen(label);
  char *end;
  double value = strtod(start, &end);
  CHECK(end > start && (*end == ',' || *end == '}'));
  return value;
}
