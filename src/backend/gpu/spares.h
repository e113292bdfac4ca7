/* Idle queues or events, which are reused, since making one takes longer than a small pipeline. All zero is empty.
 * Callable from any thread. */
#ifndef CEXEC_GPU_SPARES_H
#define CEXEC_GPU_SPARES_H

#include "base/system.h"

enum { MAX_SPARE_HANDLES = 64 };

typedef struct spare_handles {
  mutex lock;
  void *at[MAX_SPARE_HANDLES];
  size_t count;
} spare_handles;

/* NULL if there is none. */
static inline void *take_spare(spare_handles *spares) {
  mutex_lock(&spares->lock);
  void *handle = spares->count ? spares->at[--spares->count] : NULL;
  mutex_unlock(&spares->lock);
  return handle;
}

/* False if there is no room. */
static inline bool keep_spare(spare_handles *spares, void *handle) {
  mutex_lock(&spares->lock);
  const bool fits = spares->count < MAX_SPARE_HANDLES;
  if (fits) spares->at[spares->count++] = handle;
  mutex_unlock(&spares->lock);
  return fits;
}

#endif
