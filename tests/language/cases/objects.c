/* Structs, unions, arrays, pointers and their initialisers. */
#include "language/case.h"

#include <stddef.h>
#include <string.h>

CX_SHARED(
    typedef struct { double x, y; } point;

    typedef struct {
      point ends[2];
      char name[6];
      int weight;
    } edge;

    static inline double area(const point *p) { return p->x * p->y; } static inline edge reversed(edge e) {
      return (edge){{e.ends[1], e.ends[0]}, "back", -e.weight};
    })

CASE(compound_literals_are_objects, {
  const double *fixed = (const double[]){1, 2, 3}, *computed = (const double[]){zero + 1., zero + 2., zero + 3.};
  double *written = (double[3]){0};
  const point *p = &(point){2, 3};
  int *counter = &(int){one};
  written[one] = 7;
  SHOW(fixed[one] + fixed[2], computed[1] + computed[2], written[1] + written[2], p->x * p->y, ++*counter);
  SHOW(area(&(point){2, 3 + one}), sizeof((char[]){1, 2, 3}), ((int[]){4, 5, 6}[one]), ((point){1, 2}.y += 5));
})

CASE(compound_literals_start_afresh_in_each_round, {
  point p = {1, 2};
  for (int k = 0; k < 3; ++k) {
    int *a = (int[3]){k};
    a[2] += 5;
    p = (point){p.y, p.x + k};
    SHOW(a[0], a[2], p.x, p.y);
  }
})

CASE(designators_come_in_any_order, {
  edge e = {.weight = 3, .ends[1].y = 4, .name = "ab", .ends[0] = {.y = one}};
  int a[] = {[5] = 1, 2, [1] = 3, 4, [2 + 6] = one};
  int grid[2][3] = {[1][1] = 5, 6, [0] = {[2] = 7}};
  char ranges[8] = {[1 ... 3] = 9, [2] = 1, 2, [6 ... 7] = 'x'};
  SHOW(e.weight, e.ends[0].x, e.ends[0].y, e.ends[1].y, e.name[1], e.name[5], sizeof a);
  for (int k = 0; k < 8; ++k) SHOW(a[k], ranges[k], grid[k / 3 % 2][k % 3]);
})

#ifndef __clang__ /* which cannot compile it */
CASE(a_range_of_elements_takes_a_computed_value, {
  int calls = 0;
  double row[5] = {[1 ... 3] = 1.5 * ++calls};
  point corners[3] = {[0 ... 2] = {one, 2}, [1].x = 7};
  SHOW(calls, row[0], row[1], row[3], row[4], corners[0].x, corners[1].x, corners[2].y);
})
#endif

CASE(later_initialisers_replace_earlier_ones, {
  edge e = {.ends = {{1, 2}, {3, 4}}, .ends[0] = {.y = 5}, .ends[1].x = 6, .name = "hello", .name[1] = 'a'};
  union {
    long whole;
    char bytes[8];
  } u = {.whole = -1, .bytes[1] = 2};
  SHOW(e.ends[0].x, e.ends[0].y, e.ends[1].x, e.ends[1].y, e.name[0], e.name[1], u.bytes[0], u.bytes[1]);
})

CASE(braces_may_be_left_out_or_added, {
  const point p = {8, 9 * one};
  edge flat[] = {1, 2, 3, 4, "abc", 5, p, 6, 7, 'x', 'y'};
  int scalar = {one}, none[3] = {}, square[][2] = {1, 2, 3};
  char exact[3] = "abc", braced[] = {"abcd"}, names[][4] = {"ab", {"c"}, {'d', 'e'}};
  SHOW(sizeof flat, flat[0].ends[1].y, flat[0].weight, flat[1].ends[0].y, flat[1].ends[1].x, flat[1].name[1]);
  SHOW(scalar, none[2], sizeof square, square[1][1], exact[2], sizeof braced, sizeof names, names[2][one]);
})

CASE(structs_are_values, {
  edge a = {{{1, 2}, {3, 4}}, "a", one}, b, c;
  c = b = reversed(a);
  b.ends[0].x = 9;
  a = reversed(a);
  SHOW(a.ends[0].x, b.ends[0].x, c.ends[0].x, reversed(c).name[one], reversed(b).ends[one].x, (zero ? a : b).ends[0].x);
  SHOW((a = b).weight, (zero, c).ends[1].y, area(reversed(a).ends + one), sizeof reversed(a).name);
})

CX_SHARED(struct outer {
  struct inner {
    short a;
    enum { LOW, HIGH } level;
  } first;
  union {
    struct {
      float x, y;
    };
    float xy[2];
    struct {
      union {
        uint64_t bits;
      };
    };
  };
  const int fixed;
};)

CASE(nested_and_anonymous_types_are_visible, {
  struct inner alone = {3, HIGH};
  struct outer o = {alone, .y = 2, .x = one, .fixed = 4}, positional = {{1}, 5, 6, 7};
  o.xy[one] += 1;
  SHOW(o.first.level, o.y, o.bits, o.fixed, offsetof(struct outer, y), positional.xy[1], positional.fixed);
})

CASE(unions_show_their_bytes, {
  union pun {
    double real;
    uint64_t bits;
    uint32_t halves[2];
    float floats[2];
  } u = {1.5 * one};
  SHOW(u.bits, u.halves[one], u.floats[1]);
  u.halves[one] ^= 1u << 31;
  SHOW(u.real, ((union pun){.bits = 0x4000000000000000 + one}.real), ((union pun)(2.5 * one)).bits);
  union pun *far = (union pun *)&shown->values[MAX_SHOWN - one].integer;
  far->real = 3;
  far[zero].halves[1] += 1;
  SHOW(far->real);
})

CX_SHARED(typedef struct {
  int count;
  short items[];
} list;

          static const list primes = {3, {2, 3, 5}};)

CASE(flexible_arrays_lie_after_their_struct, {
  _Alignas(list) char room[32];
  list *l = (list *)room;
  l->count = 5 * one;
  for (int k = 0; k < l->count; ++k) l->items[k] = k * k;
  struct {
    long head;
    char tail[0];
  } old;
  SHOW(sizeof(list), offsetof(list, items[3]), l->items[4], primes.items[one + 1], sizeof primes, sizeof old);
})

CASE(pointers_move_by_elements, {
  int grid[3][4] = {{1, 2, 3, 4}, {5, 6, 7, 8}, {9, 10, 11, 12}}, (*row)[4] = grid + one, *p = *row, **pp = &p;
  SHOW(row[1][2], (*row)[-zero], p[3u], *(2 + p), &grid[2] - row, p - (p + 3), sizeof *row,
       (char *)(&grid + 1) - (char *)grid);
  SHOW(*p++, *++p, (*p)++, *(p -= 2u), *(*pp)++, **pp, p > *row, &*p == &p[0]);
  void *any = p;
  const short *halves = any;
  SHOW(*(int *)(any + 4), (uintptr_t)any % sizeof(int), *(int *)((uintptr_t)p + 4), halves == any, !any, (_Bool)any);
  SHOW(*(zero ? NULL : p), (one ? 0 : p) == NULL, sizeof(void), (size_t) & ((point *)0)->y, sizeof(one ? grid : row));
})

CASE(a_member_leads_back_to_its_struct, {
  edge e = {.weight = 6};
  point *end = &e.ends[one];
  SHOW(((edge *)((char *)end - offsetof(edge, ends[1])))->weight, offsetof(edge, ends[one].y));
})

CX_SHARED(
    struct node; typedef struct ring ring;

    struct ring {
      const ring *next;
      const struct node *owner;
      const char *name;
    };

    struct node {
      int value;
      const ring *entry;
      const double *weight;
    };

    static const double weights[] = {0.5, 1.5, 2.5}; static const ring rings[3];
    static const struct node nodes[] = {{10, &rings[2], weights + 2},
                                        {20, rings, &weights[1]},
                                        {30, NULL, (const double[]){7}}};
    static const ring rings[3] = {{rings + 1, &nodes[1], "one"},
                                  {&rings[2], nodes + 2, "two" + 1},
                                  {rings, nodes, NULL}};
    static const char *const words[] = {"alpha", "beta", [3] = "delta"};
    static const int *const inner = &nodes[1].value;)

CX_SHARED(static const double *const from_one = weights - 1;

          static const struct element {
            const char *symbol;
            double mass;
            const char *const *word;
            int number;
          } elements[] = {{"H", 1.008, words, 1}, {"He", 4.0026, words + 1, 2}};
          static const struct element *const heaviest = &elements[1];
          static const char *const inside = (const char *)&elements[1].mass + 3;)

CASE(static_tables_mix_numbers_and_pointers, {
  SHOW(elements[one].symbol[one], elements[zero].mass, **heaviest[zero].word, heaviest[zero].number, inside[zero],
       from_one[one]);
})

CASE(static_tables_point_to_one_another, {
  const ring *r = nodes[zero].entry;
  for (int k = 0; k < 4; ++k, r = r->next) SHOW(r - rings, r->owner->value, *r->owner->weight, r->name ? *r->name : 0);
  SHOW(words[one][3], !words[2 * one], strlen(words[3 * one]), *inner, sizeof words / sizeof *words);
})

CX_SHARED(
    static const int rows = 3; static const double step = 1.0 / 3, twice = 2 * (1.0 / 3);
    static const point origin = {.y = -1}; static const unsigned char sparse[1000] = {[999] = 7};
    static const float blank[4];

    static inline int days_in(int month) {
      static const char days[] = {31, 28, 31, 30};
      return days[month];
    })

CASE(constants_have_values_and_addresses, {
  const int *p = &rows;
  static const edge local = {.ends[1] = {3, 4}, .name = "xyz"};
  const short table[2][2] = {{1, 2}, {3, 4}};
  SHOW(p[zero], step * rows, twice, area(&origin), sparse[998 + one], blank[one], days_in(one), local.name[one]);
  SHOW(table[one][one], area(local.ends + one));
})

CX_SHARED(static const double root_two = __builtin_fabs(-1.5),
          signs[] = {__builtin_copysign(2, -1), __builtin_huge_val()};
          static const size_t name_length = __builtin_strlen("four");)

CASE(constants_may_call_builtins, { SHOW(root_two, signs[zero], signs[one], name_length); })

CASE(variables_keep_their_alignment, {
  _Alignas(64) char a[3] = {1};
  char b __attribute__((aligned(32))) = one;
  static const _Alignas(128) short c[2] = {1, 2};
  SHOW((uintptr_t)(a + zero) % 64, (uintptr_t)(&b + zero) % 32, (uintptr_t)(c + zero) % 128, __alignof__(b),
       __alignof__(a));
})

CASE(a_member_overrides_a_copied_struct_as_the_compiler_has_it, {
  const point given = {one, 2};
  static const point fixed = {3, 4};
  static const edge lasting = {.ends[0] = (point){5, 6}, .ends[0].y = 9};
  const edge a = {.ends = {given, given}, .ends[0].y = 9}, b = {.ends[0] = fixed, .ends[0].y = 9};
  const edge c = {.ends[0] = (point){7, 8}, .ends[0].y = 9, .name = "abc", .name[1] = 'x'};
  const edge d = {.ends = {[0 ... 1] = given}, .ends[1].y = 9}, e = {.ends[0] = given, .ends[0].x = 8, .ends[0].y = 9};
  SHOW(a.ends[0].x, a.ends[0].y, a.ends[1].x, b.ends[0].x, c.ends[0].x, c.name[2], lasting.ends[0].x);
  SHOW(d.ends[0].x, d.ends[1].x, d.ends[1].y, e.ends[0].x, e.ends[0].y);
})

CASE(a_name_in_parentheses_may_hide_a_type, {
  int(point) = 2 * one;
  struct {
    char(edge);
  } holder = {3};
  SHOW(point, holder.edge, sizeof(int (*)(edge)));
})

CASE(volatile_objects_are_read_and_written, {
  volatile int count = one;
  volatile point p = {1, 2};
  volatile double *volatile at = &p.y;
  count += count;
  *at *= 3;
  const point copy = p;
  (void)*at;
  SHOW(count++, count, copy.y, p.x = 5);
})

CASE(string_functions_work_on_bytes, {
  char text[16] = "kernel", copy[16];
  float f = 1.5f * one;
  uint32_t bits;
  memcpy(&bits, &f, sizeof bits);
  memset(copy, 'x', sizeof copy);
  SHOW(bits, strlen(text + one), strcmp(text, "kernels") < 0, strncmp(text, "kerb", 3 * one),
       memcmp(text, "\xff", one) < 0);
  memmove(text + 1, text, 7 * one);
  SHOW(text[6], strchr(text, 'n') - text, !memchr(text, 'z', 7), strcpy(copy, text)[2], copy[7], copy[8]);
  SHOW(strrchr(text, 'e') - text, strncpy(copy, "ab", 4 * one)[3], copy[4], strnlen(text, 3 * one),
       strcat(copy, "c")[2]);
  SHOW(strstr(text, "ne") - text, !strstr(text, "nn"), strspn(text, "ek"), strcspn(text, "ln"));
})

CX_SHARED(
    typedef struct __attribute__((packed)) {
      char code;
      const char *name;
      short size;
    } packed_entry;
    static const packed_entry packed_entries[] =
        {{1, "one", 10}, {2, "two", 20}, {3, "three", 30}, [1].code = 4, [2].name = 0};
    static const double counted[] = {1, 2, 3}; static const long counted_length = &counted[3] - counted;
    static const int has_counted = counted ? 1 : 0, is_ordered = counted < counted + 1;
    static const char letter = "a\xe9"[1];)

CASE(a_packed_constant_may_hold_pointers, {
  for (int k = zero; k < 2; ++k) SHOW(packed_entries[k].code, packed_entries[k].name[1], packed_entries[k].size);
  SHOW(!packed_entries[2 * one].name, packed_entries[2 * one].size);
})

CASE(a_constant_may_be_worked_out_from_addresses, { SHOW(counted_length, has_counted, is_ordered, letter); })

#if defined(__clang__) || __GNUC__ >= 13
CX_SHARED(enum narrow : unsigned char{NARROW_FIRST, NARROW_LAST = 255}; typedef enum : int64_t{BROAD = -1} broad;)

CASE(an_enum_may_name_its_type, {
  const enum narrow e = (enum narrow)(NARROW_LAST + one);
  SHOW(sizeof e, +e, sizeof NARROW_LAST, -NARROW_LAST, sizeof(broad), BROAD + 0);
})
#endif
