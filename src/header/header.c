#include "header/reader.h"

#include "base/error.h"

#include <string.h>

typedef struct resolved_block {
  source_block block; /* first, so that its `next` links these too */
  const word *words;
  const declaration *declarations;
} resolved_block;

static resolved_block *next_block(const resolved_block *b) { return (resolved_block *)b->block.next; }

static word place_of(const char *file, int line) { return (word){.file = file, .line = line}; }

static void list_files(reader *r, const source_block *block) {
  for (header_file **end = &r->files; block; block = block->next) {
    if (!block->header) continue;
    char *path = path_beside(r, block->file, block->header->path);
    for (char *unquotable; (unquotable = strpbrk(path, "\"\\\n"));) *unquotable = '_';
    header_file *file = *end = reader_alloc(r, sizeof *file);
    *file = (header_file){.header = block->header, .path = path, .origin = place_of(block->file, block->line)};
    file->lines = split_lines(r, block->header->text, path);
    end = &file->next;
  }
}

static resolved_block *read_blocks(reader *r, const source_block *block) {
  source_block *first = NULL, **end = &first;
  for (header_file *file = r->files; block; block = block->next) {
    resolved_block *b = reader_alloc(r, sizeof *b);
    const word place = place_of(block->file, block->line);
    b->block = *block;
    b->words = block->header ? preprocess_file(r, file) : words_of(r, block->text, &place);
    b->declarations = split_declarations(r, b->words, !block->header);
    if (block->header) file = file->next;
    *end = &b->block;
    end = &b->block.next;
  }
  return (resolved_block *)first;
}

static const char *add_fields(reader *r, const char *text, const field_info *field) {
  for (; field->name; ++field) text = reader_print(r, "%s %s; %s", field->type_name, field->name, text);
  return text;
}

static void keep_for_kernel(reader *r, const kernel_info *kernel) {
  const word place = place_of(kernel->file, kernel->line);
  const char *text = add_fields(r, add_fields(r, kernel->body, kernel->params), kernel->results);
  keep_what_is_used(r, words_of(r, text, &place));
}

static const source_block *resolve(reader *r, const kernel_info *const *kernels, size_t count) {
  list_files(r, kernels[0]->source->blocks);
  define_builtin_macros(r);
  resolved_block *first = read_blocks(r, kernels[0]->source->blocks);
  for (size_t k = 0; k < count; ++k)
    if (kernels[k]->unit == kernels[0]->unit) keep_for_kernel(r, kernels[k]);
  for (const resolved_block *b = first; b; b = next_block(b))
    if (!b->block.header) keep_what_is_used(r, b->words);
  for (resolved_block *b = first; b; b = next_block(b))
    if (b->block.header) b->block.text = write_declarations(r, b->declarations);
  return (const source_block *)first;
}

static bool has_header(const source_block *block) {
  while (block && !block->header) block = block->next;
  return block != NULL;
}

static cx_status resolve_or_fail(reader *r, const kernel_info *const *kernels, size_t count,
                                 const source_block **blocks) {
  if (setjmp(r->failed) == 0) *blocks = resolve(r, kernels, count);
  return r->status;
}

cx_status resolve_headers(const kernel_info *const *kernels, size_t count, arena *memory, const source_block **blocks,
                          cx_error *err) {
  if (!has_header(kernels[0]->source->blocks)) {
    *blocks = kernels[0]->source->blocks;
    return CX_OK;
  }
  reader *r = arena_alloc_zero(memory, sizeof *r);
  if (!r) return error_no_memory(err);
  r->memory = memory;
  r->err = err;
  return resolve_or_fail(r, kernels, count, blocks);
}
