#include "lang/preprocess/reader.h"

preprocessor *preprocessor_start(job *j, const source_block *block) {
  reader *r = job_alloc(j, sizeof *r);
  r->job = j;
  for (header_file **end = &r->files; block; block = block->next) {
    if (!block->header) continue;
    header_file *file = *end = reader_alloc(r, sizeof *file);
    *file = (header_file){.header = block->header,
                          .path = path_beside(r, block->file, block->header->path),
                          .origin = {.file = block->file, .line = block->line}};
    file->lines = split_lines(r, block->header->text, file->path);
    end = &file->next;
  }
  if (r->files) define_builtin_macros(r);
  return r;
}

void preprocess_header(preprocessor *r, const included_header *header, lexeme_builder *out) {
  header_file *file = r->files;
  while (file->header != header) file = file->next;
  for (const word *w = preprocess_file(r, file); w; w = w->next)
    lexemes_add(out, w->t, w->file, w->line, w->after_space);
}
