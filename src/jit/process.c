#include "jit/process.h"

#include "base/error.h"
#include "base/heap.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* ---- Files ---- */

static bool create_in(const char *parent, temp_folder *folder) {
  const int length = snprintf(folder->path, sizeof folder->path, "%s/cexec-XXXXXX", parent);
  return length < (int)sizeof folder->path && mkdtemp(folder->path);
}

/* A batch job may inherit a TMPDIR that exists only where it was submitted. */
cx_status temp_folder_create(temp_folder *folder, cx_error *err) {
  const char *named = secure_getenv("TMPDIR");
  if ((named && *named && create_in(named, folder)) || create_in("/tmp", folder)) return CX_OK;
  return error_set(err, CX_ERR_UNAVAILABLE, "no temporary folder can be made (%s); set TMPDIR", strerror(errno));
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
  (void)facts;
  (void)kind;
  (void)place;
  (void)remove(path);
  return 0;
}

void temp_folder_remove(const temp_folder *folder) {
  enum { MAX_OPEN_FOLDERS = 4 };
  nftw(folder->path, remove_entry, MAX_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

char *temp_file_path(const temp_folder *folder, const char *name, char path[PATH_MAX]) {
  (void)snprintf(path, PATH_MAX, "%s/%.*s", folder->path, MAX_FILE_NAME_BYTES - 1, name);
  return path;
}

cx_status temp_file_write(const temp_folder *folder, const char *name, const text_buffer *contents, cx_error *err) {
  char path[PATH_MAX];
  FILE *file = fopen(temp_file_path(folder, name, path), "we");
  const bool is_whole = file && fwrite(contents->data, 1, contents->size, file) == contents->size;
  if (file && fclose(file) == 0 && is_whole) return CX_OK;
  return error_set(err, CX_ERR_UNAVAILABLE, "%.200s cannot be written (%s); set TMPDIR to a folder with room", path,
                   strerror(errno));
}

void temp_file_read(const temp_folder *folder, const char *name, text_buffer *contents) {
  char path[PATH_MAX], chunk[BUFSIZ];
  FILE *file = fopen(temp_file_path(folder, name, path), "re");
  if (!file) return;
  for (size_t bytes; (bytes = fread(chunk, 1, sizeof chunk, file)) > 0;) text_add_bytes(contents, chunk, bytes);
  (void)fclose(file);
}

/* ---- Processes ---- */

static bool is_setting_of(const char *setting, const char *variable) {
  return strncmp(setting, variable, strlen(variable)) == 0 && setting[strlen(variable)] == '=';
}

/* What was preloaded for this program, such as a sanitizer or a profiler, could make the other one fail. */
static char **environment_with(char *own_tmpdir) {
  size_t count = 0;
  while (environ && environ[count]) ++count;
  char **settings = (char **)heap_alloc_zero(count + 2, sizeof *settings), **end = settings;
  if (!settings) return NULL;
  *end++ = own_tmpdir;
  for (size_t k = 0; k < count; ++k)
    if (!is_setting_of(environ[k], "TMPDIR") && !is_setting_of(environ[k], "LD_PRELOAD")) *end++ = environ[k];
  return settings;
}

static int redirect(posix_spawn_file_actions_t *files, const char *log_path) {
  int code = posix_spawn_file_actions_addopen(files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (!code) code = posix_spawn_file_actions_addopen(files, STDOUT_FILENO, log_path, O_WRONLY | O_CREAT, S_IRWXU);
  return code ? code : posix_spawn_file_actions_adddup2(files, STDOUT_FILENO, STDERR_FILENO);
}

/* A compiler must be able to wait for its own children, and to be interrupted. */
static void reset_signals(posix_spawnattr_t *attributes) {
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(attributes, &signals);
  sigaddset(&signals, SIGCHLD);
  posix_spawnattr_setsigdefault(attributes, &signals);
  posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
}

int process_start(const char *const *argv, const temp_folder *folder, const char *log, pid_t *process) {
  char log_path[PATH_MAX], own_tmpdir[PATH_MAX];
  (void)snprintf(own_tmpdir, sizeof own_tmpdir, "TMPDIR=%s", folder->path);
  char **environment = environment_with(own_tmpdir);
  if (!environment) return ENOMEM;
  posix_spawn_file_actions_t files;
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_init(&files);
  posix_spawnattr_init(&attributes);
  reset_signals(&attributes);
  int code = redirect(&files, temp_file_path(folder, log, log_path));
  if (!code) code = posix_spawnp(process, argv[0], &files, &attributes, (char *const *)argv, environment);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  heap_free((void *)environment);
  return code;
}

int process_wait(pid_t process) {
  int status = 0;
  while (waitpid(process, &status, 0) < 0 && errno == EINTR) continue;
  return status;
}
