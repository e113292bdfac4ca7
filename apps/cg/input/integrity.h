/* Two faults that libarchive lets pass: it ignores gzip's checksum, and stops reading a zip where its index begins. */
#ifndef APPS_CG_INPUT_INTEGRITY_H
#define APPS_CG_INPUT_INTEGRITY_H

#include <stdbool.h>
#include <stdint.h>
#include <zlib.h>

/** All zero before the first byte. */
typedef struct integrity {
  enum { CHECK_NOT_BEGUN, CHECK_NOTHING, CHECK_GZIP, CHECK_ZIP } kind;
  const char *fault;
  z_stream gzip;
  uint32_t last_four_bytes;
  bool in_zip_end;
  int64_t bytes_in_record;
} integrity;

/** Takes the next bytes of a file of any format. */
void integrity_feed(integrity *check, const unsigned char *bytes, size_t length);

/** Releases `check`. Returns what is wrong with a file that ends here, or NULL. */
const char *integrity_conclude(integrity *check);

#endif
