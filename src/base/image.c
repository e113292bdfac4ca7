#include "base/image.h"

#include "base/system.h"

#include <dlfcn.h>
#include <link.h>

static mutex lock;
static image_object *objects;
static unsigned long long unloads_seen;
static unsigned long long objects_freed;

void image_keep_loaded(const void *address) {
  Dl_info symbol;
  struct link_map *image = NULL;
  /* The program itself has no name, and cannot be unloaded. */
  if (dladdr1(address, &symbol, (void **)&image, RTLD_DL_LINKMAP) && *image->l_name)
    dlopen(image->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

/* Threads, thread-exit destructors and signal handlers point into the library, which may be part of a plugin. */
__attribute__((constructor(101))) static void set_up(void) {
  image_keep_loaded(&lock);
  mutex_guard_fork(&lock);
}

typedef struct extent_search {
  uintptr_t address;
  image_extent found;
} extent_search;

/* Constants that hold pointers are in the part that is made read-only after relocation, if the linker made one. */
static int measure_if_within(struct dl_phdr_info *image, size_t size, void *user) {
  (void)size;
  extent_search *search = user;
  image_extent e = {.begin = UINTPTR_MAX};
  bool has_relro = false;
  for (const ElfW(Phdr) *part = image->dlpi_phdr; part < image->dlpi_phdr + image->dlpi_phnum; ++part) {
    if (part->p_type != PT_LOAD && part->p_type != PT_GNU_RELRO) continue;
    const uintptr_t begin = image->dlpi_addr + part->p_vaddr, end = begin + part->p_memsz;
    has_relro |= part->p_type == PT_GNU_RELRO;
    if (begin < e.begin) e.begin = begin;
    if (end > e.end) e.end = end;
    if (end > e.end_of_constants && (part->p_type == PT_GNU_RELRO || !(part->p_flags & PF_W))) e.end_of_constants = end;
  }
  if (!has_relro) e.end_of_constants = e.end;
  if (search->address && (search->address < e.begin || search->address >= e.end)) return 0;
  search->found = e;
  return 1;
}

/* The loader lists the program first. */
image_extent image_extent_at(const void *address) {
  extent_search search = {.address = (uintptr_t)address};
  dl_iterate_phdr(measure_if_within, &search);
  return search.found;
}

typedef struct anchor_search {
  const image_anchor *anchor;
  const void *value;
} anchor_search;

/* The loader unmaps nothing during this call. The word may by now be anything of another plugin's, which the
 * sanitizers would object to. */
__attribute__((no_sanitize("address", "thread"))) static int read_if_within(struct dl_phdr_info *image, size_t size,
                                                                            void *user) {
  (void)size;
  anchor_search *search = user;
  for (int k = 0; k < image->dlpi_phnum; ++k) {
    const ElfW(Phdr) *part = &image->dlpi_phdr[k];
    const uintptr_t offset = (uintptr_t)search->anchor - (image->dlpi_addr + part->p_vaddr);
    if (part->p_type != PT_LOAD || !(part->p_flags & PF_W) || offset >= part->p_memsz) continue;
    search->value = *(const void *const *)search->anchor;
    return 1;
  }
  return 0;
}

static bool is_anchored_in_an_image(const image_object *object) {
  anchor_search search = {object->anchor, NULL};
  dl_iterate_phdr(read_if_within, &search);
  return search.value == object;
}

static int count_unloads(struct dl_phdr_info *image, size_t size, void *count) {
  (void)size;
  *(unsigned long long *)count = image->dlpi_subs;
  return 1;
}

static void free_the_unloaded(void) {
  unsigned long long unloads = 0;
  dl_iterate_phdr(count_unloads, &unloads);
  if (unloads == unloads_seen) return;
  unloads_seen = unloads;
  for (image_object **link = &objects, *object; (object = *link);) {
    if (object->is_permanent || is_anchored_in_an_image(object)) {
      link = &object->next;
    } else {
      *link = object->next;
      ++objects_freed;
      object->destroy(object);
    }
  }
}

unsigned long long image_free_the_unloaded(void) {
  mutex_lock(&lock);
  free_the_unloaded();
  const unsigned long long freed = objects_freed;
  mutex_unlock(&lock);
  return freed;
}

image_object *image_object_publish(image_anchor *anchor, image_object *made) {
  mutex_lock(&lock);
  image_object *first = image_object_at(anchor);
  if (!first) {
    free_the_unloaded();
    made->anchor = anchor;
    made->next = objects;
    objects = made;
    atomic_store_explicit(anchor, made, memory_order_release);
    made->is_permanent = !is_anchored_in_an_image(made);
  }
  mutex_unlock(&lock);
  if (first) made->destroy(made);
  return first ? first : made;
}
