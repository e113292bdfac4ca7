/* cexec-info: what works on this machine, and why anything else does not. */
#include "backend/scheduler.h"
#include "jit/c_compiler.h"
#include "jit/disk_cache.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_CANNOT_RUN = 2, MEBIBYTE = 1 << 20 };

static const char usage[] = "Usage: cexec-info [--clear-cache]\n"
                            "Lists the schedulers that work here, the versions found, and the kernel cache.\n\n"
                            "  --clear-cache  only remove the compiled kernels\n";

static void try_scheduler(const char *title, const char *spec_text) {
  cx_error err;
  cx_scheduler *s = cx_scheduler_open(spec_text, &err);
  if (s) printf("%-13s %s\n", title, spec_text ? "works" : cx_scheduler_name(s));
  else printf("%-13s does not work: %s\n", title, err.message);
  cx_scheduler_close(s);
}

static void describe_cache(FILE *out) {
  char path[PATH_MAX];
  cache_size size;
  fputs("kernel cache  ", out);
  if (!disk_cache_folder(path)) fputs("none; set CEXEC_CACHE_DIR or HOME\n", out);
  else if (!disk_cache_trim(UINT64_MAX, &size))
    fprintf(out, "%s: not used, since it is not a folder that only you can write\n", path);
  else
    fprintf(out, "%s: %" PRIu64 " entr%s, %.1f of at most %d MiB\n", path, size.entries,
            size.entries == 1 ? "y" : "ies", (double)size.bytes / MEBIBYTE, MAX_CACHE_BYTES / MEBIBYTE);
}

static int describe(void) {
  printf("cexec         %s\nusable CPUs   %d\n\n", VERSION, usable_cpu_count());
  for (const backend *const *kind = all_backends; *kind; ++kind) try_scheduler((*kind)->name, (*kind)->name);
  try_scheduler("jit=on", "serial,jit=on");
  try_scheduler("default", NULL);
  putchar('\n');
  for (const backend *const *kind = all_backends; *kind; ++kind)
    if ((*kind)->describe) (*kind)->describe(stdout);
  const c_compiler *compiler = c_compiler_find(NULL);
  if (compiler) printf("C compiler    %s, %s\n", compiler->command, compiler->version);
  describe_cache(stdout);
  return EXIT_SUCCESS;
}

static int clear_cache(void) {
  cx_error err;
  if (disk_cache_clear(&err) == CX_OK) return puts("The kernel cache is empty.") < 0 ? EXIT_CANNOT_RUN : EXIT_SUCCESS;
  fprintf(stderr, "cexec-info: %s\n", err.message);
  return EXIT_CANNOT_RUN;
}

static int run(int argc, char **argv) {
  if (argc < 2) return describe();
  const bool clears = strcmp(argv[1], "--clear-cache") == 0;
  if (argc == 2 && clears) return clear_cache();
  if (strcmp(argv[1], "--help") == 0) return fputs(usage, stdout) < 0 ? EXIT_CANNOT_RUN : EXIT_SUCCESS;
  fprintf(stderr, "cexec-info: unknown argument '%s'\n%s", argv[clears ? 2 : 1], usage);
  return EXIT_CANNOT_RUN;
}

int main(int argc, char **argv) {
  const int code = run(argc, argv);
  if (fflush(stdout) == 0) return code;
  perror("cexec-info: cannot write to the standard output");
  return EXIT_CANNOT_RUN;
}
