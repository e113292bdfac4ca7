/* Opening schedulers, and their memory. */
#include "harness/kernels.h"

#include <stdlib.h>
#include <string.h>

static const char *refusal(const char *spec, cx_status code) {
  static cx_error err;
  if (cx_scheduler_open(spec, &err)) FAIL("\"%s\" was accepted", spec);
  if (err.code != code) FAIL("\"%s\" gave %d: %s", spec, err.code, err.message);
  CHECK(!cx_scheduler_open(spec, NULL));
  return err.message;
}

TEST_ON(scheduler_is_named_for_its_kind, ON_ALL) {
  char kind[16] = "";
  memcpy(kind, test_spec(), strcspn(test_spec(), ","));
  CHECK_STR(cx_scheduler_name(s), kind);
}

TEST(unknown_scheduler_is_refused_and_the_valid_ones_are_named) {
  static const char *const words[] = {"openmp", "serial", "threads", "cuda", "opencl", "shuffle", "loop"};
  const char *message = refusal("openmp,count=2", CX_ERR_INVALID);
  for (size_t k = 0; k < COUNT_OF(words); ++k) CHECK_CONTAINS(message, words[k]);
}

TEST(unknown_option_or_value_is_refused_and_the_valid_ones_are_named) {
  static const char *const cases[][4] = {
      {"threads,size=2", "size", "count", "fuse"},      {"shuffle,count=2", "count", "seed", "mode"},
      {"cuda,seed=2", "seed", "device", "mode"},        {"opencl,mode=graph", "mode", "device", "fma"},
      {"cuda,mode=fast", "fast", "auto", "persistent"}, {"shuffle,mode=auto", "auto", "stream", "graph"},
      {"threads,fuse=maybe", "maybe", "on", "off"},     {"cuda,device=local", "local\"", "number", "local_rank"},
  };
  for (size_t k = 0; k < COUNT_OF(cases); ++k) {
    const char *message = refusal(cases[k][0], CX_ERR_INVALID);
    for (int word = 1; word < 4; ++word) CHECK_CONTAINS(message, cases[k][word]);
  }
}

TEST(malformed_specs_are_refused) {
  static const char *const specs[] = {"",
                                      ",",
                                      "thread",
                                      "threadsx",
                                      "threads,count",
                                      "threads,count=",
                                      "threads,=2",
                                      "threads,count=0",
                                      "threads,count=-1",
                                      "threads,count=2x",
                                      "threads,count=1.5",
                                      "serial,count=1",
                                      "loop,fuse=off",
                                      "cuda,device=-1",
                                      "shuffle,seed=x"};
  for (size_t k = 0; k < COUNT_OF(specs); ++k) CHECK(*refusal(specs[k], CX_ERR_INVALID));
  char *long_spec = host_bytes(100001);
  memset(long_spec, 'x', 100000);
  CHECK_CONTAINS(refusal(long_spec, CX_ERR_INVALID), "threads");
}

TEST(thread_count_has_a_stated_limit) {
  CHECK_CONTAINS(refusal("threads,count=1025", CX_ERR_LIMIT), "024");
  CHECK(!cx_scheduler_open("threads,count=4294967297", NULL));
  CHECK(!cx_scheduler_open("threads,count=99999999999999999999999", NULL));
}

TEST(gpu_that_is_not_there_is_unavailable) { CHECK(*refusal("cuda,device=999", CX_ERR_UNAVAILABLE)); }

static void check_default_is(const char *name) {
  cx_scheduler *s = cx_scheduler_open(NULL, NULL);
  CHECK(s);
  CHECK_STR(cx_scheduler_name(s), name);
  CHECK_SENDS(s, device_emit(1), 1);
  cx_scheduler_close(s);
}

TEST_WITH(default_scheduler_is_the_environments_else_cuda_else_threads, OWN_PROCESS) {
  cx_scheduler *gpu = cx_scheduler_open("cuda", NULL);
  const char *best = gpu ? "cuda" : "threads";
  check_default_is(best);
  setenv("CEXEC_SCHEDULER", "", 1);
  check_default_is(best);
  setenv("CEXEC_SCHEDULER", "shuffle,seed=7", 1);
  check_default_is("shuffle");
  CHECK_STR(cx_scheduler_name(test_open("serial")), "serial");
  cx_scheduler_close(gpu);
}

TEST_WITH(bad_spec_in_the_environment_is_an_error_that_names_the_variable, OWN_PROCESS) {
  cx_error err = {0};
  setenv("CEXEC_SCHEDULER", "warp", 1);
  CHECK(!cx_scheduler_open(NULL, &err));
  CHECK_EQ(err.code, CX_ERR_INVALID);
  CHECK_CONTAINS(err.message, "warp");
  CHECK_CONTAINS(err.message, "CEXEC_SCHEDULER");
}

TEST_ON(allocations_are_aligned_and_null_only_on_failure, ON_ALL) {
  static const size_t sizes[] = {0, 1, 63, 65, 4097, 3 << 20};
  void *(*const allocators[])(cx_scheduler *, size_t) = {cx_alloc, cx_alloc_host};
  for (size_t a = 0; a < COUNT_OF(allocators); ++a) {
    for (size_t k = 0; k < COUNT_OF(sizes); ++k) {
      void *p = allocators[a](s, sizes[k]);
      CHECK(p);
      CHECK_EQ((uintptr_t)p % 64, 0);
      cx_free(p);
    }
    CHECK(!allocators[a](s, SIZE_MAX));
    CHECK(!allocators[a](s, SIZE_MAX - 64));
  }
  CHECK_SENDS(s, device_emit(1), 1);
}

TEST_ON(senders_operations_and_allocations_keep_a_scheduler_alive, ON_ALL & ~ON_LOOP) {
  cx_scheduler *closed = cx_scheduler_open(test_spec(), NULL);
  int64_t *x = cx_alloc(closed, 10 * sizeof *x);
  CHECK(x);
  cx_sender *work = cx_starts_on(closed, fill(x, 10, 3));
  cx_scheduler_close(closed);
  cx_op *op = connect_on(NULL, work);
  start_and_wait(op);
  cx_op_destroy(op);
  CHECK_SENDS(s, sum_of(x, 10), 30);
  cx_free(x);
}
