#include "maxwell/scene.h"
#include "maxwell/solver.h"
#include "shell.h"

#include <endian.h>
#include <inttypes.h>
#include <string.h>
#if HAS_LIBPNG
#include <png.h>
#endif

enum { SIZE = 24, CELLS = SIZE * SIZE };

/* The scene after some steps of the bare solver. Returns its energy. */
static double expect(int64_t steps, float ez[CELLS]) {
  cx_scheduler *serial = test_open("serial");
  maxwell_grid host, device;
  CHECK_STATUS(maxwell_grid_create(&host, SIZE, NULL), CX_OK, NULL);
  scene_fill(&host);
  CHECK_STATUS(maxwell_upload(serial, &host, &device, NULL), CX_OK, NULL);
  double energy = 0;
  CHECK_RUN(serial, cx_pipe(maxwell_steps(&device, steps), cx_copy(ez, device.ez, CELLS * sizeof *ez),
                            maxwell_energy(&device), CX_INTO(&energy)));
  maxwell_release(&device);
  maxwell_grid_destroy(&host);
  return energy;
}

static void check_report(const outcome *run, int64_t steps) {
  float ez[CELLS];
  CHECK_EQ(json_value(run, "steps"), steps);
  CHECK_NEAR(json_value(run, "energy") / expect(steps, ez), 1, 1e-12);
  CHECK_NEAR(json_value(run, "bytes_per_second") / json_value(run, "cells_per_second"), 48, 1e-9);
}

static void check_snapshot(int64_t step) {
  static const char heading[] = "POINT_DATA 576\nSCALARS Ez float 1\nLOOKUP_TABLE default\n";
  static char file[5 * CELLS * sizeof(float)];
  char name[64];
  snprintf(name, sizeof name, "frames/maxwell_%06" PRId64 ".vtk", step);
  CHECK_LT(4 * CELLS * sizeof(float), scratch_read(name, file, sizeof file));
  CHECK_CONTAINS(file, heading);
  const char *data = strstr(file, heading) + strlen(heading);
  float ez[CELLS];
  expect(step, ez);
  for (size_t cell = 0; cell < CELLS; ++cell) {
    uint32_t stored, wanted;
    memcpy(&stored, data + cell * sizeof stored, sizeof stored);
    memcpy(&wanted, &ez[cell], sizeof wanted);
    CHECK_EQ(be32toh(stored), wanted);
  }
}

TEST_ON(maxwell_program_writes_each_snapshot_at_its_own_step, ON_SELF_SERVING) {
  const outcome *run =
      shell("cexec-maxwell --size %d --steps 47 --vtk frames --json --scheduler %s", SIZE, test_spec());
  check_report(CHECK_EXIT(run, 0, ""), 47);
  for (int64_t step = 0; step < 47; step += 3) check_snapshot(step);
  check_snapshot(47);
  CHECK_CONTAINS(shell("ls -A frames | wc -l")->out, "17");
}

TEST(maxwell_program_runs_any_number_of_steps) {
  const char *command = "cexec-maxwell --scheduler serial --json";
  check_report(CHECK_EXIT(shell("%s --size %d --steps 8195", command, SIZE), 0, ""), 8195);
  check_report(CHECK_EXIT(shell("%s --size %d", command, SIZE), 0, ""), 22);
  CHECK_EQ(json_value(CHECK_EXIT(shell("%s --size %d --steps 0 --vtk frames", command, SIZE), 0, ""), "steps"), 0);
  check_snapshot(0);
  CHECK_CONTAINS(CHECK_EXIT(shell("cexec-maxwell --size 1 --scheduler serial"), 0, "")->out, "cells per second");
}

TEST(maxwell_program_draws_the_pulse_above_the_soil) {
  const outcome *run = shell("cexec-maxwell --size 50 --steps 0 --png field.png --scheduler serial");
#if HAS_LIBPNG
  CHECK_EXIT(run, 0, "");
  static png_byte pixels[50][50][3];
  png_image image = {.version = PNG_IMAGE_VERSION};
  CHECK(png_image_begin_read_from_file(&image, scratch_path("field.png")) && image.width == 50 && image.height == 50);
  image.format = PNG_FORMAT_RGB;
  CHECK(png_image_finish_read(&image, NULL, pixels, 0, NULL));
  const png_byte *sky = pixels[0][0], *soil = pixels[48][0], *pulse = pixels[23][25];
  CHECK(sky[2] > sky[0] && soil[0] > soil[2] && pulse[0] > 3 * pulse[2]);
#else
  CHECK_EXIT(run, 2, "this build has no libpng");
#endif
}

TEST(maxwell_program_refuses_bad_input_and_says_why) {
  static const char *const cases[][2] = {
      {"--size 0", "--size needs a whole number from 1"},
      {"--size 1e7", "a size of 1 to 1048576, not 10000000"},
      {"--steps -1", "--steps needs a whole number from 0"},
      {"100", "unexpected argument '100'"},
      {"--scheduler threads,cout=2", "cout"},
      {"--steps 1e15 --vtk file", "cannot write file/maxwell_000000.vtk: Not a directory"},
      {"--steps 1e15 --vtk file/frames", "cannot make the folder file/frames"},
      {"--steps 1e15 --png none/field.png", "cannot write none/field.png"},
  };
  scratch_file("file", "");
  for (size_t k = 0; k < sizeof cases / sizeof *cases; ++k)
    CHECK_EXIT(shell("cexec-maxwell --scheduler serial %s", cases[k][0]), 2, cases[k][1]);
}

TEST_ON(maxwell_program_ends_when_a_snapshot_cannot_be_written, ON_SELF_SERVING) {
  CHECK_EXIT(shell("mkdir -p frames/maxwell_000002.vtk; cexec-maxwell --size 8 --steps 40 --vtk frames --scheduler %s",
                   test_spec()),
             2, "cannot write frames/maxwell_000002.vtk: Is a directory");
  CHECK_STR(shell("ls -A frames")->out, "maxwell_000000.vtk\nmaxwell_000002.vtk\n");
}

TEST_ON(maxwell_program_shows_progress_and_stops_on_ctrl_c, ON_SELF_SERVING) {
  const outcome *run = shell_interrupted("step [1-9][0-9]* of 1000000000000",
                                         "cexec-maxwell --size 4 --steps 1e12 %s --json --scheduler %s",
                                         HAS_LIBPNG ? "--png field.png" : "", test_spec());
  CHECK_EXIT(run, 130, "interrupted after");
  CHECK_CONTAINS(run->out, "\"status\": \"interrupted\"");
  CHECK_LT(0, json_value(run, "steps"));
  CHECK_STR(shell("ls -A")->out, ".err\n.out\n");
}
