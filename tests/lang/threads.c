/* Threads that connect at once read one file, and ask about the same kernels. */
#include "sample.h"

#include <pthread.h>

enum { THREADS = 4, FILES = 10 };

typedef struct race {
  pthread_barrier_t start;
  sample_file files[FILES];
  kernel_info refused[FILES]; /* a second kernel in each */
  kernel_memo memos[FILES];
} race;

static int64_t first_stride(const kernel_info *kernel) {
  const kernel_accesses *found = &effects_of_kernel(kernel)->accesses;
  affine values[32];
  CHECK(found->count > 0 && found->term_count <= sizeof values / sizeof *values);
  evaluate_terms(found, (int64_t[64]){0}, &(index_box){.end = {1, 1, SAMPLE_ITERATIONS}}, values);
  return values[found->list[0].offset].scale[2];
}

static void *ask_about_all(void *context) {
  race *r = context;
  for (int k = 0; k < FILES; ++k) {
    pthread_barrier_wait(&r->start);
    const kernel_code *code = NULL;
    cx_error err = {0};
    CHECK_STATUS(code_of_kernel(&r->files[k].kernel, &code, &err), CX_OK, &err);
    CHECK_CONTAINS(code->text, "$_run(");
    CHECK_EQ(first_stride(&r->files[k].kernel), 3 * sizeof(double));
    CHECK_STATUS(code_of_kernel(&r->refused[k], &code, &err), CX_ERR_COMPILE, &err);
    CHECK_CONTAINS(err.message, "CX_INCLUDE(\"a.h\", LISTED, ABSENT, FAST, GAIN)");
  }
  return NULL;
}

TEST(threads_that_read_one_file_at_once_get_the_same_answers) {
  static const char header[] = "typedef struct { double a[LISTED]; } cell;\n"
                               "static void scale(cell *c) { c->a[1] *= sqrt(2); }\n"
                               "#ifdef FAST\nstatic int gain(void) { return GAIN; }\n#endif";
  static race r;
  CHECK_EQ(pthread_barrier_init(&r.start, NULL, THREADS), 0);
  for (int k = 0; k < FILES; ++k) {
    sample_open(&r.files[k], (sample){.body = "scale((cell *)x + i);"}, header);
    r.refused[k] = r.files[k].kernel;
    r.refused[k].body = "sum = gain();";
    r.refused[k].memo = &r.memos[k];
  }
  pthread_t threads[THREADS];
  for (int k = 0; k < THREADS; ++k) CHECK_EQ(pthread_create(&threads[k], NULL, ask_about_all, &r), 0);
  for (int k = 0; k < THREADS; ++k) pthread_join(threads[k], NULL);
  for (int k = 0; k < FILES; ++k) {
    kernel_memo_release(&r.memos[k]);
    sample_close(&r.files[k]);
  }
  pthread_barrier_destroy(&r.start);
}
