/* What a GPU and the proof of fusion get to see of a header. */
#include "sample.h"
#include "segment/scanner/accesses.h"

TEST(only_the_declarations_in_use_are_kept) {
  CHECK_READS("struct s { enum { A , B = ( 1 , 2 ) } e ; } ; typedef int ( * f ) ( int ) ; static f ( probe ) ( void ) "
              "{ return B ; }",
              "FILE *log_file; struct s { enum { A, B = (1, 2) } e; }; typedef int (*f)(int); void h(FILE *p) {}"
              "_Static_assert(1, \"\"); CX_SHARED(int z;) static f (probe)(void) { return B; }");
  CHECK_READS("const int a [ 1 ] = { 1 } , probe = 2 ;", "const int a[1] = {1}, probe = 2; const int b = 3;");
  CHECK_READS("struct stat { int a ; } ;", "struct stat { int a; }; static int stat(FILE *f) {}",
              .body = "struct stat s; s.stat;");
  CHECK_READS("void f ( void ) { }", "void f(void) {}", .body = "call(f);");
}

TEST(what_exists_only_on_the_host_is_deleted) {
  static const char deleted[] = "void probe ( ... ) cx_host_only ;";
  CHECK_READS(deleted, "double probe(double); double probe(double);");
  CHECK_READS(deleted, "extern const double probe;");
  CHECK_READS(deleted, "static double probe[] = {1, 2};");
  CHECK_READS(deleted, "static const double *probe = 0;");
  CHECK_READS(deleted, "static double (*probe)(const double);");
  CHECK_COMPLAINS("its own copy of this static", "int probe(void) { static int calls; return ++calls; }");
  CHECK_READS("int probe ( ) { static const int a = 1 ; }", "int probe() { static const int a = 1; }");
  CHECK_COMPLAINS("probe exists only on the host", "static struct s { int a; } probe;", .body = "struct s a = probe;");
}

static accesses scan(const char *header, const char *body) {
  return scan_kernel(sample_kernel((sample){.a = header, .body = body}));
}

TEST(fusion_follows_the_types_constants_and_pure_functions_of_a_header) {
  const accesses seen = scan("#define SQUARE(v) ((v) * (v))\ntypedef double real; static const real w[] = {1, 2};\n"
                             "static inline real f(real v) { return SQUARE(v) * w[1]; }",
                             "{ const real v = f(x[i]); y[i] = v; }");
  CHECK(!seen.doubt && seen.at_index == 3 && seen.written == 2 && !seen.anywhere);
}

TEST(fusion_doubts_whatever_a_header_may_hide) {
  static const char calls[] = "{ y[i] = f(x[i]); }", rounds[] = "{ y[i] = round(x[i]); }";
  CHECK(scan("static double g; static double f(double v) { return g; }", calls).doubt);
  CHECK(scan("static double g;\n#define v g++\nstatic double f(double w) { return v; }", calls).doubt);
  CHECK(scan("double f(double);", calls).doubt);
  CHECK(scan("#ifdef PURE\nstatic double f(double v) { return v; }\n#endif", calls).doubt);
  CHECK(scan("#ifndef PURE\nstatic double f(double v) { return v; }\n#endif", calls).doubt);
  CHECK(scan("static double g; static double round(double v) { return g += v; }", rounds).doubt);
  CHECK(scan("static double g; static double round(double v) { return g += v; }\n#if UNKNOWN\n#endif", rounds).doubt);
  CHECK(scan("static void f(double *p, long i) { p[i + 1] = 0; }", "{ f(y, i); }").doubt);
  CHECK(scan("typedef double *row;", "{ row r = y; r[i + 1] = 0; }").doubt);
  CHECK(scan("static double *const g = 0;", "{ y[i] = g[i]; }").doubt);
}
