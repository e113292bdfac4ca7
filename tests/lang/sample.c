#include "sample.h"

#include <inttypes.h>

/* The bytes that all accesses through one pointer lie in. Returns how many characters it wrote. */
static size_t write_bytes(char *text, size_t room, const kernel_accesses *all, const affine *values,
                          size_t pointer_at) {
  const kernel_access *first = NULL;
  int64_t begin = INT64_MAX, end = INT64_MIN, low = 0, high = 0;
  bool writes = false, is_anywhere = false;
  for (const kernel_access *a = all->list; a < all->list + all->count; ++a) {
    if (a->pointer_at != pointer_at || values[a->offset].kind == AFFINE_NONE) continue;
    if (!first) first = a;
    writes |= a->writes;
    is_anywhere |=
        !affine_offsets(&values[a->offset], &low, &high) || !are_parallel(&values[a->offset], &values[first->offset]);
    if (low < begin) begin = low;
    if (high + a->size > end) end = high + a->size;
  }
  if (!first) return 0;
  char bytes[80] = "any";
  if (!is_anywhere)
    snprintf(bytes, sizeof bytes, "%" PRId64 "i%+" PRId64 ":%" PRId64, values[first->offset].scale[2], begin, end);
  return (size_t)snprintf(text, room, " %s[%s]%s", first->pointer_name, bytes, writes ? "!" : "");
}

const char *effects_text(const kernel_info *kernel) {
  static char text[1024];
  static affine values[4096];
  const kernel_effects *found = effects_of_kernel(kernel);
  if (found->doubt) {
    snprintf(text, sizeof text, "%s", found->doubt);
    return text;
  }
  int64_t args[64];
  for (size_t k = 0; k < sizeof args / sizeof *args; ++k) args[k] = SAMPLE_N;
  evaluate_terms(&found->accesses, args, &(index_box){.end = {1, 1, SAMPLE_ITERATIONS}}, values);
  size_t used = 0;
  text[1] = '\0';
  for (size_t at = 0; at < sizeof args; at += sizeof *args)
    used += write_bytes(text + used, sizeof text - used, &found->accesses, values, at);
  return text + 1;
}

static const char *refusal_text(const kernel_info *kernel) {
  static cx_error refusal;
  const kernel_code *code = NULL;
  if (code_of_kernel(kernel, &code, &refusal) == CX_OK)
    snprintf(refusal.message, sizeof refusal.message, "%s", code->refusal_on_gpu ? code->refusal_on_gpu : "");
  return refusal.message;
}

static const char *failure_text(const kernel_info *kernel) {
  static cx_error failure;
  const kernel_code *code = NULL;
  CHECK_STATUS(code_of_kernel(kernel, &code, &failure), CX_OK, &failure);
  CHECK(!code->refusal_on_gpu);
  snprintf(failure.message, sizeof failure.message, "%s", code->failure_count ? code->failures[0] : "");
  return failure.message;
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
const char *sample_failure(sample s) { return ask(s, NULL, failure_text); }

const char *header_refusal(const char *body, const char *header) {
  return ask((sample){.body = body}, header, refusal_text);
}
