#include "cg/input/input.h"

#include "cg/input/unpack.h"
#include "common/error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

typedef struct file_stream {
  byte_stream stream;
  FILE *file;
  int error;
} file_stream;

static size_t read_file(byte_stream *self, void *bytes, size_t size) {
  file_stream *in = (file_stream *)self;
  size_t length = fread(bytes, 1, size, in->file);
  if (!in->error && ferror(in->file)) in->error = errno;
  return length;
}

cx_status input_read(const char *path, const input_request *request, cx_error *err) {
  bool standard = strcmp(path, "-") == 0;
  file_stream in = {{read_file, standard ? "<stdin>" : path, -1}, standard ? stdin : fopen(path, "rb"), 0};
  if (!in.file) return FAIL(err, ERR_SYSTEM, "cannot open %s: %s", path, strerror(errno));
  struct stat about;
  if (fstat(fileno(in.file), &about) == 0 && S_ISREG(about.st_mode)) in.stream.size = about.st_size;
  cx_status status = unpack_and_parse(&in.stream, request, err);
  if (!standard) fclose(in.file);
  return in.error ? FAIL(err, ERR_SYSTEM, "cannot read %s: %s", in.stream.name, strerror(in.error)) : status;
}
