/* Tests, as a kernel runs, whether it compares the host's address of an object with that of the device's copy.
 *
 * Without cexec-cc that address is unknown, but not where it lies: in the kernel's image, or in the program's if the
 * linker has moved the object there. Their extents reach the kernel as a variable does, so its text is the same in
 * every process. */
#include "base/image.h"
#include "lang/effects/copies.h"
#include "lang/emit/emitter.h"

enum { IMAGES = 2 };

/* An algorithm's kernel is the library's, but its source starts with the user's. */
static const void *address_in_users_image(const kernel_info *kernel) {
  const source_file *file = kernel->source;
  return file->preprocessed ? file->preprocessed : file->blocks ? file->blocks->text : kernel->body;
}

static void add_images(emitter *x) {
  image_extent *images = job_alloc(x->job, IMAGES * sizeof *images);
  images[0] = image_extent_at(address_in_users_image(x->program->kernel));
  images[1] = image_extent_at(NULL);
  x->images =
      add_to_globals(x, (copied_variable){.address = images, .size = IMAGES * sizeof *images}, _Alignof(image_extent));
}

/* Under -fcommon, one with no initialiser does not. */
static bool lies_among_constants(const symbol *s) {
  return residence_of(s) == RESIDENCE_CONSTANT && s->has_initialiser && !s->has_section;
}

/* A pointer may be just past its object's end. */
static void write_tests_of_copies(emitter *x, bool of_constants, size_t end_at) {
  for (const symbol *s = x->program->reached; s; s = s->next_reached) {
    if (s->kind != SYMBOL_STATIC || !s->emitted->image || !provenance_of_address(s).named) continue;
    if (lies_among_constants(s) != of_constants) continue;
    text_printf(&x->out->data, "  if (own - (unsigned long)%s <= %zuUL) return $_is_in_image(images, other, %zu);\n",
                s->emitted->address, size_of(s->type) + s->extra_bytes, end_at);
  }
}

static void write_test(emitter *x) {
  const size_t second = sizeof(image_extent);
  text_buffer *out = &x->out->data;
  text_printf(out,
              "CX_ALWAYS_INLINE int $_is_in_image(char *images, unsigned long at, int end) {\n"
              "  return (at >= *(cx_u64 *)images && at <= *(cx_u64 *)(images + end)) ||\n"
              "         (at >= *(cx_u64 *)(images + %zu) && at <= *(cx_u64 *)(images + %zu + end));\n}\n",
              second, second);
  text_printf(out,
              "CX_FUNCTION int $_meets(char *images, unsigned long own, unsigned long other) {\n"
              "  if (!other) return 0;\n"
              "  if (own >> %d == %d) return other >> %d != %d;\n",
              FUNCTION_MARK_SHIFT, FUNCTION_MARK, FUNCTION_MARK_SHIFT, FUNCTION_MARK);
  write_tests_of_copies(x, false, offsetof(image_extent, end));
  write_tests_of_copies(x, true, offsetof(image_extent, end_of_constants));
  text_add(out, "  return 0;\n}\n");
}

void emit_guard(emitter *x, const expr *e, const char **a, const char **b) {
  if (!x->images) {
    add_images(x);
    write_test(x);
  }
  *a = kept(x, e->a->type, *a);
  *b = kept(x, e->b->type, *b);
  const char *meets = TEXT(x, "$_meets(cx->globals + %zu", x->images->offset);
  emit_line(x, "if (%s(%s, (unsigned long)%s, (unsigned long)%s) || %s, (unsigned long)%s, (unsigned long)%s))) {",
            x->function->is_in_reducer ? "cx->globals && " : "", meets, *a, *b, meets, *b, *a);
  ++x->indent;
  emit_failure(x,
               TEXT(x,
                    "%s:%d: one of `%s` and `%s` is an address of the host's, and the other that of a device's copy; "
                    "compare an index or a number instead",
                    e->first->file, e->first->line, lexemes_spell(x->job, e->a->first, e->a->end),
                    lexemes_spell(x->job, e->b->first, e->b->end)));
  --x->indent;
  emit_line(x, "}");
}
