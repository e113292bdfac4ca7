#include "command.h"

#include "response_file.h"

#include <string.h>

static const char takes_next_word[] =
    "-o --output -x --language -MF -MT -MQ -MJ -A -B -D -I -L -T -U -e -l -u -z -include -imacros -include-pch "
    "-idirafter -imultilib -iprefix -iquote -isysroot -isystem -iwithprefix -iwithprefixbefore -ivfsoverlay --include "
    "--sysroot --param -aux-info -dumpbase -dumpbase-ext -dumpdir -mllvm -specs -target -wrapper -Xassembler -Xclang "
    "-Xlinker -Xpreprocessor -Xopenmp-target --serialize-diagnostics -arch -iwithsysroot -resource-dir -rpath";

/* The suffixes of inputs that are not C. A word with an unknown one stays in every command, which does no harm. */
static const char other_suffixes[] = ".o .obj .lo .a .so .i .ii .h .s .S .sx .cc .cp .cpp .cxx .c++ .C .CPP .cu .f .F "
                                     ".f90 .F90 .ll .bc .ld .lds";

static word_role role_of_option(const char *word) {
  static const struct {
    word_role role;
    const char *words, *prefixes[6];
  } options[] = {
      {WORD_NO_COMPILING, "-M -MM -### --version --help -show -showme --showme", {"-print-", "-showme:", "--showme:"}},
      {WORD_STAGE, "-c -S -E -fsyntax-only --compile --assemble --preprocess", {NULL}},
      {WORD_DEPENDENCIES, "-MD -MMD -MP -MG", {"-MF", "-MT", "-MQ", "-MJ", "-Wp,-M"}},
      {WORD_LISTING,
       "-P -C -CC -dM -dD -dN -dI -dU -Wp,-P -fdirectives-only -frewrite-includes -fpch-preprocess",
       {"-save-temps", "--save-temps"}},
      {WORD_OUTPUT, "", {"-o", "--output"}},
      {WORD_LANGUAGE, "", {"-x", "--language"}}};
  if (word[1] == 'x' && word[2] >= 'A' && word[2] <= 'Z') return WORD_OTHER; /* Intel's -xHost names a CPU */
  for (size_t k = 0; k < sizeof options / sizeof *options; ++k) {
    if (is_among(word, options[k].words)) return options[k].role;
    for (const char *const *prefix = options[k].prefixes; *prefix; ++prefix)
      if (after_prefix(word, *prefix)) return options[k].role;
  }
  return WORD_OTHER;
}

static word_role role_of_file(const char *word, const char *language) {
  if (strcmp(language, "none") != 0) return strcmp(language, "c") == 0 ? WORD_C_SOURCE : WORD_OTHER_INPUT;
  const char *suffix = strrchr(word, '.') ? strrchr(word, '.') : "";
  /* With -E, a compiler takes its standard input for C. */
  if (strcmp(suffix, ".c") == 0 || strcmp(word, "-") == 0) return WORD_C_SOURCE;
  return is_among(suffix, other_suffixes) || strstr(word, ".so.") ? WORD_OTHER_INPUT : WORD_OTHER;
}

/* Of `-ofile` or `--output=file`. */
static const char *joined_value(const char *word) {
  return word[1] == '-' && strchr(word, '=') ? strchr(word, '=') + 1 : word + 2;
}

command read_command(job *j, const char *const *words) {
  command c = {0};
  word_list all = {0};
  for (; *words; ++words) add_expanded(j, &all, *words);
  c.arguments = job_alloc(j, all.count * sizeof *c.arguments);
  const char *language = "none";
  while (all.words && all.words[c.count]) {
    const char *word = all.words[c.count], *next = all.words[c.count + 1];
    const bool is_option = word[0] == '-' && word[1];
    const word_role role = !c.count ? WORD_OTHER : is_option ? role_of_option(word) : role_of_file(word, language);
    const bool takes_next = next && is_option && is_among(word, takes_next_word);
    c.roles |= role;
    c.arguments[c.count++] = (argument){word, role, language};
    if (takes_next) c.arguments[c.count++] = (argument){next, role, language};
    if (role == WORD_OUTPUT) c.output = takes_next ? next : joined_value(word);
    if (role == WORD_LANGUAGE) language = takes_next ? next : joined_value(word);
  }
  return c;
}

word_list words_with(job *j, const command *c, unsigned roles) {
  word_list chosen = {0};
  for (size_t k = 0; k < c->count; ++k)
    if (c->arguments[k].text && (c->arguments[k].role & roles)) add_word(j, &chosen, c->arguments[k].text);
  return chosen;
}

bool has_word(const command *c, const char *word) { return is_switched_on(c, word, NULL); }

bool is_switched_on(const command *c, const char *flag, const char *opposite) {
  for (size_t k = c->count; k-- > 0;) {
    if (!c->arguments[k].text) continue;
    if (strcmp(c->arguments[k].text, flag) == 0) return true;
    if (opposite && strcmp(c->arguments[k].text, opposite) == 0) return false;
  }
  return false;
}
