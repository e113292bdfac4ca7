/* Static objects. Each is written as the words that it has in memory, so its layout is ours. */
#include "lang/emit/emitter.h"

#include "base/heap.h"

#include <float.h>
#include <string.h>

enum { WORD = sizeof(uint64_t) };

uint64_t function_number(const symbol *function) {
  /* From the name, so that all kernels agree on it. */
  uint64_t hash = 0xcbf29ce484222325;
  for (size_t k = 0; k < function->name->t.length; ++k)
    hash = (hash ^ (unsigned char)function->name->t.text[k]) * 0x100000001b3;
  return hash >> (64 - FUNCTION_MARK_SHIFT) | (uint64_t)FUNCTION_MARK << FUNCTION_MARK_SHIFT;
}

/* ---- The bytes of one object ---- */

typedef struct pointer_word {
  const symbol *target; /* NULL unless a pointer to a static object starts in the word */
  int64_t offset;
  size_t skew; /* the byte at which it does, in a packed struct */
} pointer_word;

typedef struct object_image {
  symbol *object;
  size_t word_count, align;
  unsigned char *bytes;
  pointer_word *pointers; /* one for each word, or NULL if it has none */
  bool is_started, is_written;
} object_image;

static void put_number(unsigned char *at, const expr *e) {
  const float as_float = (float)e->real;
  const double as_double = (double)e->real;
  const size_t size = e->type->size;
  if (e->kind == EXPR_INTEGER) memcpy(at, &e->integer, size);
  else if (size == sizeof as_float) memcpy(at, &as_float, size);
  else if (size == sizeof as_double) memcpy(at, &as_double, size);
  else memcpy(at, &e->real, LDBL_MANT_DIG == 64 ? 10 : size); /* the rest is padding */
}

static void put_bits(unsigned char *at, const member *field, wide_bits value) {
  for (int k = 0, bit = field->first_bit; k < field->width; ++k, ++bit)
    at[bit / 8] = (unsigned char)((at[bit / 8] & ~(1U << bit % 8)) | (unsigned)(value >> k & 1) << bit % 8);
}

static void put_pointer(emitter *x, object_image *image, const initial_value *v) {
  symbol *target = NULL;
  int64_t offset = 0;
  find_static_address(v->value, &target, &offset);
  if (target->kind == SYMBOL_FUNCTION) {
    memcpy(image->bytes + v->offset, &(uint64_t){function_number(target)}, WORD);
    return;
  }
  if (residence_of(target) == RESIDENCE_HOST)
    refuse_expr(x->job, v->value,
                "is a variable's address in a constant, which a device cannot have; name the variable in the kernel");
  if (!image->pointers) image->pointers = job_alloc(x->job, image->word_count * sizeof *image->pointers);
  image->pointers[v->offset / WORD] = (pointer_word){target, offset, v->offset % WORD};
}

static void put_value(emitter *x, object_image *image, const initial_value *v) {
  unsigned char *at = image->bytes + v->offset;
  const size_t size = v->bit_field ? 1 : size_of(v->type);
  for (size_t k = v->offset < WORD ? 0 : v->offset / WORD - 1; image->pointers && k * WORD < v->offset + size; ++k) {
    const size_t begin = k * WORD + image->pointers[k].skew;
    if (begin < v->offset + size && v->offset < begin + WORD) image->pointers[k] = (pointer_word){0};
  }
  if (!v->value) memset(at, 0, size);
  else if (v->bit_field) put_bits(at, v->bit_field, v->value->integer);
  else if (is_constant(v->value)) put_number(at, v->value);
  else if (v->value->kind != EXPR_LANES) put_pointer(x, image, v);
  else
    for (const expr *lane = v->value->a; lane; at += lane->type->size, lane = lane->next) put_number(at, lane);
}

static object_image *image_of(emitter *x, symbol *s, size_t *room) {
  const size_t size = size_of(s->type) + s->extra_bytes,
               align = s->align > align_of(s->type) ? s->align : align_of(s->type);
  const expr name = {.first = s->name, .end = lexeme_skip(s->name)};
  if (size > *room)
    refuse_expr(x->job, &name, "takes the kernel's tables beyond %d bytes; pass memory from cx_alloc",
                MAX_STATIC_BYTES);
  *room -= size;
  if (residence_of(s) == RESIDENCE_OWN_COPY)
    refuse_on_target(x, &x->code.refusal_on_cpu, &name,
                     "is a variable, of which compiled code would have its own copy; make it const, "
                     "or pass it as an argument, or compile the file with cexec-cc");
  object_image *image = job_alloc(x->job, sizeof *image);
  *image = (object_image){
      .object = s, .word_count = size ? (size + WORD - 1) / WORD : 1, .align = align > WORD ? align : WORD};
  image->bytes = job_alloc(x->job, image->word_count * WORD);
  if (s->bytes) memcpy(image->bytes, s->bytes, size - s->type->base->size);
  for (const initial_value *v = s->initial; v; v = v->next) put_value(x, image, v);
  return image;
}

/* ---- Text ---- */

static unsigned long word_at(const object_image *image, size_t k) {
  unsigned long word = 0;
  memcpy(&word, image->bytes + k * WORD, WORD);
  return word;
}

static bool is_pointer_at(const object_image *image, size_t k) {
  return image->pointers && image->pointers[k].target && !image->pointers[k].skew;
}

/* CUDA's initialisers can point only inside an object that is defined earlier, which rules out any cycle. */
static bool is_known_early(pointer_word pointer) {
  const object_image *target = pointer.target->emitted->image;
  return target->is_written && (uint64_t)pointer.offset <= target->word_count * WORD;
}

static const char *pointer_text(emitter *x, pointer_word pointer) {
  return TEXT(x, "%s + %ldL", pointer.target->emitted->address, (long)pointer.offset);
}

/* Stores either kind of pointer when an iteration starts, unless it is there. All threads store the same. */
static bool defer_pointers(emitter *x, const object_image *image, bool early_ones) {
  bool has_any = false;
  for (size_t k = 0; image->pointers && k < image->word_count; ++k) {
    if (!is_pointer_at(image, k) || is_known_early(image->pointers[k]) != early_ones) continue;
    if (early_ones && !has_any) text_add(&x->out->late_pointers, "#ifdef __OPENCL_C_VERSION__\n");
    const char *word = TEXT(x, "((cx_ptr *)%s)[%zu]", image->object->emitted->address, k);
    const char *value = pointer_text(x, image->pointers[k]);
    text_printf(&x->out->late_pointers, "  if (%s != %s) %s = %s;\n", word, value, word, value);
    has_any = true;
  }
  if (early_ones && has_any) text_add(&x->out->late_pointers, "#endif\n");
  return has_any;
}

/* No initialiser can hold these. A thread that finds one unfinished stores all its bytes. */
static bool defer_skewed_pointers(emitter *x, const object_image *image) {
  bool has_any = false;
  for (size_t k = 0; image->pointers && k < image->word_count; ++k) {
    if (!image->pointers[k].skew) continue;
    const char *at = TEXT(x, "%s + %zu", image->object->emitted->address, k * WORD + image->pointers[k].skew);
    text_printf(&x->out->late_pointers,
                "  { char *now, *value = %s; memcpy(&now, %s, %d); if (now != value) memcpy(%s, &value, %d); }\n",
                pointer_text(x, image->pointers[k]), at, WORD, at, WORD);
    has_any = true;
  }
  return has_any;
}

/* A member for each run of numbers or of pointers, since CUDA takes no cast between them in an initialiser. */
static void emit_object_type(text_buffer *out, const object_image *image) {
  text_printf(out, "struct CX_ALIGNED(%zu) { ", image->align);
  for (size_t first = 0, end = 0; first < image->word_count; first = end) {
    while (end < image->word_count && is_pointer_at(image, end) == is_pointer_at(image, first)) ++end;
    text_printf(out, "%s m%zu[%zu]; ", is_pointer_at(image, first) ? "char *" : "unsigned long", first, end - first);
  }
  text_add(out, "}");
}

static const char *initial_word(emitter *x, const object_image *image, size_t k) {
  const pointer_word *pointer = image->pointers ? &image->pointers[k] : NULL;
  if (!pointer || !is_pointer_at(image, k)) return TEXT(x, "%#lxUL", word_at(image, k));
  return is_known_early(*pointer) ? TEXT(x, "CX_UNLESS_LINKED(%s)", pointer_text(x, *pointer)) : "0";
}

static void write_object(emitter *x, const object_image *image) {
  text_buffer *out = &x->out->data;
  const bool has_skewed_pointers = defer_skewed_pointers(x, image);
  const bool is_linked_late = defer_pointers(x, image, false) || has_skewed_pointers,
             is_variable = residence_of(image->object) == RESIDENCE_OWN_COPY;
  const expr name = {.first = image->object->name, .end = lexeme_skip(image->object->name)};
  if (is_linked_late && is_variable)
    refuse_expr(x->job, &name, "is a variable that starts with a pointer which a device cannot set; make it const");
  /* PoCL gets initialisers wrong that point to other objects. So under OpenCL, all pointers are linked late. */
  const bool has_early_pointers = defer_pointers(x, image, true);
  if (has_early_pointers && is_variable)
    refuse_on_target(x, &x->code.refusal_in_opencl, &name,
                     "is a variable that starts with a pointer, which OpenCL cannot set; make it const");
  const char *qualifier = has_early_pointers ? "CX_CONST_UNLESS_LINKED " : "const ";
  text_add(out, "CX_STATIC_DATA ");
  emit_object_type(out, image);
  text_printf(out, " %s%s = {", is_linked_late || is_variable ? "" : qualifier, image->object->emitted->name);
  size_t count = image->word_count;
  while (count > 1 && !word_at(image, count - 1) && !is_pointer_at(image, count - 1)) --count;
  for (size_t k = 0; k < count; ++k) {
    text_add(out, initial_word(x, image, k));
    text_add(out, k % 8 == 7 ? ",\n" : ",");
  }
  text_add(out, "};\n");
}

/* After those that it points to, as far as that can be. */
static void emit_object(emitter *x, object_image *image, int depth) {
  if (image->is_started || depth > MAX_NESTING) return;
  image->is_started = true;
  for (size_t k = 0; image->pointers && k < image->word_count; ++k)
    if (is_pointer_at(image, k)) emit_object(x, image->pointers[k].target->emitted->image, depth + 1);
  write_object(x, image);
  image->is_written = true;
}

/* ---- The host's variables ---- */

copied_variable *add_to_globals(emitter *x, copied_variable v, size_t align) {
  kernel_code *code = &x->code;
  v.offset = round_up(code->globals_size, align);
  code->globals_size = v.offset + v.size;
  if (align > code->globals_align) code->globals_align = align;
  x->variables[code->variable_count] = v;
  return &x->variables[code->variable_count++];
}

static void place_among_globals(emitter *x, const token_map *listed, const symbol *s) {
  const size_t align = emitted_alignment(s->type) > align_of(s->type) ? emitted_alignment(s->type) : align_of(s->type);
  const size_t strictest = s->align > align ? s->align : align;
  const expr name = {.first = s->name, .end = lexeme_skip(s->name)};
  copied_variable *copy = add_to_globals(
      x, (copied_variable){.name = TEXT(x, "%.*s", NAME_OF(s->name)), .size = size_of(s->type)}, strictest);
  if (x->code.globals_size > MAX_GLOBAL_BYTES)
    refuse_expr(x->job, &name,
                "takes the variables that the kernel reads beyond %d bytes; make it const with its value in this file, "
                "or pass memory from cx_alloc",
                MAX_GLOBAL_BYTES);
  const host_variable *const *v = token_map_find(listed, s->name->t);
  if (v && (*v)->size != copy->size)
    refuse_expr(x->job, &name, "has %zu bytes on the host, but %zu as the kernel reads its type", (*v)->size,
                copy->size);
  if (v) copy->address = (*v)->address;
  if (!copy->address && x->program->kernel->source->variables) x->unlisted = s;
  s->emitted->address = TEXT(x, "(cx->globals + %zu)", copy->offset);
}

static token_map index_host_variables(emitter *x) {
  token_map listed = {0};
  for (const host_variable *v = x->program->kernel->source->variables; v && v->name; ++v)
    *(const host_variable **)token_map_enter(x->job, &listed, (token){TOKEN_NAME, v->name, strlen(v->name)}, sizeof v) =
        v;
  return listed;
}

void emit_static_objects(emitter *x) {
  const token_map listed = x->program->host_variables ? index_host_variables(x) : (token_map){0};
  size_t count = 0, room = MAX_STATIC_BYTES;
  for (const symbol *s = x->program->reached; s; s = s->next_reached) ++count;
  x->code.variables = x->variables = job_alloc(x->job, (count + 1) * sizeof *x->variables);
  x->code.globals_align = 1;
  for (symbol *s = x->program->reached; s; s = s->next_reached) {
    if (s->kind != SYMBOL_STATIC) continue;
    s->emitted = job_alloc(x->job, sizeof *s->emitted);
    if (residence_of(s) == RESIDENCE_HOST) {
      place_among_globals(x, &listed, s);
      continue;
    }
    const char *name = TEXT(x, "$_d%d", ++x->name_count);
    *s->emitted = (emitted_symbol){name, TEXT(x, "((char *)&%s)", name), .image = image_of(x, s, &room)};
  }
  for (const symbol *s = x->program->reached; s; s = s->next_reached)
    if (s->kind == SYMBOL_STATIC && s->emitted->image) emit_object(x, s->emitted->image, 0);
  if (x->out->late_pointers.size)
    text_printf(&x->out->data, "CX_FUNCTION void $_link(void) {\n%s}\n", x->out->late_pointers.data);
}
