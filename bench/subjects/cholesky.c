#include "subjects/cholesky.h"

#include <math.h>
#include <stdlib.h>

static double dot(int64_t n, const double *a, const double *b) {
  double sum = 0;
  for (int64_t k = 0; k < n; ++k) sum += a[k] * b[k];
  return sum;
}

__attribute__((noinline)) void factor_tile(int64_t side, double *a) {
  for (int64_t i = 0; i < side; ++i)
    for (int64_t j = 0; j <= i; ++j) {
      const double rest = a[i * side + j] - dot(j, a + i * side, a + j * side);
      a[i * side + j] = i == j ? sqrt(rest) : rest / a[j * side + j];
    }
}

__attribute__((noinline)) void solve_tile(int64_t side, const double *l, double *a) {
  for (int64_t i = 0; i < side; ++i)
    for (int64_t j = 0; j < side; ++j)
      a[i * side + j] = (a[i * side + j] - dot(j, a + i * side, l + j * side)) / l[j * side + j];
}

__attribute__((noinline)) void update_tile(int64_t side, const double *a, const double *b, double *c) {
  for (int64_t i = 0; i < side; ++i)
    for (int64_t j = 0; j < side; ++j) c[i * side + j] -= dot(side, a + i * side, b + j * side);
}

CX_THEN_KERNEL(factor, ((int64_t, side), (double *, a)), { factor_tile(side, a); })
CX_THEN_KERNEL(solve, ((int64_t, side), (const double *, l), (double *, a)), { solve_tile(side, l, a); })
CX_THEN_KERNEL(update, ((int64_t, side), (const double *, a), (const double *, b), (double *, c)),
               { update_tile(side, a, b, c); })

typedef struct graph {
  int64_t tiles;
  cx_sender **steps;
  cx_edge *edges;
  size_t *last_writer; /* of each tile */
  size_t n, m;
} graph;

static void follow(graph *g, int64_t i, int64_t j) {
  g->edges[g->m++] = (cx_edge){g->last_writer[i * g->tiles + j], g->n};
}

static void add_step(graph *g, int64_t round, int64_t i, int64_t j, cx_sender *work) {
  if (round > 0) follow(g, i, j);
  g->last_writer[i * g->tiles + j] = g->n;
  g->steps[g->n++] = work;
}

static void add_round(graph *g, tiled_matrix a, int64_t k) {
  add_step(g, k, k, k, CX_THEN(factor, .side = a.side, .a = tile_at(a, k, k)));
  for (int64_t i = k + 1; i < a.tiles; ++i) {
    follow(g, k, k);
    add_step(g, k, i, k, CX_THEN(solve, .side = a.side, .l = tile_at(a, k, k), .a = tile_at(a, i, k)));
    for (int64_t j = k + 1; j <= i; ++j) {
      follow(g, i, k);
      follow(g, j, k);
      add_step(g, k, i, j,
               CX_THEN(update, .side = a.side, .a = tile_at(a, i, k), .b = tile_at(a, j, k), .c = tile_at(a, i, j)));
    }
  }
}

cx_sender *cholesky_dag(tiled_matrix a) {
  const size_t tiles = (size_t)a.tiles, steps = tiles * (tiles + 1) * (tiles + 2) / 6;
  graph g = {.tiles = a.tiles,
             .steps = calloc(steps, sizeof(cx_sender *)),
             .edges = calloc(3 * steps, sizeof(cx_edge)),
             .last_writer = calloc(tiles * tiles, sizeof(size_t))};
  const bool has_room = g.steps && g.edges && g.last_writer;
  for (int64_t k = 0; has_room && k < a.tiles; ++k) add_round(&g, a, k);
  cx_sender *all = has_room ? cx_dag(g.steps, g.n, g.edges, g.m) : NULL;
  free((void *)g.steps);
  free(g.edges);
  free(g.last_writer);
  return all;
}
