/* The command line, the choice of cases and the summary. */
#include "harness/runner.h"

#include <getopt.h>
#include <libgen.h>
#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char usage[] = "usage: %s [OPTION]... [NAME]...\n"
                            "Runs the tests whose names contain a NAME, or all.\n"
                            "  -s, --scheduler TEXT  only on specs that contain TEXT; opencl must be asked for\n"
                            "  -J, --jit             on specs with jit=on instead, for tests of threads or shuffle\n"
                            "  -C, --check           on a spec with check=on instead, for tests of shuffle\n"
                            "  -x, --exclude TEXT    not the tests whose names contain TEXT\n"
                            "  -j, --jobs N          processes at once (default: one for each CPU)\n"
                            "  -t, --timeout N       seconds for each test (60, or 300 if sanitized; 0: no limit)\n"
                            "  -1, --one-process     fork nothing, for a debugger; ends at the first failure\n"
                            "  -l, --list            print the tests and run nothing\n"
                            "  -v, --verbose         print each test as it ends\n";

typedef struct command {
  run_options run;
  const char *scheduler;
  const char *excluded;
  char **names; /* ends with NULL */
  bool list;
  unsigned only; /* ON_JIT, ON_CHECK or 0 */
} command;

static test_definition *tests;
static test_definition **tests_end = &tests;

void test_register(test_definition *definition) {
  *tests_end = definition;
  tests_end = &definition->next;
}

static _Noreturn void exit_with_usage(const char *program, int status) {
  fprintf(status ? stderr : stdout, usage, program);
  exit(status);
}

static long parse_number(const char *program, const char *text, long least) {
  char *end = NULL;
  const long n = strtol(text, &end, 10);
  if (end == text || *end || n < least || n > INT_MAX) exit_with_usage(program, 2);
  return n;
}

static command parse_command(int argc, char **argv) {
  static const struct option names[] = {
      {"scheduler", required_argument, NULL, 's'},
      {"jit", no_argument, NULL, 'J'},
      {"check", no_argument, NULL, 'C'},
      {"exclude", required_argument, NULL, 'x'},
      {"jobs", required_argument, NULL, 'j'},
      {"timeout", required_argument, NULL, 't'},
      {"one-process", no_argument, NULL, '1'},
      {"list", no_argument, NULL, 'l'},
      {"verbose", no_argument, NULL, 'v'},
      {"help", no_argument, NULL, 'h'},
      {NULL, 0, NULL, 0},
  };
  command cmd = {.run = {.jobs = 1, .timeout_seconds = TEST_SANITIZED ? 300 : 60}};
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) == 0) cmd.run.jobs = CPU_COUNT(&cpus);
  for (int letter; (letter = getopt_long(argc, argv, "s:JCx:j:t:1lvh", names, NULL)) != -1;) {
    switch (letter) {
    case 's': cmd.scheduler = optarg; break;
    case 'J': cmd.only = ON_JIT; break;
    case 'C': cmd.only = ON_CHECK; break;
    case 'x': cmd.excluded = optarg; break;
    case 'j': cmd.run.jobs = parse_number(argv[0], optarg, 1); break;
    case 't': cmd.run.timeout_seconds = parse_number(argv[0], optarg, 0); break;
    case '1': cmd.run.one_process = true; break;
    case 'l': cmd.list = true; break;
    case 'v': cmd.run.verbose = true; break;
    default: exit_with_usage(argv[0], letter == 'h' ? 0 : 2);
    }
  }
  cmd.names = argv + optind;
  return cmd;
}

static bool is_chosen(const test_case *c, const command *cmd) {
  const char *spec = !c->kind && (c->test->flags & NEEDS_GPU) ? "cuda" : c->spec;
  if (!c->kind && (c->test->flags & NEEDS_OPENCL)) spec = "opencl";
  /* A runtime on the CPU takes too long over all of them. */
  if (c->kind == ON_OPENCL && !cmd->scheduler) return false;
  if (cmd->scheduler && !strstr(spec, cmd->scheduler)) return false;
  if (cmd->excluded && strstr(c->test->name, cmd->excluded)) return false;
  for (char **name = cmd->names; *name; ++name)
    if (strstr(c->test->name, *name)) return true;
  return !cmd->names[0];
}

/* Returns how many there are. `cases` may be NULL. */
static size_t choose_cases(test_case *cases, const command *cmd) {
  size_t count = 0;
  for (const test_definition *test = tests; test; test = test->next) {
    test_case c = {.test = test};
    for (size_t n = 0; assign_spec(&c, n, cmd->only); ++n) {
      if (!is_chosen(&c, cmd)) continue;
      if (cases) cases[count] = c;
      ++count;
    }
  }
  return count;
}

/* The user's own kernel cache and choice of scheduler stay out of the tests. */
static void isolate_environment(void) {
  char program[PATH_MAX] = "";
  char cache[PATH_MAX + sizeof "/kernel-cache"];
  const bool found = readlink("/proc/self/exe", program, sizeof program - 1) > 0;
  snprintf(cache, sizeof cache, "%s/kernel-cache", found ? dirname(program) : ".");
  setenv("CEXEC_CACHE_DIR", cache, 0);
  unsetenv("CEXEC_SCHEDULER");
  /* Otherwise PoCL compiles each kernel again at its first launch, and keeps that in the user's home. */
  setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 0);
  snprintf(cache, sizeof cache, "%s-pocl", getenv("CEXEC_CACHE_DIR"));
  setenv("POCL_CACHE_DIR", cache, 0);
}

static size_t count_outcome(const test_case *cases, size_t count, outcome wanted, const char *reason) {
  size_t found = 0;
  for (size_t k = 0; k < count; ++k)
    found += cases[k].outcome == wanted && (!reason || strcmp(cases[k].reason, reason) == 0);
  return found;
}

static int summarise(const test_case *cases, size_t count) {
  for (size_t k = 0; k < count; ++k)
    if (cases[k].outcome == SKIPPED && count_outcome(cases, k, SKIPPED, cases[k].reason) == 0)
      printf("skipped %zu: %s\n", count_outcome(cases, count, SKIPPED, cases[k].reason), cases[k].reason);
  const size_t passed = count_outcome(cases, count, PASSED, NULL);
  const size_t skipped = count_outcome(cases, count, SKIPPED, NULL);
  printf("%zu passed, %zu failed, %zu skipped\n", passed, count - passed - skipped, skipped);
  return passed + skipped == count ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv) {
  const command cmd = parse_command(argc, argv);
  const size_t count = choose_cases(NULL, &cmd);
  if (count == 0) {
    fprintf(stderr, "%s: no test matches\n", argv[0]);
    return 2;
  }
  test_case *cases = alloc_shared(count * sizeof *cases);
  choose_cases(cases, &cmd);
  if (cmd.list) {
    for (size_t k = 0; k < count; ++k) printf("%s [%s]\n", cases[k].test->name, cases[k].spec);
    return EXIT_SUCCESS;
  }
  setvbuf(stdout, NULL, _IOLBF, 0);
  isolate_environment();
  run_cases(cases, count, &cmd.run);
  return summarise(cases, count);
}
