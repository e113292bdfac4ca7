#include "jit/shared_object.h"

#include "base/error.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { KEY_BITS = 128, PROCESS_NAME_BYTES = 16, PATH_BYTES = 2 * KEY_BITS + 64 };

/* The loader takes two objects with one path for the same, and the numbers of descriptors are used again. So the path
 * spells out the key, with "./" and "/" for its bits. It avoids /proc/self, which a debugger would take for its own. */
static void name_descriptor(int fd, digest key, char path[PATH_BYTES]) {
  char process[PROCESS_NAME_BYTES] = "";
  const bool has_number = readlink("/proc/self", process, sizeof process - 1) > 0;
  char *end = path + snprintf(path, PATH_BYTES, "/proc/%s/fd/", has_number ? process : "self");
  for (int bit = 0; bit < KEY_BITS; ++bit)
    end = stpcpy(end, (bit < 64 ? key.low : key.high) >> bit % 64 & 1 ? "./" : "/");
  (void)snprintf(end, (size_t)(path + PATH_BYTES - end), "%d", fd);
}

static cx_status load_descriptor(int fd, digest key, void **handle, cx_error *err) {
  char path[PATH_BYTES];
  name_descriptor(fd, key, path);
  *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (*handle) return CX_OK;
  const char *cause = dlerror();
  if (strncmp(cause, path, strlen(path)) == 0) cause += strlen(path) + strlen(": ");
  return error_set(err, CX_ERR_UNAVAILABLE, "its compiled code cannot be loaded: %.300s", cause);
}

cx_status shared_object_load(const text_buffer *contents, digest key, void **handle, cx_error *err) {
  const int fd = memfd_create("cexec-kernel", MFD_CLOEXEC);
  const bool is_whole = fd >= 0 && write(fd, contents->data, contents->size) == (ssize_t)contents->size;
  const cx_status status =
      is_whole ? load_descriptor(fd, key, handle, err)
               : error_set(err, CX_ERR_UNAVAILABLE, "its compiled code cannot be stored (%s)", strerror(errno));
  if (fd >= 0) close(fd);
  return status;
}
