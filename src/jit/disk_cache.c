#include "jit/disk_cache.h"

#include "base/error.h"
#include "base/system.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum { NAME_BYTES = 96, MAX_ENTRY_BYTES = 1 << 28 };

/* A use is recorded at most this often, so that the ranks of a large job only read from a shared file system. */
enum { SECONDS_BETWEEN_RECORDED_USES = 3600 };

/* An entry is its contents, and then a checksum of its key and contents. The name ends in the format's version. */
static void name_entry(digest key, char name[NAME_BYTES]) {
  snprintf(name, NAME_BYTES, "%016" PRIx64 "%016" PRIx64 ".v1", key.high, key.low);
}

static digest checksum(digest key, const text_buffer *contents) {
  return digest_add(key, contents->data, contents->size);
}

bool disk_cache_folder(char path[PATH_MAX]) {
  static const struct {
    const char *variable, *below;
  } places[] = {{"CEXEC_CACHE_DIR", ""}, {"XDG_CACHE_HOME", "/cexec"}, {"HOME", "/.cache/cexec"}};
  for (size_t k = 0; k < sizeof places / sizeof *places; ++k) {
    const char *base = secure_getenv(places[k].variable);
    if (base && *base) return snprintf(path, PATH_MAX, "%s%s", base, places[k].below) < PATH_MAX;
  }
  return false;
}

static void make_folders(char *path) {
  for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
    *slash = '\0';
    mkdir(path, S_IRWXU);
    *slash = '/';
  }
  mkdir(path, S_IRWXU);
}

/* Opens what this user owns and nobody else can write, or returns -1. */
static int open_trusted(int folder, const char *name, int flags, struct stat *facts) {
  const int fd = openat(folder, name, flags | O_RDONLY | O_CLOEXEC);
  if (fd < 0) return -1;
  if (fstat(fd, facts) == 0 && facts->st_uid == geteuid() && !(facts->st_mode & (S_IWGRP | S_IWOTH))) return fd;
  close(fd);
  return -1;
}

static int open_folder(bool create) {
  char path[PATH_MAX];
  struct stat facts;
  if (!disk_cache_folder(path)) return -1;
  const int folder = open_trusted(AT_FDCWD, path, O_DIRECTORY, &facts);
  if (folder >= 0 || !create) return folder;
  make_folders(path);
  return open_trusted(AT_FDCWD, path, O_DIRECTORY, &facts);
}

static bool read_entry(int fd, off_t size, digest key, text_buffer *contents) {
  digest stored;
  if (size <= (off_t)sizeof stored || size > MAX_ENTRY_BYTES) return false;
  if (!text_extend(contents, (size_t)size - sizeof stored)) return false;
  const struct iovec parts[] = {{contents->data, contents->size}, {&stored, sizeof stored}};
  return readv(fd, parts, 2) == size && digests_equal(stored, checksum(key, contents));
}

bool disk_cache_read(digest key, text_buffer *contents) {
  const int folder = open_folder(false);
  if (folder < 0) return false;
  char name[NAME_BYTES];
  name_entry(key, name);
  struct stat facts;
  const int fd = open_trusted(folder, name, O_NOFOLLOW | O_NONBLOCK, &facts);
  close(folder);
  if (fd < 0) return false;
  const bool sound = read_entry(fd, facts.st_size, key, contents);
  if (sound && time(NULL) - facts.st_mtime >= SECONDS_BETWEEN_RECORDED_USES) futimens(fd, NULL);
  close(fd);
  if (!sound) text_free(contents);
  return sound;
}

/* ---- Size ---- */

typedef struct entry {
  char name[NAME_BYTES];
  int64_t used_at;
  uint64_t bytes;
} entry;

/* The folder may be shared with other things, which are not ours to remove. A draft is left by a crash. */
static bool is_ours(const char *name) {
  const size_t digits = strspn(name, "0123456789abcdef");
  return strlen(name) < NAME_BYTES && (digits == 2 * sizeof(digest) ? fnmatch(".v[0-9]", name + digits, 0)
                                                                    : fnmatch("draft-[0-9]*-*[0-9]", name, 0)) == 0;
}

static void list_entries(int folder, text_buffer *entries, cache_size *size) {
  const int fd = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  DIR *listing = fd < 0 ? NULL : fdopendir(fd);
  if (!listing && fd >= 0) close(fd);
  for (const struct dirent *file; listing && (file = readdir(listing));) {
    struct stat facts;
    if (!is_ours(file->d_name) || fstatat(folder, file->d_name, &facts, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(facts.st_mode))
      continue;
    entry found = {.used_at = facts.st_mtim.tv_sec * INT64_C(1000000000) + facts.st_mtim.tv_nsec,
                   .bytes = (uint64_t)facts.st_size};
    memcpy(found.name, file->d_name, strlen(file->d_name));
    text_add_bytes(entries, &found, sizeof found);
    ++size->entries;
    size->bytes += found.bytes;
  }
  if (listing) closedir(listing);
}

static int oldest_first(const void *left, const void *right) {
  const int64_t a = ((const entry *)left)->used_at;
  const int64_t b = ((const entry *)right)->used_at;
  return (a > b) - (a < b);
}

static cache_size trim(int folder, uint64_t most_bytes) {
  text_buffer entries = {0};
  cache_size size = {0};
  list_entries(folder, &entries, &size);
  entry *all = (entry *)(void *)entries.data;
  const size_t count = entries.failed ? 0 : entries.size / sizeof *all;
  if (count > 0 && size.bytes >= most_bytes) qsort(all, count, sizeof *all, oldest_first);
  for (size_t k = 0; k < count && size.bytes >= most_bytes; ++k) {
    if (unlinkat(folder, all[k].name, 0) != 0 && errno != ENOENT) continue;
    --size.entries;
    size.bytes -= all[k].bytes;
  }
  text_free(&entries);
  return size;
}

bool disk_cache_trim(uint64_t most_bytes, cache_size *left) {
  errno = 0;
  const int folder = open_folder(false);
  *left = folder < 0 ? (cache_size){0} : trim(folder, most_bytes);
  if (folder >= 0) close(folder);
  return folder >= 0 || errno == ENOENT;
}

cx_status disk_cache_clear(cx_error *err) {
  char path[PATH_MAX];
  cache_size left;
  if (!disk_cache_folder(path) || (disk_cache_trim(0, &left) && left.entries == 0)) return CX_OK;
  return error_set(err, CX_ERR_UNAVAILABLE,
                   "%s cannot be cleared; it must be a folder that you, and only you, can write", path);
}

/* The ranks of a job compile the same kernels at about the same time. Only the first to finish need write. */
static bool is_stored(digest key, const text_buffer *contents) {
  text_buffer stored = {0};
  const bool is_same = disk_cache_read(key, &stored) && stored.size == contents->size &&
                       memcmp(stored.data, contents->data, stored.size) == 0;
  text_free(&stored);
  return is_same;
}

void disk_cache_write(digest key, const text_buffer *contents) {
  if (is_stored(key, contents)) return;
  const int folder = open_folder(true);
  if (folder < 0) return;
  char name[NAME_BYTES], draft[NAME_BYTES];
  name_entry(key, name);
  snprintf(draft, sizeof draft, "draft-%d-%" PRId64, (int)gettid(), now_ns());
  const int fd = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (fd >= 0) {
    digest sum = checksum(key, contents);
    const struct iovec parts[] = {{contents->data, contents->size}, {&sum, sizeof sum}};
    const bool whole = writev(fd, parts, 2) == (ssize_t)(contents->size + sizeof sum);
    if (close(fd) != 0 || !whole || renameat(folder, draft, folder, name) != 0) unlinkat(folder, draft, 0);
    trim(folder, MAX_CACHE_BYTES);
  }
  close(folder);
}
