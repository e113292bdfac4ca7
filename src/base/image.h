/* Objects that last as long as an image: the program, or a plugin that it has loaded.
 *
 * Such an object is found through its anchor, a word in the image that starts as zero. A plugin that is loaded where
 * another was has new anchors, so it never finds the other's objects. Nothing tells the library that a plugin has gone,
 * so each new object first frees those whose anchor is unmapped or no longer points to them. */
#ifndef CEXEC_BASE_IMAGE_H
#define CEXEC_BASE_IMAGE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef _Atomic(struct image_object *) image_anchor;

/* A member of the object. Its maker sets `destroy`, which only frees, since the image has gone. */
typedef struct image_object {
  void (*destroy)(struct image_object *self);
  struct image_object *next;
  image_anchor *anchor;
  bool is_permanent; /* the loader does not know the anchor's memory, so its end cannot be seen */
} image_object;

static inline image_object *image_object_at(image_anchor *anchor) {
  return atomic_load_explicit(anchor, memory_order_acquire);
}

/* Takes `made`, and returns what the anchor then points to. If another thread came first, `made` is destroyed. */
image_object *image_object_publish(image_anchor *anchor, image_object *made);

/* Frees the objects of unloaded plugins now. Returns how many have ever been freed, which thus grows before a new
 * object can take the address of one. */
unsigned long long image_free_the_unloaded(void);

/* Makes dlclose leave the image that holds `address`, a static variable, in memory. */
void image_keep_loaded(const void *address);

/* Where an image's static objects and functions lie. Those that are const end before the variables do. */
typedef struct image_extent {
  uintptr_t begin, end_of_constants, end;
} image_extent;

/* Of the image that holds `address`, or of the program for NULL. All zero if there is none. */
image_extent image_extent_at(const void *address);

#endif
