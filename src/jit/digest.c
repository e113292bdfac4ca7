#include "jit/digest.h"

#include <string.h>

digest digest_add(digest d, const void *data, size_t bytes) {
  __extension__ typedef unsigned __int128 wide;
  const wide prime = (wide)1 << 88 | 0x13b;
  wide state = (wide)d.high << 64 | d.low;
  for (size_t at = 0; at < bytes; ++at) state = (state ^ ((const unsigned char *)data)[at]) * prime;
  return (digest){(uint64_t)state, (uint64_t)(state >> 64)};
}

digest digest_add_text(digest d, const char *text) { return digest_add(d, text, strlen(text) + 1); }
