/* cexec-maxwell: a pulse over soil with a buried object, by finite differences. The scheme is in kernels.h. */
#include "common/options.h"
#include "common/program.h"
#include "common/progress.h"
#include "maxwell/picture.h"
#include "maxwell/scene.h"
#include "maxwell/simulation.h"
#include "maxwell/solver.h"
#include "maxwell/vtk.h"

#include <inttypes.h>
#include <stdlib.h>

enum { DEFAULT_SIZE = 640, NOT_GIVEN = -1 };

typedef struct settings {
  int64_t size, steps;
  const char *scheduler, *vtk, *png, *explain;
  bool json;
} settings;

typedef struct job {
  cx_scheduler *scheduler;
  cx_stop_source *stop;
  simulation sim;
  bool interrupted;
  double seconds, energy;
} job;

static cx_status parse(settings *set, int argc, char **argv, cx_error *err) {
  *set = (settings){.size = DEFAULT_SIZE, .steps = NOT_GIVEN};
  const option_spec options[] = {
      {"size", "N", "a grid of N x N cells (640)", .count = &set->size, .least = 1},
      {"steps", "N", "time steps (9/10 of the size)", .count = &set->steps},
      {"scheduler", "SPEC", "cuda, threads, serial, ... (the best present)", .text = &set->scheduler},
      {"vtk", "DIR", "write up to 21 snapshots, for ParaView", .text = &set->vtk},
      {"png", "FILE", "draw the final Ez", .text = &set->png},
      {"json", NULL, "print the report as one JSON object", .flag = &set->json},
      {"explain", "text|dot", "print the plan, and do not run it", .text = &set->explain, .implied = "text"},
      {0}};
  const command_spec command = {"Usage: cexec-maxwell [OPTION]...\n"
                                "Follows an electromagnetic pulse over soil with a buried object (2-D FDTD).",
                                "Exit status: 0 done; 2 bad input, or could not run; 130 interrupted.", options, NULL};
  cx_status status = options_parse(&command, argc, argv, err);
  if (set->steps == NOT_GIVEN) set->steps = set->size - set->size / 10; /* the pulse nearly reaches the edges */
  return status;
}

static cx_status set_up(const settings *set, job *j, cx_error *err) {
  simulation *sim = &j->sim;
  sim->steps = set->steps;
  sim->snapshot_folder = set->vtk;
  cx_status status = program_open_scheduler(set->scheduler, &j->scheduler, err);
  if (status == CX_OK && set->vtk) status = program_open_scheduler("threads,count=1", &sim->writer, err);
  if (status == CX_OK && set->vtk && !set->explain) status = vtk_prepare(set->vtk, err);
  if (status == CX_OK && set->png) status = picture_prepare(set->png, err);
  if (status == CX_OK) status = maxwell_grid_create(&sim->host, set->size, err);
  if (status != CX_OK) return status;
  scene_fill(&sim->host);
  return maxwell_upload(j->scheduler, &sim->host, &sim->device, err);
}

static void describe_progress(char *line, size_t size, void *user) {
  simulation *sim = user;
  snprintf(line, size, "step %" PRId64 " of %" PRId64, atomic_load(&sim->steps_done), sim->steps);
}

static cx_status simulate(const settings *set, job *j, cx_error *err) {
  cx_op *op = cx_connect(cx_stoppable(j->stop, cx_starts_on(j->scheduler, simulation_pipeline(&j->sim))), NULL, err);
  if (!op) return err->code;
  if (set->explain) {
    cx_status status = program_explain(op, set->explain, err);
    cx_op_destroy(op);
    return status;
  }
  progress line = {.describe = describe_progress, .user = &j->sim};
  progress_begin(&line);
  double start = program_seconds();
  cx_start(op);
  cx_status status = cx_wait(op, err);
  j->seconds = program_seconds() - start;
  progress_end(&line);
  cx_op_destroy(op);

  j->interrupted = status == CX_STOPPED;
  if (status != CX_OK && !j->interrupted) return status;
  return cx_run(j->scheduler, cx_pipe(maxwell_energy(&j->sim.device), CX_INTO(&j->energy)), err);
}

static void print_report(const settings *set, job *j) {
  const char *scheduler = cx_scheduler_name(j->scheduler);
  int64_t steps = j->sim.steps_done;
  double cells_per_second = steps > 0 ? (double)(set->size * set->size) * (double)steps / j->seconds : 0;
  double bytes_per_second = MAXWELL_BYTES_PER_CELL * cells_per_second;
  if (set->json) {
    printf("{\"scheduler\": \"%s\", \"status\": \"%s\"", scheduler, j->interrupted ? "interrupted" : "done");
    json_number("size", (double)set->size);
    json_number("steps", (double)steps);
    json_number("energy", j->energy);
    json_number("seconds", j->seconds);
    json_number("cells_per_second", cells_per_second);
    json_number("bytes_per_second", bytes_per_second);
    puts("}");
    return;
  }
  printf("grid       %" PRId64 " x %" PRId64 " cells\n", set->size, set->size);
  printf("scheduler  %s\n", scheduler);
  printf("steps      %" PRId64 "\n", steps);
  printf("energy     %.9e\n", j->energy);
  printf("time       %.3g s\n", j->seconds);
  printf("speed      %.1f million cells per second\n", 1e-6 * cells_per_second);
  printf("bandwidth  %.1f GB/s, at %d bytes a cell\n", 1e-9 * bytes_per_second, MAXWELL_BYTES_PER_CELL);
}

static int conclude(const settings *set, job *j) {
  if (set->explain) return EXIT_SUCCESS;
  print_report(set, j);
  if (j->interrupted) {
    program_say("interrupted after %" PRId64 " of %" PRId64 " steps", atomic_load(&j->sim.steps_done), set->steps);
    if (set->png) program_say("%s was not written", set->png);
    return EXIT_INTERRUPTED;
  }
  if (!set->png) return EXIT_SUCCESS;
  cx_error err;
  cx_status status = cx_run(j->scheduler, maxwell_download(&j->sim.host, &j->sim.device), &err);
  if (status == CX_OK) status = picture_write(set->png, &j->sim.host, &err);
  return status == CX_OK ? EXIT_SUCCESS : program_fail(&err);
}

int main(int argc, char **argv) {
  settings set;
  job j = {0};
  cx_error err;
  cx_status status = parse(&set, argc, argv, &err);
  if (status == CX_OK) status = set_up(&set, &j, &err);
  if (status == CX_OK) status = program_catch_interrupt(&j.stop, &err);
  if (status == CX_OK) status = simulate(&set, &j, &err);
  int code = program_finish(status == CX_OK ? conclude(&set, &j) : program_fail(&err));

  maxwell_release(&j.sim.device);
  maxwell_grid_destroy(&j.sim.host);
  cx_stop_source_destroy(j.stop);
  cx_scheduler_close(j.sim.writer);
  cx_scheduler_close(j.scheduler);
  return code;
}
