#include "sample.h"

#include <inttypes.h>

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

static const char *ask(sample s, const char *header, const char *(*question)(const kernel_info *)) {
  sample_file file;
  sample_open(&file, s, header);
  const char *answer = question(&file.kernel);
  sample_close(&file);
  return answer;
}

const char *sample_effects(sample s) { return ask(s, NULL, effects_text); }
const char *sample_refusal(sample s) { return ask(s, NULL, refusal_text); }

const char *header_refusal(const char *body, const char *header) {
  return ask((sample){.body = body}, header, refusal_text);
}
