/* Loads each plugin in turn, and prints what the library has read about the file of its `the_kernel`. */
#include "base/descriptor.h"

#include <dlfcn.h>
#include <stdio.h>

static bool show(const char *path) {
  void *handle = dlopen(path, RTLD_NOW);
  if (!handle) return puts(dlerror()), false;
  cx_error err;
  const kernel_info *kernel = read_kernel(*(const cx_kernel_ **)dlsym(handle, "the_kernel"), &err);
  if (!kernel) return puts(err.message), false;
  const source_file *source = kernel->source;
  printf("%s, %s", source->preprocessed ? source->preprocessed : "no text", source->blocks ? "blocks" : "no blocks");
  for (const host_variable *v = source->variables; v && v->name; ++v)
    printf(", %s = %d in %zu bytes", v->name, *(const int *)v->address, v->size);
  printf("\n");
  return dlclose(handle) == 0;
}

int main(int argc, char **argv) {
  for (int k = 1; k < argc; ++k)
    if (!show(argv[k])) return 1;
  return 0;
}
