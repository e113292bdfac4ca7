#include "jit/digest.h"

#include <string.h>

__extension__ typedef unsigned __int128 wide;

/* No two states, and no two words, give the same result. The product carries each bit upwards, and the shift brings
 * them down again. The multiplier is that of the PCG generators. */
static wide with_word(wide state, uint64_t word) {
  state = (state ^ word) * ((wide)0x2360ed051fc65da4 << 64 | 0x4385df649fccf645);
  return state ^ state >> 64;
}

digest digest_add(digest d, const void *data, size_t bytes) {
  wide state = (wide)d.high << 64 | d.low;
  uint64_t word = 0;
  size_t at = 0;
  for (; bytes - at >= sizeof word; at += sizeof word) {
    memcpy(&word, (const char *)data + at, sizeof word);
    state = with_word(state, word);
  }
  for (word = 0; at < bytes; ++at) word = word << 8 | ((const unsigned char *)data)[at];
  state = with_word(with_word(state, word), bytes);
  return (digest){(uint64_t)state, (uint64_t)(state >> 64)};
}

digest digest_add_text(digest d, const char *text) { return digest_add(d, text, strlen(text)); }
