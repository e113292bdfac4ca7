/* Each allocation of the front end fails in turn. That gives an error, leaks nothing, and spoils no later answer. */
#include "../lang/sample_file.h"
#include "base/heap.h"
#include "harness/harness.h"
#include "ledger.h"

#include <string.h>

static long requests, first_failure, last_failure;

static bool request_fails(void) { return ++requests >= first_failure && requests <= last_failure; }

/* Writes the code or the refusal, the doubt, and what cexec-cc would embed. Returns whether there was memory. */
static bool write_answers(const kernel_info *kernel, char *out, size_t room) {
  const kernel_code *code = NULL;
  cx_error err = {0};
  text_buffer used = {0};
  bool has_memory = code_of_kernel(kernel, &code, &err) != CX_ERR_NO_MEMORY;
  const char *doubt = effects_of_kernel(kernel)->doubt;
  has_memory &= !doubt || !strstr(doubt, "lack of memory");
  if (kernel->source->preprocessed) has_memory &= write_used_declarations(&kernel, 1, &used, NULL) == CX_OK;
  CHECK_LT(
      snprintf(out, room, "%s|%s|%s", code ? code->text : err.message, doubt ? doubt : "", used.data ? used.data : ""),
      room);
  text_free(&used);
  return has_memory;
}

/* Returns whether it got as far as the failing request. */
static bool ask_with_faults(sample s, const char *header, const char *wanted, long first, long last) {
  static char answers[1 << 16];
  sample_file file;
  sample_open(&file, s, header);
  requests = 0;
  first_failure = first;
  last_failure = last;
  const bool has_memory = write_answers(&file.kernel, answers, sizeof answers), was_reached = requests >= first;
  last_failure = 0;
  if (!has_memory) CHECK(was_reached && write_answers(&file.kernel, answers, sizeof answers));
  CHECK_STR(answers, wanted);
  sample_close(&file);
  return was_reached;
}

static void fail_each_request(sample s, const char *header, const char *part) {
  static char wanted[1 << 16];
  sample_file file;
  heap_set_fault_hook(request_fails);
  sample_open(&file, s, header);
  CHECK(write_answers(&file.kernel, wanted, sizeof wanted));
  CHECK_CONTAINS(wanted, part);
  sample_close(&file);
  const size_t kept = live_blocks();
  long number = 1;
  for (; ask_with_faults(s, header, wanted, number, number); ++number) {
    ask_with_faults(s, header, wanted, number, LONG_MAX);
    CHECK_EQ(live_blocks(), kept);
  }
  CHECK_LT(10, number);
  heap_set_fault_hook(NULL);
}

TEST(front_end_survives_each_failure_in_a_whole_file) {
  fail_each_request(
      (sample){"cell c = {n}; if (n < 0) abort(); sum = (n ? half : sqrtf)(gain) + names[n][0] + (n > 1 ? c.a : x[i]);",
               "typedef struct { int a : 3; } cell; double gain; static float half(float a) { return a / 2; }"
               "static const char *const names[] = {\"a\", \"b\"};",
               true},
      NULL, "$_run(");
}

TEST(front_end_survives_each_failure_in_a_header) {
  static const char header[] =
      "#define TWICE(a) (2 * (a))\n#if LISTED\nstatic int f(int a) { return TWICE(a); }\n#endif\n"
      "#ifdef FAST\nint g(void);\n#endif";
  fail_each_request((sample){.body = "sum = f(n);"}, header, "$_run(");
  fail_each_request((sample){.body = "sum = g();"}, header, "ABSENT, FAST)");
}
