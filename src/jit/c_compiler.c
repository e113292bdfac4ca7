#include "jit/c_compiler.h"

#include "base/error.h"
#include "base/heap.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/wait.h>

#ifdef __x86_64__
#define IS_X86 true
#else
#define IS_X86 false
#endif

/* Emitted code reads any memory as any type. No kernel can see errno. */
static const char *const fixed_options[] = {
    "-std=gnu11", "-O3", IS_X86 ? "-march=native" : "-mcpu=native", "-fno-strict-aliasing", "-fno-math-errno",
    "-fPIC",      "-w"};
enum { FIXED_OPTIONS = sizeof fixed_options / sizeof *fixed_options, MAX_OWN_OPTIONS = 6 };

static const char source_name[] = "kernel.c", output_name[] = "output", log_name[] = "log";

/* GCC 12.2 ignores -ffp-contract=off when it vectorises the likes of a complex product. Without FMA it cannot. */
static bool always_contracts(const c_compiler *compiler) { return IS_X86 && strncmp(compiler->version, "12.", 3) == 0; }

/* Ends with NULL. */
static const char *const *kernel_options(const c_compiler *compiler, bool fma) {
  static const char *const contracted[] = {"-shared", "-lm", "-ffp-contract=fast", NULL};
  static const char *const exact[] = {"-shared", "-lm", "-ffp-contract=off", NULL};
  static const char *const without_fma[MAX_OWN_OPTIONS + 1] = {"-shared",  "-lm",       "-ffp-contract=off",
                                                               "-mno-fma", "-mno-fma4", "-mno-avx512f"};
  return fma ? contracted : always_contracts(compiler) ? without_fma : exact;
}

/* ---- One run ---- */

/* `own_options` ends with NULL. */
static cx_status spawn(compiler_run *run, const char *const *own_options, cx_error *err) {
  char source[PATH_MAX], output[PATH_MAX];
  const char *argv[FIXED_OPTIONS + MAX_OWN_OPTIONS + 5] = {run->command,
                                                           temp_file_path(&run->folder, source_name, source), "-o",
                                                           temp_file_path(&run->folder, output_name, output)};
  const char **end = argv + 4;
  for (size_t k = 0; k < FIXED_OPTIONS; ++k) *end++ = fixed_options[k];
  while (*own_options) *end++ = *own_options++;
  const int code = process_start(argv, &run->folder, log_name, &run->process);
  if (code == 0) return CX_OK;
  if (code == ENOMEM) return error_no_memory(err);
  return error_set(err, CX_ERR_UNAVAILABLE, "`%.200s` cannot be started (%s)", run->command, strerror(code));
}

static cx_status start(compiler_run *run, const char *command, const text_buffer *source,
                       const char *const *own_options, cx_error *err) {
  run->command = command;
  cx_status status = temp_folder_create(&run->folder, err);
  if (status != CX_OK) return status;
  status = temp_file_write(&run->folder, source_name, source, err);
  if (status == CX_OK) status = spawn(run, own_options, err);
  if (status != CX_OK) temp_folder_remove(&run->folder);
  return status;
}

cx_status compiler_run_start(compiler_run *run, const c_compiler *compiler, const text_buffer *source, bool fma,
                             cx_error *err) {
  return start(run, compiler->command, source, kernel_options(compiler, fma), err);
}

/* Keeps the messages, and drops the indented quotations. */
static cx_status report_failure(const compiler_run *run, int status, cx_error *err) {
  text_buffer log = {0}, brief = {0};
  if (WIFSIGNALED(status)) text_printf(&brief, "it was ended by signal %d", WTERMSIG(status));
  temp_file_read(&run->folder, log_name, &log);
  char *rest = NULL;
  for (char *line = log.data ? strtok_r(log.data, "\n", &rest) : NULL; line; line = strtok_r(NULL, "\n", &rest))
    if (*line != ' ') text_printf(&brief, "%s%s", brief.size ? "; " : "", line);
  error_set(err, CX_ERR_COMPILE, "`%.100s` failed: %.250s", run->command,
            brief.size ? brief.data : "it gave no reason");
  text_free(&log);
  text_free(&brief);
  return CX_ERR_COMPILE;
}

cx_status compiler_run_finish(compiler_run *run, text_buffer *output, cx_error *err) {
  const int exit_status = process_wait(run->process);
  if (exit_status == 0) temp_file_read(&run->folder, output_name, output);
  const cx_status status = output->failed ? error_no_memory(err)
                           : output->size ? CX_OK
                                          : report_failure(run, exit_status, err);
  temp_folder_remove(&run->folder);
  return status;
}

digest c_compiler_key(const c_compiler *compiler, const text_buffer *source, bool fma) {
  digest key = compiler->identity;
  for (const char *const *option = kernel_options(compiler, fma); *option; ++option)
    key = digest_add_text(key, *option);
  return digest_add(key, source->data, source->size);
}

/* ---- Finding it ---- */

static void read_version(const char *macros, char version[COMPILER_VERSION_BYTES]) {
  static const char definition[] = "#define __VERSION__ \"";
  const char *found = strstr(macros, definition);
  const char *text = found ? found + strlen(definition) : "";
  (void)snprintf(version, COMPILER_VERSION_BYTES, "%.*s", (int)strcspn(text, "\"\n"), text);
}

/* The macros that a compiler defines give its version, the C library's, and the instructions that it will use. They
 * also see through a wrapper, which the size and date of its file would not. */
static cx_status identify(c_compiler *compiler, cx_error *err) {
  char source[] = "#include <limits.h>\n";
  compiler_run run;
  text_buffer macros = {0};
  cx_status status = start(&run, compiler->command, &(text_buffer){.data = source, .size = strlen(source)},
                           (const char *const[]){"-E", "-dM", NULL}, err);
  if (status == CX_OK) status = compiler_run_finish(&run, &macros, err);
  if (status == CX_OK) {
    compiler->identity = digest_add_text(EMPTY_DIGEST, macros.data);
    for (size_t k = 0; k < FIXED_OPTIONS; ++k)
      compiler->identity = digest_add_text(compiler->identity, fixed_options[k]);
    read_version(macros.data, compiler->version);
  }
  text_free(&macros);
  return status;
}

static cx_status choose(c_compiler *compiler, cx_error *err) {
  if (getauxval(AT_SECURE)) return error_set(err, CX_ERR_UNAVAILABLE, "jit=on is not for a set-user-ID program");
  const char *named = getenv("CEXEC_JIT_COMPILER");
  (void)snprintf(compiler->command, sizeof compiler->command, "%s", named && *named ? named : "cc");
  cx_error cause;
  const cx_status status = identify(compiler, &cause);
  if (status == CX_OK) return CX_OK;
  if (status == CX_ERR_NO_MEMORY) return error_no_memory(err);
  return error_set(err, CX_ERR_UNAVAILABLE,
                   "jit=on needs a C compiler, and %.370s; name GCC or Clang in CEXEC_JIT_COMPILER, or use jit=off",
                   cause.message);
}

const c_compiler *c_compiler_find(cx_error *err) {
  static _Atomic(c_compiler *) chosen;
  c_compiler *first = atomic_load(&chosen);
  if (first) return first;
  c_compiler *compiler = heap_alloc(sizeof *compiler);
  if (!compiler) error_no_memory(err);
  else if (choose(compiler, err) == CX_OK && atomic_compare_exchange_strong(&chosen, &first, compiler)) return compiler;
  heap_free(compiler);
  return first;
}
