/* A scheduler's spec string, parsed and checked. */
#ifndef CEXEC_BACKEND_SPEC_H
#define CEXEC_BACKEND_SPEC_H

#include <cexec/status.h>

typedef enum launch_mode { MODE_AUTO, MODE_STREAM, MODE_GRAPH, MODE_PERSISTENT } launch_mode;

/* What a back end accepts. */
enum {
  OPTION_COUNT = 1 << 0,
  OPTION_DEVICE = 1 << 1,
  OPTION_SEED = 1 << 2,
  OPTION_FUSE = 1 << 3,
  OPTION_QUEUE_MODE = 1 << 4,     /* mode=stream|graph */
  OPTION_GPU_MODE = 1 << 5,       /* mode=auto|stream|graph|persistent */
  OPTION_CALLERS_STREAM = 1 << 6, /* cx_scheduler_from_stream */
  OPTION_JIT = 1 << 7,
  OPTION_FMA = 1 << 8,
  OPTION_TILE = 1 << 9,
  OPTION_CHECK = 1 << 10
};

/* What `device` may be until the back end has opened it. */
enum { DEVICE_OF_LOCAL_RANK = -1 };

typedef struct spec {
  int count; /* 0 if not given */
  int device;
  uint64_t seed;
  launch_mode mode;
  bool fuse, untiled, jit, fma, check, names_device;
  int64_t tile_bytes;   /* only tests set it: tile whatever can be, as if a core's cache were this small */
  bool always_overlaps; /* likewise: overlap whatever can be, also under check=on */
  bool borrows_stream;  /* from cx_scheduler_from_stream, whose argument is `stream` */
  void *stream;
} spec;

/* `options` is what follows the name: "" or ",key=value,...". */
cx_status spec_parse(const char *name, const char *options, unsigned accepted, spec *out, cx_error *err);

#endif
