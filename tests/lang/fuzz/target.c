/* The entries for libFuzzer. CONTRIBUTING.md says how to run it. */
#include "input.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);
size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second, size_t second_size,
                                 uint8_t *out, size_t capacity, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

static char *text_of(const uint8_t *data, size_t size) {
  char *text = strndup((const char *)data, size);
  if (!text) abort();
  return text;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  char *input = text_of(data, size);
  check_input(input);
  free(input);
  return 0;
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *first, size_t first_size, const uint8_t *second, size_t second_size,
                                 uint8_t *out, size_t capacity, unsigned seed) {
  if (first_size >= capacity) return 0;
  char *donor = text_of(second, second_size);
  memmove(out, first, first_size);
  out[first_size] = '\0';
  mutate_input((char *)out, capacity, donor, seed);
  free(donor);
  return strlen((char *)out);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
  if (seed % 4 == 0 || size >= capacity) return LLVMFuzzerMutate(data, size, capacity);
  return LLVMFuzzerCustomCrossOver(data, size, data, size, data, capacity, seed);
}
