/* Loads the CUB module, and makes steps that call it. */
#include "algorithm/cuda/cub_module.h"
#include "algorithm/cuda/versions.h"
#include "backend/cuda/gpu.h"
#include "backend/memory.h"
#include "sender/sender.h"

#include <dlfcn.h>

static pthread_once_t once = PTHREAD_ONCE_INIT;
static cub_run_fn *cub_run;

/* Beside the library; for a program that is linked statically, also on the loader's path. */
static void load(void) {
  void *module = dlopen("$ORIGIN/" CUB_MODULE, RTLD_NOW | RTLD_LOCAL);
  if (!module) module = dlopen(CUB_MODULE, RTLD_NOW | RTLD_LOCAL);
  void *address = module ? dlsym(module, "cexec_cub_run") : NULL;
  memcpy(&cub_run, &address, sizeof address);
}

/* False if CUB cannot do the job here. */
static bool measure_scratch(const composer *c, cub_job *job) {
  pthread_once(&once, load);
  if (!cub_run || gpu_enter(gpu_of(cx_call_scheduler(c->call))) != CUDA_SUCCESS) return false;
  const char *problem = cub_run(job, NULL);
  gpu_leave();
  return !problem;
}

static cx_status queue_job(cx_call *call, void *prepared) {
  cub_job job = *(const cub_job *)prepared;
  const char *problem = cub_run(&job, cx_call_stream(call));
  return problem ? cx_fail(call, CX_ERR_DEVICE, "CUB failed: %s", problem) : CX_OK;
}

static cx_sender *step_for(composer *c, cub_job *job) {
  job->scratch = compose_scratch(c, (int64_t)job->scratch_bytes, 1);
  return sender_own_capture(queue_job, job, sizeof *job);
}

/* The planner cannot see into the job, so it could not order a staged copy before a use of ordinary host memory. */
static bool suits_cub(const composer *c, cx_array array) {
  return (array.element_size == 4 || array.element_size == 8) && (uintptr_t)array.data % array.element_size == 0 &&
         memory_locate(cx_call_scheduler(c->call), array.data) != MEMORY_HOST;
}

cx_sender *cub_sort(composer *c) {
  const cx_algorithm *a = c->a;
  const size_t value_size = a->values.element_size;
  if (c->how.types->function.source || !suits_cub(c, a->keys) || (value_size > 0 && !suits_cub(c, a->values)))
    return NULL;
  cub_job job = {.task = c->how.types->function.builtin == CX_ORDER_ASCENDING_ ? CUB_SORT : CUB_SORT_DESCENDING,
                 .type = a->keys.type_,
                 .value_size = value_size,
                 .n = a->n,
                 .in = a->keys.data,
                 .values = a->values.data};
  if (!measure_scratch(c, &job)) return NULL;
  job.out = compose_room_for(c, a->keys);
  job.spare_values = compose_room_for(c, a->values);
  return step_for(c, &job);
}

cx_sender *cub_scan(composer *c) {
  const cx_algorithm *a = c->a;
  const bool adds = !c->how.types->function.source && c->how.types->function.builtin == CX_SUM;
  if (!adds || a->in.type_ != a->out.type_ || !is_integer(a->in.type_)) return NULL;
  if (!suits_cub(c, a->in) || !suits_cub(c, a->out)) return NULL;
  cub_job job = {.task = a->kind == CX_ALGORITHM_INCLUSIVE_SCAN ? CUB_INCLUSIVE_SUM : CUB_EXCLUSIVE_SUM,
                 .type = a->in.type_,
                 .n = a->n,
                 .in = a->in.data,
                 .out = a->out.data};
  return measure_scratch(c, &job) ? step_for(c, &job) : NULL;
}
