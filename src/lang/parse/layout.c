/* Where the members of a struct lie: the System V rules, with GCC's `packed`, `aligned` and `#pragma pack`. */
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

static size_t round_up(size_t value, size_t multiple) { return (value + multiple - 1) / multiple * multiple; }
static size_t larger(size_t a, size_t b) { return a > b ? a : b; }
static size_t capped(const layout *l, size_t align) { return l->pack && l->pack < align ? l->pack : align; }

static void place_whole_member(layout *l, member *m, attributes a) {
  const size_t natural = l->is_packed || a.is_packed ? 1 : align_of(m->type);
  const size_t align = capped(l, larger(natural, a.align));
  m->offset = round_up(l->bit, 8 * align) / 8;
  l->bit = 8 * (m->offset + size_of(m->type));
  l->align = larger(l->align, align);
}

static void place_bit_field(layout *l, member *m, attributes a) {
  const bool is_packed = l->is_packed || a.is_packed;
  const size_t unit = 8 * align_of(m->type), width = (size_t)m->width;
  /* Clang ignores an alignment that the pragma does not allow, where GCC lowers it. */
  const bool heeds_alignment = a.align && !(l->is_clang && width && capped(l, a.align) < a.align);
  if (heeds_alignment && !l->is_clang) l->bit = round_up(l->bit, 8 * (width ? capped(l, a.align) : a.align));
  const bool would_straddle = l->bit % unit + width > 8 * m->type->size;
  if (!width || (would_straddle && !is_packed && !l->pack)) l->bit = round_up(l->bit, unit);
  if (heeds_alignment && l->is_clang) l->bit = round_up(l->bit, 8 * a.align);
  m->offset = l->bit / 8;
  m->first_bit = (int)(l->bit % 8);
  l->bit += width;
  if (m->name || unnamed_fields_align_the_record)
    l->align = larger(l->align, capped(l, larger(is_packed && !l->pack ? 1 : unit / 8, a.align)));
}

void lay_out_record(parser *p, record *r, attributes a, size_t pack) {
  layout l = {pack, a.is_packed, p->compiler.is_clang, 0, larger(a.align, 1)};
  size_t bits = 0;
  for (member *m = r->members; m; m = m->next) {
    if (r->is_union) l.bit = 0;
    if (m->is_bit_field && p->compiler.has_microsoft_layout)
      refuse_at(p, p->at, "under -mms-bitfields, a kernel cannot use bit-fields");
    if (m->is_bit_field) place_bit_field(&l, m, ((declared_member *)m)->attributes);
    else place_whole_member(&l, m, ((declared_member *)m)->attributes);
    r->has_wide_vector |= innermost(m->type)->record && innermost(m->type)->record->has_wide_vector;
    bits = larger(bits, l.bit);
    if (bits / 8 > MAX_OBJECT_BYTES) refuse_at(p, p->at, "this type is too large");
  }
  r->align = l.align;
  r->size = round_up(bits, 8 * l.align) / 8;
  r->is_complete = true;
}
