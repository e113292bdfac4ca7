/* A file passes through three of libarchive's readers: one decompresses it, one finds the members of a tar or a zip,
 * and one decompresses a member. Each hands on unchanged what it does not know. They are apart because a single reader
 * stops at a tar's last member, before the checksum of the compression around it. */
#include "cg/input/unpack.h"

#include "cg/input/integrity.h"
#include "cg/input/members.h"
#include "common/error.h"

#include <archive.h>
#include <archive_entry.h>
#include <ctype.h>
#include <limits.h>
#include <stdio.h>

const char unpack_advice[] = "the only packed files that are read are .gz, .bz2, .xz, .tar and .zip";

typedef struct unpacking {
  const input_request *request;
  cx_error fault; /* the first, which explains whatever the parser then meets */
} unpacking;

/* One reader, which turns the stream `in` into the stream `out`. */
typedef struct layer {
  byte_stream out, *in;
  unpacking *job;
  struct archive *reader;
  bool unpacks;  /* false if the bytes only pass through */
  bool has_data; /* the reader is at an entry */
  int64_t bytes_out;
  integrity check;
  unsigned char block[BLOCK_BYTES];
} layer;

/* ---- One reader ---- */

static bool has_failed(const layer *l) { return l->job->fault.code != CX_OK; }

static void note_damage(layer *l, const char *cause) {
  if (has_failed(l)) return;
  describe_error(&l->job->fault, ERR_BAD_FILE, "%s: cannot unpack the file, which may be truncated or damaged: %s",
                 l->in->name, cause ? cause : "it ends too soon");
}

static la_ssize_t feed(struct archive *reader, void *user, const void **bytes) {
  (void)reader;
  layer *l = user;
  size_t length = l->in->read(l->in, l->block, sizeof l->block);
  integrity_feed(&l->check, l->block, length);
  *bytes = l->block;
  return has_failed(l) ? ARCHIVE_FATAL : (la_ssize_t)length;
}

static size_t read_layer(byte_stream *self, void *bytes, size_t size) {
  layer *l = (layer *)self;
  if (!l->has_data || has_failed(l)) return 0;
  la_ssize_t length = archive_read_data(l->reader, bytes, size);
  if (length < 0) note_damage(l, archive_error_string(l->reader));
  else l->bytes_out += length;
  if (l->unpacks && l->bytes_out > l->job->request->max_unpacked && !has_failed(l))
    describe_error(&l->job->fault, ERR_BAD_FILE, "%s: the file unpacks to more than the limit of %g GiB", l->in->name,
                   (double)l->job->request->max_unpacked / (1 << 30));
  return has_failed(l) ? 0 : (size_t)length;
}

static bool is_archive(const layer *l) {
  return archive_format(l->reader) != ARCHIVE_FORMAT_RAW && archive_format(l->reader) != ARCHIVE_FORMAT_EMPTY;
}

/* NULL at the end, or after a fault. What is no archive has one entry, or none if it is empty. */
static struct archive_entry *next_entry(layer *l) {
  if (has_failed(l)) return NULL;
  struct archive_entry *entry = NULL;
  int result = archive_read_next_header(l->reader, &entry);
  l->has_data = result == ARCHIVE_OK || result == ARCHIVE_WARN;
  if (!l->has_data && result != ARCHIVE_EOF) note_damage(l, archive_error_string(l->reader));
  l->unpacks = is_archive(l) || archive_filter_code(l->reader, 0) != ARCHIVE_FILTER_NONE;
  if (l->unpacks) l->out.size = -1;
  return l->has_data ? entry : NULL;
}

static void support_compression(struct archive *reader) {
  archive_read_support_filter_gzip(reader);
  archive_read_support_filter_bzip2(reader);
  archive_read_support_filter_xz(reader);
}

static void support_archives(struct archive *reader) {
  archive_read_support_format_tar(reader);
  archive_read_support_format_zip_streamable(reader);
}

/* Returns the first entry, as next_entry does. */
static struct archive_entry *open_layer(layer *l, unpacking *job, byte_stream *in, void (*support)(struct archive *)) {
  *l = (layer){.out = {read_layer, in->name, in->size}, .in = in, .job = job, .reader = archive_read_new()};
  if (!l->reader) {
    describe_error(&job->fault, CX_ERR_NO_MEMORY, "no memory to read %s", in->name);
    return NULL;
  }
  support(l->reader);
  archive_read_support_format_empty(l->reader);
  archive_read_support_format_raw(l->reader);
  if (archive_read_open(l->reader, l, NULL, feed, NULL) != ARCHIVE_OK) note_damage(l, archive_error_string(l->reader));
  return next_entry(l);
}

/* Checksums come last, so packed data is read to its end. Plain data is not: it may be an endless device. */
static void close_layer(layer *l) {
  char discarded[BLOCK_BYTES];
  while (l->unpacks && read_layer(&l->out, discarded, sizeof discarded) > 0) continue;
  const void *unused;
  while (l->check.kind == CHECK_ZIP && feed(l->reader, l, &unused) > 0) continue;
  const char *fault = integrity_conclude(&l->check);
  if (fault) note_damage(l, fault);
  archive_read_free(l->reader);
}

/* ---- Archives ---- */

static cx_status parse_member(layer *archive, const char *path, cx_error *err) {
  char name[2 * PATH_MAX];
  snprintf(name, sizeof name, "%s(%s)", archive->in->name, path);
  layer member;
  open_layer(&member, archive->job, &archive->out, support_compression);
  member.out.name = name;
  const input_request *request = archive->job->request;
  cx_status status = request->parse(&member.out, request->result, err);
  member.unpacks = true; /* so that the archive's checksum of it is reached */
  close_layer(&member);
  return status;
}

static void copy_printable_path(char *path, size_t size, struct archive_entry *entry) {
  const char *stored = archive_entry_pathname(entry);
  snprintf(path, size, "%s", stored ? stored : "?");
  for (char *c = path; *c; ++c)
    if (iscntrl((unsigned char)*c)) *c = '?';
}

static cx_status parse_best_member(layer *archive, struct archive_entry *entry, cx_error *err) {
  member_choice choice = {.suffix = archive->job->request->suffix};
  cx_status status = CX_OK;
  for (; entry; entry = next_entry(archive)) {
    char path[PATH_MAX];
    copy_printable_path(path, sizeof path, entry);
    if (archive_entry_filetype(entry) != AE_IFREG || !member_choice_offer(&choice, path)) continue;
    if (archive_entry_is_encrypted(entry))
      status = FAIL(err, ERR_BAD_FILE, "%s: %s is encrypted; unpack it first", archive->in->name, path);
    else status = parse_member(archive, path, err);
  }
  cx_status chosen = member_choice_conclude(&choice, archive->in->name, err);
  return chosen == CX_OK ? status : chosen;
}

cx_status unpack_and_parse(byte_stream *file, const input_request *request, cx_error *err) {
  unpacking job = {.request = request};
  layer decompressed, contents;
  open_layer(&decompressed, &job, file, support_compression);
  struct archive_entry *first = open_layer(&contents, &job, &decompressed.out, support_archives);
  cx_status status =
      contents.unpacks ? parse_best_member(&contents, first, err) : request->parse(&contents.out, request->result, err);
  close_layer(&contents);
  close_layer(&decompressed);
  return job.fault.code == CX_OK ? status : FAIL(err, job.fault.code, "%s", job.fault.message);
}
