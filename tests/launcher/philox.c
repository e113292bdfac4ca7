#include "emitted.h"

#if __has_include(<Random123/philox.h>)
#include <Random123/philox.h>

CX_FOR_KERNEL(draw, (i), ((uint64_t *, out), (uint64_t, bits)), {
  const uint32_t half = (uint32_t)bits;
  const philox4x32_ctr_t counter = {{half, half, half, half}};
  const philox4x32_key_t key = {{half, half}};
  out[i] = philox4x32(counter, key).v[i];
  const philox4x64_ctr_t wide_counter = {{bits, bits, bits, bits}};
  const philox4x64_key_t wide_key = {{bits, bits}};
  out[4 + i] = philox4x64(wide_counter, wide_key).v[i];
})

/* The known answers that Random123 publishes, for a counter and a key of all ones. */
TEST_ON(philox_gives_its_known_answers, ON_EMITTED) {
  static const uint64_t known[] = {0x408f276d,         0x41c83b0e,         0xa20bc7c6,         0x6d5451fd,
                                   0x87b092c3013fe90b, 0x438c3c67be8d0224, 0x9cc7d7c69cd777b6, 0xa09caebf594f0ba0};
  uint64_t *out = pinned_bytes(s, sizeof known);
  CHECK_RUN(s, CX_FOR(draw, cx_range1(4), .out = out, .bits = UINT64_MAX));
  for (int k = 0; k < 8; ++k) CHECK_EQ(out[k], known[k]);
}

TEST(philox_compiles_for_a_gpu) { check_compiles(CX_FOR(draw, cx_range1(4), .out = NULL, .bits = 0)); }
#else
TEST(philox) { test_skip("Random123 is not installed"); }
#endif
