/* Stands in for picture.c in a build without libpng. */
#include "maxwell/picture.h"

#include "common/error.h"

cx_status picture_prepare(const char *path, cx_error *err) {
  return FAIL(err, CX_ERR_UNAVAILABLE,
              "cannot write %s: this build has no libpng; install libpng-dev and build again, or use --vtk", path);
}

cx_status picture_write(const char *path, const maxwell_grid *host, cx_error *err) {
  (void)host;
  return picture_prepare(path, err);
}
