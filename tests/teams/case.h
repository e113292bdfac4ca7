/* Kernels with CX_EACH loops that all take the same arguments, so that one test can run them in every way. */
#ifndef TESTS_TEAMS_CASE_H
#define TESTS_TEAMS_CASE_H

#include <cexec/cexec.h>

/* Iteration i has the CELLS words at `mine`, which start as noise. All may read `in`, which has as many, and all may
 * update `common` atomically. `n` is 37. */
enum { CELLS = 256, COMMON_CELLS = 4 };

typedef struct team_case {
  const char *name;
  cx_sender *(*make)(cx_range range, const uint32_t *in, uint32_t *out, uint32_t *common);
  const char *obstacle; /* NULL, or part of the reason why it has no teams */
  bool is_generated;
  struct team_case *next;
} team_case;

void add_team_case(team_case *c);

#define TEAM_CASE_(name, obstacle, is_generated, ...)                                                      \
  CX_REDUCE_KERNEL(name, (i), ((int, n), (const uint32_t *, in), (uint32_t *, out), (uint32_t *, common)), \
                   ((uint32_t, total, CX_SUM), (uint32_t, most, CX_MAX)), {                                \
                     uint32_t *mine = out + 256 * i;                                                       \
                     __VA_ARGS__                                                                           \
                   })                                                                                      \
  static cx_sender *make_##name(cx_range range, const uint32_t *in, uint32_t *out, uint32_t *common) {     \
    return CX_REDUCE(name, range, .n = 37, .in = in, .out = out, .common = common);                        \
  }                                                                                                        \
  __attribute__((constructor)) static void add_##name(void) {                                              \
    static team_case c = {#name, make_##name, obstacle, is_generated, NULL};                               \
    add_team_case(&c);                                                                                     \
  }

#define TEAM_CASE(name, ...) TEAM_CASE_(name, NULL, false, __VA_ARGS__)
#define TEAM_CASE_WITH_OBSTACLE(name, obstacle, ...) TEAM_CASE_(name, obstacle, false, __VA_ARGS__)
#define GENERATED_TEAM_CASE(name, ...) TEAM_CASE_(name, NULL, true, __VA_ARGS__)

#endif
