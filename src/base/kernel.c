#include "base/kernel.h"

#include <stdio.h>
#include <string.h>

size_t field_count(const cx_field_ *fields) {
  size_t count = 0;
  while (fields[count].name) ++count;
  return count;
}

void *field_pointer(const cx_field_ *field, const void *args) {
  void *pointer = NULL;
  memcpy(&pointer, (const char *)args + field->offset, sizeof pointer);
  return pointer;
}

const char *kernel_name(const cx_kernel_ *kernel, char buffer[KERNEL_NAME_BYTES]) {
  const char *slash = strrchr(kernel->file, '/');
  (void)snprintf(buffer, KERNEL_NAME_BYTES, "%.120s (%.110s:%d)", kernel->name, slash ? slash + 1 : kernel->file,
                 kernel->line);
  return buffer;
}

cx_run_fn_ *kernel_cpu_code(const cx_kernel_ *kernel) {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx2")) return kernel->run_wide;
#endif
  return kernel->run;
}
