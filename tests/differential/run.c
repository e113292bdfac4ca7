/* usage: differential-run SPEC SECONDS PLUGIN...
 * Runs each plugin's program, and prints "PLUGIN INDEX VALUE" for its values. The spec `nvrtc` only compiles them.
 * One that takes more than SECONDS ends the process. */
#include "program.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SKIPPED = 77 }; /* as an exit status */

static cx_status print_values(cx_scheduler *s, const char *name, const generated_program *p, cx_error *err) {
  const size_t bytes = p->value_count * sizeof(uint64_t);
  uint64_t *values = cx_alloc(s, bytes), *copy = malloc(bytes);
  void *scratch = cx_alloc(s, p->scratch_bytes + 1);
  const cx_status status = cx_run(s, cx_pipe(p->step(values, scratch), cx_copy(copy, values, bytes)), err);
  for (size_t k = 0; status == CX_OK && k < p->value_count; ++k) printf("%s %zu %" PRIX64 "\n", name, k, copy[k]);
  fflush(stdout);
  cx_free(scratch);
  cx_free(values);
  free(copy);
  return status;
}

static int fail(const char *what, const char *why) {
  fprintf(stderr, "%s: %s\n", what, why);
  return EXIT_FAILURE;
}

int main(int argc, char **argv) {
  if (argc < 3) return fail("usage", "differential-run SPEC SECONDS PLUGIN...");
  cx_error err = {0};
  const bool only_compiles = strcmp(argv[1], "nvrtc") == 0;
  cx_scheduler *s = cx_scheduler_open(only_compiles ? "serial" : argv[1], &err);
  if (!s && err.code == CX_ERR_UNAVAILABLE) return printf("skipped: %s\n", err.message), SKIPPED;
  if (!s) return fail(argv[1], err.message);
  int result = EXIT_SUCCESS;
  const unsigned seconds = (unsigned)strtoul(argv[2], NULL, 10);
  for (int k = 3; k < argc; ++k) {
    alarm(seconds);
    void *plugin = dlopen(argv[k], RTLD_NOW);
    const generated_program *p = plugin ? dlsym(plugin, "program") : NULL;
    if (!p) result = fail(argv[k], dlerror());
    else if (only_compiles ? cx_check_kernels(p->step(NULL, NULL), &err) : print_values(s, argv[k], p, &err))
      result = fail(argv[k], err.message);
  }
  cx_scheduler_close(s);
  return result;
}
