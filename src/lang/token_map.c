#include "lang/token_map.h"

typedef struct name_slot {
  token name;
  void *entry; /* NULL if the slot is free */
} name_slot;

enum { FIRST_CAPACITY = 64 };

static name_slot *slot_for(const token_map *table, token name) {
  uint64_t hash = 0xcbf29ce484222325;
  for (size_t k = 0; k < name.length; ++k) hash = (hash ^ (unsigned char)name.text[k]) * 0x100000001b3;
  for (size_t at = hash ^ hash >> 32;; ++at) {
    name_slot *slot = &table->slots[at & (table->capacity - 1)];
    if (!slot->entry || tokens_equal(slot->name, name)) return slot;
  }
}

void *token_map_find(const token_map *table, token name) {
  return table->capacity ? slot_for(table, name)->entry : NULL;
}

static void grow(job *j, token_map *table) {
  const token_map old = *table;
  table->capacity = old.capacity ? 4 * old.capacity : FIRST_CAPACITY;
  table->slots = job_alloc(j, table->capacity * sizeof *table->slots);
  for (size_t k = 0; k < old.capacity; ++k)
    if (old.slots[k].entry) *slot_for(table, old.slots[k].name) = old.slots[k];
}

void *token_map_enter(job *j, token_map *table, token name, size_t bytes) {
  if (2 * table->count >= table->capacity) grow(j, table);
  name_slot *slot = slot_for(table, name);
  if (!slot->entry) {
    *slot = (name_slot){name, job_alloc(j, bytes)};
    ++table->count;
  }
  return slot->entry;
}
