#include "backend/gpu/kernel_table.h"

#include "backend/cuda/compiler.h"
#include "base/error.h"

#include <string.h>

enum { MOST_COMPILER_THREADS = 8 };

typedef struct waiter {
  struct waiter *next;
  const program **found;
} waiter;

typedef struct missing_program {
  struct missing_program *next;
  waiter *waiters;
  program_form form;
  char entry_name[ENTRY_NAME_BYTES];
  const kernel_info *kernels[MOST_PERSISTENT_NODES];
  size_t kernel_count;
  text_buffer source;
  compilation job;
  atomic_flag claimed; /* by a compiling thread, which alone writes `job` and `error` */
  cx_error error;
  int64_t began, ended;
} missing_program;

/* ---- The table. Entries are only ever added, so it needs no lock. ---- */

static _Atomic(program *) *bucket_of(gpu *g, digest key) { return &g->programs[(key.low >> 32) % PROGRAM_BUCKETS]; }

static const program *look_up(gpu *g, digest key) {
  const program *p = atomic_load_explicit(bucket_of(g, key), memory_order_acquire);
  while (p && !digests_equal(p->key, key)) p = p->next;
  return p;
}

static CUresult measure_clusters(program *p) {
  const CUlaunchConfig shape = {
      .gridDimX = MOST_CLUSTER_BLOCKS, .gridDimY = 1, .gridDimZ = 1, .blockDimX = TEAM_THREADS, 1, 1};
  const CUresult result = cu.FuncSetAttribute(p->function, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
  return result == CUDA_SUCCESS ? cu.OccupancyMaxPotentialClusterSize(&p->cluster_blocks, p->function, &shape) : result;
}

/* Asking about a function also makes the driver load it now, and not at its first launch. */
static CUresult describe(CUmodule module, const char *name, program_form form, program *p) {
  const int threads = form == FORM_LAUNCH ? LAUNCH_THREADS : TEAM_THREADS;
  CUresult result = cu.ModuleGetFunction(&p->function, module, name);
  if (result == CUDA_SUCCESS)
    result = cu.FuncGetAttribute(&p->local_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, p->function);
  if (result == CUDA_SUCCESS)
    result = cu.OccupancyMaxActiveBlocksPerMultiprocessor(&p->resident_blocks, p->function, threads, 0);
  if (result == CUDA_SUCCESS && form == TEAM_CLUSTER) result = measure_clusters(p);
  return result;
}

static cx_status load(gpu *g, const compilation *job, const char *name, program_form form, const program **loaded,
                      cx_error *err) {
  program *p = heap_alloc_zero(1, sizeof *p);
  if (!p) return error_no_memory(err);
  CUmodule module = NULL;
  CUresult result = cu.ModuleLoadData(&module, job->cubin.data);
  if (result == CUDA_SUCCESS && (result = describe(module, name, form, p)) != CUDA_SUCCESS && !atomic_load(&g->loops))
    cu.ModuleUnload(module);
  if (result != CUDA_SUCCESS) {
    heap_free(p);
    return driver_status(result, "loading a kernel", err);
  }
  p->key = job->key;
  _Atomic(program *) *bucket = bucket_of(g, p->key);
  p->next = atomic_load(bucket);
  while (!atomic_compare_exchange_weak(bucket, &p->next, p)) continue;
  *loaded = p;
  return CX_OK;
}

cx_status programs_load_builtins(gpu *g, cx_error *err) {
  compilation job = {"#include \"builtins.cuh\"\n", EMPTY_DIGEST, g->traits.architecture, {0}, false};
  cx_status status = compile(&job, err);
  if (status == CX_OK && !g->copy_kernel) status = load(g, &job, "cexec_copy", FORM_LAUNCH, &g->copy_kernel, err);
  if (status == CX_OK) status = load(g, &job, "cexec_deliver", FORM_LAUNCH, &g->deliver_kernel, err);
  text_free(&job.cubin);
  return status;
}

/* ---- One kernel ---- */

cx_status programs_check_size(const group *g, cx_error *err) {
  if (g->argument_bytes <= MOST_ARGUMENT_BYTES) return CX_OK;
  char name[KERNEL_NAME_BYTES];
  return error_set(err, CX_ERR_LIMIT, "%s: its arguments take %zu bytes, and a GPU takes at most %d; pass a pointer",
                   kernel_name(g->first->kernel.kernel, name), g->argument_bytes, MOST_ARGUMENT_BYTES);
}

static cx_status compile_alone(const group *g, int architecture, cx_error *err) {
  const segment no_slots = {0};
  draft d = {.seg = &no_slots};
  text_buffer source = {0};
  cx_status status = generate_launch(&d, g, false) ? draft_source(&d, FORM_LAUNCH, &source, err) : error_no_memory(err);
  compilation job = {source.data, draft_key(&d, FORM_LAUNCH), architecture, {0}, false};
  if (status == CX_OK) status = blame_kernel(g->first->kernel.kernel, compile(&job, err), err);
  text_free(&job.cubin);
  text_free(&source);
  draft_free(&d);
  return status;
}

cx_status programs_check_kernel(const kernel_info *kernel, int architecture, cx_error *err) {
  void *results[MAX_PARAMS] = {NULL};
  void *args = heap_alloc_zero(1, kernel->args_size);
  if (!args) return error_no_memory(err);
  const node step = {.kind = NODE_KERNEL, .kernel = {.kernel = kernel, .args = args, .results = results}};
  const group g = group_at(&step, false);
  cx_status status = programs_check_size(&g, err);
  if (status == CX_OK) status = compile_alone(&g, architecture, err);
  heap_free(args);
  return status;
}

/* ---- Batches ---- */

static cx_status add_missing(program_batch *batch, missing_program *m, const draft *d, program_form form,
                             cx_error *err) {
  m->next = batch->missing;
  batch->missing = m;
  m->form = form;
  m->kernel_count = d->kernel_count;
  memcpy(m->kernels, d->kernels, sizeof m->kernels);
  draft_entry_name(d, form, m->entry_name);
  const cx_status status = draft_source(d, form, &m->source, err);
  m->job = (compilation){m->source.data, draft_key(d, form), batch->gpu->traits.architecture, {0}, false};
  return status;
}

cx_status programs_request(program_batch *batch, const draft *d, program_form form, const program **found,
                           cx_error *err) {
  const digest key = draft_key(d, form);
  if ((*found = look_up(batch->gpu, key))) return CX_OK;
  missing_program *m = batch->missing;
  while (m && !digests_equal(m->job.key, key)) m = m->next;
  if (!m) {
    m = heap_alloc_zero(1, sizeof *m);
    if (!m) return error_no_memory(err);
    const cx_status status = add_missing(batch, m, d, form, err);
    if (status != CX_OK) return status;
  }
  waiter *w = heap_alloc(sizeof *w);
  if (!w) return error_no_memory(err);
  *w = (waiter){m->waiters, found};
  m->waiters = w;
  return CX_OK;
}

static void *compile_unclaimed(void *first) {
  for (missing_program *m = first; m; m = m->next) {
    if (atomic_flag_test_and_set(&m->claimed)) continue;
    m->began = now_ns();
    compile(&m->job, &m->error);
    m->ended = now_ns();
  }
  return NULL;
}

static void compile_side_by_side(missing_program *first) {
  pthread_t helpers[MOST_COMPILER_THREADS];
  const int cpus = first->next ? usable_cpu_count() : 1;
  int count = 0;
  for (const missing_program *m = first->next; m && count + 1 < cpus && count < MOST_COMPILER_THREADS; m = m->next)
    if (thread_start(&helpers[count], compile_unclaimed, first) == 0) ++count;
  compile_unclaimed(first);
  while (count > 0) pthread_join(helpers[--count], NULL);
}

/* Names the kernel at fault, which the compiler knows only by its line. */
static cx_status blame(const missing_program *m, cx_error *err) {
  for (size_t k = 0; m->error.code == CX_ERR_COMPILE && k < m->kernel_count; ++k) {
    const cx_status status = programs_check_kernel(m->kernels[k], m->job.architecture, err);
    if (status != CX_OK) return status;
  }
  return error_copy(err, &m->error);
}

cx_status programs_resolve(program_batch *batch, cx_error *err) {
  if (!batch->missing) return CX_OK;
  compile_side_by_side(batch->missing);
  atomic_fetch_add(batch->gpu->pause, 1);
  cx_status status = CX_OK;
  for (const missing_program *m = batch->missing; m; m = m->next) {
    if (m->job.ran_compiler && count_beginning(batch->counters, CX_COUNT_COMPILES))
      report_counted(batch->counters, CX_COUNT_COMPILES, 1, m->entry_name, m->began, m->ended);
    if (status != CX_OK) continue;
    const program *loaded = NULL;
    status = m->error.code == CX_OK ? load(batch->gpu, &m->job, m->entry_name, m->form, &loaded, err) : blame(m, err);
    for (const waiter *w = m->waiters; w; w = w->next) *w->found = loaded;
  }
  atomic_fetch_sub(batch->gpu->pause, 1);
  programs_abandon(batch);
  return status;
}

void programs_abandon(program_batch *batch) {
  for (missing_program *m; (m = batch->missing);) {
    batch->missing = m->next;
    for (waiter *w; (w = m->waiters); heap_free(w)) m->waiters = w->next;
    text_free(&m->source);
    text_free(&m->job.cubin);
    heap_free(m);
  }
}
