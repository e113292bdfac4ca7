/* A bounded table of totals by name, for sinks. All zero is empty. */
#ifndef CEXEC_TRACE_NAMES_H
#define CEXEC_TRACE_NAMES_H

#include <stddef.h>
#include <stdint.h>

enum { MOST_NAMES = 4096 };

typedef struct name_entry {
  int kind;
  const char *name;
  size_t number; /* from 1, in order of arrival */
  uint64_t calls;
  int64_t nanoseconds;
} name_entry;

typedef struct name_table {
  void *tree, *parents_tree;
  size_t count;
  name_entry *entries[MOST_NAMES];
} name_table;

/* Adds the entry if it is new. NULL if there is no room for that. */
name_entry *name_table_find(name_table *table, int kind, const char *name);

void name_table_clear(name_table *table);

/* In the child of a fork. Another thread of the parent may have been changing the tree, so it is only put aside. */
void name_table_restart(name_table *table);

#endif
