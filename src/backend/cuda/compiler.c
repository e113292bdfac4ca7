#include "backend/cuda/compiler.h"

#include "backend/cuda/nvrtc_library.h"
#include "base/error.h"
#include "jit/disk_cache.h"

#include <stdio.h>
#include <string.h>

#include "device_files.inc"

static const char *const fixed_options[] = {
    "-std=c++20", "-default-device",
    "-minimal",   "--device-int128",
    "-w",         "--modify-stack-limit=false", /* of the whole process */
};
enum { FIXED_OPTIONS = sizeof fixed_options / sizeof *fixed_options };

/* Without contraction the results are C's, however kernels are fused. */
static const char *contraction_option(const compilation *job) { return job->fma ? "--fmad=true" : "--fmad=false"; }

static cx_status compiler_status(const nvrtc_library *nvrtc, nvrtcResult result, cx_error *err) {
  if (result == NVRTC_SUCCESS) return CX_OK;
  if (result == NVRTC_ERROR_OUT_OF_MEMORY) return error_no_memory(err);
  return error_set(err, CX_ERR_COMPILE, "NVRTC failed: %s", nvrtc->GetErrorString(result));
}

/* Keeps the messages, and drops the indented quotations. */
static cx_status report_log(const nvrtc_library *nvrtc, nvrtcProgram program, nvrtcResult result, cx_error *err) {
  text_buffer log = {0}, brief = {0};
  size_t size = 0;
  if (nvrtc->GetProgramLogSize(program, &size) == NVRTC_SUCCESS && text_extend(&log, size) &&
      nvrtc->GetProgramLog(program, log.data) == NVRTC_SUCCESS) {
    char *rest = NULL;
    for (char *line = strtok_r(log.data, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
      if (*line != ' ' && !strstr(line, "detected in the compilation"))
        text_printf(&brief, "%s%s", brief.size ? "; " : "", line);
  }
  const cx_status status =
      brief.size
          ? error_set(err, CX_ERR_COMPILE, "NVRTC refused generated code, which is a fault in cexec: %s", brief.data)
          : compiler_status(nvrtc, result, err);
  text_free(&log);
  text_free(&brief);
  return status;
}

static cx_status build(const nvrtc_library *nvrtc, nvrtcProgram program, compilation *job, cx_error *err) {
  char architecture[32];
  snprintf(architecture, sizeof architecture, "-arch=sm_%d", job->architecture);
  /* NVRTC's own cache would start the driver, which the child of a later fork could then not use. */
  const bool has_own_cache = nvrtc->major > 12 || nvrtc->minor >= 9;
  const char *options[FIXED_OPTIONS + 3] = {[FIXED_OPTIONS] = architecture, contraction_option(job), "--no-cache"};
  memcpy(options, fixed_options, sizeof fixed_options);

  job->ran_compiler = true;
  nvrtcResult result = nvrtc->CompileProgram(program, FIXED_OPTIONS + 2 + has_own_cache, options);
  if (result != NVRTC_SUCCESS && result != NVRTC_ERROR_OUT_OF_MEMORY) return report_log(nvrtc, program, result, err);
  size_t size = 0;
  if (result == NVRTC_SUCCESS) result = nvrtc->GetCUBINSize(program, &size);
  if (result == NVRTC_SUCCESS && !text_extend(&job->code, size)) return error_no_memory(err);
  if (result == NVRTC_SUCCESS) result = nvrtc->GetCUBIN(program, job->code.data);
  return compiler_status(nvrtc, result, err);
}

/* The source itself is left out, for its file names and line numbers change no code. */
static digest disk_key(const nvrtc_library *nvrtc, const compilation *job) {
  const int numbers[] = {nvrtc->major, nvrtc->minor, job->architecture};
  digest key = digest_add_text(digest_add(job->key, numbers, sizeof numbers), contraction_option(job));
  for (size_t k = 0; k < FIXED_OPTIONS; ++k) key = digest_add_text(key, fixed_options[k]);
  return digest_add_text(key, library_checksum);
}

static cx_status compile(compilation *job, cx_error *err) {
  nvrtc_library library;
  const nvrtc_library *nvrtc = &library;
  cx_status status = nvrtc_find(job->architecture, &library, err);
  if (status != CX_OK) return status;
  const digest key = disk_key(nvrtc, job);
  if (disk_cache_read(key, &job->code)) return CX_OK;

  nvrtcProgram program = NULL;
  const int file_count = sizeof device_file_names / sizeof *device_file_names;
  status = compiler_status(
      nvrtc, nvrtc->CreateProgram(&program, job->source, "generated", file_count, device_file_texts, device_file_names),
      err);
  if (status != CX_OK) return status;
  status = build(nvrtc, program, job, err);
  nvrtc->DestroyProgram(&program);
  if (status == CX_OK) disk_cache_write(key, &job->code);
  return status;
}

const gpu_compiler cuda_compiler = {
    .dialect = {.primitives = "dialect.cuh",
                .prelude = "prelude.cuh",
                .builtins = "builtins.hpp",
                .tiles = "tiles.cuh"},
    .compile = compile,
};
