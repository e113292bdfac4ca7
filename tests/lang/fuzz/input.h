/* One input of the fuzzer is a kernel's body, then an `@`, and then the rest of its file. The first byte says how that
 * arrives: `h` as a header, `w` as cexec-cc embeds it, and any other as CX_SHARED. */
#ifndef TESTS_LANG_FUZZ_INPUT_H
#define TESTS_LANG_FUZZ_INPUT_H

#include <stddef.h>
#include <stdint.h>

typedef enum verdict { INPUT_ACCEPTED, INPUT_REFUSED } verdict;

/* Prints the input and aborts if the front end's answers about it are unsound. */
verdict check_input(const char *input);

/* Changes a few tokens of `input`, which has room for `capacity` bytes, and may take some from `donor`. Random bytes
 * would rarely get past the parser. */
void mutate_input(char *input, size_t capacity, const char *donor, uint64_t seed);

#endif
