#include "base/kernel.h"

#include <stdio.h>
#include <string.h>

void kernel_memo_release(kernel_memo *memo) {
  attachment_release(&memo->effects);
  attachment_release(&memo->code);
  attachment_release(&memo->summary);
  attachment_release(&memo->movable);
  attachment_release(&memo->for_arrays[0]);
  attachment_release(&memo->for_arrays[1]);
  attachment_release(&memo->team_survey);
  for (int k = 0; k < TEAM_SIZES; ++k) attachment_release(&memo->team_code[k]);
  attachment_release(&memo->checked);
}

void source_file_release(source_file *source) {
  attachment_release(&source->typed_kernels);
  attachment_release(&source->parsed);
}

size_t field_count(const field_info *fields) {
  size_t count = 0;
  while (fields[count].name) ++count;
  return count;
}

const char *kernel_name(const kernel_info *kernel, char buffer[KERNEL_NAME_BYTES]) {
  const char *slash = strrchr(kernel->file, '/');
  (void)snprintf(buffer, KERNEL_NAME_BYTES, "%.120s (%.110s:%d)", kernel->name, slash ? slash + 1 : kernel->file,
                 kernel->line);
  return buffer;
}
