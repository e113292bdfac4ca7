#include "trace/names.h"

#include "base/heap.h"

#include <search.h>
#include <string.h>

static int compare(const void *left, const void *right) {
  const name_entry *a = left;
  const name_entry *b = right;
  return a->kind != b->kind ? a->kind - b->kind : strcmp(a->name, b->name);
}

name_entry *name_table_find(name_table *table, int kind, const char *name) {
  name_entry **found = tfind(&(name_entry){.kind = kind, .name = name}, &table->tree, compare);
  if (found) return *found;
  const size_t bytes = strlen(name) + 1;
  name_entry *added = table->count < MOST_NAMES ? heap_alloc(sizeof *added + bytes) : NULL;
  if (!added) return NULL;
  *added = (name_entry){.kind = kind, .name = memcpy(added + 1, name, bytes), .number = table->count + 1};
  if (tsearch(added, &table->tree, compare)) return table->entries[table->count++] = added;
  heap_free(added);
  return NULL;
}

void name_table_clear(name_table *table) {
  tdestroy(table->tree, heap_free);
  table->tree = NULL;
  table->count = 0;
}

void name_table_restart(name_table *table) {
  if (table->tree) table->parents_tree = table->tree;
  table->tree = NULL;
  table->count = 0;
}
