#include "backend/cpu/private_arrays.h"

#include "base/array_accumulators.h"
#include "base/division.h"
#include "base/heap.h"
#include "lang/lang.h"

enum {
  /* One thread merges the copies. So up to FEW_COPIES, a block must have a fold for each element of its copy; and
   * beyond that, FOLDS_FOR_MANY_COPIES. */
  FEW_COPIES = 16,
  FOLDS_FOR_MANY_COPIES = 16,
  MAX_COPIES = 256,
  /* An iteration counts as one more fold for this many operations. */
  OPERATIONS_OF_A_FOLD = 8,
  /* For all copies, unless one alone takes more. */
  MAX_BYTES = 128 << 20,
  /* Keeps neighbouring copies off one pair of cache lines, which a CPU fetches together. */
  COPY_ALIGNMENT = 2 * CACHE_LINE,
  /* The totals are merged in pieces that stay in the first cache. */
  PIECE_BYTES = 8 << 10
};

struct private_arrays {
  const kernel_node *launch;
  array_accumulators arrays;
  double folds; /* of an iteration, for each element of a copy */
  char *rooms;  /* one for each block: its arguments, and then its copy */
  size_t room_bytes, copy_offset;
};

/* A power of two, which never falls as the count grows. */
static int64_t copies_for(const private_arrays *p, int64_t count) {
  const double folds = p->folds * (double)count;
  int64_t copies = 1;
  for (int64_t more = 2; more <= MAX_COPIES && more <= count && p->room_bytes <= MAX_BYTES / (size_t)more; more *= 2)
    if (folds >= (double)(more <= FEW_COPIES ? more : more * FOLDS_FOR_MANY_COPIES)) copies = more;
  return copies;
}

private_arrays *private_arrays_make(const kernel_node *launch, arena *memory) {
  const kernel_info *kernel = launch->kernel;
  const kernel_effects *effects = effects_of_kernel(kernel);
  private_arrays *p = arena_alloc(memory, sizeof *p);
  if (!p) return NULL;
  p->launch = launch;
  lay_out_array_accumulators(kernel, launch->args, COPY_ALIGNMENT, &p->arrays);
  const int folds_if_sparse = 1 + effects->cost / OPERATIONS_OF_A_FOLD;
  p->folds = effects->folds.is_sparse && p->arrays.length > folds_if_sparse
                 ? (double)folds_if_sparse / (double)p->arrays.length
                 : 1;
  const size_t alignment = kernel->args_align > COPY_ALIGNMENT ? kernel->args_align : COPY_ALIGNMENT;
  p->copy_offset = round_up(kernel->args_size, COPY_ALIGNMENT);
  p->room_bytes = round_up(p->copy_offset + p->arrays.bytes, alignment);
  if (p->arrays.bytes == MAX_COPY_BYTES) return NULL;
  p->rooms = arena_alloc_aligned(memory, (size_t)copies_for(p, range_most(launch->args)) * p->room_bytes, alignment);
  return p->rooms ? p : NULL;
}

int64_t private_arrays_block_size(const private_arrays *p, int64_t count) {
  return count > 0 ? divide_up(count, copies_for(p, count)) : 1;
}

static char *copy_of(const private_arrays *p, uint32_t block, const array_accumulator *a) {
  return p->rooms + block * p->room_bytes + p->copy_offset + a->offset;
}

const void *private_arrays_open(const private_arrays *p, uint32_t block) {
  char *args = memcpy(p->rooms + block * p->room_bytes, p->launch->args, p->launch->kernel->args_size);
  for (const array_accumulator *a = p->arrays.list; a < p->arrays.list + p->arrays.count; ++a) {
    char *copy = copy_of(p, block, a);
    a->field->merge(copy, NULL, a->length);
    memcpy(args + a->field->offset, (const void *)&copy, sizeof copy);
  }
  return args;
}

static void store_totals(const private_arrays *p, uint32_t blocks, const array_accumulator *a) {
  const size_t size = a->field->pointee_size;
  const int64_t piece = divide_up(PIECE_BYTES, (int64_t)size);
  for (int64_t first = 0; first < a->length; first += piece) {
    const int64_t count = a->length - first < piece ? a->length - first : piece;
    const size_t start = (size_t)first * size;
    char *totals = (char *)field_pointer(a->field, p->launch->args) + start;
    if (blocks > 0) memcpy(totals, copy_of(p, 0, a) + start, (size_t)count * size);
    else a->field->merge(totals, NULL, count);
    for (uint32_t block = 1; block < blocks; ++block) a->field->merge(totals, copy_of(p, block, a) + start, count);
  }
}

void private_arrays_store(const private_arrays *p, uint32_t blocks) {
  for (const array_accumulator *a = p->arrays.list; a < p->arrays.list + p->arrays.count; ++a)
    if (a->length > 0) store_totals(p, blocks, a);
}
