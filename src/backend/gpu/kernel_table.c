#include "backend/gpu/kernel_table.h"

#include "backend/gpu/kernel_text.h"
#include "base/error.h"
#include "base/heap.h"
#include "base/system.h"

#include <string.h>

enum { MAX_HELPER_THREADS = 15 };

typedef struct waiter {
  struct waiter *next;
  const loaded_kernel **found;
} waiter;

typedef struct missing_kernel {
  struct missing_kernel *next;
  waiter *waiters;
  kernel_form form;
  char entry_name[ENTRY_NAME_BYTES];
  const kernel_info *kernels[MAX_PERSISTENT_NODES];
  size_t kernel_count;
  text_buffer source;
  compilation job;
  atomic_flag claimed; /* by a compiling thread, which alone writes `job` and `error` */
  cx_error error;
  int64_t began, ended;
} missing_kernel;

/* ---- The table. Entries are only ever added, so it needs no lock. ---- */

static _Atomic(loaded_kernel *) *bucket_of(gpu_device *device, digest key) {
  return &device->kernels[(key.low >> 32) % KERNEL_BUCKETS];
}

static const loaded_kernel *look_up(gpu_device *device, digest key) {
  const loaded_kernel *kernel = atomic_load_explicit(bucket_of(device, key), memory_order_acquire);
  while (kernel && !digests_equal(kernel->key, key)) kernel = kernel->next;
  return kernel;
}

static cx_status load(gpu_device *device, const compilation *job, const char *name, kernel_form form,
                      const loaded_kernel **loaded, cx_error *err) {
  loaded_kernel *kernel = heap_alloc_zero(1, sizeof *kernel);
  if (!kernel) return error_no_memory(err);
  const cx_status status = device->driver->load(device, &job->code, name, form, kernel, err);
  if (status != CX_OK) {
    heap_free(kernel);
    return status;
  }
  kernel->key = job->key;
  _Atomic(loaded_kernel *) *bucket = bucket_of(device, kernel->key);
  kernel->next = atomic_load(bucket);
  while (!atomic_compare_exchange_weak(bucket, &kernel->next, kernel)) continue;
  *loaded = kernel;
  return CX_OK;
}

cx_status load_builtin_kernels(gpu_device *device, cx_error *err) {
  text_buffer source = {0};
  const gpu_dialect *dialect = &device->compiler->dialect;
  text_printf(&source, "#include \"%s\"\n#include \"%s\"\n", dialect->primitives, dialect->builtins);
  compilation job = {.source = source.data, .key = EMPTY_DIGEST, .architecture = device->traits.architecture};
  cx_status status = source.failed ? error_no_memory(err) : device->compiler->compile(&job, err);
  if (status == CX_OK && !device->copy_kernel)
    status = load(device, &job, "cexec_copy", FORM_LAUNCH, &device->copy_kernel, err);
  if (status == CX_OK) status = load(device, &job, "cexec_deliver", FORM_LAUNCH, &device->deliver_kernel, err);
  text_free(&job.code);
  text_free(&source);
  return status;
}

/* ---- One kernel ---- */

cx_status check_argument_bytes(const group *g, cx_error *err) {
  if (g->argument_bytes <= MAX_ARGUMENT_BYTES) return CX_OK;
  char name[KERNEL_NAME_BYTES];
  return error_set(err, CX_ERR_LIMIT, "%s: its arguments take %zu bytes, and a GPU takes at most %d; pass a pointer",
                   kernel_name(g->first->kernel.kernel, name), g->argument_bytes, MAX_ARGUMENT_BYTES);
}

static cx_status compile_alone(const group *g, const gpu_compiler *compiler, int architecture, cx_error *err) {
  const segment no_slots = {0};
  draft d = {.seg = &no_slots, .is_plain = compiler->dialect.is_plain};
  text_buffer source = {0};
  cx_status status = generate_launch(&d, g, false)
                         ? draft_source(&d, form_of_launch(g), &compiler->dialect, &source, err)
                         : error_no_memory(err);
  compilation job = {.source = source.data, .key = draft_key(&d, form_of_launch(g)), .architecture = architecture};
  if (status == CX_OK) status = blame_kernel(g->first->kernel.kernel, compiler->compile(&job, err), err);
  text_free(&job.code);
  text_free(&source);
  draft_free(&d);
  return status;
}

cx_status check_kernel_compiles(const kernel_info *kernel, const gpu_compiler *compiler, int architecture,
                                cx_error *err) {
  void *results[MAX_PARAMS] = {NULL};
  void *args = heap_alloc_zero(1, kernel->args_size);
  if (!args) return error_no_memory(err);
  const kernel_code *code = NULL;
  const bool can_fail = code_of_kernel(kernel, &code, NULL) == CX_OK && code->can_fail;
  const node step = {.kind = NODE_KERNEL,
                     .kernel = {.kernel = kernel,
                                .args = args,
                                .results = results,
                                .can_fail = can_fail,
                                .most_plain_lanes = compiler->dialect.is_plain}};
  const group g = group_at(&step, false);
  cx_status status = check_argument_bytes(&g, err);
  if (status == CX_OK) status = kernel_text_check(kernel, err);
  if (status == CX_OK) status = compile_alone(&g, compiler, architecture, err);
  heap_free(args);
  return status;
}

/* ---- Batches ---- */

static digest key_in_batch(const kernel_batch *batch, const draft *d, kernel_form form) {
  return batch->fma ? digest_add_text(draft_key(d, form), "fma") : draft_key(d, form);
}

static cx_status describe_missing(missing_kernel *m, const kernel_batch *batch, const draft *d, kernel_form form,
                                  cx_error *err) {
  m->form = form;
  m->kernel_count = d->kernel_count;
  memcpy(m->kernels, d->kernels, sizeof m->kernels);
  draft_entry_name(d, form, m->entry_name);
  const cx_status status = draft_source(d, form, &batch->device->compiler->dialect, &m->source, err);
  m->job = (compilation){.source = m->source.data,
                         .key = key_in_batch(batch, d, form),
                         .architecture = batch->device->traits.architecture,
                         .fma = batch->fma};
  return status;
}

cx_status batch_request(kernel_batch *batch, const draft *d, kernel_form form, const loaded_kernel **found,
                        cx_error *err) {
  const digest key = key_in_batch(batch, d, form);
  if ((*found = look_up(batch->device, key))) return CX_OK;
  /* New ones go last, so the persistent kernels, which are asked for first and take longest, are started first. */
  missing_kernel **place = &batch->missing;
  while (*place && !digests_equal((*place)->job.key, key)) place = &(*place)->next;
  missing_kernel *m = *place;
  if (!m) {
    m = *place = heap_alloc_zero(1, sizeof *m);
    if (!m) return error_no_memory(err);
    const cx_status status = describe_missing(m, batch, d, form, err);
    if (status != CX_OK) return status;
  }
  waiter *w = heap_alloc(sizeof *w);
  if (!w) return error_no_memory(err);
  *w = (waiter){m->waiters, found};
  m->waiters = w;
  return CX_OK;
}

static void *compile_unclaimed(void *whole_batch) {
  const kernel_batch *batch = whole_batch;
  for (missing_kernel *m = batch->missing; m; m = m->next) {
    if (atomic_flag_test_and_set(&m->claimed)) continue;
    m->began = now_ns();
    batch->device->compiler->compile(&m->job, &m->error);
    m->ended = now_ns();
  }
  return NULL;
}

static void compile_side_by_side(kernel_batch *batch) {
  pthread_t helpers[MAX_HELPER_THREADS];
  const missing_kernel *second = batch->missing->next;
  const int cpus = second ? usable_cpu_count() : 1;
  int count = 0;
  for (const missing_kernel *m = second; m && count + 1 < cpus && count < MAX_HELPER_THREADS; m = m->next)
    if (thread_start(&helpers[count], compile_unclaimed, batch) == 0) ++count;
  compile_unclaimed(batch);
  while (count > 0) pthread_join(helpers[--count], NULL);
}

/* Names the kernel at fault, which the compiler knows only by its line. */
static cx_status blame(const missing_kernel *m, const gpu_compiler *compiler, cx_error *err) {
  for (size_t k = 0; m->error.code == CX_ERR_COMPILE && k < m->kernel_count; ++k) {
    const cx_status status = check_kernel_compiles(m->kernels[k], compiler, m->job.architecture, err);
    if (status != CX_OK) return status;
  }
  return error_copy(err, &m->error);
}

cx_status batch_resolve(kernel_batch *batch, cx_error *err) {
  if (!batch->missing) return CX_OK;
  compile_side_by_side(batch);
  atomic_fetch_add(batch->device->pause, 1);
  cx_status status = CX_OK;
  for (const missing_kernel *m = batch->missing; m; m = m->next) {
    if (m->job.ran_compiler && count_beginning(batch->counters, CX_COUNT_COMPILES))
      report_counted(batch->counters, CX_COUNT_COMPILES, 1, m->entry_name, m->began, m->ended);
    if (status != CX_OK) continue;
    const loaded_kernel *loaded = NULL;
    if (m->error.code != CX_OK) status = blame(m, batch->device->compiler, err);
    else status = load(batch->device, &m->job, m->entry_name, m->form, &loaded, err);
    for (const waiter *w = m->waiters; w; w = w->next) *w->found = loaded;
  }
  atomic_fetch_sub(batch->device->pause, 1);
  batch_abandon(batch);
  return status;
}

void batch_abandon(kernel_batch *batch) {
  for (missing_kernel *m; (m = batch->missing);) {
    batch->missing = m->next;
    for (waiter *w; (w = m->waiters); heap_free(w)) m->waiters = w->next;
    text_free(&m->source);
    text_free(&m->job.code);
    heap_free(m);
  }
}
