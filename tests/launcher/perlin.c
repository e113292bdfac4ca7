#include "emitted.h"

#if __has_include(<stb/stb_perlin.h>)
#define STB_PERLIN_IMPLEMENTATION
#include <stb/stb_perlin.h>

enum { POINTS = 100 };

static float terrain(int64_t i) {
  const float x = 0.37F * (float)i, y = 5 - 0.11F * (float)i, z = 0.5F;
  return stb_perlin_noise3_seed(x, y, z, 0, 0, 16, (int)i) + stb_perlin_ridge_noise3(x, y, z, 2, 0.5F, 1, 4) +
         stb_perlin_turbulence_noise3(x, y, z, 2, 0.5F, 3) + stb_perlin_noise3_wrap_nonpow2(x, y, z, 5, 7, 0, 9);
}

CX_FOR_KERNEL(survey, (i), ((float *, heights)), { heights[i] = terrain(i); })

TEST_ON(perlin_noise_has_the_hosts_bits, ON_EMITTED) {
  float *heights = pinned_bytes(s, POINTS * sizeof *heights);
  CHECK_RUN(s, CX_FOR(survey, cx_range1(POINTS), .heights = heights));
  for (int i = 0; i < POINTS; ++i) CHECK_EQ(heights[i], terrain(i));
  CHECK_NE(heights[1], heights[2]);
}

TEST(perlin_noise_compiles_for_a_gpu) { check_compiles(CX_FOR(survey, cx_range1(POINTS), .heights = NULL)); }
#else
TEST(perlin_noise) { test_skip("stb is not installed"); }
#endif
