/* Runs another program, without a shell, in a temporary folder's files. */
#ifndef CEXEC_JIT_PROCESS_H
#define CEXEC_JIT_PROCESS_H

#include "base/text.h"

#include <cexec/status.h>

#include <limits.h>
#include <sys/types.h>

enum { MAX_FILE_NAME_BYTES = 16 };

/* A folder that only this user can enter. */
typedef struct temp_folder {
  char path[PATH_MAX - MAX_FILE_NAME_BYTES];
} temp_folder;

/* In TMPDIR, or else in /tmp. After a failure there is nothing to remove. */
cx_status temp_folder_create(temp_folder *folder, cx_error *err);
void temp_folder_remove(const temp_folder *folder);

/* Writes the path of a file in the folder, and returns `path`. */
char *temp_file_path(const temp_folder *folder, const char *name, char path[PATH_MAX]);
cx_status temp_file_write(const temp_folder *folder, const char *name, const text_buffer *contents, cx_error *err);

/* Adds the file to `contents`. One that cannot be read adds nothing. */
void temp_file_read(const temp_folder *folder, const char *name, text_buffer *contents);

/* Starts `argv[0]`, found through PATH, with `folder` as its TMPDIR. All that it prints goes to the file `log` there.
 * Returns 0 or an errno. */
int process_start(const char *const *argv, const temp_folder *folder, const char *log, pid_t *process);

/* Returns its status as waitpid gives it. That is 0 if the program ignores SIGCHLD or has reaped the process itself. */
int process_wait(pid_t process);

#endif
