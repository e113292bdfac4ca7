/* Digests, which name generated code and check the entries of the cache. */
#ifndef CEXEC_JIT_DIGEST_H
#define CEXEC_JIT_DIGEST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A hash of 128 bits. It tells accidents apart; it does not resist an attacker. */
typedef struct digest {
  uint64_t low, high;
} digest;

#define EMPTY_DIGEST ((digest){0x62b821756295c58d, 0x6c62272e07bb0142})

/* Bytes that are added in two parts give another digest than in one. */
digest digest_add(digest d, const void *data, size_t bytes);
digest digest_add_text(digest d, const char *text);

static inline bool digests_equal(digest a, digest b) { return a.low == b.low && a.high == b.high; }

#endif
