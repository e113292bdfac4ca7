/* trace-subject SCENARIO SPEC: runs a small pipeline, and fails if its result is wrong. */
#include "names.h"

#include <cexec/cexec.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 64, LONG_LOOP = 20000, THREAD_RUNS = 30 };

static cx_scheduler *s;
static int64_t *x;

CX_FOR_KERNEL(fill, (i), ((int64_t *, v)), { v[i] = 1; })
CX_FOR_KERNEL(twice, (i), ((int64_t *, v)), { v[i] *= 2; })
CX_REDUCE_KERNEL(total, (i), ((const int64_t *, v)), (int64_t, sum, CX_SUM), { sum += v[i]; })

static cx_sender *filling(int64_t *v) { return CX_FOR(fill, cx_range1(N), .v = v); }
static cx_sender *doubling(int64_t *v) { return CX_FOR(twice, cx_range1(N), .v = v); }
static cx_sender *summing(void) { return CX_REDUCE(total, cx_range1(N), .v = x); }

static void require(bool holds, const char *message) {
  if (holds) return;
  fprintf(stderr, "trace-subject: %s\n", message);
  exit(1);
}

static void run(cx_sender *work, cx_status wanted) {
  cx_error err;
  require(cx_run(s, work, &err) == wanted, err.message);
}

static cx_status nothing(cx_call *call, void *user) {
  (void)call, (void)user;
  return CX_OK;
}

static void plain(void) {
  int64_t sum = 0, first = 0;
  run(cx_scoped_region("outer",
                       cx_pipe(cx_scoped_region("inner", cx_pipe(filling(x), doubling(x))), summing(), CX_INTO(&sum),
                               cx_label("look", cx_then(nothing, NULL)), cx_copy(&first, x, sizeof first))),
      CX_OK);
  require(sum == 2 * N && first == 2, "the result is wrong");
}

static void names(void) {
  run(cx_scoped_region("", cx_scoped_region(AWKWARD_NAME, cx_label(AWKWARD_NAME, filling(x)))), CX_OK);
}

static void failing(void) {
  run(cx_pipe(cx_scoped_region("fails", cx_pipe(filling(x), cx_just_error(CX_ERR_INVALID, NULL), doubling(x))),
              cx_scoped_region("skipped", doubling(x))),
      CX_ERR_INVALID);
}

/* The delay lets the other branch get ahead. */
static cx_sender *branch(int64_t *v) {
  return cx_scoped_region("branch", cx_pipe(filling(v), cx_delay(1000000), doubling(v)));
}

static void branches(void) { run(cx_when_all(branch(x), branch(x + N)), CX_OK); }

static void race(void) {
  run(cx_when_any(cx_scoped_region("slow", cx_delay(INT64_MAX / 2)), cx_scoped_region("quick", filling(x))), CX_OK);
}

static cx_status raise_flag(cx_call *call, void *flag) {
  (void)call;
  atomic_store((atomic_bool *)flag, true);
  return CX_OK;
}

static cx_status send_flag(cx_call *call, void *flag) {
  CX_PUT(call, bool, atomic_load((atomic_bool *)flag));
  return CX_OK;
}

/* The first region cannot close until the second has run. */
static void handshake(void) {
  atomic_bool flag = false;
  run(cx_when_all(cx_scoped_region("asks", cx_repeat_until(cx_pipe(cx_delay(1000000), cx_then(send_flag, &flag)))),
                  cx_scoped_region("answers", cx_then(raise_flag, &flag))),
      CX_OK);
}

static void *run_often(void *v) {
  for (int k = 0; k < THREAD_RUNS; ++k) run(cx_scoped_region("thread", cx_pipe(filling(v), doubling(v))), CX_OK);
  return NULL;
}

static void two_threads(void) {
  pthread_t other;
  require(pthread_create(&other, NULL, run_often, x + N) == 0, "no thread");
  run_often(x);
  pthread_join(other, NULL);
}

static void long_loop(void) { run(cx_repeat_n(LONG_LOOP, filling(x)), CX_OK); }

static cx_status exit_now(cx_call *call, void *user) {
  (void)call, (void)user;
  cx_free(x);
  exit(0);
}

static void exits(void) { run(cx_scoped_region("left open", cx_then(exit_now, NULL)), CX_OK); }

static void exit_at_event(const cx_event *event, void *user) {
  (void)event, (void)user;
  exit(0);
}

static void observer_exits(void) {
  cx_observe(exit_at_event, NULL);
  cx_free(x);
  require(false, "the observer was not called");
}

static void forks(void) {
  run(cx_scoped_region("parent", filling(x)), CX_OK);
  const pid_t child = fork();
  if (child == 0) exit(cx_sync_wait(cx_scoped_region("child", cx_pass()), NULL));
  int status = 1;
  require(waitpid(child, &status, 0) == child && status == 0, "the child failed");
}

int main(int argc, char **argv) {
#define SCENARIO(name) \
  { #name, name }
  static const struct {
    const char *name;
    void (*run)(void);
  } scenarios[] = {SCENARIO(plain), SCENARIO(names),          SCENARIO(failing),     SCENARIO(branches),
                   SCENARIO(race),  SCENARIO(handshake),      SCENARIO(two_threads), SCENARIO(long_loop),
                   SCENARIO(exits), SCENARIO(observer_exits), SCENARIO(forks)};
  require(argc == 3, "give a scenario and a scheduler");
  cx_error err;
  s = cx_scheduler_open(argv[2], &err);
  require(s, err.message);
  x = cx_alloc(s, 2 * N * sizeof *x);
  bool known = false;
  for (size_t k = 0; k < sizeof scenarios / sizeof *scenarios; ++k) {
    if (strcmp(scenarios[k].name, argv[1]) != 0) continue;
    scenarios[k].run();
    known = true;
  }
  require(known, "there is no such scenario");
  cx_free(x);
  cx_scheduler_close(s);
  return 0;
}
