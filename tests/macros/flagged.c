/* A plugin that flags_are_recorded.sh compiles with each flag. */
#include "flagged.h"

CX_SHARED(typedef enum {LOW, HIGH} level; typedef struct {
  char tag;
  double weight;
} record;)

CX_REDUCE_KERNEL(weigh, (i), ((level, least), (const record *, records), (volatile int *, unused), (void *, opaque)),
                 (double, total, CX_SUM), { total += records[i].tag >= (char)least ? records[i].weight : 0; })
CX_PREDICATE(is_heavy, (record, r), ((level, unused), (int, limit)), { return (void)unused, r.weight > limit; })
CX_REDUCER(either, (unsigned, a, b), (0), { return a | b; })

/* So that padding which the library took for a value would not be zero by chance. */
__attribute__((noinline)) static void dirty_the_stack(void) {
  volatile unsigned char bytes[4096];
  for (size_t k = 0; k < sizeof bytes; ++k) bytes[k] = 0xff;
}

__attribute__((noinline)) static cx_sender *work(record *records, int *keys, double *total, int64_t *heavy) {
  return cx_pipe(CX_REDUCE(weigh, cx_range1(3), .least = HIGH, .records = records, .unused = NULL, .opaque = NULL),
                 CX_INTO(total), CX_COUNT_IF(records, 3, is_heavy, .unused = LOW, .limit = 1), CX_INTO(heavy),
                 CX_MERGE(keys + 2, keys, 1, keys + 1, 1));
}

static bool computes_correctly(cx_scheduler *s) {
  record records[] = {{HIGH, 1}, {LOW, 2}, {HIGH, 4}};
  int keys[] = {7, 5, 0, 0};
  double total = 0;
  int64_t heavy = 0;
  dirty_the_stack();
  return cx_run(s, work(records, keys, &total, &heavy), NULL) == CX_OK && total == 5 && heavy == 2 && keys[2] == 5;
}

const flagged_plugin the_plugin = {&cx_kernel_of_weigh, cx_function_of_is_heavy_, cx_function_of_either_,
                                   computes_correctly};
