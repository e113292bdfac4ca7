/* Bit-fields, `packed`, `aligned` and `#pragma pack`. tests/differential/ tries their combinations. */
#include "language/case.h"

#include <stddef.h>
#include <string.h>

#define PACKED __attribute__((packed))
#include "packed.h"
CX_INCLUDE("packed.h", PACKED)

#define SHOW_LAYOUT(type, member) SHOW(sizeof(type), _Alignof(type), offsetof(type, member))

CASE(attributes_before_a_definition_count_as_the_compiler_has_it, {
  struct PACKED declared;
  struct named;
  typedef struct __attribute__((aligned(32))) named named;
  struct declared {
    char tag;
    int value;
  };
  struct named {
    char tag;
  };
  SHOW_LAYOUT(struct declared, value);
  SHOW_LAYOUT(named, tag);
})

CX_SHARED(
    struct after {
      uint8_t tag;
      int32_t value;
    } PACKED;

    struct __attribute__((__packed__)) before {
      uint8_t tag;
      int32_t value;
    };

    typedef struct {
      uint8_t tag;
      int32_t value PACKED;
    } on_member;

    typedef struct {
      uint8_t tag;
      int32_t value;
    } on_name PACKED;

    typedef enum PACKED{SMALL_A, SMALL_B} small_before; typedef enum {SMALL_C = -1, SMALL_D = 200} PACKED small_after;)

CASE(packed_counts_in_every_position, {
  SHOW_LAYOUT(struct after, value);
  SHOW_LAYOUT(struct before, value);
  SHOW_LAYOUT(on_member, value);
  SHOW_LAYOUT(on_name, value);
  SHOW(sizeof(small_before), sizeof(small_after), (small_before)-one, (small_after)-one);
})

CASE(packed_counts_in_a_header, {
  SHOW_LAYOUT(header_after, value);
  SHOW_LAYOUT(header_before, value);
  SHOW_LAYOUT(macro_before, value);
  SHOW_LAYOUT(struct macro_after, value);
})

CX_SHARED(
    typedef struct { float x, y, z; } __attribute__((aligned(16))) aligned_after;
    typedef struct __attribute__((aligned)) { float x, y, z; } aligned_before;
    typedef struct { float x, y, z; } aligned_name __attribute__((aligned(16)));
    typedef double __attribute__((aligned(4))) loose;

    typedef struct {
      char c;
      _Alignas(16) float x;
      _Alignas(double) char y;
      struct {
      } none;
      int z;
      loose w;
    } mixed;)

CASE(aligned_counts_in_every_position, {
  SHOW_LAYOUT(aligned_after, z);
  SHOW_LAYOUT(aligned_before, z);
  SHOW_LAYOUT(aligned_name, z);
  SHOW_LAYOUT(mixed, w);
  mixed m[2] = {[1] = {.y = 3, .z = 4, .w = 5}};
  m[zero] = m[one];
  SHOW(offsetof(mixed, x), offsetof(mixed, y), sizeof m->none, m->y, m->z, m->w, _Alignof(loose),
       _Alignof(max_align_t));
})

CASE(two_alignments_combine_as_the_compiler_does, {
  struct __attribute__((aligned(32))) twice {
    char c;
  } __attribute__((aligned(4)));
  typedef __attribute__((aligned(2))) int both __attribute__((aligned(16)));
  SHOW(sizeof(struct twice), _Alignof(both));
})

CASE(bit_fields_of_aligned_types_lie_where_the_compiler_put_them, {
  typedef short strict __attribute__((aligned(8)));
  typedef long slack __attribute__((aligned(4)));
  SHOW(sizeof(struct { strict a : 7, b : 5; }), sizeof(struct {
         int a;
         strict b : 16;
       }),
       _Alignof(struct { slack a : 64; }));
})

#pragma pack(push, 1)
CX_SHARED(typedef struct {
  uint8_t tag;
  double value;
} pack_one;)
#pragma pack(2)
CX_SHARED(typedef struct {
  uint8_t tag;
  double value;
} pack_two;)
#pragma pack(pop)

CASE(pragma_pack_caps_alignment, {
  SHOW_LAYOUT(pack_one, value);
  SHOW_LAYOUT(pack_two, value);
  pack_one a[3] = {{1, 1.5}, {2, 2.5}, {3, 3.5}};
  a[one].value *= a[one + 1].value;
  SHOW(a[1].value, a[2].tag);
})

CX_SHARED(
    typedef struct PACKED {
      char tag;
      double samples[3];
      struct {
        int a;
        long b;
      } inner;
    } packet;

    static inline double total(const double *x, int n) {
      double sum = 0;
      while (n--) sum += x[n];
      return sum;
    })

CASE(packed_members_are_read_and_written, {
  packet *p = (packet *)&shown->values[MAX_SHOWN - 4];
  p[zero] = (packet){1, {2, 3, 4}, {5, 6}};
  p[one] = *p;
  p[one].samples[one] += p->inner.b++;
  *(p->samples + 2) = (&p[one].inner)->a;
  SHOW(p[1].samples[1], p->inner.b, p->samples[2], __alignof__(p->tag));
})

/* C leaves this undefined, but a CPU runs it, and a GPU would fault. */
CASE(pointers_to_packed_members_are_followed, {
  packet *p = (packet *)&shown->values[MAX_SHOWN - 4];
  *p = (packet){1, {2, 3, 4}, {5, 6}};
  long *b = &p[zero].inner.b;
  *b += one;
  SHOW(total(p->samples, 2 + one), *b);
})

CX_SHARED(typedef struct {
  uint8_t tag;
  int32_t value;
} PACKED record;)

CX_SHARED(static const record first_record = {1, 7}; static const int32_t *const values[] = {&first_record.value};)

CASE(constant_pointers_to_packed_members_are_followed, { SHOW(*values[zero]); })

CX_FOR_KERNEL(fill_records, (i), ((record *, r)), { r[i] = (record){1, 3 * i}; })
CX_REDUCE_KERNEL(add_records, (i), ((const record *, r)), (int64_t, sum, CX_SUM), { sum += r[i].value; })
CX_THEN_KERNEL(show_records, ((shown_values *, shown), (const int64_t *, sum), (const unsigned char *, bytes)),
               { SHOW(*sum, bytes[5], bytes[6], bytes[495], bytes[496]); })

static cx_sender *sum_records(shown_values *shown) {
  record *r = shown ? (record *)&shown->values[MAX_SHOWN / 2] : NULL;
  return cx_pipe(CX_FOR(fill_records, cx_range1(100), .r = r), CX_REDUCE(add_records, cx_range1(100), .r = r),
                 CX_THEN(show_records, .shown = shown, .sum = CX_IN(0, int64_t), .bytes = (unsigned char *)r));
}

COMPARE(arrays_of_packed_records_have_the_hosts_stride, sum_records, 0)

/* ---- Bit-fields ---- */

CX_SHARED(
    typedef enum {NORTH, EAST, SOUTH, WEST} heading;

    typedef struct {
      uint64_t id : 40;
      heading h : 2;
      int s : 3;
      unsigned u : 5;
      _Bool flag : 1;
      unsigned full : 32;
      long wide : 33;
      long byte : 8;
    } fields;

    typedef struct {
      char c;
      int a : 3;
      long b : 40;
      short s : 9;
      int : 0;
      char e;
    } gaps;

    typedef struct PACKED {
      char c : 3;
      int a : 30;
      unsigned long b : 64;
      char e;
    } tight;)

CASE(bit_fields_are_promoted_by_their_width, {
  fields f = {0xffffffffff * one, WEST, -1, 3, 1, 1, -5, -6};
  SHOW(f.id + 1, (double)(f.id + 1), f.id << 8, -f.id, f.id * f.id, f.h * 10 + f.s, f.u - 4, f.full - 2);
  SHOW(f.wide * 2, f.wide + f.id, f.wide < f.full, ~f.flag, f.byte + 0, sizeof(f.id + 0), one ? f.u : -1, f.id + 1L);
  SHOW(f.id, f.h, f.s, f.u, f.flag, f.full, f.wide, f.byte);
})

CASE(bit_fields_keep_only_their_bits, {
  fields f = {0};
  SHOW(+(f.s = 5 * one), +(f.u = 33), +f.u--, +--f.u, +(f.u += 3), +(f.s >>= 1), +(f.flag = 2), +(f.s = 2.9));
  SHOW((long)f.id--, (long)f.id, (long)(f.wide = 1L << 32), +(f.h = 7), +f.s++, +f.s++, +f.s, +(f.u /= -1));
})

CASE(results_of_bit_fields_are_promoted_as_the_compiler_does, {
  fields f = {.u = one};
  SHOW((f.u = 1) - 2, (f.u += 1) - 5, ++f.u - 5, f.u++ - 5, f.u-- - 5, (zero, f.u) - 5, (unsigned)f.u - 5);
  SHOW(({ f.u; }) - 5, (f.u ?: f.u) - 5, f.byte++ - 5, (f.id = 0) - 1, f.id++ - 1);
})

CASE(bit_fields_lie_where_the_compiler_put_them, {
  static const tight fixed = {-2, 123456789, 0xfedcba9876543210, 7};
  tight t;
  gaps g;
  memset(&t, zero, sizeof t);
  memset(&g, zero, sizeof g);
  t.a = g.a = g.s = -one;
  t.b = g.b = 0x8123456789abcdef;
  SHOW(sizeof t, sizeof g, offsetof(gaps, e), +fixed.c, +(&fixed)[zero].a, (uint64_t)(&fixed)[zero].b, (uint64_t)t.b);
  for (size_t k = 0; k < sizeof t; ++k) SHOW(((unsigned char *)&t)[k], ((unsigned char *)&g)[k]);
})
