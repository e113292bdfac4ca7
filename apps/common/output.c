#include "common/output.h"

#include "common/error.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* The functions that return an int give 0 or an errno. */

typedef struct destination {
  char path[PATH_MAX]; /* with links followed, so that renaming replaces the file and not a link to it */
  char temporary[PATH_MAX + 64];
  struct stat old;
  bool exists, in_place, is_stdout;
} destination;

static bool is_same_inode(const struct stat *a, const struct stat *b) {
  return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool is_same_file(const char *a, const char *b) {
  struct stat first, second;
  return a && b && stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
         is_same_inode(&first, &second);
}

static int locate(const char *path, destination *to) {
  to->exists = stat(path, &to->old) == 0;
  if (!to->exists && errno != ENOENT) return errno;
  if (to->exists && S_ISDIR(to->old.st_mode)) return EISDIR;
  struct stat standard;
  to->is_stdout = to->exists && fstat(STDOUT_FILENO, &standard) == 0 && is_same_inode(&standard, &to->old);
  if (to->exists && !to->is_stdout && access(path, W_OK) != 0) return errno;
  to->in_place = to->exists && (to->is_stdout || !S_ISREG(to->old.st_mode));
  if (to->in_place || !realpath(path, to->path)) snprintf(to->path, sizeof to->path, "%s", path);

  const char *slash = strrchr(to->path, '/');
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  snprintf(to->temporary, sizeof to->temporary, "%.*s.partial-%d-%ld", slash ? (int)(slash + 1 - to->path) : 0,
           to->path, (int)getpid(), now.tv_nsec);
  return 0;
}

static int fill(FILE *out, output_writer *writer, const void *content) {
  errno = 0;
  if (writer(out, content) && fflush(out) == 0 && !ferror(out)) return 0;
  return errno ? errno : EIO;
}

static int write_in_place(const destination *to, output_writer *writer, const void *content) {
  if (to->is_stdout) return fill(stdout, writer, content);
  FILE *out = fopen(to->path, "w");
  if (!out) return errno;
  int error = fill(out, writer, content);
  return fclose(out) != 0 && !error ? errno : error;
}

static int replace(const destination *to, output_writer *writer, const void *content) {
  signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then an error, after which we can clean up */
  FILE *out = fopen(to->temporary, "wx");
  if (!out) return errno;
  if (to->exists) fchmod(fileno(out), to->old.st_mode & ACCESSPERMS);
  int error = fill(out, writer, content);
  if (!error && fsync(fileno(out)) != 0) error = errno;
  if (fclose(out) != 0 && !error) error = errno;
  if (!error && rename(to->temporary, to->path) != 0) error = errno;
  if (error) remove(to->temporary);
  return error;
}

static int rehearse(const destination *to) {
  FILE *out = fopen(to->temporary, "wx");
  if (!out) return errno;
  fclose(out);
  remove(to->temporary);
  return 0;
}

static cx_status conclude(const char *path, int error, cx_error *err) {
  return error ? FAIL(err, ERR_SYSTEM, "cannot write %s: %s", path, strerror(error)) : CX_OK;
}

cx_status output_write(const char *path, output_writer *writer, const void *content, cx_error *err) {
  destination to = {0};
  int error = locate(path, &to);
  if (!error) error = to.in_place ? write_in_place(&to, writer, content) : replace(&to, writer, content);
  return conclude(path, error, err);
}

cx_status output_check(const char *path, cx_error *err) {
  destination to = {0};
  int error = locate(path, &to);
  if (!error && !to.in_place) error = rehearse(&to);
  return conclude(path, error, err);
}
