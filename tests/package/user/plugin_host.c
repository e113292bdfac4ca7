/* Loads, runs and unloads each plugin that it is given, twice, on a thread that then ends. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static void *use_plugins(void *paths) {
  for (char **path = paths; *path; ++path) {
    for (int round = 0; round < 2; ++round) {
      void *plugin = dlopen(*path, RTLD_NOW);
      if (!plugin) return *path;
      const void *address = dlsym(plugin, "work");
      int (*work)(void) = NULL;
      memcpy((void *)&work, (const void *)&address, sizeof work);
      if (work() != 1000 || dlclose(plugin) != 0) return *path;
    }
  }
  return NULL;
}

int main(int argc, char **argv) {
  pthread_t thread;
  void *failed = NULL;
  if (argc < 2 || pthread_create(&thread, NULL, use_plugins, argv + 1) != 0) return 2;
  pthread_join(thread, &failed);
  if (failed) printf("%s failed\n", (char *)failed);
  return failed != NULL;
}
