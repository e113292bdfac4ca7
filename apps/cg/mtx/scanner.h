/* The lines, words and numbers of a Matrix Market file, read once from front to back. */
#ifndef APPS_CG_MTX_SCANNER_H
#define APPS_CG_MTX_SCANNER_H

#include "cg/input/input.h"

#include <stdio.h>

enum { LONGEST_WORD = 1200 }; /* any double, written out in full */

typedef struct scanner {
  byte_stream *text;
  const char *name;
  cx_error *err;
  int64_t line;               /**< of `next`, from 1 */
  int next;                   /**< the character that is not yet taken: '\n' for any line end, or EOF */
  const char *foreign_format; /**< see describe_foreign_format */
  bool is_binary;             /**< the file starts with bytes that no text has */
  char word[LONGEST_WORD + 1];
  size_t length; /**< a word of LONGEST_WORD characters was cut */
  int64_t bytes_read;
  size_t taken, filled; /**< of `block` */
  unsigned char block[BLOCK_BYTES];
} scanner;

/** Later failures are described in `err`. */
void scanner_start(scanner *in, byte_stream *text, cx_error *err);

/** Describes a fault as FILE:LINE: cause. */
void scanner_describe(const scanner *in, int64_t line, const char *format, ...) __attribute__((format(printf, 3, 4)));
#define BAD_LINE(in, line, ...) (scanner_describe(in, line, __VA_ARGS__), ERR_BAD_FILE)
#define BAD(in, ...) BAD_LINE(in, (in)->line, __VA_ARGS__)

/** Takes the line's next word, if there is one before its end or a comment. */
bool scanner_word(scanner *in);

/** Moves to the start of the next line. */
void scanner_skip_line(scanner *in);

/** Moves to the next word, over comments and line ends. Returns false at the end of the file. */
bool scanner_skip_to_data(scanner *in);

/** Moves over blank lines and comments until it has taken the word %%MatrixMarket, or meets anything else. */
bool scanner_skip_to_banner(scanner *in);

/** Whether the word is a number, finite or not. */
bool scanner_is_number(const scanner *in);

/** The word as a finite number, or as a whole number. `what` names it in a message. */
cx_status scanner_real(const scanner *in, const char *what, double *value);
cx_status scanner_integer(const scanner *in, const char *what, int64_t *value);

/** How many bytes are left, or -1 if that is unknown, as for a pipe. */
int64_t scanner_bytes_left(const scanner *in);

#endif
