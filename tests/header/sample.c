#include "sample.h"

#include "lang/source.h"

#include <string.h>

const kernel_info *sample_kernel(sample s) {
  static const field_info params[] = {
      {.name = "x", .type_name = "double *", .is_pointer = true, .type = 8 << 8, .offset = sizeof(cx_range)},
      {.name = "y", .type_name = "double *", .is_pointer = true, .type = 8 << 8, .offset = sizeof(cx_range) + 8},
      {.name = NULL}};
  static char names[256], values[256];
  static included_header headers[2];
  static source_block blocks[2];
  static source_file file;
  static kernel_memo memo;
  static kernel_info kernel;
  snprintf(names, sizeof names, "\"a.h\"%s%s", s.names ? "," : "", s.names ? s.names : "");
  snprintf(values, sizeof values, "\"a.h\"%s%s", s.names ? "," : "", s.names ? s.values : "");
  headers[0] = (included_header){"a.h", s.a, {names, values}, CX_STANDARD_MACROS_};
  headers[1] = (included_header){"sub/b.h", s.b, {"\"b\"", "\"b\""}, headers[0].standard};
  blocks[0] = (source_block){.next = s.b ? &blocks[1] : NULL, .text = "", .file = "src/f.c", .header = &headers[0]};
  blocks[1] = (source_block){.text = "", .file = "src/f.c", .header = &headers[1]};
  kernel_memo_release(&memo);
  source_file_release(&file);
  memset(&memo, 0, sizeof memo);
  file.blocks = blocks;
  kernel = (kernel_info){.rank = 1,
                         .name = "k",
                         .file = "src/f.c",
                         .line = 9,
                         .indices = "i",
                         .body = s.body ? s.body : "probe",
                         .source = &file,
                         .params = params,
                         .results = &params[2],
                         .args_size = sizeof(cx_range) + 16,
                         .args_align = 8,
                         .memo = &memo};
  return &kernel;
}

const char *sample_text(sample s) {
  static cx_error result;
  source *read = source_read(sample_kernel(s)->source, ORIGIN_COMPILER);
  CHECK(read);
  result = read->refusal;
  size_t size = 0;
  const header_doubt *doubt = NULL;
  for (const declaration *d = read->first; d && !doubt; d = d->next) doubt = d->doubt;
  if (doubt) snprintf(result.message, sizeof result.message, "%s:%d: %s", doubt->file, doubt->line, doubt->cause);
  for (const declaration *d = read->first; d && !doubt; d = d->next)
    for (const lexeme *l = d->first; l != d->end && size < sizeof result.message; ++l)
      size += (size_t)snprintf(result.message + size, sizeof result.message - size, "%s%.*s", size ? " " : "",
                               (int)l->t.length, l->t.text);
  read->attachment.destroy(&read->attachment);
  return result.message;
}
