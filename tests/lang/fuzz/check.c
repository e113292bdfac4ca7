#include "input.h"

#include "../sample_file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void require(bool holds, const char *claim, const char *input) {
  if (holds) return;
  fprintf(stderr, "It is not true that %s, for this input:\n%s\n", claim, input);
  abort();
}

/* The code, or NULL and the refusal. */
static const kernel_code *code_of(const sample_file *file, cx_error *refusal, const char *input) {
  const kernel_code *code = NULL;
  const cx_status status = code_of_kernel(&file->kernel, &code, refusal);
  require(status == CX_OK || status == CX_ERR_COMPILE, "the kernel is accepted or refused", input);
  return code;
}

/* cexec-cc embeds only the declarations that a kernel uses. */
static void check_embedding(const sample_file *whole, const kernel_code *code, const char *input) {
  text_buffer used = {0};
  text_add(&used, " ");
  const kernel_info *kernel = &whole->kernel;
  require(write_used_declarations(&kernel, 1, &used, NULL) == CX_OK, "the used declarations can be written", input);
  sample_file cut;
  sample_open(&cut, (sample){kernel->body, NULL, true}, NULL);
  cut.source.preprocessed = used.data;
  const kernel_code *again = code_of(&cut, NULL, input);
  require(again && strcmp(again->text, code->text) == 0, "the used declarations give the same code", input);
  sample_close(&cut);
  text_free(&used);
}

static void check_teams(const kernel_info *kernel, const char *input) {
  for (int lanes = 4; lanes <= 64 && !team_survey_of_kernel(kernel)->obstacle; lanes *= 16) {
    const team_code *team = NULL;
    require(team_code_of_kernel(kernel, lanes, &team), "there is memory", input);
    require(!team || !strstr(team->code.text, "(null)") || strstr(input, "cx_device_code_"),
            "a team's code has no holes", input);
  }
}

verdict check_input(const char *input) {
  char *body = strdup(input + (*input != '\0'));
  require(body, "there is memory", input);
  char *text = body + strcspn(body, "@");
  if (*text) *text++ = '\0';
  const bool is_header = *input == 'h', is_whole_file = *input == 'w';
  sample_file file;
  sample_open(&file, (sample){body, is_header ? NULL : text, is_whole_file}, is_header ? text : NULL);
  cx_error refusal = {0};
  const kernel_code *code = code_of(&file, &refusal, input);
  require(code || refusal.message[0], "a refusal has a message", input);
  if (code) {
    require(!strstr(code->text, "(null)") || strstr(input, "cx_device_code_"), "the code has no holes", input);
    const char *doubt = effects_of_kernel(&file.kernel)->doubt;
    require(!doubt || strncmp(doubt, "has text", strlen("has text")) != 0, "accepted code has effects", input);
    if (effects_of_kernel(&file.kernel)->has_each && !code->refusal_on_gpu) check_teams(&file.kernel, input);
    if (is_whole_file) check_embedding(&file, code, input);
  }
  sample_close(&file);
  free(body);
  return code ? INPUT_ACCEPTED : INPUT_REFUSED;
}
