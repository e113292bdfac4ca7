#include "cg/mtx/mtx.h"
#include "shell.h"

#include <float.h>
#include <string.h>
#include <unistd.h>

#define BANNER(kind) "%%MatrixMarket matrix " kind "\n"
#define SYMMETRIC BANNER("coordinate real symmetric")
#define GENERAL BANNER("coordinate real general")
#define LOWER "1 1 4\n2 1 -1\n2 2 5\n3 2 2\n3 3 6\n"
#define FULL "1 1 4\n1 2 -1\n2 1 -1\n2 2 5\n2 3 2\n3 2 2\n3 3 6\n"
#define COUNT(array) (sizeof(array) / sizeof *(array))

static bool check_reads_as_the_sample(const char *text) {
  static const int32_t row_start[] = {0, 2, 5, 7}, columns[] = {0, 1, 0, 1, 2, 1, 2};
  static const double values[] = {4, -1, -1, 5, 2, 2, 6};
  csr_matrix a;
  bool was_full;
  cx_error err;
  if (mtx_read_matrix(scratch_file("a.mtx", text), &a, &was_full, &err) != CX_OK)
    FAIL("%s, in:\n%s", err.message, text);
  bool same = a.n == 3 && memcmp(a.row_start, row_start, sizeof row_start) == 0;
  for (size_t k = 0; same && k < COUNT(values); ++k) same = a.columns[k] == columns[k] && a.values[k] == values[k];
  if (!same) FAIL("misread:\n%s", text);
  csr_destroy(&a);
  return was_full;
}

TEST(matrix_is_the_same_however_it_is_stored) {
  static const char *const texts[] = {
      SYMMETRIC "3 3 5\n" LOWER,
      SYMMETRIC "3 3 5\n1 1 4\n1 2 -1\n2 2 5\n2 3 2\n3 3 6\n",
      SYMMETRIC "3 3 5\n3 3 6\n2 3 2\n1 1 4\n2 2 5\n2 1 -1\n",
      SYMMETRIC "3 3 8\n1 1 1\n2 1 -3\n2 2 5\n3 2 2\n3 3 6\n1 1 3\n2 1 2\n1 3 0\n",
      GENERAL "3 3 7\n" FULL,
      GENERAL "3 3 8\n3 3 6\n3 2 2\n2 3 1.5\n2 2 5\n2 1 -1\n1 2 -1\n1 1 4\n2 3 .5\n",
      BANNER("coordinate integer symmetric") "3 3 5\n" LOWER,
      BANNER("coordinate real hermitian") "3 3 5\n" LOWER,
      BANNER("array real general") "3 3\n4\n-1\n0\n-1\n5\n2\n0\n2\n6\n",
      BANNER("array real symmetric") "3 3\n4 -1 0\n5 2\n6\n",
  };
  for (size_t k = 0; k < COUNT(texts); ++k) CHECK(!check_reads_as_the_sample(texts[k]));
}

TEST(matrix_is_the_same_however_it_is_spelled) {
  static const char *const texts[] = {
      BANNER("coordinate\302\240real symmetric (by hand)") "3\302\2403 5\n" LOWER,
      "\xEF\xBB\xBF" SYMMETRIC "3 3 5\n" LOWER,
      "\n% by hand\n %MATRIXMARKET Matrix\tCOORDINATE  Double Symmetric \n3 3 5\n" LOWER,
      "%%MatrixMarket matrix coordinate real symmetric\r\n%\r\n3 3 5\r\n1 1 4\r\n2 1 -1\r\n2 2 5\r\n3 2 2\r\n3 3 6\r\n",
      "%%MatrixMarket matrix coordinate real symmetric\r%\r3 3 5\r1 1 4\r2 1 -1\r2 2 5\r3 2 2\r3 3 6",
      SYMMETRIC "%caf\xE9\n\n  3\t3  5 \n\n1 1 4 % first\n%\n\t2 1 -1\n2 2 5\n \n3 2 2\n3 3 6\n\n% end",
      SYMMETRIC "3 3 5\n1 1 0.4D+01\n2 1 -1.d0\n2 2 50.0Q-1\n3 2 0.2+001\n3 3 +600.0-002\n",
      SYMMETRIC "3 3 5\n1.0e+00 1.0e+00 4.0E+000\n+2 01 -1\n2. 2. 5.\n3 2 .2e1\n3 3 0x1.8p2\n",
  };
  for (size_t k = 0; k < COUNT(texts); ++k) CHECK(!check_reads_as_the_sample(texts[k]));
}

TEST(symmetric_file_with_both_triangles_counts_each_entry_once) {
  CHECK(check_reads_as_the_sample(SYMMETRIC "3 3 7\n" FULL));
}

static cx_status try_matrix(const char *path, cx_error *err) {
  csr_matrix a;
  bool was_full;
  cx_status status = mtx_read_matrix(path, &a, &was_full, err);
  csr_destroy(&a);
  return status;
}

TEST(rounding_between_the_triangles_is_not_asymmetry) {
  cx_error err;
  const char *path = scratch_file("a.mtx", GENERAL "2 2 4\n1 1 1\n2 2 1\n1 2 0.3\n2 1 0.30000000000000004\n");
  CHECK_STATUS(try_matrix(path, &err), CX_OK, &err);
}

TEST(bad_matrix_is_refused_with_its_line_and_cause) {
  static const char *const cases[][2] = {
      {"", ":1: the file is empty"},
      {"3 3 5\n" LOWER, ":1: found '3' where a Matrix Market banner should be"},
      {"\x1F\x8B\x08", ":1: this is not plain text"},
      {"\xFF\xFE%", ":1: this is not plain text but UTF-16"},
      {"MATLAB 5.0 MAT-file, Platform: GLNXA64 \1IM",
       ":1: this is a MATLAB file; download or save it in Matrix Market"},
      {"MATLAB 7.3 MAT-file, Platform: PCWIN64", ":1: this is a MATLAB file"},
      {"1A BEAM      BEAM1\n  4  1  1  2  0\nRSA    3   3   5   0\n(16I5)  (16I5)  (4E20.12)\n",
       ":1: this is a Harwell-Boeing or Rutherford-Boeing file"},
      {"% of a beam |1\r\n  3  1  1  1\r\npsa   3   3   5   0\r\n(26I3)  (26I3)\r\n", ":1: this is a Harwell-Boeing"},
      {BANNER("coordinate complex symmetric") "1 1 1\n1 1 1 0\n", ":1: the values are complex"},
      {BANNER("coordinate pattern symmetric") "1 1 1\n1 1\n", ":1: this is a pattern"},
      {BANNER("coordinate real skew-symmetric"), ":1: the matrix is skew-symmetric"},
      {BANNER("coordinate real"), ":1: the banner ends where 'symmetric' or 'general' should be"},
      {BANNER("sparse real general"), ":1: the banner has 'sparse' where"},
      {SYMMETRIC "% only\n", ":2: the file is truncated"},
      {SYMMETRIC "3 3\n" LOWER, ":2: the number of entries is missing"},
      {SYMMETRIC "3 4 5\n" LOWER, ":2: the matrix is not square: 3 x 4"},
      {SYMMETRIC "0 0 0\n", ":2: the number of rows 0 is out of range"},
      {SYMMETRIC "3 3 -5\n", ":2: the number of entries -5 is out of range"},
      {SYMMETRIC "4294967299 4294967299 5\n" LOWER, ":2: the number of rows 4294967299 is out of range"},
      {SYMMETRIC "3 3 99999999999999999999\n", ":2: the number of entries '99999999999999999999' is out of range"},
      {SYMMETRIC "2000000000 2000000000 5\n" LOWER, ":2: 2000000000 rows were promised"},
      {SYMMETRIC "3 3 9000000000000\n" LOWER, ":7: the file is truncated: 9000000000000 entries were promised, and 5"},
      {SYMMETRIC "3 3 6\n" LOWER "3 1", ":8: the file is truncated: 6 entries were promised, and 5 found"},
      {SYMMETRIC "3 3 7\n" LOWER "3 1 1e", ":8: the file is truncated: 7 entries were promised, and 5 found"},
      {SYMMETRIC "3 3 4\n" LOWER, ":7: there are more entries than the 4 promised"},
      {SYMMETRIC "3 3 1\n0 1 4\n", ":3: the row index 0 is out of range: it must be from 1 to 3"},
      {SYMMETRIC "3 3 1\r\n\r\n1 4 4\r\n", ":4: the column index 4 is out of range"},
      {SYMMETRIC "3 3 1\n1.5 1 4\n", ":3: the row index '1.5' is not a whole number"},
      {SYMMETRIC "3 3 2\n1 1\n2 2 5\n", ":3: the value is missing"},
      {SYMMETRIC "3 3 1\n1 1 4 0\n", ":3: unexpected '0' after the value"},
      {SYMMETRIC "1 1 1\n1 1 NaN\n", ":3: the value 'NaN' is not a finite number"},
      {SYMMETRIC "1 1 1\n1 1 -inf", ":3: the value '-inf' is not a finite number"},
      {SYMMETRIC "1 1 1\n1 1 1D999\n", ":3: the value '1D999' is not a finite number"},
      {SYMMETRIC "1 1 1\n1 1 4x\n", ":3: the value '4x' is not a finite number"},
      {SYMMETRIC "1 1 1\n1 1 d\n", ":3: the value 'd' is not a finite number"},
      {SYMMETRIC "1 1 1\n1 1 4-1\n", ":3: the value '4-1' is not a finite number"},
      {SYMMETRIC "1 1 1\n1 1 1,5\n", ":3: the value '1,5' is not a finite number; write a decimal point"},
      {SYMMETRIC "1 1 2\n1 1 1e308\n1 1 1e308\n", ":3: the sum of the entries at (1, 1) is not a finite number"},
      {GENERAL "3 3 5\n" LOWER, ":4: the matrix is not symmetric: (2, 1) is -1 and (1, 2) is 0; if one triangle"},
      {GENERAL "2 2 4\n1 1 4e-200\n2 2 4e-200\n1 2 1e-200\n2 1 2e-200\n", ":5: the matrix is not symmetric"},
      {SYMMETRIC "3 3 6\n" LOWER "1 2 -3\n", ":4: the matrix is not symmetric, despite its banner: (2, 1) is -1"},
      {SYMMETRIC "3 3 6\n" LOWER "1 2 -1\n", ":4: this symmetric file stores some pairs twice and others once"},
  };
  for (size_t k = 0; k < COUNT(cases); ++k) {
    cx_error err = {0};
    CHECK_NE(try_matrix(scratch_file("a.mtx", cases[k][0]), &err), CX_OK);
    CHECK_CONTAINS(err.message, cases[k][1]);
  }
}

TEST(large_file_that_cannot_hold_its_promise_is_refused_at_the_header) {
  const char *path = scratch_file("a.mtx", SYMMETRIC "1000 1000 2000000000\n");
  CHECK_EQ(truncate(path, 60 << 20), 0);
  cx_error err = {0};
  CHECK_NE(try_matrix(path, &err), CX_OK);
  CHECK_CONTAINS(err.message, ":2: the file is truncated: 2000000000 entries were promised, and it can hold at most");
}

TEST(long_comment_is_skipped_and_long_word_is_refused) {
  static char text[40000];
  snprintf(text, sizeof text, "%s%%%030000d\n3 3 5\n%s", SYMMETRIC, 0, LOWER);
  check_reads_as_the_sample(text);
  snprintf(text, sizeof text, "%s1 1 1\n1 1 %030000d\n", SYMMETRIC, 7);
  cx_error err = {0};
  CHECK_NE(try_matrix(scratch_file("a.mtx", text), &err), CX_OK);
  CHECK_CONTAINS(err.message, ":3: the value '0000");
}

TEST(vector_is_the_same_however_it_is_stored) {
  static const char *const texts[] = {
      BANNER("array real general") "3 1\n1.5\n0\n-2\n",
      BANNER("array real general") "1 3\n1.5 0 -2\n",
      BANNER("coordinate real general") "3 1 3\n3 1 -2\n1 1 1\n1 1 0.5\n",
      BANNER("coordinate real general") "1 3 2\n1 3 -2\n1 1 1.5\n",
      "%%MatrixMarket vector array real general\n3\n1.5\n0\n-2\n",
      "%%MatrixMarket vector coordinate real general\n3 2\n1 1.5\n3 -2\n",
      "1.5\n0\n-2",
      "# saved by NumPy\n1.500e+00\n0.000e+00 # none\n-2.000e+00\n",
      "% saved by MATLAB\n   1.5D0\n\n   0 % none\n  -2\n\n",
      "\xEF\xBB\xBFLoads at 20 C\r\n\"b\",\r\n\"1.5\",\r\n0;;\r\n-2,\r\n,\r\n",
  };
  for (size_t k = 0; k < COUNT(texts); ++k) {
    double v[3] = {9, 9, 9};
    cx_error err;
    CHECK_STATUS(mtx_read_vector(scratch_file("b.mtx", texts[k]), v, 3, &err), CX_OK, &err);
    CHECK(v[0] == 1.5 && v[1] == 0 && v[2] == -2);
  }
}

TEST(bad_vector_is_refused_with_its_line_and_cause) {
  static const char *const cases[][2] = {
      {BANNER("array real general") "3 1\n1\n2\n3\n", ":2: the right-hand side is 3 x 1, but the matrix needs 4 x 1"},
      {BANNER("array real general") "2 2\n1\n2\n3\n4\n", ":2: the right-hand side is 2 x 2"},
      {BANNER("array real general") "4 1\n1\n2\n3\n",
       ":5: the file is truncated: 4 entries were promised, and 3 found"},
      {BANNER("coordinate real general") "4 1 1\n5 1 1\n", ":3: the row index 5 is out of range"},
      {"1\n2\n3\n", ":3: the column that starts on line 1 has 3 numbers, but the matrix needs 4"},
      {"4\n1\n2\n3\n4\n", ":5: the column that starts on line 1 has 5 numbers"},
      {"l.5\n2\n3\n4\n", ":4: the column that starts on line 2 has 3 numbers"},
      {"1 5\n2 6\n3 7\n4 8\n", ":1: unexpected '5': without a Matrix Market banner, each line holds one number"},
      {"1,5\n2\n3\n4\n", ":1: the value '1,5' is not a finite number; write a decimal point"},
      {"1\n2%\n3\n4\n", ":2: '2%' is a percentage"},
      {"nan\n1\n2\n3\n4\n", ":1: the value 'nan' is not a finite number"},
      {"1\n2\nNA\n3\n4\n", ":3: the value 'NA' is not a finite number"},
      {"b\n", ":1: found neither a Matrix Market banner nor a column of numbers"},
      {"MATLAB 5.0 MAT-file\n1\n2\n3\n4\n", ":1: this is a MATLAB file"},
  };
  for (size_t k = 0; k < COUNT(cases); ++k) {
    double v[4];
    cx_error err = {0};
    CHECK_NE(mtx_read_vector(scratch_file("b.mtx", cases[k][0]), v, 4, &err), CX_OK);
    CHECK_CONTAINS(err.message, cases[k][1]);
  }
}

TEST(written_vector_reads_back_exactly) {
  const double v[] = {0.1 + 0.2, -1.0 / 3, DBL_MAX, DBL_TRUE_MIN, 0};
  double back[COUNT(v)];
  cx_error err;
  CHECK_STATUS(mtx_write_vector(scratch_path("x.mtx"), v, COUNT(v), &err), CX_OK, &err);
  CHECK_STATUS(mtx_read_vector(scratch_path("x.mtx"), back, COUNT(v), &err), CX_OK, &err);
  for (size_t i = 0; i < COUNT(v); ++i) CHECK_EQ(back[i], v[i]);
}
