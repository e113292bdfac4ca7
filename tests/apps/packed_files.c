/* Compressed files and archives, as input to cexec-cg. */
#include "cg/input/input.h"
#include "cg/mtx/mtx.h"
#include "shell.h"

#include <string.h>

#define BANNER "%%MatrixMarket matrix coordinate real symmetric\n"
#define COUNT(array) (sizeof(array) / sizeof *(array))

static const char sample[] = BANNER "2 2 3\n1 1 4\n2 1 -1\n2 2 5.25\n";

TEST(cg_without_libarchive_reads_plain_files_and_names_the_package) {
  scratch_file("a.mtx", sample);
  CHECK_EQ(json_value(CHECK_EXIT(shell("cg-without-libarchive a.mtx --json --scheduler serial"), 0, ""), "nonzeros"),
           4);
  static const char *const starts[] = {"\\037\\213\\010", "BZh91AY&SY\\200\\0", "\\3757zXZ\\0", "PK\\3\\4",
                                       "a/a.mtx\\0"};
  for (size_t k = 0; k < COUNT(starts); ++k) {
    CHECK_EXIT(shell("printf '%s' | cg-without-libarchive - --scheduler serial", starts[k]), 2, "libarchive-dev");
    CHECK_EXIT(shell("printf '%s' | cg-without-libarchive a.mtx --rhs - --scheduler serial", starts[k]), 2,
               "libarchive-dev");
  }
}

#if !HAS_LIBARCHIVE

TEST(packed_files_are_read) { test_skip("this build has no libarchive (packages libarchive-dev and zlib1g-dev)"); }

#else

#include <archive.h>
#include <archive_entry.h>

static const char other[] = BANNER "1 1 1\n1 1 9\n";

/* ---- Making files ---- */

typedef struct packing {
  const char *name;
  int format, filter;
  const char *options;
} packing;

static const packing gz = {"a.mtx.gz", ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_GZIP, NULL},
                     bz2 = {"a.mtx.bz2", ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_BZIP2, NULL},
                     xz = {"a.mtx.xz", ARCHIVE_FORMAT_RAW, ARCHIVE_FILTER_XZ, "compression-level=0"},
                     zip = {"a.zip", ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE, NULL},
                     stored_zip = {"stored.zip", ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE, "compression=store"},
                     tar_gz = {"a.tar.gz", ARCHIVE_FORMAT_TAR_USTAR, ARCHIVE_FILTER_GZIP, NULL};
static const packing *const packings[] = {&gz, &bz2, &xz, &zip, &stored_zip, &tar_gz};
static const packing *const archives[] = {&zip, &tar_gz};

typedef struct member {
  const char *path;
  const char *bytes; /* NULL for a folder */
  size_t size;       /* 0 for text */
} member;

static void write_member(struct archive *writer, const member *m) {
  size_t size = m->size || !m->bytes ? m->size : strlen(m->bytes);
  struct archive_entry *entry = archive_entry_new();
  archive_entry_set_pathname(entry, m->path);
  archive_entry_set_mode(entry, m->bytes ? AE_IFREG | 0644 : AE_IFDIR | 0755);
  archive_entry_set_size(entry, (la_int64_t)size);
  CHECK_EQ(archive_write_header(writer, entry), ARCHIVE_OK);
  if (size > 0) CHECK_EQ(archive_write_data(writer, m->bytes, size), size);
  archive_entry_free(entry);
}

/* Writes a scratch file, and returns its path. */
#define PACK(how, ...) pack(how, (const member[]){__VA_ARGS__, {0}})
#define TEXT(path, text) \
  { path, text, 0 }

static const char *pack(const packing *how, const member *members) {
  struct archive *writer = archive_write_new();
  CHECK_EQ(archive_write_set_format(writer, how->format), ARCHIVE_OK);
  CHECK_EQ(archive_write_add_filter(writer, how->filter), ARCHIVE_OK);
  CHECK_EQ(archive_write_set_options(writer, how->options), ARCHIVE_OK);
  CHECK_EQ(archive_write_set_passphrase(writer, "used only if the options ask for encryption"), ARCHIVE_OK);
  CHECK_EQ(archive_write_open_filename(writer, scratch_path(how->name)), ARCHIVE_OK);
  for (const member *m = members; m->path; ++m) write_member(writer, m);
  CHECK_EQ(archive_write_free(writer), ARCHIVE_OK);
  return scratch_path(how->name);
}

static const char *scratch_bytes(const char *name, const char *bytes, size_t size) {
  FILE *file = fopen(scratch_path(name), "wb");
  CHECK(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
  return scratch_path(name);
}

/* ---- Reading them ---- */

/* "" if the file holds the sample, else what is wrong. */
static const char *reading_of(const char *path) {
  static cx_error err;
  csr_matrix a;
  bool was_full;
  cx_status status = mtx_read_matrix(path, &a, &was_full, &err);
  bool same = status == CX_OK && a.n == 2 && csr_at(&a, 0, 0) == 4 && csr_at(&a, 0, 1) == -1 &&
              csr_at(&a, 1, 0) == -1 && csr_at(&a, 1, 1) == 5.25;
  csr_destroy(&a);
  return status != CX_OK ? err.message : same ? "" : "another matrix";
}

static bool is_refused(const char *reading) { return *reading && strcmp(reading, "another matrix") != 0; }

TEST(packed_matrix_is_solved_from_a_file_or_a_pipe) {
  scratch_file("b", "2\n9.5\n");
  for (size_t k = 0; k < COUNT(packings); ++k) {
    PACK(packings[k], TEXT("a.mtx", sample));
    const char *name = packings[k]->name, *options = "--rhs b --scheduler serial --output";
    CHECK_EXIT(shell("cexec-cg %s %s x && cat %s | cexec-cg - %s y && cmp x y", name, options, name, options), 0, "");
    double x[2];
    CHECK_STATUS(mtx_read_vector(scratch_path("x"), x, 2, NULL), CX_OK, NULL);
    CHECK_NEAR(x[0], 1, 1e-12);
    CHECK_NEAR(x[1], 2, 1e-12);
  }
}

TEST(packed_column_of_many_blocks_is_read_whole) {
  enum { N = 40000 };
  static char text[16 * N];
  static double v[N];
  size_t length = 0;
  for (uint32_t i = 0; i < N; ++i) length += (size_t)sprintf(text + length, "%u\r\n", i * 2654435761U);
  for (size_t k = 0; k < COUNT(packings); ++k) {
    cx_error err;
    memset(v, 0, sizeof v);
    CHECK_STATUS(mtx_read_vector(PACK(packings[k], TEXT("b.txt", text)), v, N, &err), CX_OK, &err);
    for (uint32_t i = 0; i < N; ++i) CHECK_EQ(v[i], i * 2654435761U);
  }
}

/* Parallel compressors write these. */
TEST(compressed_parts_that_follow_each_other_are_one_file) {
  const packing *const compressions[] = {&gz, &bz2, &xz};
  for (size_t k = 0; k < COUNT(compressions); ++k) {
    char bytes[1024];
    const size_t half = sizeof sample / 2;
    PACK(compressions[k], {"first", sample, half});
    size_t size = scratch_read(compressions[k]->name, bytes, sizeof bytes);
    PACK(compressions[k], TEXT("second", sample + half));
    size += scratch_read(compressions[k]->name, bytes + size, sizeof bytes - size);
    CHECK_STR(reading_of(scratch_bytes("joined", bytes, size)), "");
  }
}

TEST(collection_archive_gives_the_member_named_for_its_folder) {
  const member folder = TEXT("bus/", NULL), matrix = TEXT("bus/bus.mtx", sample),
               places = TEXT("bus/bus_coord.mtx", other), rhs = TEXT("bus/bus_b.mtx", "7\n8\n");
  for (size_t k = 0; k < COUNT(archives); ++k) {
    CHECK_STR(reading_of(PACK(archives[k], folder, matrix, places, rhs)), "");
    CHECK_STR(reading_of(PACK(archives[k], rhs, places, matrix)), "");
    CHECK_STR(reading_of(PACK(archives[k], places, TEXT("./HB/bus/bus.mtx", sample))), "");
    double b[2];
    CHECK_STATUS(mtx_read_vector(PACK(archives[k], matrix, rhs, places), b, 2, NULL), CX_OK, NULL);
    CHECK(b[0] == 7 && b[1] == 8);
  }
}

TEST(archive_gives_its_only_matrix) {
  char compressed[256];
  PACK(&gz, TEXT("a", sample));
  size_t size = scratch_read(gz.name, compressed, sizeof compressed);
  for (size_t k = 0; k < COUNT(archives); ++k) {
    CHECK_STR(reading_of(PACK(archives[k], TEXT("README", "Hello"), TEXT("in/A.MTX", sample),
                              TEXT("__MACOSX/in/._A.MTX", "\5\26\7"))),
              "");
    CHECK_STR(reading_of(PACK(archives[k], TEXT(".DS_Store", "\1"), TEXT("matrix.txt", sample))), "");
    CHECK_STR(reading_of(PACK(archives[k], TEXT("README", "Hello"), {"a.mtx.gz", compressed, size})), "");
  }
}

TEST(archive_with_no_clear_choice_lists_its_candidates) {
  for (size_t k = 0; k < COUNT(archives); ++k) {
    CHECK_CONTAINS(reading_of(PACK(archives[k], TEXT("a.mtx", sample), TEXT("README", ""), TEXT("b\33.mtx", other))),
                   "holds 2 candidates; unpack the one to read: a.mtx, b?.mtx");
    CHECK_CONTAINS(reading_of(PACK(archives[k], TEXT("a/a.mtx", sample), TEXT("b/b.mtx", other))), "a/a.mtx, b/b.mtx");
    CHECK_CONTAINS(reading_of(PACK(archives[k], TEXT("empty/", NULL))), "the archive holds no file to read");
  }
  member many[201] = {0};
  for (size_t k = 0; k < 200; ++k) many[k] = (member)TEXT("again.mtx", sample);
  pack(&tar_gz, many);
  CHECK_CONTAINS(CHECK_EXIT(shell("cexec-cg a.tar.gz --scheduler serial"), 2, "200 candidates")->err, ", ...\n");
}

TEST(fault_in_a_member_is_named_with_the_member) {
  CHECK_CONTAINS(reading_of(PACK(&tar_gz, TEXT("a/a_b.mtx", sample), TEXT("a/a.mtx", BANNER "2 2 3\n1 1 4\n"))),
                 "a.tar.gz(a/a.mtx):3: the file is truncated");
  CHECK_CONTAINS(reading_of(PACK(&tar_gz, TEXT("a/a_b.mtx", sample), TEXT("a/a.rb", "a\n3 1 1 1\nrsa 2 2 3 0\n(9I2)"))),
                 "(a/a.rb):1: this is a Harwell-Boeing or Rutherford-Boeing file");
  const packing locked = {"a.zip", ARCHIVE_FORMAT_ZIP, ARCHIVE_FILTER_NONE, "encryption=zipcrypt"};
  CHECK_CONTAINS(reading_of(PACK(&locked, TEXT("a.mtx", sample))), "a.zip: a.mtx is encrypted");
}

TEST(packed_file_is_refused_wherever_it_is_cut) {
  enum { SIGNATURE_BYTES = 16 };
  for (size_t k = 0; k < COUNT(packings); ++k) {
    char bytes[1024];
    PACK(packings[k], TEXT("a.mtx", sample));
    size_t size = scratch_read(packings[k]->name, bytes, sizeof bytes);
    for (size_t kept = 0; kept < size; ++kept) {
      const char *reading = reading_of(scratch_bytes("cut", bytes, kept));
      CHECK(is_refused(reading));
      if (kept > SIGNATURE_BYTES) CHECK_CONTAINS(reading, "cut: cannot unpack the file, which may be truncated");
    }
    CHECK_STR(CHECK_EXIT(shell("cexec-cg - --scheduler serial <cut"), 2, "<stdin>: cannot unpack the file")->out, "");
  }
}

/* Some bits, such as those of a date, do not matter. */
TEST(damaged_file_never_gives_another_matrix) {
  for (size_t k = 0; k < COUNT(packings); ++k) {
    unsigned char bytes[1024];
    PACK(packings[k], TEXT("a.mtx", sample));
    size_t size = scratch_read(packings[k]->name, (char *)bytes, sizeof bytes);
    for (size_t at = 0; at < size; ++at) {
      bytes[at] ^= 1U << at % 8;
      const char *reading = reading_of(scratch_bytes("damaged", (char *)bytes, size));
      if (*reading && !is_refused(reading)) FAIL("%s was misread with byte %zu damaged", packings[k]->name, at);
      bytes[at] ^= 1U << at % 8;
    }
  }
}

static cx_status read_nothing(byte_stream *text, void *result, cx_error *err) {
  (void)text, (void)result, (void)err;
  return CX_OK;
}

TEST(limit_on_the_unpacked_size_binds_only_packed_files) {
  static char blanks[1 << 20];
  memset(blanks, ' ', sizeof blanks);
  const input_request tight = {read_nothing, NULL, "", sizeof blanks - 1},
                      roomy = {read_nothing, NULL, "", 2 * sizeof blanks};
  cx_error err;
  for (size_t k = 0; k < COUNT(packings); ++k) {
    const char *path = PACK(packings[k], {"a.mtx", blanks, sizeof blanks});
    CHECK_STATUS(input_read(path, &roomy, &err), CX_OK, &err);
    CHECK_NE(input_read(path, &tight, &err), CX_OK);
    CHECK_CONTAINS(err.message, "the file unpacks to more than the limit of ");
  }
  CHECK_STATUS(input_read(scratch_bytes("plain", blanks, sizeof blanks), &tight, &err), CX_OK, &err);
}

#endif
