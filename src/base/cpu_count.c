#include "base/system.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Reads up to two leading numbers; a missing one, or the word "max", gives 0. */
static void read_numbers(const char *folder, const char *name, long numbers[2]) {
  char path[2 * PATH_MAX];
  char line[64];
  numbers[0] = numbers[1] = 0;
  if (snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path) return;
  FILE *file = fopen(path, "re");
  if (!file) return;
  if (fgets(line, sizeof line, file)) {
    char *rest = NULL;
    numbers[0] = strtol(line, &rest, 10);
    numbers[1] = strtol(rest, NULL, 10);
  }
  (void)fclose(file);
}

static long quota_of_folder(const char *folder) {
  long quota[2];
  read_numbers(folder, "cpu.max", quota);
  if (quota[0] <= 0) {
    long period[2];
    read_numbers(folder, "cpu.cfs_quota_us", quota);
    read_numbers(folder, "cpu.cfs_period_us", period);
    quota[1] = period[0];
  }
  return quota[0] > 0 && quota[1] > 0 ? (quota[0] + quota[1] - 1) / quota[1] : LONG_MAX;
}

/* A group is bound by the quota of each group above it, too. */
static long quota_of_group(const char *mount, const char *group) {
  char folder[PATH_MAX];
  long least = LONG_MAX;
  if (snprintf(folder, sizeof folder, "%s%s/", mount, group) >= (int)sizeof folder) return least;
  for (char *slash; (slash = strrchr(folder + strlen(mount), '/'));) {
    *slash = '\0';
    const long quota = quota_of_folder(folder);
    if (quota < least) least = quota;
  }
  return least;
}

static long cgroup_quota(void) {
  long least = LONG_MAX;
  FILE *file = fopen("/proc/self/cgroup", "re");
  if (!file) return least;
  for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
    line[strcspn(line, "\n")] = '\0';
    const char *group = strstr(line, ":/");
    if (!group) continue;
    long quota = LONG_MAX;
    if (strncmp(line, "0::", 3) == 0) quota = quota_of_group("/sys/fs/cgroup", group + 1);
    else if (strstr(line, ":cpu,") || strstr(line, ":cpu:") || strstr(line, ",cpu:"))
      quota = quota_of_group("/sys/fs/cgroup/cpu", group + 1);
    if (quota < least) least = quota;
  }
  (void)fclose(file);
  return least;
}

int usable_cpu_count(void) {
  cpu_set_t allowed;
  long count =
      sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : sysconf(_SC_NPROCESSORS_ONLN);
  const long quota = cgroup_quota();
  if (quota < count) count = quota;
  return count < 1 ? 1 : (int)count;
}

/* sysconf would give the last level of a whole AMD socket, many times what one core can use. `least` stands in where
 * the system knows no size. */
static int64_t cache_bytes(_Atomic int64_t *known, const char *name, int64_t least) {
  if (!*known) {
    long kibibytes[2];
    read_numbers("/sys/devices/system/cpu/cpu0/cache", name, kibibytes);
    *known = 1024 * kibibytes[0] > least ? 1024 * kibibytes[0] : least;
  }
  return *known;
}

int64_t core_cache_bytes(void) {
  static _Atomic int64_t known;
  return cache_bytes(&known, "index2/size", 512 << 10);
}

int64_t shared_cache_bytes(void) {
  static _Atomic int64_t known;
  return cache_bytes(&known, "index3/size", 8 << 20);
}
