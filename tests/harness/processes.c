/* Runs cases in child processes. The parent never calls the library: CUDA is unusable in a child forked after it. */
#include "harness/runner.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* More contexts than this only take turns on the GPU. */
enum { MOST_GPU_PROCESSES = 4 };

typedef struct runner {
  test_case *cases;
  test_case *end;
  const run_options *options;
  long children;
  long gpu_children;
} runner;

static _Noreturn void die(const char *what) {
  perror(what);
  exit(2);
}

void *alloc_shared(size_t bytes) {
  void *p = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (p == MAP_FAILED) die("mmap");
  return p;
}

static pid_t fork_or_die(void) {
  fflush(NULL);
  const pid_t child = fork();
  if (child < 0) die("fork");
  return child;
}

static bool needs_opencl(const test_case *c) { return (c->kind & ON_OPENCL) || (c->test->flags & NEEDS_OPENCL); }

static bool needs_gpu(const test_case *c) {
  return needs_opencl(c) || (c->kind & ON_CUDA) || (c->test->flags & NEEDS_GPU);
}

static bool shares_process(const test_case *c) { return needs_gpu(c) && !(c->test->flags & OWN_PROCESS); }

/* Only an absent GPU is a reason to skip. If it is there but broken, the tests run and fail. */
static void probe_gpu(const char *spec, char *reason) {
  cx_error err = {0};
  cx_scheduler *gpu = cx_scheduler_open(spec, &err);
  if (!gpu && err.code == CX_ERR_UNAVAILABLE) snprintf(reason, REASON_SIZE, "no GPU: %.240s", err.message);
  cx_scheduler_close(gpu);
}

static const char *why_no_gpu(const test_case *c, const run_options *options) {
  static char *reasons[2];
  const bool is_opencl = needs_opencl(c);
  const char *spec = is_opencl ? "opencl" : "cuda";
  if (reasons[is_opencl]) return reasons[is_opencl];
  char *reason = reasons[is_opencl] = alloc_shared(REASON_SIZE);
  if (options->one_process) {
    probe_gpu(spec, reason);
    return reason;
  }
  const pid_t child = fork_or_die();
  if (child == 0) {
    alarm((unsigned)options->timeout_seconds);
    probe_gpu(spec, reason);
    _exit(0);
  }
  waitpid(child, NULL, 0);
  return reason;
}

static void skip_if_impossible(test_case *c, const run_options *options) {
  const char *reason = needs_gpu(c) ? why_no_gpu(c, options) : "";
  if (!*reason && options->one_process && (c->test->flags & OWN_PROCESS)) reason = "needs a process of its own";
  if (!*reason) return;
  snprintf(c->reason, sizeof c->reason, "%s", reason);
  c->outcome = SKIPPED;
}

static bool claim(test_case *c) {
  outcome expected = PENDING;
  return atomic_compare_exchange_strong(&c->outcome, &expected, RUNNING);
}

static void run_and_log(test_case *c, const run_options *options) {
  run_case(c, options);
  if (options->verbose) printf("%s %s [%s]\n", c->outcome == PASSED ? "ran" : "skipped", c->test->name, c->spec);
}

static _Noreturn void be_child(const runner *r, test_case *first) {
  first->process = getpid();
  run_and_log(first, r->options);
  for (test_case *c = first; shares_process(first) && c < r->end; ++c) {
    if (!shares_process(c) || !claim(c)) continue;
    c->process = getpid();
    run_and_log(c, r->options);
  }
  exit(EXIT_SUCCESS); /* not _exit: the sanitizers report from here */
}

static bool start_child(runner *r) {
  for (test_case *c = r->cases; c < r->end; ++c) {
    if ((needs_gpu(c) && r->gpu_children == MOST_GPU_PROCESSES) || !claim(c)) continue;
    const pid_t child = fork_or_die();
    if (child == 0) be_child(r, c);
    c->process = child;
    ++r->children;
    r->gpu_children += needs_gpu(c);
    return true;
  }
  return false;
}

static void report_failure(test_case *c, int status) {
  const char *when = c->outcome == RUNNING ? "" : " at exit";
  printf("FAILED %s [%s]", c->test->name, c->spec);
  if (!WIFSIGNALED(status)) printf(": status %d%s\n", WEXITSTATUS(status), when);
  else printf(": %s%s\n", WTERMSIG(status) == SIGALRM ? "timed out" : strsignal(WTERMSIG(status)), when);
  c->outcome = FAILED;
}

/* A child that ends badly fails the last case that it took. */
static void reap_child(runner *r) {
  int status = 0;
  const pid_t child = wait(&status);
  if (child < 0) die("wait");
  test_case *last = NULL;
  for (test_case *c = r->cases; c < r->end; ++c) {
    if (c->process != child) continue;
    c->process = 0;
    last = c;
  }
  if (!last) return;
  --r->children;
  r->gpu_children -= needs_gpu(last);
  if (status != 0 || last->outcome == RUNNING) report_failure(last, status);
}

void run_cases(test_case *cases, size_t count, const run_options *options) {
  runner r = {cases, cases + count, options, 0, 0};
  for (test_case *c = cases; c < r.end; ++c) skip_if_impossible(c, options);
  for (test_case *c = cases; options->one_process && c < r.end; ++c)
    if (claim(c)) run_and_log(c, options);
  for (;;) {
    if (r.children < options->jobs && start_child(&r)) continue;
    if (r.children == 0) return;
    reap_child(&r);
  }
}
