#include "sample.h"

#include <inttypes.h>

#define TYPES                                                                  \
  "typedef struct { double re, im; double more[2][2]; double *link; } number;" \
  "typedef struct { double *data; double scale; double (*function)(double); } view;"

const char *effects_text(const kernel_info *kernel) {
  static char text[1024];
  const kernel_effects *found = effects_of_kernel(kernel);
  size_t used = (size_t)snprintf(text, sizeof text, "%s", found->doubt ? found->doubt : "");
  for (size_t k = 0; !found->doubt && kernel->params[k].name; ++k) {
    const param_access a = found->params[k];
    if (!a.is_used) continue;
    char bytes[80] = "any";
    if (!a.is_anywhere) snprintf(bytes, sizeof bytes, "%" PRId64 "i%+" PRId64 ":%" PRId64, a.stride, a.begin, a.end);
    used += (size_t)snprintf(text + used, sizeof text - used, "%s%s[%s]%s", used ? " " : "", kernel->params[k].name,
                             bytes, a.is_written ? "!" : "");
  }
  return text;
}

static const char *refusal_text(const kernel_info *kernel) {
  static cx_error refusal;
  const kernel_code *code = NULL;
  if (code_of_kernel(kernel, &code, &refusal) == CX_OK)
    snprintf(refusal.message, sizeof refusal.message, "%s", code->refusal_on_gpu ? code->refusal_on_gpu : "");
  return refusal.message;
}

#define PARAM(param, text, bytes, k) \
  { .name = #param, .type_name = (text), .type = (bytes) << 8, .offset = sizeof(cx_range) + 8 * (k) }

static const char *ask(sample s, const char *(*question)(const kernel_info *)) {
  static const field_info params[] = {
      PARAM(x, "double *", 8, 0),       PARAM(y, "double *", 8, 1), PARAM(z, "int *", 8, 2), PARAM(n, "long", 8, 3),
      PARAM(numbers, "number *", 8, 4), PARAM(v, "view", 24, 5),    {.name = NULL}};
  static const field_info results[] = {{.name = "sum", .type_name = "double", .reducer = "CX_SUM", .type = 8 << 8},
                                       {.name = NULL}};
  text_buffer text = {0};
  text_printf(&text, TYPES "%s", s.text ? s.text : "");
  CHECK(!text.failed);
  source_block block = {.text = text.data, .file = "shared.c", .line = 1};
  source_file source = {.blocks = s.is_whole_file ? NULL : &block, .preprocessed = s.is_whole_file ? text.data : NULL};
  kernel_memo memo = {0};
  const char *answer = question(&(kernel_info){.kind = CX_KIND_REDUCE_,
                                               .rank = 1,
                                               .params = params,
                                               .results = results,
                                               .name = "k",
                                               .file = "k.c",
                                               .line = 7,
                                               .indices = "i",
                                               .body = s.body,
                                               .source = &source,
                                               .memo = &memo});
  kernel_memo_release(&memo);
  source_file_release(&source);
  text_free(&text);
  return answer;
}

const char *sample_effects(sample s) { return ask(s, effects_text); }
const char *sample_refusal(sample s) { return ask(s, refusal_text); }
