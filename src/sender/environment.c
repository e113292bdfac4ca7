#include "sender/environment.h"

#include "base/heap.h"
#include "sender/call.h"

cx_sender *cx_with(const void *key, void *pointer, cx_sender *body) {
  if (!key) return sender_broken(body, CX_ERR_INVALID, "cx_with: the key is NULL");
  return sender_create(SENDER_WITH, &body, 1, &(environment){key, pointer, NULL}, sizeof(environment));
}

void *cx_query(const cx_call *call, const void *key) {
  const environment *e = call ? call->environment : NULL;
  while (e && e->key != key) e = e->outer;
  return e ? e->value : NULL;
}

bool environment_copy(const environment *from, environment **copy) {
  size_t count = 0;
  for (const environment *e = from; e; e = e->outer) ++count;
  environment *to = *copy = count > 0 ? heap_alloc(count * sizeof *to) : NULL;
  for (; to && from; from = from->outer, ++to) *to = (environment){from->key, from->value, from->outer ? to + 1 : NULL};
  return !from;
}
