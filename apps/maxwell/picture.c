#include "maxwell/picture.h"

#include "common/output.h"
#include "maxwell/scene.h"

#include <math.h>
#include <png.h>
#include <stdlib.h>

enum { CHANNELS = 3 };
typedef double colour[CHANNELS];

static const colour backgrounds[] = {
    [SCENE_AIR] = {250, 251, 253}, [SCENE_SOIL] = {233, 222, 201}, [SCENE_OBJECT] = {205, 207, 210}};
static const colour outline = {70, 62, 54};
static const colour positive = {196, 30, 36}, negative = {20, 78, 170};

/* Colours saturate near this many times the field's root mean square, so that weak echoes show beside the pulse. */
static const double saturation = 2;

static double root_mean_square(const maxwell_grid *grid) {
  int64_t cells = grid->size * grid->size;
  double sum = 0;
  for (int64_t cell = 0; cell < cells; ++cell) sum += (double)grid->ez[cell] * grid->ez[cell];
  return sqrt(sum / (double)cells);
}

static void paint(const maxwell_grid *grid, int64_t row, int64_t col, double scale, png_byte *pixel) {
  double width = 1 / (double)grid->size, x = ((double)col + 0.5) * width, y = ((double)row + 0.5) * width;
  scene_region region = scene_region_at(x, y);
  bool on_border = region != scene_region_at(x + width, y) || region != scene_region_at(x, y + width);
  double level = scale > 0 ? tanh(grid->ez[row * grid->size + col] / scale) : 0;
  const double *ink = on_border ? outline : level > 0 ? positive : negative;
  double cover = on_border ? 1 : fabs(level);
  for (int c = 0; c < CHANNELS; ++c) pixel[c] = (png_byte)lround(cover * ink[c] + (1 - cover) * backgrounds[region][c]);
}

static bool write_png(FILE *out, const void *content) {
  const maxwell_grid *grid = content;
  int64_t n = grid->size;
  png_byte *pixels = malloc((size_t)(n * n) * CHANNELS);
  if (!pixels) return false;
  double scale = saturation * root_mean_square(grid);
  for (int64_t row = 0; row < n; ++row)
    for (int64_t col = 0; col < n; ++col) paint(grid, row, col, scale, pixels + ((n - 1 - row) * n + col) * CHANNELS);
  png_image image = {
      .version = PNG_IMAGE_VERSION, .width = (png_uint_32)n, .height = (png_uint_32)n, .format = PNG_FORMAT_RGB};
  bool written = png_image_write_to_stdio(&image, out, false, pixels, 0, NULL);
  free(pixels);
  return written;
}

cx_status picture_prepare(const char *path, cx_error *err) { return output_check(path, err); }

cx_status picture_write(const char *path, const maxwell_grid *host, cx_error *err) {
  return output_write(path, write_png, host, err);
}
