#include "jit/digest.h"

#include <string.h>

__extension__ typedef unsigned __int128 wide;

/* No two states, and no two words, give the same result. The product carries each bit upwards, and the shift brings
 * them down again. The multiplier is that of the PCG generators. */
static wide with_word(wide state, uint64_t word) {
  state = (state ^ word) * ((wide)0x2360ed051fc65da4 << 64 | 0x4385df649fccf645);
  return state ^ state >> 64;
}

static uint64_t word_at(const void *data, size_t at) {
  uint64_t word;
  memcpy(&word, (const char *)data + at, sizeof word);
  return word;
}

/* Each word waits for the product before it, so a long text is taken in several chains side by side. */
enum { CHAINS = 3, ROW_BYTES = CHAINS * sizeof(uint64_t), MIN_CHAINED_BYTES = 256 };

static wide with_rows(wide state, const void *data, size_t bytes) {
  wide chains[CHAINS] = {state, with_word(state, 1), with_word(state, 2)};
  for (size_t at = 0; at < bytes; at += ROW_BYTES) {
#pragma GCC unroll 3
    for (size_t k = 0; k < CHAINS; ++k) chains[k] = with_word(chains[k], word_at(data, at + k * sizeof(uint64_t)));
  }
  state = chains[0];
#pragma GCC unroll 2
  for (size_t k = 1; k < CHAINS; ++k) state = with_word(with_word(state, (uint64_t)chains[k]), chains[k] >> 64);
  return state;
}

digest digest_add(digest d, const void *data, size_t bytes) {
  wide state = (wide)d.high << 64 | d.low;
  uint64_t word = 0;
  size_t at = bytes < MIN_CHAINED_BYTES ? 0 : bytes - bytes % ROW_BYTES;
  if (at) state = with_rows(state, data, at);
  for (; bytes - at >= sizeof word; at += sizeof word) state = with_word(state, word_at(data, at));
  for (; at < bytes; ++at) word = word << 8 | ((const unsigned char *)data)[at];
  state = with_word(with_word(state, word), bytes);
  return (digest){(uint64_t)state, (uint64_t)(state >> 64)};
}

digest digest_add_text(digest d, const char *text) { return digest_add(d, text, strlen(text)); }
