/* Bytes that grow at the end, for generated source and kernel parameters; and digests of them. */
#ifndef CEXEC_CUDA_BUFFER_H
#define CEXEC_CUDA_BUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zero is empty. Without memory it sets `failed` and stops growing, so one check at the end is enough. */
typedef struct buffer {
  char *data; /* followed by a zero byte, once anything was added */
  size_t size, capacity;
  bool failed;
} buffer;

/* Adds `bytes` zeros, and returns them or NULL. */
char *buffer_extend(buffer *b, size_t bytes);
void buffer_add(buffer *b, const void *data, size_t bytes);
void buffer_add_text(buffer *b, const char *text);
void buffer_print(buffer *b, const char *format, ...) __attribute__((format(printf, 2, 3)));
void buffer_free(buffer *b);

/* 128-bit FNV-1a. It tells accidents apart; it does not resist an attacker. */
typedef struct digest {
  uint64_t low, high;
} digest;

#define EMPTY_DIGEST ((digest){0x62b821756295c58d, 0x6c62272e07bb0142})

digest digest_add(digest d, const void *data, size_t bytes);

/* With its terminator, so that neighbours cannot run together. */
digest digest_add_text(digest d, const char *text);

static inline bool digests_equal(digest a, digest b) { return a.low == b.low && a.high == b.high; }

#endif
