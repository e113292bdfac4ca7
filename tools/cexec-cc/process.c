#include "process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* ---- Files in memory ---- */

/* Above those that make and the shell pass down. */
enum { FIRST_DESCRIPTOR = 100 };

int memory_file(const char *contents) {
  const int made = memfd_create("cexec-cc", MFD_CLOEXEC);
  const int inherited = made < 0 ? made : fcntl(made, F_DUPFD, FIRST_DESCRIPTOR);
  if (inherited < 0 || dprintf(inherited, "%s", contents) < 0)
    give_up("cannot make a file in memory: %s", strerror(errno));
  close(made);
  lseek(inherited, 0, SEEK_SET);
  return inherited;
}

char *read_rest(job *j, int descriptor) {
  text_buffer text = {0};
  char chunk[1 << 16];
  for (ssize_t bytes; (bytes = read(descriptor, chunk, sizeof chunk)) != 0;) {
    if (bytes > 0) text_add_bytes(&text, chunk, (size_t)bytes);
    else if (errno != EINTR) give_up("cannot read an input: %s", strerror(errno));
  }
  return finish_text(j, &text);
}

static char *take_contents(job *j, int file) {
  lseek(file, 0, SEEK_SET);
  char *contents = read_rest(j, file);
  close(file);
  return contents;
}

static bool is_input_kept;

void keep_standard_input(job *j) {
  const int copy = memory_file(read_rest(j, STDIN_FILENO));
  dup2(copy, STDIN_FILENO);
  close(copy);
  is_input_kept = true;
}

/* ---- Files on disk ---- */

void refuse_pipe(const char *path) {
  struct stat facts;
  if (stat(path, &facts) == 0 && S_ISFIFO(facts.st_mode))
    give_up("%s is a pipe, but it has to be read twice; give a file", path);
}

typedef struct temporary {
  const struct temporary *next;
  char *path;
} temporary;

static _Atomic(const temporary *) temporaries;

static void remove_temporaries(void) {
  for (const temporary *t = temporaries; t; t = t->next) unlink(t->path);
}

static void end_by_signal(int number) {
  remove_temporaries();
  sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
  raise(number);
}

static void arrange_removal(void) {
  static const int signals[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};
  atexit(remove_temporaries);
  for (size_t k = 0; k < sizeof signals / sizeof *signals; ++k) {
    struct sigaction before;
    sigaction(signals[k], NULL, &before);
    if (before.sa_handler != SIG_IGN) sigaction(signals[k], &(struct sigaction){.sa_handler = end_by_signal}, NULL);
  }
}

const char *temporary_file(job *j, const char *start) {
  temporary *t = job_alloc(j, sizeof *t);
  *t = (temporary){temporaries, job_print(j, "%s.XXXXXX", start)};
  const int made = mkstemp(t->path);
  if (made < 0) return NULL;
  close(made);
  if (!temporaries) arrange_removal();
  temporaries = t;
  return t->path;
}

/* ---- Programs ---- */

_Noreturn static void cannot_start(const char *program, int cause) {
  give_up("cannot start the compiler `%s`: %s", program, strerror(cause));
}

static int spawn_and_wait(const word_list *command, const posix_spawn_file_actions_t *files) {
  enum { KILLED = 128 }; /* plus the signal, as a shell reports it */
  if (is_input_kept) lseek(STDIN_FILENO, 0, SEEK_SET);
  sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, NULL); /* if it is ignored, no status is kept */
  pid_t child = 0;
  const int cause = posix_spawnp(&child, command->words[0], files, NULL, (char *const *)command->words, environ);
  if (cause) cannot_start(command->words[0], cause);
  int status = 0;
  while (waitpid(child, &status, 0) < 0)
    if (errno != EINTR) give_up("cannot wait for `%s`: %s", command->words[0], strerror(errno));
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  if (WTERMSIG(status) != SIGPIPE)
    fprintf(stderr, "cexec-cc: error: `%s` was ended by a signal: %s\n", command->words[0],
            strsignal(WTERMSIG(status)));
  return KILLED + WTERMSIG(status);
}

int run(const word_list *command) { return spawn_and_wait(command, NULL); }

int run_for_output(job *j, const word_list *command, char **output, char **errors) {
  const int output_file = memory_file(""), error_file = memory_file("");
  posix_spawn_file_actions_t files;
  if (posix_spawn_file_actions_init(&files) || posix_spawn_file_actions_adddup2(&files, output_file, STDOUT_FILENO) ||
      posix_spawn_file_actions_adddup2(&files, error_file, STDERR_FILENO))
    job_out_of_memory(j);
  const int status = spawn_and_wait(command, &files);
  posix_spawn_file_actions_destroy(&files);
  *output = take_contents(j, output_file);
  *errors = take_contents(j, error_file);
  return status;
}

void become(const char *const *command) {
  execvp(command[0], (char *const *)command);
  cannot_start(command[0], errno);
}
