/* The disk cache: what it keeps, and what it refuses to trust. */
#include "harness/internal.h"
#include "support.h"

#include "backend/cuda/compiler.h"
#include "backend/gpu/kernel_text.h"
#include "jit/disk_cache.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static const digest key = {1, 2};
static char entry_text[50000];

static void write_entry(digest under) {
  memset(entry_text, 'x', sizeof entry_text);
  disk_cache_write(under, &(text_buffer){entry_text, sizeof entry_text, sizeof entry_text, false});
}

static bool finds_entry(digest under) {
  text_buffer found = {0};
  const bool hit = disk_cache_read(under, &found);
  CHECK_EQ(found.size, hit ? sizeof entry_text : 0);
  CHECK(!hit || memcmp(found.data, entry_text, found.size) == 0);
  text_free(&found);
  return hit;
}

static const char *only_entry(const char *folder) {
  static char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/*", folder);
  glob_t found;
  CHECK_EQ(glob(path, 0, NULL, &found), 0);
  CHECK_EQ(found.gl_pathc, 1);
  snprintf(path, sizeof path, "%s", found.gl_pathv[0]);
  globfree(&found);
  return path;
}

static void write_aged_entry(const char *folder, uint64_t low, time_t used_at) {
  write_entry((digest){.low = low});
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%032x.v1", folder, (unsigned)low);
  CHECK_EQ(utimensat(AT_FDCWD, path, (struct timespec[]){{used_at, 0}, {used_at, 0}}, 0), 0);
}

TEST_WITH(full_cache_drops_the_least_recently_used_and_spares_other_files, OWN_PROCESS) {
  const char *folder = use_empty_cache();
  for (int k = 1; k <= 3; ++k) write_aged_entry(folder, (uint64_t)k, 1000 * k);
  CHECK(finds_entry((digest){.low = 1}));
  CHECK_EQ(chdir(folder), 0);
  const int other = creat("notes.v1", S_IRUSR), large = creat("ffffffffffffffffffffffffffffffff.v1", S_IRUSR | S_IWUSR);
  CHECK_EQ(ftruncate(large, MAX_CACHE_BYTES - 7 * (off_t)sizeof entry_text / 2), 0);
  close(large);
  close(other);
  write_entry((digest){.low = 4});
  for (uint64_t k = 1; k <= 4; ++k) CHECK_EQ(finds_entry((digest){.low = k}), k != 2);
  CHECK_STATUS(disk_cache_clear(NULL), CX_OK, NULL);
  CHECK_CONTAINS(only_entry(folder), "notes.v1");
}

TEST_WITH(reading_or_writing_again_leaves_a_recent_entry_untouched, OWN_PROCESS) {
  const char *folder = use_empty_cache();
  const time_t a_minute_ago = time(NULL) - 60;
  write_aged_entry(folder, 1, a_minute_ago);
  CHECK(finds_entry((digest){.low = 1}));
  write_entry((digest){.low = 1});
  struct stat facts;
  CHECK_EQ(stat(only_entry(folder), &facts), 0);
  CHECK_EQ(facts.st_mtime, a_minute_ago);
}

TEST_WITH(damaged_entry_is_a_miss_and_is_replaced, OWN_PROCESS) {
  const char *folder = use_empty_cache();
  CHECK(!finds_entry(key));
  write_entry(key);
  CHECK(finds_entry(key));
  CHECK(!finds_entry((digest){1, 3}));

  const int fd = open(only_entry(folder), O_WRONLY);
  CHECK_EQ(pwrite(fd, "y", 1, 777), 1);
  close(fd);
  CHECK(!finds_entry(key));
  for (off_t length = 0; length < 60000; length = 9 * length + 8) {
    write_entry(key);
    CHECK(finds_entry(key));
    CHECK_EQ(truncate(only_entry(folder), length), 0);
    CHECK(!finds_entry(key));
  }
}

TEST_WITH(what_another_user_owns_or_can_write_is_not_trusted, OWN_PROCESS) {
  const char *folder = use_empty_cache();
  write_entry(key);
  const char *paths[] = {folder, only_entry(folder)};
  for (size_t k = 0; k < COUNT_OF(paths); ++k) {
    static const mode_t modes[] = {0720, 0702, 0755};
    for (size_t m = 0; m < COUNT_OF(modes); ++m) {
      CHECK_EQ(chmod(paths[k], modes[m]), 0);
      CHECK_EQ(finds_entry(key), modes[m] == 0755);
    }
    if (chown(paths[k], geteuid() + 1, (gid_t)-1) != 0) continue; /* only root may */
    CHECK(!finds_entry(key));
    CHECK_EQ(chown(paths[k], geteuid(), (gid_t)-1), 0);
  }
}

TEST_WITH(cache_is_found_through_the_environment, OWN_PROCESS) {
  const char *root = use_empty_cache();
  static const char *const places[][2] = {{"HOME", ".cache/cexec"}, {"XDG_CACHE_HOME", "cexec"}};
  unsetenv("CEXEC_CACHE_DIR");
  unsetenv("XDG_CACHE_HOME");
  for (size_t k = 0; k < COUNT_OF(places); ++k) {
    setenv(places[k][0], root, 1);
    write_entry(key);
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/%s", root, places[k][1]);
    CHECK_CONTAINS(only_entry(folder), ".v1");
  }
}

TEST_WITH(sixteen_processes_share_a_cache_while_one_is_killed, OWN_PROCESS) {
  enum { PROCESSES = 16, ROUNDS = 20 };
  use_empty_cache();
  pid_t children[PROCESSES];
  for (int k = 0; k < PROCESSES; ++k) {
    CHECK_LE(0, children[k] = fork());
    if (children[k] > 0) continue;
    for (int round = 0; round < ROUNDS || k == 0; ++round) {
      write_entry(key);
      if (!finds_entry(key)) _exit(1);
    }
    _exit(0);
  }
  kill(children[0], SIGKILL);
  for (int k = 0; k < PROCESSES; ++k) {
    int status = -1;
    CHECK_EQ(waitpid(children[k], &status, 0), children[k]);
    CHECK_EQ(status, k ? 0 : SIGKILL);
  }
}

static bool runs_compiler(int architecture) {
  compilation job = {.source = "__global__ void nothing() {}", .key = key, .architecture = architecture};
  cx_error err;
  CHECK_STATUS(cuda_compiler.compile(&job, &err), CX_OK, &err);
  CHECK(memcmp(job.code.data, "\177ELF", 4) == 0);
  text_free(&job.code);
  return job.ran_compiler;
}

TEST_WITH(code_is_compiled_once_for_each_architecture_or_always_without_a_cache, OWN_PROCESS) {
  need_compiler();
  use_empty_cache();
  CHECK(runs_compiler(90));
  CHECK(!runs_compiler(90));
  CHECK(runs_compiler(80));
  setenv("CEXEC_CACHE_DIR", "/dev/null/cache", 1);
  CHECK(runs_compiler(90));
}

CX_SHARED(enum {FACTOR = 2};)
CX_FOR_KERNEL(scale, (i), ((int *, x)), { x[i] *= FACTOR; })

static digest fresh_digest(kernel_info kernel) {
  kernel_memo memo = {0};
  source_file source = {.blocks = kernel.source->blocks};
  kernel.memo = &memo;
  kernel.source = &source;
  cx_error err;
  CHECK_STATUS(kernel_text_check(&kernel, &err), CX_OK, &err);
  const digest d = kernel_digest(&kernel);
  kernel_memo_release(&memo);
  source_file_release(&source);
  return d;
}

static bool keeps_digest(kernel_info changed) {
  return digests_equal(fresh_digest(changed), fresh_digest(*KERNEL(scale)));
}

TEST(key_follows_the_body_and_the_shared_text_but_not_the_line) {
  kernel_info moved = *KERNEL(scale), edited = moved, other_shared = moved;
  source_block block = {.text = "enum { FACTOR = 3 };", .file = "a.c"};
  moved.line += 1;
  edited.body = "{ x[i] += FACTOR; }";
  other_shared.source = &(source_file){.blocks = &block};
  CHECK(keeps_digest(moved));
  CHECK(!keeps_digest(edited));
  CHECK(!keeps_digest(other_shared));
}

static digest digest_with_header(const char *text, const char *listed_values, const char *standard_values) {
  const included_header header = {"a.h", text, {"\"a.h\", N", listed_values}, {"NDEBUG", standard_values}};
  source_block block = {.text = "", .file = "a.c", .header = &header};
  kernel_info kernel = *KERNEL(scale);
  kernel.source = &(source_file){.blocks = &block};
  return fresh_digest(kernel);
}

TEST(key_follows_a_header_and_its_macros) {
  const digest first = digest_with_header("enum { FACTOR = N };", "\"a.h\", 2", "1");
  CHECK(digests_equal(first, digest_with_header("enum { FACTOR = N };", "\"a.h\", 2", "1")));
  CHECK(!digests_equal(first, digest_with_header("enum { FACTOR = -N };", "\"a.h\", 2", "1")));
  CHECK(!digests_equal(first, digest_with_header("enum { FACTOR = N };", "\"a.h\", 3", "1")));
  static const char tested[] = "#ifdef NDEBUG\nenum { FACTOR = 2 };\n#else\nenum { FACTOR = 3 };\n#endif";
  CHECK(digests_equal(first, digest_with_header(tested, "\"a.h\", 2", "1")));
  CHECK(!digests_equal(first, digest_with_header(tested, "\"a.h\", 2", "NDEBUG")));
}
