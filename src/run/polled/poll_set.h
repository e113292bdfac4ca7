/* Chooses which waiting steps a poll tests, so that a poll costs little however many of them lie idle.
 *
 * An entry's age is the number of entries that have been added or renewed since it was. Entries of a similar age share
 * a queue, and each queue may hold 16 times as many as the one before. A poll takes a few from every queue in turn. So
 * a young entry is tested soon, and no entry is left out for good. Messages tend to end in the order in which
 * they began, so when an entry gets on, the one that was added after it becomes young again and is tested next.
 *
 * The caller's lock guards all of it. All zero is empty. */
#ifndef CEXEC_RUN_POLLED_POLL_SET_H
#define CEXEC_RUN_POLLED_POLL_SET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { POLL_AGE_GROUPS = 6 };

typedef struct poll_entry {
  struct poll_queue *queue;
  struct poll_entry *previous, *next; /* in that queue */
  struct poll_entry *earlier, *later; /* in the order in which they were added to a set */
  uint64_t born;                      /* the set's `clock` when it was last young */
  uint64_t tested_in;                 /* the number of a poll */
} poll_entry;

typedef struct poll_queue {
  poll_entry *first, *last;
} poll_queue;

typedef struct poll_set {
  poll_queue by_age[POLL_AGE_GROUPS];
  poll_entry *latest;
  uint64_t clock, polls;
} poll_set;

/* For entries that are in no set. */
void poll_queue_push(poll_queue *q, poll_entry *entry);
void poll_queue_remove(poll_entry *entry);

void poll_set_add(poll_set *set, poll_entry *entry);

/* The two ways for an entry to get on: it has begun a new wait, or it has ended. */
void poll_set_renew(poll_set *set, poll_entry *entry);
void poll_set_remove(poll_set *set, poll_entry *entry);

/* Tests entries until `misses` of each age group have not got on. `test` returns true if it renewed or removed its
 * entry. */
void poll_set_poll(poll_set *set, size_t misses, bool (*test)(poll_entry *));

#endif
