#include "compile.h"

#include "harness/harness.h"
#include "jit/process.h"
#include "jit/shared_object.h"

/* Returns 0, an errno if it cannot be started, or -1 if it fails. */
static int run_command(const temp_folder *folder, const char *const *argv, const char *log, text_buffer *output) {
  pid_t process = 0;
  const int code = process_start(argv, folder, log, &process);
  if (code) return code;
  const int status = process_wait(process);
  temp_file_read(folder, log, output);
  return status ? -1 : 0;
}

/* Leaves the file "built" in a new folder. */
static void build(const text_buffer *source, bool as_library, temp_folder *folder) {
  cx_error err;
  CHECK_STATUS(temp_folder_create(folder, &err), CX_OK, &err);
  CHECK_STATUS(temp_file_write(folder, "source.c", source, &err), CX_OK, &err);
  char input[PATH_MAX], output[PATH_MAX];
  temp_file_path(folder, "source.c", input);
  temp_file_path(folder, "built", output);
  const char *const argv[] = {"cc", "-w",   "-fwrapv", "-fno-strict-aliasing",        "-fPIC", input,
                              "-o", output, "-lm",     as_library ? "-shared" : NULL, NULL};
  text_buffer messages = {0};
  const int code = run_command(folder, argv, "messages", &messages);
  if (code) temp_folder_remove(folder);
  if (code > 0) test_skip("cc is not installed");
  if (code) FAIL("it does not compile: %.2000s", messages.data);
  text_free(&messages);
}

text_buffer output_of_program(const text_buffer *source) {
  temp_folder folder;
  build(source, false, &folder);
  char program[PATH_MAX];
  text_buffer output = {0};
  const int code =
      run_command(&folder, (const char *const[]){temp_file_path(&folder, "built", program), NULL}, "log", &output);
  temp_folder_remove(&folder);
  CHECK(!code && !output.failed);
  return output;
}

void *load_as_library(const text_buffer *source) {
  temp_folder folder;
  build(source, true, &folder);
  text_buffer object = {0};
  temp_file_read(&folder, "built", &object);
  temp_folder_remove(&folder);
  void *handle = NULL;
  cx_error err;
  CHECK_STATUS(shared_object_load(&object, digest_add(EMPTY_DIGEST, source->data, source->size), &handle, &err), CX_OK,
               &err);
  text_free(&object);
  return handle;
}
