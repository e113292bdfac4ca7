/* What checked code needs beside lang/emit/prelude.h, and after check_state.h. The common accesses are settled here,
 * and all others by backend/shuffle/check/. It needs CX_HAS_ROUNDS and CX_SITE_COUNT. */

static cx_check_state cx_state;

#if CX_SITE_COUNT > 200 /* inlined, they would take long to compile */
#define CX_CHECK static __attribute__((noinline))
#else
#define CX_CHECK CX_ALWAYS_INLINE
#endif
#define CX_LIKELY(truth) __builtin_expect(truth, 1)

/* ---- Cells. These return false if they are in doubt. ---- */

/* `born` is 0, or for an object a time before which its stamps mean nothing. */
CX_ALWAYS_INLINE int cx_is_ordered(cx_stamp stamp, cx_stamp born) {
  if (born) return stamp < born || stamp >= cx_state.now;
  return CX_LIKELY(stamp < cx_state.all_ordered) || stamp >= cx_state.now ||
         (CX_HAS_ROUNDS && cx_is_in(cx_state.before_each, stamp)) || cx_is_before_launch(&cx_state, stamp);
}

/* For a stamp that is not known to be ordered: whether it is of an earlier round or iteration. */
CX_ALWAYS_INLINE int cx_is_beside(cx_stamp stamp) {
  return stamp >= cx_state.inner_begin || cx_is_in(cx_state.outer_rounds, stamp) ||
         (stamp >= cx_state.launch && stamp < cx_state.before_each.begin);
}

/* Of several reads with no order between them, the cell keeps the first. */
CX_ALWAYS_INLINE int cx_note(cx_cell *cell, cx_stamp born, cx_access access, int site) {
  if (!CX_LIKELY((cell->write || born || access == CX_STORE) && cx_is_ordered(cell->write, born))) return 0;
  if (!CX_HAS_ROUNDS && access < CX_STORE && cell->read >= cx_state.launch) return 1;
  if (!CX_LIKELY(cx_is_ordered(cell->read, born)))
    return CX_HAS_ROUNDS && access < CX_STORE && cx_is_beside(cell->read);
  if (access < CX_STORE) cell->read = cx_state.now + site;
  else cell->write = cx_state.now + CX_STAMP_WRITES + site;
  return 1;
}

CX_ALWAYS_INLINE int cx_note_all(cx_cell *first, unsigned long count, cx_stamp born, cx_access access, int site) {
  _Pragma("GCC unroll 1") for (unsigned long k = 0; k < count;
                               ++k) if (!cx_note(first + k, born, access, site)) return 0;
  return 1;
}

/* ---- Accesses. These return where the bytes are. ---- */

/* Of the largest cell that suits an access. */
#define CX_CELL_SHIFT(bytes) __builtin_ctzl((bytes) | 8)

/* The rotation makes an offset that is not aligned as large as one that is negative. */
CX_ALWAYS_INLINE unsigned long cx_cell_at(unsigned long offset, int shift) {
  return offset >> shift | offset << (-shift & 63);
}

/* These two settle the access if the cells have that `shift`. */
CX_ALWAYS_INLINE int cx_note_in_object(const cx_object *object, int shift, char *at, unsigned long bytes,
                                       cx_access access, int site) {
  const unsigned long offset = at - object->begin;
  if (!CX_LIKELY(offset < object->bytes && offset + bytes <= object->bytes)) return 0;
  if (!CX_HAS_ROUNDS || object->depth >= cx_state.depth) return 1;
  if (!CX_LIKELY(object->cell_shift == shift && !((offset | bytes) & ((1 << shift) - 1)) && access <= CX_MODIFY))
    return 0;
  if (object->depth > 0 && object->depth < cx_state.depth - 1) return 0;
  const cx_stamp born = object->depth ? cx_state.inner_begin : cx_state.outer_rounds.begin;
  if (!born) __builtin_unreachable();
  return cx_note_all(object->cells + (offset >> shift), bytes >> shift, born, access, site);
}

CX_ALWAYS_INLINE int cx_note_in_view(const cx_view *view, int shift, char *at, unsigned long bytes, cx_access access,
                                     int site) {
  const unsigned long first = cx_cell_at(at - view->begin, shift), count = bytes >> shift,
                      room = view->whole_cells[shift];
  return CX_LIKELY(access <= CX_MODIFY && first < room && (count == 1 || first + count <= room)) &&
         cx_note_all(view->cells + first, count, 0, access, site);
}

/* For pointers to objects, and for cells that are smaller than the access, as where a struct's members differ in size.
 */
CX_NEVER_INLINE char *cx_touch_otherwise(char *root, char *at, unsigned long bytes, cx_access access, int site) {
  const unsigned long tag = cx_tag_of(root);
  if (tag && tag < CX_MAX_OBJECTS && (int)tag < cx_state.object_count) {
    const cx_object *object = &cx_state.objects[tag];
    if (cx_note_in_object(object, object->cell_shift % CX_CELL_SIZES, at, bytes, access, site)) return cx_untagged(at);
  }
  const cx_view *view = cx_view_of(&cx_state, root);
  for (int shift = tag ? 0 : CX_CELL_SHIFT(bytes); shift-- > 0;)
    if (cx_note_in_view(view, shift, at, bytes, access, site)) return at + view->distance;
  return cx_state.calls->touch(root, at, bytes, access, site);
}

CX_CHECK char *cx_touch(char *root, char *at, unsigned long bytes, cx_access access, int site) {
  const cx_view *view = cx_view_of(&cx_state, root);
  if (CX_LIKELY(cx_note_in_view(view, CX_CELL_SHIFT(bytes), at, bytes, access, site))) return at + view->distance;
  return cx_touch_otherwise(root, at, bytes, access, site);
}

/* Where `root` is that of a CX_OBJECT. */
CX_CHECK char *cx_touch_local(char *root, char *at, unsigned long bytes, cx_access access, int site) {
  const cx_object *object = &cx_state.objects[cx_tag_of(root)];
  if (CX_LIKELY(cx_note_in_object(object, CX_CELL_SHIFT(bytes), at, bytes, access, site))) return cx_untagged(at);
  return cx_touch_otherwise(root, at, bytes, access, site);
}

static __attribute__((noinline, cold, noreturn)) void cx_leave_array(long offset, long stride, long length, int site) {
  cx_state.calls->leave_array(stride ? offset / stride : 0, stride ? length : 0, site);
  __builtin_unreachable();
}

/* Rows of no bytes have no element that an access could be in. */
CX_ALWAYS_INLINE void cx_check_subscript(long offset, long stride, long length, int site) {
  if ((unsigned long)offset >= (unsigned long)(stride * length)) cx_leave_array(offset, stride, length, site);
}

/* ---- Iterations, rounds and locals ---- */

CX_ALWAYS_INLINE void cx_begin_iteration(void) {
  if (CX_HAS_ROUNDS) cx_state.calls->begin_iteration();
  else cx_state.now += CX_TICK;
}

CX_ALWAYS_INLINE void cx_begin_round(int depth, long index) {
  if (CX_LIKELY(cx_state.latest == cx_state.now)) cx_state.latest = cx_state.now += CX_TICK;
  else cx_state.calls->begin_round(depth, index);
}

CX_ALWAYS_INLINE void cx_drop_object(char **begin) { --cx_state.object_count; }

#define CX_OBJECT(pointer, local, name, inner_depth)       \
  char *pointer __attribute__((cleanup(cx_drop_object))) = \
      cx_add_object(&cx_state, &local, sizeof local, name, cx_state.depth + inner_depth)

CX_ALWAYS_INLINE void cx_end_loops(const int *depth) { cx_state.calls->end_each(*depth + 1); }

/* For a function with a CX_EACH, which a failure may leave in the middle of a round. */
#define CX_OUTER_DEPTH const int cx_depth __attribute__((cleanup(cx_end_loops))) = cx_state.depth

/* ---- The primitives that take pointers ---- */

static char *cx_touch_in_call(char *at, unsigned long bytes, cx_access access) {
  return bytes ? cx_state.calls->touch(at, at, bytes, access, cx_state.call_site) : at;
}

CX_FUNCTION char *cx_checked_memcpy(char *to, char *from, unsigned long bytes) {
  const char *source = cx_touch_in_call(from, bytes, CX_LOAD_RECORD);
  memmove(cx_touch_in_call(to, bytes, CX_STORE), source, bytes);
  return to;
}

CX_FUNCTION char *cx_checked_memset(char *to, int value, unsigned long bytes) {
  memset(cx_touch_in_call(to, bytes, CX_STORE), value, bytes);
  return to;
}

#define cx_checked_malloc(bytes) cx_state.calls->allocate(bytes)
#define cx_checked_free(at) cx_state.calls->release(at, cx_state.call_site)
#define cx_text(at) cx_state.calls->find_text(at)
