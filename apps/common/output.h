/* Files that are written whole or not at all. */
#ifndef APPS_COMMON_OUTPUT_H
#define APPS_COMMON_OUTPUT_H

#include <cexec/status.h>

#include <stdio.h>

/** Returns false, with errno set, for a failure that the stream's error flag does not show. */
typedef bool output_writer(FILE *out, const void *content);

/** Writes a temporary file beside `path`, and renames it. A failure leaves `path` as it was.
 *  A pipe, a device or the standard output is written in place. */
cx_status output_write(const char *path, output_writer *writer, const void *content, cx_error *err);

/** Finds out now, before a long computation, whether `path` can be written. Leaves no trace. */
cx_status output_check(const char *path, cx_error *err);

/** Whether both paths are given, and lead to one regular file. */
bool is_same_file(const char *a, const char *b);

#endif
