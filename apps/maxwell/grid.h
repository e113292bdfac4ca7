/* The fields and materials of a two-dimensional Yee grid, on the host or on a scheduler.
 *
 * The domain is the periodic unit square, in units where vacuum has permittivity and permeability 1. Cell (row, col)
 * is element row * size + col, and y grows with the row. Ez lies at the cell's centre, Hx half a cell above it and Hy
 * half a cell to its right; both are half a time step older than Ez. */
#ifndef APPS_MAXWELL_GRID_H
#define APPS_MAXWELL_GRID_H

#include <cexec/cexec.h>

/** The time step over the cell's width. The scheme is stable up to the square root of 1/2. */
#define MAXWELL_COURANT 0.5

enum {
  MAXWELL_MOST_SIZE = 1 << 20,
  MAXWELL_BYTES_PER_CELL = 48, /**< one step reads nine floats and writes three */
};

typedef struct maxwell_grid {
  int64_t size;
  int64_t first_row, rows; /**< the rows that it holds, which wrap round; 0 and `size` in a whole grid */
  float *ez, *hx, *hy;
  float *ez_decay, *ez_gain, *h_gain; /**< the material, as the coefficients of the two updates */
} maxwell_grid;

typedef struct maxwell_material {
  double permittivity, permeability; /**< at least 1 */
  double conductivity;
} maxwell_material;

/** A host grid of size x size cells of vacuum, with no field; or some of its rows. */
cx_status maxwell_grid_create(maxwell_grid *host, int64_t size, cx_error *err);
cx_status maxwell_grid_create_rows(maxwell_grid *host, int64_t size, int64_t first_row, int64_t rows, cx_error *err);
void maxwell_grid_destroy(maxwell_grid *host);

void maxwell_set_material(maxwell_grid *host, int64_t cell, maxwell_material material);
double maxwell_permittivity(const maxwell_grid *host, int64_t cell);

/** Copies a host grid into the scheduler's memory, and waits. */
cx_status maxwell_upload(cx_scheduler *scheduler, const maxwell_grid *host, maxwell_grid *device, cx_error *err);
void maxwell_release(maxwell_grid *device);

/** Copies Ez, Hx and Hy between grids of one shape, wherever they lie. Passes. */
cx_sender *maxwell_copy_fields(maxwell_grid *to, const maxwell_grid *from);

#endif
