/* What cexec-cc adds to a file, written by hand. appended_text_is_registered.sh tests it in plugins. */
#include "harness/internal.h"

static double gain = 2;
static const volatile int table[3] = {1, 2, 3};

CX_SHARED(enum {OFFSET = 1};)
CX_THEN_KERNEL(amplify, ((double *, x)), { *x = gain * table[OFFSET]; })
CX_PREDICATE(is_loud, (double, x), (), { return x > gain; })

__attribute__((constructor(101))) static void cx_embed_(void) {
  static const cx_variable_ cx_variables_[] = {
      {"gain", &gain, sizeof gain}, {"table", &table, sizeof table}, {0, 0, 0}};
  cx_add_preprocessed_("static double gain;", cx_variables_);
}

TEST(file_has_its_preprocessed_text_and_variables_in_place_of_its_blocks) {
  const source_file *source = KERNEL(amplify)->source;
  CHECK_STR(source->preprocessed, "static double gain;");
  CHECK_STR(source->variables[0].name, "gain");
  CHECK(source->variables[0].address == &gain && source->variables[0].size == sizeof gain);
  CHECK_STR(source->variables[1].name, "table");
  CHECK(source->variables[1].address == table && source->variables[1].size == sizeof table);
  CHECK(!source->variables[2].name);

  CHECK(!source->blocks);
  cx_error err;
  CHECK(read_function(cx_function_of_is_loud_, &err)->source == source);
}

TEST(variables_of_a_later_version_are_read_by_their_stride) {
  static const struct {
    cx_variable_ known;
    const char *hint;
  } variables[] = {{{"a", &gain, 8}, "b"}, {{"c", &gain, 4}, "d"}, {{0, 0, 0}, "e"}};
  static cx_shared_ block = {.size = sizeof block,
                             .features_ = CX_FEATURE_PREPROCESSED_,
                             .preprocessed_ = "",
                             .variables_ = &variables[0].known,
                             .variable_stride_ = sizeof *variables};
  static cx_shared_ *blocks = &block;
  static uint64_t memo;
  cx_kernel_ kernel = cx_kernel_of_amplify;
  kernel.shared = &blocks;
  kernel.memo = &memo;
  const host_variable *read = test_read_kernel(&kernel)->source->variables;
  CHECK_STR(read[1].name, "c");
  CHECK(read[1].size == 4 && !read[2].name);
}
