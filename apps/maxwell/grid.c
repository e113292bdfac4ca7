#include "maxwell/grid.h"

#include "common/error.h"

#include <inttypes.h>
#include <stdlib.h>

enum { ARRAYS = 6 };

static float **array_of(maxwell_grid *grid, int k) {
  float **arrays[ARRAYS] = {&grid->ez, &grid->hx, &grid->hy, &grid->ez_decay, &grid->ez_gain, &grid->h_gain};
  return arrays[k];
}

static size_t array_bytes(const maxwell_grid *grid) { return (size_t)(grid->rows * grid->size) * sizeof(float); }

static void free_arrays(maxwell_grid *grid, void (*release)(void *)) {
  for (int k = 0; k < ARRAYS; ++k) release(*array_of(grid, k));
  *grid = (maxwell_grid){0};
}

/* In the scheduler's memory, or zeroed in the host's if that is NULL. */
static cx_status allocate_arrays(maxwell_grid *grid, const maxwell_grid *shape, cx_scheduler *scheduler,
                                 cx_error *err) {
  *grid = (maxwell_grid){.size = shape->size, .first_row = shape->first_row, .rows = shape->rows};
  size_t bytes = array_bytes(grid);
  for (int k = 0; k < ARRAYS; ++k) {
    float *block = scheduler ? cx_alloc(scheduler, bytes) : calloc(1, bytes);
    if (!block) {
      free_arrays(grid, scheduler ? cx_free : free);
      return FAIL(err, CX_ERR_NO_MEMORY, "%s has no memory for a grid of size %" PRId64 ", which needs %.3g GB",
                  scheduler ? cx_scheduler_name(scheduler) : "the host", shape->size, 1e-9 * ARRAYS * (double)bytes);
    }
    *array_of(grid, k) = block;
  }
  return CX_OK;
}

cx_status maxwell_grid_create(maxwell_grid *host, int64_t size, cx_error *err) {
  return maxwell_grid_create_rows(host, size, 0, size, err);
}

cx_status maxwell_grid_create_rows(maxwell_grid *host, int64_t size, int64_t first_row, int64_t rows, cx_error *err) {
  *host = (maxwell_grid){0};
  if (size < 1 || size > MAXWELL_MOST_SIZE)
    return FAIL(err, CX_ERR_LIMIT, "a grid has a size of 1 to %d, not %" PRId64, MAXWELL_MOST_SIZE, size);
  cx_status status =
      allocate_arrays(host, &(maxwell_grid){.size = size, .first_row = first_row, .rows = rows}, NULL, err);
  if (status != CX_OK) return status;
  for (int64_t cell = 0; cell < rows * size; ++cell) maxwell_set_material(host, cell, (maxwell_material){1, 1, 0});
  return CX_OK;
}

void maxwell_grid_destroy(maxwell_grid *host) { free_arrays(host, free); }

void maxwell_release(maxwell_grid *device) { free_arrays(device, cx_free); }

/* The conduction current uses the mean of the old and the new Ez, which is stable for any conductivity. */
void maxwell_set_material(maxwell_grid *host, int64_t cell, maxwell_material material) {
  double time_step = MAXWELL_COURANT / (double)host->size;
  double loss = material.conductivity * time_step / (2 * material.permittivity);
  host->ez_decay[cell] = (float)((1 - loss) / (1 + loss));
  host->ez_gain[cell] = (float)(MAXWELL_COURANT / (material.permittivity * (1 + loss)));
  host->h_gain[cell] = (float)(MAXWELL_COURANT / material.permeability);
}

double maxwell_permittivity(const maxwell_grid *host, int64_t cell) {
  return MAXWELL_COURANT * (1.0 + host->ez_decay[cell]) / (2.0 * host->ez_gain[cell]);
}

cx_status maxwell_upload(cx_scheduler *scheduler, const maxwell_grid *host, maxwell_grid *device, cx_error *err) {
  cx_status status = allocate_arrays(device, host, scheduler, err);
  if (status != CX_OK) return status;
  maxwell_grid from = *host;
  cx_sender *copies[ARRAYS];
  for (int k = 0; k < ARRAYS; ++k) copies[k] = cx_copy(*array_of(device, k), *array_of(&from, k), array_bytes(host));
  status = cx_run(scheduler, cx_pipe_n(copies, ARRAYS), err);
  if (status != CX_OK) maxwell_release(device);
  return status;
}

cx_sender *maxwell_copy_fields(maxwell_grid *to, const maxwell_grid *from) {
  size_t bytes = array_bytes(to);
  return cx_pipe(cx_copy(to->ez, from->ez, bytes), cx_copy(to->hx, from->hx, bytes), cx_copy(to->hy, from->hy, bytes));
}
