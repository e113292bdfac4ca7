/* fma=on reaches the compiler, and its code is never taken for that of fma=off. */
#include "support.h"

#include "backend/cuda/driver.h"
#include "jit/digest.h"

#include <elf.h>

CX_FOR_KERNEL(square_less_one, (i), ((double *, x)), { x[i] = x[i] * x[i] - 1; })

static cx_sender *squaring(double *x) { return CX_FOR(square_less_one, cx_range1(1), .x = x); }

static double square_on(const char *spec) {
  cx_scheduler *s = test_open(spec);
  double *x = pinned_bytes(s, sizeof *x);
  *x = 1 + 0x1p-30;
  CHECK_RUN(s, squaring(x));
  return *x;
}

TEST_WITH(product_is_rounded_before_the_sum_unless_fma_is_on, NEEDS_GPU) {
  CHECK_EQ(square_on("cuda"), 0x1p-29);
  CHECK_EQ(square_on("cuda,fma=on"), 0x1p-29 + 0x1p-60);
  CHECK_EQ(square_on("cuda,mode=graph,fma=on"), 0x1p-29 + 0x1p-60);
  CHECK_EQ(square_on("cuda,mode=graph,fma=off"), 0x1p-29);
}

static digest loaded_instructions;

static CUresult note_instructions(CUmodule *module, const void *image) {
  const Elf64_Ehdr *header = image;
  const Elf64_Shdr *sections = (const void *)((const char *)image + header->e_shoff);
  loaded_instructions = EMPTY_DIGEST;
  for (const Elf64_Shdr *s = sections; s < sections + header->e_shnum; ++s)
    if (s->sh_flags & SHF_EXECINSTR)
      loaded_instructions = digest_add(loaded_instructions, (const char *)image + s->sh_offset, s->sh_size);
  *module = (CUmodule)&loaded_instructions;
  return CUDA_SUCCESS;
}

static uint64_t compiles_on(const char *spec) {
  cx_scheduler *s = test_open(spec);
  cu.ModuleLoadData = note_instructions;
  cx_op_destroy(connect_on(s, squaring(device_bytes(s, sizeof(double)))));
  return cx_scheduler_count(s, CX_COUNT_COMPILES);
}

TEST_WITH(each_setting_of_fma_is_compiled_once_and_to_other_instructions, OWN_PROCESS) {
  use_fake_driver();
  use_empty_cache();
  CHECK_EQ(compiles_on("cuda"), 1);
  const digest exact = loaded_instructions;
  CHECK_EQ(compiles_on("cuda,fma=on"), 1);
  CHECK(!digests_equal(loaded_instructions, exact));
  CHECK_EQ(compiles_on("cuda,fma=off"), 0);
  CHECK_EQ(compiles_on("cuda,fma=on"), 0);
}
