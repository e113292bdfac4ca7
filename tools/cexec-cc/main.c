/* cexec-cc: a launcher for the C compiler, with which kernels see their whole source file.
 *
 * It has the compiler preprocess each source, and finds what the kernels there reach. Then it runs the user's command
 * with one more argument, which defines a macro that embeds this after the file's last kernel. So the compiler reads
 * the user's own file, and its diagnostics, debug information and dependency files are what they would have been. */
#include "command.h"
#include "embedding.h"
#include "process.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char usage[] =
    "usage: cexec-cc [--device-errors] COMPILER ARGUMENT...\n"
    "\n"
    "Runs a C compiler so that cexec's kernels can use the types, functions and variables of their file and its\n"
    "headers. Warns of each kernel that cannot run on a device.\n"
    "\n"
    "  --device-errors   make those warnings errors\n"
    "  --help, --version\n"
    "\n"
    "For example: cexec-cc cc -O2 sim.c $(pkg-config --cflags --libs cexec) -lm\n";

typedef struct source_input {
  struct source_input *next;
  argument *word;
  embedding found;
  const char *failure; /* NULL, or what the compiler said when it could not preprocess it */
} source_input;

typedef struct build {
  const char *const *words; /* as given */
  bool has_device_errors;
  job *job;
  command command;
  source_input *sources; /* those with kernels, or with something to report */
  int status;
} build;

/* ---- Commands ---- */

/* The user's command, with the roles that are `kept`, for one source and up to one stage. */
static word_list command_for(const build *b, const source_input *s, unsigned kept, const char *stage) {
  word_list words = words_with(b->job, &b->command, WORD_OTHER | kept);
  if (stage) add_word(b->job, &words, stage);
  if (s->found.is_clang && !(b->command.roles & WORD_STAGE)) add_word(b->job, &words, "-Qunused-arguments");
  add_word(b->job, &words, "-xc");
  add_word(b->job, &words, s->word->text);
  return words;
}

static word_list given_words(const build *b) {
  word_list words = {0};
  for (const char *const *word = b->words; *word; ++word) add_word(b->job, &words, *word);
  return words;
}

/* The driver leaves a response file behind -Wp to the preprocessor, so the system's limit on an argument's length does
 * not apply. Unlike a header, it is not listed as a dependency. `embedded` may be NULL. */
static int run_compiler(const build *b, word_list words, const source_input *embedded) {
  if (!embedded || !embedded->found.definitions) return run(&words);
  const int definitions = memory_file(embedded->found.definitions);
  add_word(b->job, &words, job_print(b->job, "-Wp,@/proc/self/fd/%d", definitions));
  const int status = run(&words);
  close(definitions);
  return status;
}

/* ---- Reading the sources ---- */

static source_input *read_source(const build *b, argument *word) {
  source_input *s = job_alloc(b->job, sizeof *s);
  *s = (source_input){.word = word, .found.diagnostics = ""};
  if (is_among(word->text, "- /dev/stdin")) keep_standard_input(b->job);
  else refuse_pipe(word->text);
  word_list words = command_for(b, s, 0, "-E");
  add_word(b->job, &words, "-dD");
  add_word(b->job, &words, "-w");
  char *text = NULL, *errors = NULL;
  if (run_for_output(b->job, &words, &text, &errors) != 0) s->failure = errors;
  else s->found = find_embedding(b->job, &b->command, text, b->has_device_errors ? "error" : "warning");
  return s;
}

static void read_sources(build *b) {
  source_input **end = &b->sources;
  for (size_t k = 0; k < b->command.count; ++k) {
    if (b->command.arguments[k].role != WORD_C_SOURCE) continue;
    source_input *s = read_source(b, &b->command.arguments[k]);
    if (!s->failure && !s->found.definitions && !*s->found.diagnostics) continue;
    *end = s;
    end = &s->next;
  }
}

/* The user's command, with no file built. One that links keeps doing so, or Clang complains of the linker's flags. */
static word_list rehearsal(const build *b) {
  const command *c = &b->command;
  if (has_word(c, "-E")) return given_words(b);
  const bool links = !(c->roles & WORD_STAGE);
  word_list words = words_with(b->job, c, WORD_OTHER | WORD_C_SOURCE | WORD_LANGUAGE | (links ? WORD_OTHER_INPUT : 0));
  add_word(b->job, &words, links ? "-o/dev/null" : "-fsyntax-only");
  return words;
}

/* If a source could not be preprocessed, the compiler says why in its usual way. Returns whether there was one. */
static bool report_unread_source(const build *b) {
  const source_input *s = b->sources;
  while (s && !s->failure) s = s->next;
  if (!s) return false;
  const word_list words = rehearsal(b);
  if (run(&words) == 0) give_up("the compiler did not preprocess %s:\n%s", s->word->text, s->failure);
  return true;
}

/* The compiler's own errors take their place, since they explain more. Returns whether there were any of either. */
static bool report_device_errors(const build *b) {
  bool has_failed = false;
  for (const source_input *s = b->sources; s; s = s->next) {
    if (!*s->found.diagnostics) continue;
    has_failed = true;
    const word_list words = command_for(b, s, 0, "-fsyntax-only");
    if (run(&words) == 0) fputs(s->found.diagnostics, stderr);
  }
  return has_failed;
}

/* ---- Several sources with kernels. A macro holds for a whole command, so each needs a command of its own. ---- */

static const char *stem_of(job *j, const char *path) {
  const char *name = basename(path), *suffix = strrchr(name, '.');
  return job_print(j, "%.*s", (int)(suffix ? (size_t)(suffix - name) : strlen(name)), name);
}

/* It is named so that coverage notes and split debug information land where GCC would put them. */
static const char *temporary_object(const build *b, const source_input *s) {
  const char *program = b->command.output ? b->command.output : "a", *stem = stem_of(b->job, s->word->text);
  const char *path =
      after_prefix(program, "/dev/") ? NULL : temporary_file(b->job, job_print(b->job, "%s-%s", program, stem));
  if (!path) path = temporary_file(b->job, job_print(b->job, "%s/%s", P_tmpdir, stem));
  if (!path) give_up("cannot make a temporary file beside %s or in %s", program, P_tmpdir);
  return path;
}

/* Afterwards the command has the object in place of the source, or nothing if it does not link. */
static int compile_apart(const build *b, const source_input *s) {
  job *j = b->job;
  const command *c = &b->command;
  if (c->roles & WORD_STAGE) {
    const word_list words = command_for(b, s, WORD_STAGE | WORD_DEPENDENCIES | WORD_LISTING, NULL);
    s->word->text = NULL;
    return run_compiler(b, words, s);
  }
  /* A named program has one file of dependencies, which its last source writes. */
  const bool lists_dependencies = (c->roles & WORD_DEPENDENCIES) && !c->output;
  word_list words = command_for(b, s, WORD_LISTING | (lists_dependencies ? WORD_DEPENDENCIES : 0), "-c");
  if (lists_dependencies) add_word(j, &words, job_print(j, "-MQ%s.o", stem_of(j, s->word->text)));
  s->word->text = temporary_object(b, s);
  s->word->role = WORD_OTHER_INPUT;
  add_word(j, &words, "-o");
  add_word(j, &words, s->word->text);
  return run_compiler(b, words, s);
}

/* What is left of the user's command. A -x before a source must not apply to its object. */
static word_list remaining_words(const build *b) {
  word_list words = {0};
  for (size_t k = 0; k < b->command.count; ++k) {
    const argument *a = &b->command.arguments[k];
    const bool has_language = a->role == WORD_OTHER_INPUT && strcmp(a->language, "c") == 0;
    if (has_language) add_word(b->job, &words, "-xnone");
    if (a->text) add_word(b->job, &words, a->text);
    if (has_language) add_word(b->job, &words, "-xc");
  }
  return words;
}

/* ---- The whole ---- */

static int compile(const build *b) {
  const command *c = &b->command;
  /* With one output for several sources, the compiler has an error to give. */
  const bool can_split = !(c->output && (c->roles & WORD_STAGE));
  const source_input *last = b->sources;
  int status = 0;
  for (; can_split && last && last->next; last = last->next) {
    const int result = compile_apart(b, last);
    if (!status) status = result;
  }
  if (status && !(c->roles & WORD_STAGE)) return status;
  const int result = run_compiler(b, last == b->sources ? given_words(b) : remaining_words(b), last);
  return status ? status : result;
}

static void launch(job *j, void *context) {
  build *b = context;
  b->job = j;
  b->command = read_command(j, b->words);
  if (!(b->command.roles & WORD_C_SOURCE) || (b->command.roles & WORD_NO_COMPILING)) become(b->words);
  read_sources(b);
  const bool has_failed = report_unread_source(b) || (b->has_device_errors && report_device_errors(b));
  b->status = has_failed ? EXIT_FAILURE : compile(b);
  if (b->status || has_word(&b->command, "-w")) return;
  for (const source_input *s = b->sources; s; s = s->next) fputs(s->found.diagnostics, stderr);
}

int main(int argc, char **argv) {
  static arena memory; /* it lasts until the temporary files are removed */
  build b = {.words = (const char *const *)argv + (argc > 0)};
  for (; *b.words && strcmp(*b.words, "--device-errors") == 0; ++b.words) b.has_device_errors = true;
  const char *compiler = *b.words;
  if (!compiler) give_up("no compiler is named\n%s", usage);
  if (is_among(compiler, "--help -h")) return fputs(usage, stdout) < 0;
  if (is_among(compiler, "--version")) return puts("cexec-cc " VERSION) < 0;
  const char *suffix = strrchr(compiler, '.');
  if (*compiler == '-' || *compiler == '@' || (suffix && is_among(suffix, ".c .o")))
    give_up("`%s` stands where the compiler belongs, as in `cexec-cc cc -O2 sim.c`", compiler);
  cx_error err;
  if (job_run(&memory, &err, launch, &b) != CX_OK) give_up("%s", err.message);
  return b.status;
}
