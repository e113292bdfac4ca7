/* The text in a file that may be compressed, or an archive. It is read once from front to back, so a pipe will do. */
#ifndef APPS_CG_INPUT_INPUT_H
#define APPS_CG_INPUT_INPUT_H

#include <cexec/status.h>

enum { BLOCK_BYTES = 1 << 16 };

typedef struct byte_stream {
  /** Fills `bytes`, or falls short at the end. A failure looks like the end, and input_read reports it. */
  size_t (*read)(struct byte_stream *self, void *bytes, size_t size);
  const char *name; /**< for messages; a member of an archive is ARCHIVE(MEMBER) */
  int64_t size;     /**< -1 if unknown */
} byte_stream;

typedef struct input_request {
  /** Is called again if an archive turns out to hold a better member. It must then replace `result`. */
  cx_status (*parse)(byte_stream *text, void *result, cx_error *err);
  void *result;
  const char *suffix;   /**< an archive's best member is NAME/NAME<suffix>.mtx */
  int64_t max_unpacked; /**< in bytes */
} input_request;

/** The path "-" is the standard input. Returns what `parse` did, unless the file is unreadable, cut or damaged. */
cx_status input_read(const char *path, const input_request *request, cx_error *err);

#endif
