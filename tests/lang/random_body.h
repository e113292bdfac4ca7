/* Random kernel bodies that compute subscripts in every way that C offers. With -fwrapv and -fno-strict-aliasing, all
 * that they do is defined, though the order may be the compiler's choice. */
#ifndef TESTS_LANG_RANDOM_BODY_H
#define TESTS_LANG_RANDOM_BODY_H

#include "sample_file.h"

enum { SITES = 24 };

/* The types and functions that the bodies use. Three more must be defined before them:
 *
 *   void touch(char *p, long k)    stands for an access to p[k]
 *   long fetch(const int *data)    gives any number
 *   void tick(void)                is called in each round of a loop, which may never end */
extern const char random_body_helpers[];

/* It has the indices `j` and `i`, and the parameters `long n, int m, const int *data, sites s`. Each access in its
 * text has a pointer of `s` to itself, as long as they last. */
void write_random_body(text_buffer *out, int seed);

typedef struct body_arguments {
  cx_range range;
  int64_t n;
  int m;
  const int *data;
  char *at[SITES];
} body_arguments;

static inline body_arguments arguments_of(int seed) { return (body_arguments){.n = seed % 11, .m = seed % 7 - 2}; }

/* As sample_open, with those indices and parameters. The file holds `definitions`, and then the helpers. */
void open_body(sample_file *file, const char *body, const char *definitions);

#endif
