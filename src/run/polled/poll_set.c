#include "run/polled/poll_set.h"

enum { AGE_BITS_PER_GROUP = 4 };

static void insert(poll_queue *q, poll_entry *entry, poll_entry *previous, poll_entry *next) {
  entry->queue = q;
  entry->previous = previous;
  entry->next = next;
  *(previous ? &previous->next : &q->first) = entry;
  *(next ? &next->previous : &q->last) = entry;
}

void poll_queue_push(poll_queue *q, poll_entry *entry) { insert(q, entry, q->last, NULL); }

void poll_queue_remove(poll_entry *entry) {
  *(entry->previous ? &entry->previous->next : &entry->queue->first) = entry->next;
  *(entry->next ? &entry->next->previous : &entry->queue->last) = entry->previous;
}

static void queue_by_age(poll_set *set, poll_entry *entry) {
  size_t group = 0;
  for (uint64_t age = set->clock - entry->born; (age >>= AGE_BITS_PER_GROUP) > 0 && group + 1 < POLL_AGE_GROUPS;)
    ++group;
  poll_queue_push(&set->by_age[group], entry);
}

void poll_set_add(poll_set *set, poll_entry *entry) {
  *entry = (poll_entry){.earlier = set->latest, .born = ++set->clock};
  if (set->latest) set->latest->later = entry;
  set->latest = entry;
  queue_by_age(set, entry);
}

static void test_next(poll_set *set, poll_entry *entry) {
  if (!entry) return;
  entry->born = ++set->clock;
  entry->tested_in = 0;
  poll_queue_remove(entry);
  insert(set->by_age, entry, NULL, set->by_age->first);
}

void poll_set_renew(poll_set *set, poll_entry *entry) {
  entry->born = ++set->clock;
  poll_queue_remove(entry);
  queue_by_age(set, entry);
  test_next(set, entry->later);
}

void poll_set_remove(poll_set *set, poll_entry *entry) {
  poll_queue_remove(entry);
  if (entry->earlier) entry->earlier->later = entry->later;
  *(entry->later ? &entry->later->earlier : &set->latest) = entry->earlier;
  test_next(set, entry->later);
}

/* The youngest come last, since the others add to them. */
void poll_set_poll(poll_set *set, size_t misses, bool (*test)(poll_entry *)) {
  ++set->polls;
  for (size_t group = POLL_AGE_GROUPS; group > 0; --group) {
    const poll_queue *q = &set->by_age[group - 1];
    for (size_t missed = 0; missed < misses && q->first && q->first->tested_in != set->polls;) {
      poll_entry *entry = q->first;
      entry->tested_in = set->polls;
      poll_queue_remove(entry);
      queue_by_age(set, entry);
      missed += !test(entry);
    }
  }
}
