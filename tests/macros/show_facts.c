/* Loads flagged.c as a plugin, runs it, and prints what the library has read about its compiler. */
#include "base/descriptor.h"
#include "flagged.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static void require(bool ok, const char *complaint) {
  if (ok) return;
  puts(complaint);
  exit(1);
}

static void require_same_facts(const cx_function_ *descriptor, const compiler_facts *facts) {
  cx_error err;
  const function_info *function = read_function(descriptor, &err);
  require(function, err.message);
  require(memcmp(&function->compiler, facts, sizeof *facts) == 0, "a function has other facts than the kernel");
}

int main(int argc, char **argv) {
  require(argc == 2, "usage: show-facts PLUGIN");
  void *handle = dlopen(argv[1], RTLD_NOW);
  require(handle, dlerror());
  const flagged_plugin *plugin = dlsym(handle, "the_plugin");
  cx_error err;
  const kernel_info *kernel = read_kernel(plugin->kernel, &err);
  require(kernel, err.message);
  const compiler_facts *facts = &kernel->compiler;
  require_same_facts(plugin->predicate, facts);
  require_same_facts(plugin->reducer, facts);
  require(kernel->source->blocks->pack == facts->pack, "a block has another packing than the kernel");
  require(kernel->params[1].pointee_size == 16 && kernel->params[3].pointee_size == 0, "a pointee has the wrong size");

  cx_scheduler *s = cx_scheduler_open("serial", NULL);
  require(plugin->computes_correctly(s), "the plugin's results are wrong");
  cx_scheduler_close(s);

  printf("%s%s%s%s%s%s%s%s pack=%d\n", facts->is_clang ? "clang" : "gcc", facts->has_short_enums ? " short_enums" : "",
         facts->has_other_char_sign ? " other_char_sign" : "", facts->has_float_constants ? " float_constants" : "",
         facts->has_unsigned_fields ? " unsigned_fields" : "", facts->has_microsoft_layout ? " microsoft_layout" : "",
         facts->has_short_wchar ? " short_wchar" : "", facts->signed_wraps ? " signed_wraps" : "", facts->pack);
  return 0;
}
