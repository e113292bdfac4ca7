/* The front end's answers about samples, as text. */
#ifndef TESTS_LANG_SAMPLE_H
#define TESTS_LANG_SAMPLE_H

#include "harness/harness.h"
#include "sample_file.h"

enum { SAMPLE_ITERATIONS = 100, SAMPLE_N = 1000 }; /* the range, and `n`, for which effects are given */

/* These are valid until the next call. */

/* The doubt, or else what it does through each pointer, as in "x[8i+0:8] y[any]!", where `!` marks a write. */
const char *sample_effects(sample s);

/* Why a GPU cannot run it, or "". */
const char *sample_refusal(sample s);
const char *header_refusal(const char *body, const char *header);

/* The message of the first way in which it can fail as it runs, or "". It must not be refused. */
const char *sample_failure(sample s);

/* The same as sample_effects, for a real kernel. */
const char *effects_text(const kernel_info *kernel);

#endif
