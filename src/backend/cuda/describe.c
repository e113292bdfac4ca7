#include "backend/cuda/describe.h"

#include "backend/cuda/gpu.h"
#include "backend/cuda/nvrtc_library.h"

static void print_version(FILE *out, const char *what, int version) {
  if (version > 0) fprintf(out, "%-13s %d.%d\n", what, version / 1000, version % 1000 / 10);
  else fprintf(out, "%-13s not found\n", what);
}

static void describe_gpus(FILE *out) {
  int count = 0;
  if (gpu_count(&count, NULL) != CX_OK) return;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    gpu *g = NULL;
    cx_error err;
    fprintf(out, "device %-6d ", ordinal);
    if (gpu_open(ordinal, &g, &err) != CX_OK) {
      fprintf(out, "%s\n", err.message);
      continue;
    }
    fprintf(out, "sm_%d, %d multiprocessors\n", g->device.traits.architecture, g->device.traits.multiprocessors);
    gpu_close(g);
  }
}

void cuda_describe(FILE *out) {
  driver_load(NULL);
  print_version(out, "CUDA headers", CUDA_VERSION);
  print_version(out, "CUDA driver", cu.version);
  const gpu *g = gpu_find(0);
  nvrtc_library nvrtc;
  const bool found = nvrtc_find(g ? g->device.traits.architecture : DEFAULT_ARCHITECTURE, &nvrtc, NULL) == CX_OK;
  print_version(out, "NVRTC", found ? 1000 * nvrtc.major + 10 * nvrtc.minor : 0);
  describe_gpus(out);
}
