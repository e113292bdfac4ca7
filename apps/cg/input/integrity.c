#include "cg/input/integrity.h"

#include "cg/input/input.h"

#include <string.h>

enum { GZIP_WINDOW_BITS = 16 + MAX_WBITS };

/* The signatures of a zip's records, and the least that follows the last. */
enum { ZIP_MEMBER = 0x504B0304, ZIP_INDEX_ENTRY = 0x504B0102, ZIP_END = 0x504B0506, ZIP_END_BYTES = 18 };

static void begin(integrity *check, const unsigned char *bytes, size_t length) {
  check->kind = CHECK_NOTHING;
  if (length < 4) return;
  if (memcmp(bytes, "PK\3\4", 4) == 0) check->kind = CHECK_ZIP;
  if (memcmp(bytes, "\x1F\x8B\x08", 3) != 0) return;
  if (inflateInit2(&check->gzip, GZIP_WINDOW_BITS) == Z_OK) check->kind = CHECK_GZIP;
  else check->fault = "no memory to check it";
}

/* A gzip file may be several, end to end, and then padding. */
static void feed_gzip(integrity *check, const unsigned char *bytes, size_t length) {
  unsigned char discarded[BLOCK_BYTES];
  z_stream *z = &check->gzip;
  z->next_in = (unsigned char *)bytes;
  z->avail_in = (unsigned)length;
  int result = Z_OK;
  while (z->avail_in > 0 && result == Z_OK) {
    z->next_out = discarded;
    z->avail_out = sizeof discarded;
    result = inflate(z, Z_NO_FLUSH);
    if (result == Z_STREAM_END) result = inflateReset(z);
  }
  if (result == Z_OK) return;
  if (z->total_out > 0) check->fault = "gzip's check of the data failed";
  check->kind = CHECK_NOTHING;
  inflateEnd(z);
}

static void feed_zip(integrity *check, const unsigned char *bytes, size_t length) {
  for (size_t k = 0; k < length; ++k) {
    uint32_t word = check->last_four_bytes = check->last_four_bytes << 8 | bytes[k];
    ++check->bytes_in_record;
    if (word != ZIP_MEMBER && word != ZIP_INDEX_ENTRY && word != ZIP_END) continue;
    check->in_zip_end = word == ZIP_END;
    check->bytes_in_record = 0;
  }
}

void integrity_feed(integrity *check, const unsigned char *bytes, size_t length) {
  if (check->kind == CHECK_NOT_BEGUN) begin(check, bytes, length);
  if (check->kind == CHECK_GZIP) feed_gzip(check, bytes, length);
  if (check->kind == CHECK_ZIP) feed_zip(check, bytes, length);
}

const char *integrity_conclude(integrity *check) {
  if (check->kind == CHECK_GZIP) {
    if (check->gzip.total_in > 0) check->fault = "the end of the gzip data is missing";
    inflateEnd(&check->gzip);
  }
  if (check->kind == CHECK_ZIP && (!check->in_zip_end || check->bytes_in_record < ZIP_END_BYTES))
    check->fault = "the end of the zip's index is missing";
  return check->fault;
}
