/* A kernel is refused if, and only if, it needs a part of a header that may have been read in another way. */
#include "sample.h"

#include <string.h>

#define REFUSES(body, header, wanted) CHECK_CONTAINS(header_refusal(body, header), wanted)
#define TAKES(body, header) CHECK_STR(header_refusal(body, header), "")

TEST(one_line_lists_all_the_macros_that_are_lacking) {
  static const char header[] = "#ifdef FAST\n"
                               "#if ORDER > 2 || defined(WIDE) && LISTED\n"
                               "#define LIMIT (BASE + 1)\n"
                               "#endif\n"
                               "#elif AT_LEAST(4, 2)\n"
                               "#endif\n"
                               "#if LIMIT\n"
                               "static real inner(int R) { return MIX(R, GAIN) + v.MEMBER; }\n"
                               "#endif\n"
                               "#if 0\n#ifdef DEAD\n#endif\n#endif\n"
                               "WRAP(static double outer(void));\n"
                               "static double outer(void) { return inner(STEPS) + sqrt(2); }\n"
                               "static double other(void) { return UNREACHED; }\n";
  CHECK_STR(header_refusal("sum = outer();", header) + strlen("a.h:14: "),
            "`WRAP` is not visible to the kernel; compile the file with cexec-cc, or replace k.c:2 with\n"
            "CX_INCLUDE(\"a.h\", LISTED, ABSENT, FAST, ORDER, WIDE, AT_LEAST(p1_, p2_), LIMIT, WRAP(p1_), BASE, STEPS, "
            "real, MIX(p1_, p2_), GAIN)");
}

TEST(an_operator_word_that_may_be_a_function_of_the_hosts_is_refused) {
  REFUSES("sum = f(1);", "static int f(int a) { return not(a); }", "`not` is not visible");
  TAKES("sum = f(1);", "#include <iso646.h>\nstatic int f(int a) { return not(a); }");
  TAKES("sum = f(1);", "static int not(int a) { return a; } static int f(int or) { return not(or) and or; }");
}

TEST(headers_without_a_line_of_their_own_are_named) {
  REFUSES("sum = f();", "#include \"b.h\"\n#include \"c.h\"\n#include \"b.h\"\nint f(void) { return g(); }",
          "a.h:4: `g` is not visible to the kernel; compile the file with cexec-cc, or give a CX_INCLUDE to \"b.h\", "
          "\"c.h\"");
}

TEST(list_too_long_for_a_message_is_cut_between_names) {
  text_buffer header = {0};
  for (int k = 100; k < 300; ++k) text_printf(&header, "#ifdef OPTION_%d\nint f(void);\n#endif\n", k);
  const char *message = header_refusal("sum = f();", header.data);
  CHECK_CONTAINS(message, " more\n, OPTION_100, OPTION_101, ");
  CHECK_EQ(strlen(strrchr(message, ',')), strlen(", OPTION_100"));
  text_free(&header);
}

TEST(doubt_refuses_only_the_kernels_that_it_reaches) {
  static const char header[] =
      "#ifdef U\n#define K 1\n#error\ntypedef float real;\n"
      "static double fmin(double a, double b) { return a; }\n"
      "#else\n#define K 2\ntypedef double real;\n#endif\n"
      "#define ID(a) a\n#define JOIN(a, b) a##b\n#define TEXT(a) #a\n#define USE(m, ...) m(__VA_ARGS__)\n"
      "static int plain(void) { return 1; }\n"
      "static int direct(void) { return ID(K); }\n"
      "static int joined(void) { return USE(JOIN, K, 0); }\n"
      "static int quoted(void) { return sizeof USE(TEXT, K); }\n"
      "static int inside(void) {\n#if K > 1\nreturn 1;\n#endif\nreturn 0; }\n"
      "struct s { int a;\n#ifndef U\nint b;\n#endif\n};\n"
      "#ifdef U\nconst\n#else\nint unrelated;\n#endif\nint table[] = {1};\n"
      "static int last(void) { return 2; }";
  static const char *const bodies[] = {"real r;",   "sum = fmin(1, 2);", "direct();",       "joined();",
                                       "quoted();", "inside();",         "struct s value;", "n = table[0];"};
  TAKES("sum = plain() + last();", header);
  for (size_t k = 0; k < sizeof bodies / sizeof *bodies; ++k)
    REFUSES(bodies[k], header, "U may be defined outside the header; compile the file with cexec-cc, or replace");
}

TEST(doubt_about_where_declarations_end_refuses_every_kernel) {
  REFUSES("", "#ifdef U\nint f(void) {\n#else\nlong f(void) {\n#endif\n}\n#if V\n#endif", "LISTED, ABSENT, U, V)");
}

/* ---- Layouts ---- */

#define CELL "struct cell { char c; long k; };\n"
#define HAS_SIZE(bytes, header) TAKES("_Static_assert(sizeof(struct cell) == " #bytes ", \"\");", header)
#define IS_UNSURE(header, wanted) REFUSES("struct cell c;", header, wanted)

TEST(packing_follows_the_pragmas) {
  HAS_SIZE(9, "#pragma pack(push, outer, 1)\n" CELL "#pragma pack(pop, outer)");
  HAS_SIZE(10, "#pragma pack(2)\n#pragma pack(push, a)\n#pragma pack(push, b, 4)\n#pragma pack(pop, a)\n" CELL);
  HAS_SIZE(12, "#pragma pack(push, a)\n#pragma pack(4)\n#pragma pack(show)\n" CELL "#pragma pack(pop)");
  HAS_SIZE(16, "#define DO(a) _Pragma(#a)\nDO(pack(push, 1)) DO(pack(pop))\n" CELL);
  HAS_SIZE(16, "#pragma pack(1)\n#pragma pack()\n" CELL);
}

TEST(packing_that_is_not_certain_refuses_only_the_types_that_it_would_change) {
  static const char unsure[] = "not certain which `#pragma pack`";
  IS_UNSURE("#pragma pack(pop)\n" CELL, unsure);
  IS_UNSURE("#pragma pack(push, WIDTH)\n" CELL, unsure);
  IS_UNSURE("#pragma pack(push, 1)\n#pragma pack(pop, never)\n" CELL, unsure);
  IS_UNSURE("#ifdef U\n#pragma pack(1)\n#endif\nint a, b, c;\n" CELL, "ABSENT, U)");
  IS_UNSURE("#ifdef U\n#define BEGIN _Pragma(\"pack(1)\")\n#endif\nBEGIN int a;\n" CELL, "ABSENT, U)");
  IS_UNSURE("PACK_BEGIN\nstruct first { int a; };\n" CELL, unsure);
  HAS_SIZE(2, "#pragma pack(WIDTH)\nstruct cell { char a, b; };");
  HAS_SIZE(16, CELL "#pragma pack(WIDTH)\n");
}

TEST(header_that_leaves_its_packing_hides_the_one_before_it) {
  sample_file file;
  cx_error err = {0};
  const kernel_code *code = NULL;
  sample_open(&file, (sample){.body = "struct cell c;"}, CELL "#pragma pack(2)");
  file.blocks[1].pack = 2;
  CHECK_STATUS(code_of_kernel(&file.kernel, &code, &err), CX_ERR_COMPILE, &err);
  CHECK_CONTAINS(err.message, "not certain which `#pragma pack`");
  sample_close(&file);
  sample_open(&file, (sample){.body = "_Static_assert(sizeof(struct cell) == 10, \"\");"}, CELL);
  file.blocks[1].pack = 2;
  CHECK_STATUS(code_of_kernel(&file.kernel, &code, &err), CX_OK, &err);
  sample_close(&file);
}

TEST(macro_that_may_set_a_layout_is_not_taken_for_a_name) {
  IS_UNSURE("struct cell { char c; long k; } TIGHT;", "ABSENT, TIGHT)");
  IS_UNSURE("struct cell { char c; long k; } __packed;", "ABSENT, __packed)");
  IS_UNSURE("struct TIGHT cell { char c; long k; };", "cexec-cc");
  IS_UNSURE("struct cell { char c; long k TIGHT; };", "TIGHT");
  IS_UNSURE("#ifndef TIGHT\n#define TIGHT\n#endif\nstruct cell { char c; long k; } TIGHT;", "ABSENT, TIGHT)");
  HAS_SIZE(16, "struct cell { char c; long k; } ABSENT;");
  HAS_SIZE(16, "typedef struct cell { char c; long k; } CELL;");
}

TEST(a_name_that_speaks_of_layout_is_taken_for_a_macro_only_where_one_could_stand) {
  static const char unsure[] = "looks like a macro that sets a layout";
  IS_UNSURE("typedef struct PACKED { char c; long k; } in; struct cell { in all; };", unsure);
  IS_UNSURE("struct cell { struct { char c; long k; } MY_ALIGN16; };", unsure);
  IS_UNSURE("struct cell { struct __cachealigned { char c; }; };", unsure);
  IS_UNSURE("typedef struct cell { char c; long k; } PACKED;", unsure);
  IS_UNSURE("typedef struct ALIGNMENT_16 { char c; } in; struct cell { in all; };", unsure);
  HAS_SIZE(16, "typedef struct PACKAGE { char c; long k; } ALIGNMENT; struct cell { ALIGNMENT all; };");
  HAS_SIZE(16, "typedef struct PACK_S { char c; long k; } PACK; struct cell { PACK all; };");
  HAS_SIZE(16, "struct PACKED_ROW { char c; long k; }; struct cell { struct PACKED_ROW all; };");
  HAS_SIZE(16, "static const struct cell { char c; long k; } ALIGN_COSTS = {1, 2};");
}
