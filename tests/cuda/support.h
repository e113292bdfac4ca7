/* What the tests of the cuda back end share. */
#ifndef CEXEC_TESTS_CUDA_SUPPORT_H
#define CEXEC_TESTS_CUDA_SUPPORT_H

#include "harness/kernels.h"

/* Skips the test if there is no NVRTC. */
void need_compiler(void);

/* Where the library of this name from fake_*.c is. Valid until the next call. */
const char *path_of_fake(const char *name);

/* Makes this process use fake_driver.c. Call it first, in a test with OWN_PROCESS. */
void use_fake_driver(void);

/* From now on the fake driver says that every kernel is short of registers. Call it after opening a scheduler. */
void make_kernels_spill(void);

/* Gives this process an empty kernel cache, which is removed when the test ends. Returns its path. */
const char *use_empty_cache(void);

/* What cx_op_explain says of `work` on `s`. Valid until the next call. */
const char *explanation(cx_scheduler *s, cx_sender *work);

/* A thread's main. Makes loops pause, as they do while a kernel is loaded, until the atomic_bool is set. */
void *pause_again_and_again(void *done);

/* Takes `pipeline`, and runs nothing. If cx_run would have a kept plan for it, that must have a fresh one's launches.
 * Returns whether it would. */
bool check_if_kept(cx_scheduler *s, cx_sender *pipeline);

/* ---- Pipelines of every shape that is lowered in a way of its own, on integers ---- */

typedef struct arrays {
  int64_t n;
  int64_t *x, *y; /* n each */
  int64_t *cell;  /* one */
} arrays;

/* In memory of `s`, until the test ends. */
arrays new_arrays(cx_scheduler *s, int64_t n);

typedef struct test_shape {
  const char *name;
  cx_sender *(*make)(arrays a); /* sets all that it reads, and sends a checksum of all that it wrote */
} test_shape;

extern const test_shape shapes[];
extern const size_t shape_count;

/* At several sizes, and started twice, each must give on `s` what it gives on the CPU. */
void check_shapes(cx_scheduler *s);

/* Parts of those. */
cx_sender *sweeps(arrays a, int64_t rounds);
cx_sender *relaxation(arrays a, int64_t rounds);

#endif
