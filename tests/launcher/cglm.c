#include "emitted.h"

#if __has_include(<cglm/struct.h>)
#include <cglm/struct.h>

enum { POINTS = 20 };

static mat4 camera;

static vec4s seen(int64_t i) {
  const float t = (float)i;
  versor turn = {1, t, 2, -3};
  mat4 model, inverse;
  glm_quat_normalize(turn);
  glm_quat_mul(turn, (versor){0, 0.6F, 0, 0.8F}, turn);
  glm_quat_mat4(turn, model);
  glm_translate(model, (vec3){t, 2, 3});
  glm_scale(model, (vec3){2, 3, 4});
  glm_mat4_mul(camera, model, model);
  glm_mat4_inv(model, inverse);
  glm_mat4_transpose(inverse);
  vec4s point = {.x = 1, .y = -t, .z = glm_mat4_det(model), .w = 1};
  glm_mat4_mulv(inverse, point.raw, point.raw);
  return glms_vec4_maxv(glms_vec4_normalize(point), glms_vec4_negate(glms_vec4_one()));
}

CX_FOR_KERNEL(project, (i), ((vec4s *, points)), { points[i] = seen(i); })

TEST_ON(cglm_has_the_hosts_bits, ON_EMITTED) {
  glm_lookat((vec3){1, 2, 3}, GLM_VEC3_ZERO, GLM_YUP, camera);
  vec4s *points = pinned_bytes(s, POINTS * sizeof *points);
  CHECK_RUN(s, CX_FOR(project, cx_range1(POINTS), .points = points));
  for (int i = 0; i < POINTS; ++i) {
    CHECK_NEAR(glms_vec4_norm(points[i]), 1, 1e-5);
    for (int k = 0; k < 4; ++k) CHECK_EQ(points[i].raw[k], seen(i).raw[k]);
  }
}

TEST(cglm_compiles_for_a_gpu) { check_compiles(CX_FOR(project, cx_range1(POINTS), .points = NULL)); }
#else
TEST(cglm) { test_skip("cglm is not installed"); }
#endif
