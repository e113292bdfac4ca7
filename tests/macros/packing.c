/* Kernels, functions and shared text that are defined while `#pragma pack` is in force. */
#include "harness/internal.h"
#include "harness/steps.h"

CX_SHARED(enum {BEFORE};)

#pragma pack(push, 1)
CX_SHARED(typedef struct {
  char tag;
  int64_t amount;
} record;)
CX_REDUCE_KERNEL(add_up, (i), ((char, tag), (const record *, records), (char, factor), (const int64_t *, extra)),
                 ((char, count, CX_SUM), (int64_t, total, CX_SUM)), {
                   struct local {
                     char tag;
                     int amount;
                   };
                   _Static_assert(sizeof(struct local) == 5, "the body is packed");
                   if (records[i].tag != tag) return;
                   ++count;
                   total += factor * records[i].amount + *extra;
                 })
CX_PREDICATE(is_above, (record, r), ((char, tag), (int64_t, limit)), { return r.tag == tag && r.amount > limit; })
_Static_assert(_Alignof(struct { int member; }) == 1, "the macros leave the packing as it was");
#pragma pack(4)
#include "flagged.h"
CX_INCLUDE("flagged.h")
CX_REDUCER(either, (unsigned, a, b), (0), { return a | b; })
#pragma pack(pop)

CX_SHARED(_Pragma("pack(push, 2)"))
CX_SHARED(_Pragma("pack(pop)"))
CX_THEN_KERNEL(afterwards, (), {})

TEST(each_block_kernel_and_function_records_the_packing_at_its_start) {
  const int wanted[] = {0, 1, 1, 4, 4, 0, 2};
  size_t count = 0;
  for (const source_block *block = KERNEL(add_up)->source->blocks; block; block = block->next, ++count)
    CHECK_EQ(block->pack, wanted[count]);
  CHECK(count == COUNT_OF(wanted));
  CHECK_EQ(KERNEL(add_up)->compiler.pack, 1);
  CHECK_EQ(KERNEL(afterwards)->compiler.pack, 0);
  cx_error err;
  CHECK_EQ(read_function(cx_function_of_is_above_, &err)->compiler.pack, 1);
  CHECK_EQ(read_function(cx_function_of_either_, &err)->compiler.pack, 4);
}

TEST(arguments_and_results_of_a_packed_kernel_are_aligned) {
  const kernel_info *kernel = KERNEL(add_up);
  CHECK_EQ(kernel->args_align % 8, 0);
  CHECK_EQ(kernel->params[1].offset % 8, 0);
  CHECK_EQ(kernel->params[3].offset % 8, 0);
  CHECK_EQ(kernel->params[1].pointee_size, 9);
  CHECK_EQ(kernel->results[1].offset, 8);
  CHECK_EQ(kernel->results_size, 24);
}

TEST_ON(packed_kernel_and_predicate_give_their_results, ON_CPU | ON_SHUFFLE) {
  const record given[] = {{'a', 1}, {'b', 20}, {'a', 300}};
  record *records = cx_alloc(s, sizeof given);
  test_defer(cx_free, records);
  char count = 0;
  int64_t total = 0;
  CHECK_RUN(s, cx_pipe(cx_copy(records, given, sizeof given), just(1000),
                       CX_REDUCE(add_up, cx_range1(3), .tag = 'a', .records = records, .factor = 2,
                                 .extra = CX_IN(0, int64_t)),
                       CX_INTO(&count, &total)));
  CHECK_EQ(count, 2);
  CHECK_EQ(total, 2602);
  CHECK_SENDS(s, CX_COUNT_IF(records, 3, is_above, .tag = 'a', .limit = 1), 1);
}
