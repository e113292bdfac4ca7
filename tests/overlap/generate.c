/* Prints a C file of random kernel bodies, one for each seed, for case.h.
 *
 * An iteration touches only its own elements, so the iterations are independent. But it reaches them in several ways
 * that the compiler cannot tell apart: through pointers that may be equal, and at offsets known only at run time. */
#include "harness/seeded.h"
#include "trial.h"

#include <stdio.h>
#include <stdlib.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

/* Where the elements of iteration i lie. */
typedef enum layout { INTERLEAVED, STRIDED, STRUCTS, PLANES } layout;

typedef struct body {
  uint64_t state; /* of the random numbers */
  layout layout;
  int width;
  int shift; /* of q */
  bool is_real, reduces, has_local_array, has_pair;
} body;

static int below(body *b, int n) { return seeded_below(&b->state, n); }

static bool one_in(body *b, int n) { return below(b, n) == 0; }

static void print_element(body *b, bool is_written) {
  if (b->has_local_array && one_in(b, 3)) {
    const char *const places[] = {"0", "1", "j", "3 - j", "i & 3"};
    printf("local[%s]", places[below(b, COUNT_OF(places))]);
    return;
  }
  const char pointer = "pqr"[below(b, is_written ? 2 : 3)];
  printf("%s%c", b->has_pair && pointer != 'r' && one_in(b, 2) ? "both." : "", pointer);

  const int shift = pointer == 'q' ? b->shift : 0;
  const int place = shift == 0 && one_in(b, 5) ? 'j' : '0' + below(b, b->width - shift);
  switch (b->layout) {
  case INTERLEAVED: printf("[%d * i + %c]", b->width, place); break;
  case STRIDED: printf("[stride * i + %c]", place); break;
  case STRUCTS: printf("[i].at[%c]", place); break;
  case PLANES: printf("[%c * n + i]", place); break;
  }
}

static void print_statement(body *b) {
  if (b->reduces && one_in(b, 4)) {
    printf("sum += ");
  } else {
    const char *const assignments[] = {" = ", " = ", " += ", " -= "};
    print_element(b, true);
    printf("%s", assignments[below(b, COUNT_OF(assignments))]);
  }
  print_element(b, false);
  switch (below(b, 3)) {
  case 0: printf(" + %d", 1 + below(b, 9)); break;
  case 1: printf(b->is_real ? " / 2" : " * 3"); break;
  default: printf(" - "), print_element(b, false);
  }
  printf("; ");
}

static void print_case(uint64_t seed) {
  static const char *const types[] = {"double", "float", "uint64_t", "uint32_t", "uint16_t"};
  static const layout layouts[] = {INTERLEAVED, INTERLEAVED, STRUCTS, STRUCTS, STRIDED, PLANES};
  static const int widths[] = {1, 2, 2, 2, 3, MAX_WIDTH};
  body b = {.state = seed * 0x9e3779b97f4a7c15U};
  const int type = one_in(&b, 2) ? below(&b, 2) : below(&b, COUNT_OF(types));
  const int rank = one_in(&b, 3) ? 2 : 1;
  b.is_real = type < 2;
  b.layout = layouts[below(&b, COUNT_OF(layouts))];
  b.width = widths[below(&b, COUNT_OF(widths))];
  b.shift = b.width > 1 && (b.layout == INTERLEAVED || b.layout == STRIDED) && one_in(&b, 3);
  b.reduces = one_in(&b, 3);
  b.has_local_array = one_in(&b, 5);
  b.has_pair = one_in(&b, 4);

  const unsigned long long id = seed;
  if (b.layout == STRUCTS) printf("typedef struct { %s at[%d]; } element_%llu;\n", types[type], b.width, id);
  else printf("typedef %s element_%llu;\n", types[type], id);
  printf("CASE(seed_%llu, %s, %d, %s, element_%llu, %s, %d, %d, { const int64_t i = %s; ", id,
         b.reduces ? "REDUCE" : "FOR", rank, types[type], id, b.is_real ? "double" : "uint64_t", b.width, b.shift,
         rank == 2 ? "row * COLS + col" : "col");
  if (b.has_local_array) printf("%s local[4] = {1, 2, 3, 4}; ", types[type]);
  for (int left = 2 + below(&b, 4); left > 0; --left) print_statement(&b);
  printf("})\n");
}

int main(int argc, char **argv) {
  const unsigned long long first = argc == 3 ? strtoull(argv[1], NULL, 10) : 0;
  const unsigned long long count = argc == 3 ? strtoull(argv[2], NULL, 10) : 0;
  if (count == 0) {
    (void)fprintf(stderr, "usage: %s FIRST_SEED COUNT\n", argv[0]);
    return EXIT_FAILURE;
  }
  printf("#include \"case.h\"\n");
  for (unsigned long long k = 0; k < count; ++k) print_case(first + k);
  printf("TABLE(");
  for (unsigned long long k = 0; k < count; ++k) printf("ENTRY(seed_%llu) ", first + k);
  printf(")\n");
  return EXIT_SUCCESS;
}
