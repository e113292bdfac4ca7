/* Something that a higher layer works out once about an object, such as a file's parsed tree, and leaves with it. */
#ifndef CEXEC_BASE_ATTACHMENT_H
#define CEXEC_BASE_ATTACHMENT_H

#include <stdatomic.h>
#include <stddef.h>

/* A member of the attached data. */
typedef struct attachment {
  /* Called once, on any thread. It only frees: the program's text and other attachments may be gone already. */
  void (*destroy)(struct attachment *self);
} attachment;

/* NULL until the first attachment_publish. */
typedef _Atomic(attachment *) attachment_slot;

static inline attachment *attachment_get(attachment_slot *slot) {
  return atomic_load_explicit(slot, memory_order_acquire);
}

/* Takes `made`, and returns what the slot then holds. If another thread came first, `made` is destroyed. */
static inline attachment *attachment_publish(attachment_slot *slot, attachment *made) {
  attachment *first = NULL;
  if (atomic_compare_exchange_strong(slot, &first, made)) return made;
  made->destroy(made);
  return first;
}

static inline void attachment_release(attachment_slot *slot) {
  attachment *held = atomic_exchange(slot, NULL);
  if (held) held->destroy(held);
}

#endif
