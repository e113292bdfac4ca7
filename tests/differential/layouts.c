/* usage: differential-layouts SEED
 * Prints a plugin for program.h with random structs and unions. Type t<k> has the values from 10 * k on: its size, its
 * two alignments, and hashes of its offsets, of the bytes that stores set, of loads from a copy, and of a constant. */
#include "harness/seeded.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))

enum { TYPES = 50, VALUES_PER_TYPE = 10, MAX_MEMBERS = 64, MAX_DEPTH = 2, SCRATCH_BYTES = 1 << 20 };

static const char prelude[] =
    "#include \"program.h\"\n"
    "#include <stddef.h>\n"
    "#include <string.h>\n"
    "CX_SHARED(\n"
    "typedef enum { PLAIN } plain_enum;\n"
    "typedef enum __attribute__((packed)) { SMALL = 300 } small_enum;\n"
    "typedef enum { WIDE = -0x100000000 } wide_enum;\n"
    "typedef int loose_int __attribute__((aligned(1)));\n"
    "typedef long __attribute__((aligned(4))) loose_long;\n"
    "typedef short strict_short __attribute__((aligned(8)));\n"
    "typedef short vector8 __attribute__((vector_size(8)));\n"
    "typedef float vector16 __attribute__((vector_size(16)));\n"
    "typedef double vector32 __attribute__((vector_size(32)));\n"
    "typedef float loose_vector __attribute__((vector_size(16), aligned(4)));\n"
    "__attribute__((noinline)) static void mix(uint64_t *hash, uint64_t value) { *hash = *hash * 1000003 + value; }\n"
    "__attribute__((noinline)) static void mix_bytes(uint64_t *hash, const void *bytes, size_t count) {\n"
    "  while (count--) mix(hash, ((const unsigned char *)bytes)[count]);\n"
    "})\n";

/* What may be done with a member. Other bytes may have been stored over a _Bool or a real one, so those are not read.
 */
typedef enum use { ONLY_PLACED, STORED, STORED_AND_LOADED } use;

typedef struct base_type {
  const char *name;
  use use;
  int bits; /* the widest bit-field, or 0 */
  bool has_no_arrays;
} base_type;

/* clang-format off */
static const base_type base_types[] = {
    {"char", STORED_AND_LOADED, 8, false},        {"unsigned char", STORED_AND_LOADED, 8, false},
    {"short", STORED_AND_LOADED, 16, false},      {"unsigned short", STORED_AND_LOADED, 16, false},
    {"int", STORED_AND_LOADED, 32, false},        {"unsigned", STORED_AND_LOADED, 32, false},
    {"long", STORED_AND_LOADED, 64, false},       {"unsigned long long", STORED_AND_LOADED, 64, false},
    {"__int128", STORED_AND_LOADED, 64, false},   {"_Bool", STORED, 1, false},
    {"plain_enum", STORED_AND_LOADED, 8, false},  {"small_enum", STORED_AND_LOADED, 16, false},
    {"wide_enum", STORED_AND_LOADED, 64, false},  {"loose_int", STORED_AND_LOADED, 32, false},
    {"loose_long", STORED_AND_LOADED, 64, false}, {"strict_short", STORED_AND_LOADED, 16, true},
    {"float", STORED, 0, false},                  {"double", STORED, 0, false},
    {"float _Complex", STORED, 0, false},         {"double _Complex", STORED, 0, false},
    {"long double", ONLY_PLACED, 0, false},       {"vector8", ONLY_PLACED, 0, false},
    {"vector16", ONLY_PLACED, 0, false},          {"vector32", ONLY_PLACED, 0, false},
    {"loose_vector", ONLY_PLACED, 0, false}};
/* clang-format on */

typedef struct named_member {
  use use;
  bool is_bit_field;
} named_member;

typedef struct generator {
  uint64_t state;    /* of the random numbers */
  int type;          /* the one that is being written */
  int depths[TYPES]; /* of the types inside each; MAX_DEPTH if it may not be a member */
  named_member members[MAX_MEMBERS];
  int member_count;
} generator;

static int below(generator *g, int n) { return seeded_below(&g->state, n); }

static bool one_in(generator *g, int n) { return below(g, n) == 0; }

/* Returns whether it printed an alignment. */
static bool print_attributes(generator *g, int rarity) {
  if (one_in(g, rarity)) printf(" __attribute__((packed))");
  if (!one_in(g, rarity)) return false;
  if (one_in(g, 8)) printf(" __attribute__((aligned))");
  else printf(" __attribute__((aligned(%d)))", 1 << below(g, 6));
  return true;
}

static void print_name(generator *g, use how, bool is_bit_field) {
  printf(" m%d", g->member_count);
  g->members[g->member_count++] = (named_member){how, is_bit_field};
}

static void print_bit_field(generator *g) {
  const base_type *t = NULL;
  do t = &base_types[below(g, COUNT_OF(base_types))];
  while (!t->bits);
  const int width = one_in(g, 10) ? 0 : one_in(g, 5) ? t->bits >> below(g, 2) : 1 + below(g, t->bits);
  printf(" %s", t->name);
  if (width && !one_in(g, 6)) print_name(g, t->use, true);
  printf(" : %d", width);
}

static void print_whole_member(generator *g) {
  base_type t = base_types[below(g, COUNT_OF(base_types))];
  const int earlier = below(g, g->type + 1);
  if (one_in(g, 20)) printf(" _Alignas(32)");
  if (earlier < g->type && g->depths[earlier] < MAX_DEPTH && one_in(g, 3)) {
    printf(" t%d", earlier);
    t = (base_type){.use = ONLY_PLACED};
    if (g->depths[g->type] <= g->depths[earlier]) g->depths[g->type] = g->depths[earlier] + 1;
  } else {
    printf(" %s", t.name);
  }
  print_attributes(g, 25);
  if (one_in(g, 10)) {
    printf(" *");
    t = (base_type){.use = ONLY_PLACED, .has_no_arrays = print_attributes(g, 4)};
  }
  const bool is_array = !t.has_no_arrays && one_in(g, 5);
  print_name(g, is_array ? ONLY_PLACED : t.use, false);
  if (is_array) printf("[%d]", below(g, 4));
}

static void print_record(generator *g, int depth) {
  const bool is_union = one_in(g, 5), is_mostly_bits = one_in(g, 2);
  printf(is_union ? " union" : " struct");
  print_attributes(g, 8);
  printf(" {\n");
  for (int left = one_in(g, 30) ? 0 : 1 + below(g, 7); left > 0 && g->member_count < MAX_MEMBERS - 1; --left) {
    print_attributes(g, 25);
    if (depth < 2 && one_in(g, 10)) print_record(g, depth + 1);
    else if (one_in(g, 4) != is_mostly_bits) print_bit_field(g);
    else print_whole_member(g);
    print_attributes(g, 12);
    printf(";\n");
  }
  if (!depth && !is_union && g->member_count && one_in(g, 8)) {
    printf(" %s", base_types[below(g, 10)].name);
    print_name(g, ONLY_PLACED, false);
    printf("[];\n");
    g->depths[g->type] = MAX_DEPTH;
  }
  printf(" }");
  print_attributes(g, 8);
}

static void print_number(generator *g) {
  const int high = below(g, INT32_MAX);
  printf("%#x%08xL", (unsigned)high | 1, (unsigned)below(g, INT32_MAX));
}

static void print_probe(generator *g) {
  printf("__attribute__((noinline)) static void probe%d(uint64_t *v, t%d *p) {\n", g->type, g->type);
  printf("  typedef t%d t;\n  static const t fixed = {", g->type);
  for (int k = 0; k < g->member_count; ++k) {
    if (g->members[k].use == ONLY_PLACED || one_in(g, 4)) continue;
    printf(".m%d = ", k);
    print_number(g);
    printf(", ");
  }
  printf("};\n  v[0] = sizeof(t), v[1] = __alignof__(t);\n  memset(p, 0x5a, sizeof *p);\n");
  printf("  v[2] = __builtin_choose_expr(__alignof__(t) > 16, 0, _Alignof(t));\n"); /* refused with a wide vector */
  for (int k = 0; k < g->member_count; ++k) {
    if (!g->members[k].is_bit_field) printf("  mix(v + 3, offsetof(t, m%d));\n", k);
    if (g->members[k].use == ONLY_PLACED) continue;
    printf("  p->m%d = ", k);
    print_number(g);
    printf(";\n");
  }
  printf("  mix_bytes(v + 4, p, sizeof *p);\n  t copy = *p;\n");
  for (int k = 0; k < g->member_count; ++k)
    if (g->members[k].use == STORED_AND_LOADED) printf("  mix(v + 5, copy.m%d);\n", k);
  printf("  mix_bytes(v + 6, &fixed, sizeof fixed);\n}");
}

static void print_type(generator *g) {
  const bool has_pragma = one_in(g, 4);
  g->member_count = 0;
  if (has_pragma) printf("#pragma pack(push, %d)\n", 1 << below(g, 5));
  printf("CX_SHARED(typedef");
  const bool is_aligned_first = print_attributes(g, 12);
  print_record(g, 0);
  printf(" t%d", g->type);
  if (print_attributes(g, 12) || is_aligned_first)
    g->depths[g->type] = MAX_DEPTH; /* its size may not be a multiple of its alignment */
  printf(";\n");
  print_probe(g);
  printf(")\n%s", has_pragma ? "#pragma pack(pop)\n" : "");
}

int main(int argc, char **argv) {
  if (argc != 2) return fprintf(stderr, "usage: differential-layouts SEED\n"), EXIT_FAILURE;
  generator g = {.state = strtoull(argv[1], NULL, 10) * 0x9e3779b97f4a7c15};
  fputs(prelude, stdout);
  for (; g.type < TYPES; ++g.type) print_type(&g);
  printf("PROGRAM(%d, %d, {\n", TYPES * VALUES_PER_TYPE, SCRATCH_BYTES);
  printf("  memset(values, 0, %d * sizeof *values);\n", TYPES * VALUES_PER_TYPE);
  for (int k = 0; k < TYPES; ++k) printf("  probe%d(values + %d, scratch);\n", k, k * VALUES_PER_TYPE);
  printf("})\n");
  return EXIT_SUCCESS;
}
