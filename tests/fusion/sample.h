/* Kernels that exist only as text, so that the scanner can be shown what a compiler would warn of or refuse. */
#ifndef TESTS_FUSION_SAMPLE_H
#define TESTS_FUSION_SAMPLE_H

#include "segment/scanner/accesses.h"

/* The bits of the pointer parameters. The others are `n` and `view`; the index is `i` and the accumulator `sum`. */
enum { X = 1, Y = 2, Z = 4 };

accesses scan_sample(const char *shared, const char *body);

/* Whether the scan of any text at all is consistent in itself. */
bool scan_is_sane(const char *shared, const char *body);

#endif
