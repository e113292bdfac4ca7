/* The specs that a TEST_ON runs on. */
#include "harness/runner.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
  unsigned kind;
  bool unfused;
  const char *text;
} specs[] = {
    {ON_SERIAL, false, "serial"},
    {ON_THREADS, false, "threads"},
    {ON_THREADS, false, "threads,count=1"},
    {ON_THREADS, true, "threads,count=4"},
    {ON_LOOP, false, "loop"},
    {ON_SHUFFLE_STREAM, true, "shuffle,seed=2,mode=stream"},
    {ON_SHUFFLE_GRAPH, false, "shuffle,seed=3,mode=graph"},
    {ON_THREADS | ON_JIT, false, "threads,count=3,jit=on"},
    {ON_SHUFFLE_GRAPH | ON_JIT, false, "shuffle,seed=5,mode=graph,jit=on"},
    {ON_SHUFFLE_GRAPH | ON_CHECK, false, "shuffle,seed=6,check=on"},
#if !TEST_SANITIZED /* these run the same code as shuffle's specs above */
    {ON_SHUFFLE_STREAM, false, "shuffle,seed=1,mode=stream"},
    {ON_SHUFFLE_GRAPH, true, "shuffle,seed=4,mode=graph"},
#endif
    {ON_CUDA_AUTO, false, "cuda,mode=auto"},
    {ON_CUDA_STREAM, false, "cuda,mode=stream"},
    {ON_CUDA_GRAPH, false, "cuda,mode=graph"},
    {ON_CUDA_PERSISTENT, false, "cuda,mode=persistent"},
    {ON_OPENCL, false, "opencl"},
};

static bool suits(unsigned kind, unsigned flags, unsigned only) {
  const unsigned option = kind & (ON_JIT | ON_CHECK);
  if (only) return option == only && ((kind | ON_JIT) & flags);
  return flags & (option ? option : kind);
}

bool assign_spec(test_case *c, size_t n, unsigned only) {
  if (!c->test->run_on) return n == 0 && !only;
  for (size_t k = 0; k < sizeof specs / sizeof *specs; ++k) {
    if (!suits(specs[k].kind, c->test->flags, only) || n-- > 0) continue;
    const bool can_fuse = specs[k].kind & (ON_THREADS | ON_DEVICE);
    const bool unfused = specs[k].unfused || (can_fuse && (c->test->flags & UNFUSED));
    c->kind = specs[k].kind;
    snprintf(c->spec, sizeof c->spec, "%s%s", specs[k].text, unfused ? ",fuse=off" : "");
    return true;
  }
  return false;
}

typedef struct served_loop {
  cx_scheduler *loop;
  pthread_t thread;
} served_loop;

static void *serve(void *loop) {
  CHECK_EQ(cx_loop_run(loop), CX_OK);
  return NULL;
}

static void stop_serving(void *p) {
  served_loop *served = p;
  cx_loop_finish(served->loop);
  pthread_join(served->thread, NULL);
  free(served);
}

static void start_serving(cx_scheduler *loop) {
  served_loop *served = malloc(sizeof *served);
  CHECK(served);
  served->loop = loop;
  CHECK_EQ(pthread_create(&served->thread, NULL, serve, loop), 0);
  test_defer(stop_serving, served);
}

static void close_scheduler(void *s) { cx_scheduler_close(s); }

cx_scheduler *test_open(const char *spec) {
  cx_error err = {0};
  cx_scheduler *s = cx_scheduler_open(spec, &err);
  if (!s && err.code == CX_ERR_UNAVAILABLE && strstr(err.message, "jit=on needs")) test_skip(err.message);
  if (!s) FAIL("cannot open %s: %s", spec, err.message);
  test_defer(close_scheduler, s);
  if (strcmp(spec, "loop") == 0) start_serving(s);
  return s;
}

cx_scheduler *test_open_stream(void *stream, const char *spec) {
  cx_error err = {0};
  cx_scheduler *s = cx_scheduler_from_stream(stream, spec, &err);
  if (!s) FAIL("cannot open a scheduler on the stream: %s", err.message);
  test_defer(close_scheduler, s);
  return s;
}
