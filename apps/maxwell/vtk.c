#include "maxwell/vtk.h"

#include "common/error.h"
#include "common/output.h"

#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

typedef struct snapshot {
  const maxwell_grid *grid;
  int64_t step;
} snapshot;

typedef struct snapshot_name {
  char path[PATH_MAX + 1]; /* a name that was cut is too long for the system too */
} snapshot_name;

static snapshot_name name_of(const char *folder, int64_t step) {
  snapshot_name name;
  snprintf(name.path, sizeof name.path, "%s/maxwell_%06" PRId64 ".vtk", folder, step);
  return name;
}

/* Without `values`, the permittivity. */
static void write_scalars(FILE *out, const char *name, const maxwell_grid *grid, const float *values) {
  enum { BLOCK = 4096 };
  fprintf(out, "SCALARS %s float 1\nLOOKUP_TABLE default\n", name);
  int64_t cells = grid->size * grid->size;
  for (int64_t cell = 0; cell < cells;) {
    uint32_t block[BLOCK];
    size_t count = 0;
    for (; count < BLOCK && cell < cells; ++count, ++cell) {
      float value = values ? values[cell] : (float)maxwell_permittivity(grid, cell);
      memcpy(&block[count], &value, sizeof value);
      block[count] = htobe32(block[count]);
    }
    fwrite(block, sizeof *block, count, out);
  }
  fputc('\n', out);
}

static bool write_snapshot(FILE *out, const void *content) {
  const snapshot *s = content;
  const maxwell_grid *grid = s->grid;
  double width = 1 / (double)grid->size;
  fprintf(out, "# vtk DataFile Version 3.0\ncexec-maxwell, step %" PRId64 "\nBINARY\n", s->step);
  fprintf(out, "DATASET STRUCTURED_POINTS\nDIMENSIONS %" PRId64 " %" PRId64 " 1\n", grid->size, grid->size);
  fprintf(out, "ORIGIN %.17g %.17g 0\nSPACING %.17g %.17g %.17g\n", width / 2, width / 2, width, width, width);
  fprintf(out, "POINT_DATA %" PRId64 "\n", grid->size * grid->size);
  write_scalars(out, "Ez", grid, grid->ez);
  write_scalars(out, "Hx", grid, grid->hx);
  write_scalars(out, "Hy", grid, grid->hy);
  write_scalars(out, "permittivity", grid, NULL);
  return true;
}

cx_status vtk_prepare(const char *folder, cx_error *err) {
  if (mkdir(folder, ACCESSPERMS) != 0 && errno != EEXIST)
    return FAIL(err, ERR_SYSTEM, "cannot make the folder %s: %s", folder, strerror(errno));
  snapshot_name first = name_of(folder, 0);
  return output_check(first.path, err);
}

cx_status vtk_write(const char *folder, const maxwell_grid *host, int64_t step, cx_error *err) {
  snapshot_name name = name_of(folder, step);
  return output_write(name.path, write_snapshot, &(snapshot){host, step}, err);
}
