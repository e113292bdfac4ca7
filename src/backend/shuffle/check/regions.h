/* The memory of check=on. Callable from any thread.
 *
 * Device memory is mapped twice: with no access at the address that the user is given, so that host code faults, and
 * elsewhere for checked code. */
#ifndef CEXEC_BACKEND_SHUFFLE_CHECK_REGIONS_H
#define CEXEC_BACKEND_SHUFFLE_CHECK_REGIONS_H

#include "backend/shuffle/check/shadow.h"
#include "base/list.h"

#include <stdatomic.h>

typedef enum region_kind {
  REGION_DEVICE, /* cx_alloc */
  REGION_PINNED, /* cx_alloc_host */
  REGION_HEAP    /* a kernel's malloc */
} region_kind;

typedef struct region {
  region_kind kind;
  char *begin, *data;
  size_t bytes;
  size_t guard_bytes; /* on each side, and no other region's */
  shadow shadow;      /* for the holder of the checks' lock */
  atomic_bool was_opened;
  list_link in_device_regions;
} region;

/* Returns its `begin`, or NULL. bytes > 0. */
void *region_create(region_kind kind, size_t bytes);
void region_destroy(const void *begin);

/* The region that `p` is in or beside, or NULL. */
region *region_near(const void *p);

/* It grows whenever a region goes, or gets other cells. */
extern atomic_ulong regions_version;

/* Between these the host can touch all device memory, as a foreign function must. They nest. */
bool regions_open(void);
void regions_close(void);

/* Whether these bytes may have been written where no check could see it. */
bool may_be_written_unseen(const region *r, size_t offset, size_t bytes);

#endif
