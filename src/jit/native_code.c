#include "jit/native_code.h"

#include "base/error.h"
#include "base/heap.h"
#include "jit/c_compiler.h"
#include "jit/disk_cache.h"
#include "jit/shared_object.h"
#include "lang/lang.h"

#include "c_prelude_text.h"
#include "check_prelude_text.h"
#include "check_state_text.h"
#include "range_loop_text.h"

#include <cexec/kernel.h>
#include <dlfcn.h>
#include <string.h>

enum {
  MAX_COMPILERS = 8, /* at once, for one batch; each may take some hundred MiB */
  TABLE_BUCKETS = 256
};

_Static_assert(offsetof(cx_range, begin_) == 0 && offsetof(cx_range, extent_) == 3 * sizeof(long),
               "as in range_loop.h");

/* ---- The table of this process. Entries are only ever added, so it needs no lock. ---- */

typedef struct table_entry {
  struct table_entry *next;
  digest key;
  unsigned generation;   /* in the child of a fork, `making` may be held by a thread that is gone */
  mutex making;          /* held while `code` is being compiled and loaded, so that it happens once */
  atomic_bool is_loaded; /* the holder of `making` sets it, after `code` */
  native_code code;
} table_entry;

/* NULL if there is no memory. */
static table_entry *entry_for(digest key) {
  static _Atomic(table_entry *) table[TABLE_BUCKETS];
  _Atomic(table_entry *) *bucket = &table[(key.low >> 32) % TABLE_BUCKETS];
  for (table_entry *first = atomic_load(bucket);;) {
    for (table_entry *e = first; e; e = e->next)
      if (digests_equal(e->key, key) && (e->generation == process_generation() || e->is_loaded)) return e;
    table_entry *added = heap_alloc(sizeof *added);
    if (!added) return NULL;
    *added = (table_entry){.next = first, .key = key, .generation = process_generation()};
    if (atomic_compare_exchange_strong(bucket, &first, added)) return added;
    heap_free(added);
  }
}

static cx_status load(table_entry *entry, const text_buffer *object, cx_error *err) {
  void *handle = NULL;
  const cx_status status = shared_object_load(object, entry->key, &handle, err);
  if (status != CX_OK) return status;
  *(void **)&entry->code.run = dlsym(handle, "cx_native_run");
  *(void **)&entry->code.finish = dlsym(handle, "cx_native_finish");
  struct cx_check_state *(*find_check_state)(void) = NULL;
  *(void **)&find_check_state = dlsym(handle, "cx_native_check_state");
  entry->code.check_state = find_check_state ? find_check_state() : NULL;
  __typeof__(cx_kernel_fail) **fail = dlsym(handle, "cx_native_fail");
  if (fail) *fail = cx_kernel_fail;
  entry->is_loaded = entry->code.run && fail;
  return entry->is_loaded ? CX_OK : error_set(err, CX_ERR_COMPILE, "the compiler's output lacks the kernel");
}

/* ---- Requests ---- */

typedef struct native_request {
  struct native_request *next;
  const kernel_info *kernel;
  native_variant variant;
  counters *counts;
  const c_compiler *compiler;
  table_entry *entry;
  text_buffer source;
  compiler_run *run; /* while its compiler runs, and `entry->making` is held for it */
  int64_t began;
} native_request;

static cx_status blame(const kernel_info *kernel, cx_status status, cx_error *err) {
  if (status == CX_OK || status == CX_ERR_NO_MEMORY) return status;
  char name[KERNEL_NAME_BYTES];
  error_prefix(err, "does not compile for jit=on");
  error_prefix(err, kernel_name(kernel, name));
  return status;
}

/* Adds what checked code needs, and points `*code` to that code. */
static cx_status write_check_prelude(const kernel_info *kernel, const kernel_code **code, text_buffer *out,
                                     cx_error *err) {
  const instrumented_code *checked = NULL;
  const cx_status status = instrumented_code_of_kernel(kernel, &checked, err);
  if (status != CX_OK) return status;
  text_printf(out, "#define CX_HAS_ROUNDS %d\n#define CX_SITE_COUNT %d\n%s%s", checked->has_rounds, checked->site_count,
              check_state_text, check_prelude_text);
  *code = &checked->code;
  return CX_OK;
}

static cx_status write_source(const kernel_info *kernel, native_variant variant, text_buffer *out, cx_error *err) {
  const kernel_code *code = NULL;
  cx_status status = code_of_kernel(kernel, &code, err);
  if (status != CX_OK) return status;
  if (code->refusal_on_cpu) return error_set(err, CX_ERR_COMPILE, "%s", code->refusal_on_cpu);
  text_add(out, c_prelude_text);
  if (variant & NATIVE_CHECKED) status = write_check_prelude(kernel, &code, out, err);
  if (status != CX_OK) return status;
  write_kernel_code(code, "k", out);
  if (code->can_fail) text_add(out, "#define k_run(...) k_run(__VA_ARGS__, NULL)\n");
  text_printf(out, "#define CX_RANK %d\n#define CX_REDUCES %d\n#define CX_PART_BYTES %zu\n%s", kernel->rank,
              kernel->kind == CX_KIND_REDUCE_, kernel->results_size, range_loop_text);
  return out->failed ? error_no_memory(err) : CX_OK;
}

cx_status native_batch_add(native_batch *batch, const kernel_info *kernel, native_variant variant, counters *counts,
                           cx_error *err) {
  if (native_code_of(kernel, variant)) return CX_OK;
  for (const native_request *r = batch->first; r; r = r->next)
    if (r->kernel->memo == kernel->memo && r->variant == variant) return CX_OK;
  native_request *r = heap_alloc(sizeof *r);
  if (!r) return error_no_memory(err);
  /* A scheduler with jit=on is open, so the compiler has been found. */
  *r = (native_request){.kernel = kernel, .variant = variant, .counts = counts, .compiler = c_compiler_find(NULL)};
  *(batch->last ? &batch->last->next : &batch->first) = r;
  batch->last = r;
  const cx_status status = write_source(kernel, variant, &r->source, err);
  if (status != CX_OK) return blame(kernel, status, err);
  r->entry = entry_for(c_compiler_key(r->compiler, &r->source, variant & NATIVE_FMA));
  return r->entry ? CX_OK : error_no_memory(err);
}

void native_batch_free(native_batch *batch) {
  for (native_request *r; (r = batch->first); heap_free(r)) {
    batch->first = r->next;
    text_free(&r->source);
  }
  batch->last = NULL;
}

/* ---- Resolving. The compilers are processes, so one thread can keep several busy. ---- */

static bool load_from_cache(table_entry *entry) {
  text_buffer object = {0};
  const bool is_loaded = disk_cache_read(entry->key, &object) && load(entry, &object, NULL) == CX_OK;
  text_free(&object);
  return is_loaded;
}

static cx_status start_compiler(native_request *r, cx_error *err) {
  compiler_run *run = heap_alloc(sizeof *run);
  const cx_status status =
      run ? compiler_run_start(run, r->compiler, &r->source, r->variant & NATIVE_FMA, err) : error_no_memory(err);
  if (status != CX_OK) {
    heap_free(run);
    return status;
  }
  r->run = run;
  r->began = now_ns();
  return CX_OK;
}

/* The caller has taken `making`. It is given back, unless a compiler has been started. */
static cx_status begin(native_request *r, cx_error *err) {
  const cx_status status = r->entry->is_loaded || load_from_cache(r->entry) ? CX_OK : start_compiler(r, err);
  if (!r->run) mutex_unlock(&r->entry->making);
  return blame(r->kernel, status, err);
}

static cx_status finish(native_request *r, cx_error *err) {
  text_buffer object = {0};
  cx_status status = compiler_run_finish(r->run, &object, err);
  if (status == CX_OK) status = load(r->entry, &object, err);
  mutex_unlock(&r->entry->making);
  if (status == CX_OK) disk_cache_write(r->entry->key, &object);
  if (count_beginning(r->counts, CX_COUNT_COMPILES))
    report_counted(r->counts, CX_COUNT_COMPILES, 1, r->kernel->name, r->began, 0);
  text_free(&object);
  heap_free(r->run);
  r->run = NULL;
  return blame(r->kernel, status, err);
}

/* Leaves out what is being made already, by this batch or by another thread. */
static cx_status make_side_by_side(native_batch *batch, cx_error *err) {
  const int cpus = batch->first->next ? usable_cpu_count() : 1;
  int room = cpus < MAX_COMPILERS ? cpus : MAX_COMPILERS;
  cx_status status = CX_OK;
  for (native_request *oldest = batch->first, *next = oldest; oldest; oldest = oldest->next) {
    for (; next && room > 0 && status == CX_OK; next = next->next) {
      if (!next->entry->is_loaded && mutex_try_lock(&next->entry->making)) status = begin(next, err);
      room -= next->run != NULL;
    }
    if (!oldest->run) continue;
    ++room;
    if (status == CX_OK) status = finish(oldest, err);
    else finish(oldest, NULL);
  }
  return status;
}

/* Waits for the thread that is making it, and takes over if that fails. */
static cx_status make_in_turn(native_request *r, cx_error *err) {
  mutex_lock(&r->entry->making);
  const cx_status status = begin(r, err);
  return r->run ? finish(r, err) : status;
}

cx_status native_batch_resolve(native_batch *batch, cx_error *err) {
  cx_status status = batch->first ? make_side_by_side(batch, err) : CX_OK;
  for (native_request *r = batch->first; r && status == CX_OK; r = r->next) {
    if (!r->entry->is_loaded) status = make_in_turn(r, err);
    if (status == CX_OK)
      atomic_store_explicit(&r->kernel->memo->native[r->variant], &r->entry->code, memory_order_release);
  }
  return status;
}
