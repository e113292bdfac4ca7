/* Where the members of a struct lie: the System V rules, with GCC's `packed`, `aligned` and `#pragma pack`. */
#include "base/heap.h"
#include "lang/parse/parser.h"

#ifdef __aarch64__
static const bool unnamed_fields_align_the_record = true;
#else
static const bool unnamed_fields_align_the_record = false;
#endif

typedef struct layout {
  size_t pack; /* or 0 */
  bool is_packed;
  bool is_clang;
  size_t bit; /* the first that is free */
  size_t align;
} layout;

static size_t larger(size_t a, size_t b) { return a > b ? a : b; }
static size_t capped(const layout *l, size_t align) { return l->pack && l->pack < align ? l->pack : align; }

static void place_whole_member(layout *l, member *m, attributes a) {
  const size_t natural = l->is_packed || a.is_packed ? 1 : align_of(m->type);
  const size_t align = capped(l, larger(natural, a.align));
  m->offset = round_up(l->bit, 8 * align) / 8;
  l->bit = 8 * (m->offset + size_of(m->type));
  l->align = larger(l->align, align);
}

/* GCC treats a bit-field as an ordinary integer of its width, if there is one that could lie where it does. */
static bool is_ordinary_integer(const layout *l, size_t width, bool is_packed) {
  return width >= 8 && !(width & (width - 1)) && l->bit % width == 0 && (!is_packed || width == 8);
}

/* These two move to where a bit-field starts, and return the alignment that it asks for beyond its type's. */
static size_t advance_as_gcc(layout *l, const member *m, size_t align, bool is_packed) {
  const size_t unit = 8 * align_of(m->type), width = (size_t)m->width;
  const bool is_ordinary = is_ordinary_integer(l, width, is_packed);
  if (align) l->bit = round_up(l->bit, 8 * (width ? capped(l, align) : align));
  const bool spans_too_many_units = round_up(l->bit % unit + width, unit) > 8 * m->type->size;
  if (!width || (spans_too_many_units && !is_ordinary && !is_packed && !l->pack)) l->bit = round_up(l->bit, unit);
  return is_ordinary ? larger(align, width / 8) : align;
}

static size_t advance_as_clang(layout *l, const member *m, size_t align, bool is_packed) {
  const size_t unit = 8 * align_of(m->type), width = (size_t)m->width;
  const bool would_straddle = l->bit % unit + width > 8 * m->type->size;
  if (!width || (would_straddle && !is_packed && !l->pack)) l->bit = round_up(l->bit, unit);
  /* It ignores an alignment that the pragma does not allow, where GCC lowers it. */
  if (align && (!width || capped(l, align) == align)) l->bit = round_up(l->bit, 8 * align);
  return align;
}

static void place_bit_field(layout *l, member *m, attributes a) {
  const bool is_packed = l->is_packed || a.is_packed;
  const size_t asked = (l->is_clang ? advance_as_clang : advance_as_gcc)(l, m, a.align, is_packed);
  m->offset = l->bit / 8;
  m->first_bit = (int)(l->bit % 8);
  l->bit += (size_t)m->width;
  if (m->name || unnamed_fields_align_the_record)
    l->align = larger(l->align, capped(l, larger(is_packed && !l->pack ? 1 : align_of(m->type), asked)));
}

static _Noreturn void refuse_unknown_packing(parser *p) {
  static const char cause[] = "it is not certain which `#pragma pack` holds for this type";
  if (p->frame->from == ORIGIN_HEADER) refuse_for_macros(p, p->at, cause);
  refuse_at(p, p->at, "%s; put one with a number before it", cause);
}

void lay_out_record(parser *p, record *r, attributes a, size_t pack) {
  layout l = {pack == PACK_UNKNOWN ? 0 : pack, a.is_packed, p->compiler.is_clang, 0,
              larger(alignment_for_type(p, a), 1)};
  size_t bits = 0;
  for (member *m = r->members; m; m = m->next) {
    if (r->is_union) l.bit = 0;
    if (m->is_bit_field && p->compiler.has_microsoft_layout)
      refuse_at(p, p->at, "under -mms-bitfields, a kernel cannot use bit-fields");
    if (m->is_bit_field && align_of(m->type) > 16)
      refuse_at(p, p->at, "in a kernel, the type of a bit-field is aligned to 16 bytes at most; align the member");
    if (m->is_bit_field) place_bit_field(&l, m, ((declared_member *)m)->attributes);
    else place_whole_member(&l, m, ((declared_member *)m)->attributes);
    const record *inner = innermost(m->type)->record;
    r->has_wide_vector |= inner && inner->has_wide_vector;
    r->is_open_ended |= m->type->kind == TYPE_ARRAY ? m->type->length == UNKNOWN_LENGTH : inner && inner->is_open_ended;
    if (pack == PACK_UNKNOWN && (l.align > 1 || m->is_bit_field)) refuse_unknown_packing(p);
    bits = larger(bits, l.bit);
    if (bits / 8 > MAX_OBJECT_BYTES) refuse_at(p, p->at, "this type is too large");
  }
  r->align = l.align;
  r->size = round_up(bits, 8 * l.align) / 8;
  r->is_complete = true;
}
