#include "subjects/cholesky.h"

#include <stdlib.h>

typedef struct task_list {
  tiled_matrix matrix;
  tile_task *tasks;
  size_t count;
  size_t *last_writer; /* of each tile */
} task_list;

static const double *follow(task_list *list, tile_task *task, int64_t i, int64_t j) {
  const size_t writer = list->last_writer[i * list->matrix.tiles + j];
  if (task->after_count == 0 || task->after[task->after_count - 1] != writer) task->after[task->after_count++] = writer;
  return tile_at(list->matrix, i, j);
}

/* In round k, the task changes tile (i, j). */
static void add_task(task_list *list, tile_job job, int64_t k, int64_t i, int64_t j) {
  tile_task task = {.job = job, .c = tile_at(list->matrix, i, j)};
  if (job != FACTOR_TILE) task.a = follow(list, &task, job == SOLVE_TILE ? k : i, k);
  if (job == UPDATE_TILE) task.b = follow(list, &task, j, k);
  if (k > 0) follow(list, &task, i, j);
  list->last_writer[i * list->matrix.tiles + j] = list->count;
  list->tasks[list->count++] = task;
}

tile_task *list_tile_tasks(tiled_matrix a) {
  size_t *last_writer = calloc((size_t)(a.tiles * a.tiles), sizeof *last_writer);
  task_list list = {a, last_writer ? calloc(task_count(a), sizeof(tile_task)) : NULL, 0, last_writer};
  for (int64_t k = 0; list.tasks && k < a.tiles; ++k) {
    add_task(&list, FACTOR_TILE, k, k, k);
    for (int64_t i = k + 1; i < a.tiles; ++i) add_task(&list, SOLVE_TILE, k, i, k);
    for (int64_t i = k + 1; i < a.tiles; ++i)
      for (int64_t j = k + 1; j <= i; ++j) add_task(&list, UPDATE_TILE, k, i, j);
  }
  free(last_writer);
  return list.tasks;
}

cx_sender *cholesky_dag(tiled_matrix a, make_tile_step *make) {
  const size_t n = task_count(a);
  tile_task *tasks = list_tile_tasks(a);
  cx_sender **steps = calloc(n, sizeof(cx_sender *));
  cx_edge *edges = calloc(3 * n, sizeof *edges);
  const bool has_room = tasks && steps && edges;
  size_t m = 0;
  for (size_t k = 0; has_room && k < n; ++k) {
    steps[k] = make(a, &tasks[k]);
    for (size_t e = 0; e < tasks[k].after_count; ++e) edges[m++] = (cx_edge){tasks[k].after[e], k};
  }
  cx_sender *all = has_room ? cx_dag(steps, n, edges, m) : NULL;
  free(tasks);
  free((void *)steps);
  free(edges);
  return all;
}

cx_sender *cholesky_pipe(tiled_matrix a, make_tile_step *make) {
  tile_task *tasks = list_tile_tasks(a);
  cx_sender *all = tasks ? cx_pass() : NULL;
  for (size_t k = 0; tasks && k < task_count(a); ++k) all = cx_pipe(all, make(a, &tasks[k]));
  free(tasks);
  return all;
}
