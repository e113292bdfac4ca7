#include "blocks.h"

#include "initialisers.h"
#include "process.h"
#include "support.h"

#include "lang/lang.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* Places in the initialisers of cexec/detail/shared.h. */
enum { BLOCK_TEXT = 1, HEADER_PATH = 1, HEADER_LISTED = 3, HEADER_STANDARD };

/* ---- Reading ---- */

static const lexeme *local_initialiser(const declaration *function, const char *name) {
  for (const lexeme *l = function->first; l < function->end; ++l)
    if (token_is(l->t, name)) return initialiser_after(l);
  return NULL;
}

static macro_list read_macros(job *j, const lexeme *brace) {
  if (brace->id != '{') return (macro_list){0};
  return (macro_list){stringised(j, element(brace, 0)), stringised(j, element(brace, 1))};
}

/* It is opened as the assembler will do. NULL if that fails. */
static const included_header *read_header(job *j, const lexeme *members, const char *includer) {
  const included_header found = {.path = string_at(j, element(members, HEADER_PATH)),
                                 .listed = read_macros(j, element(members, HEADER_LISTED)),
                                 .standard = read_macros(j, element(members, HEADER_STANDARD))};
  if (!found.path || !found.listed.names || !found.listed.values || !found.standard.names || !found.standard.values)
    return NULL;
  const int folder_length = *found.path == '/' ? 0 : (int)(basename(includer) - includer);
  const char *path = job_print(j, "%.*s%s", folder_length, includer, found.path);
  refuse_pipe(path);
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return NULL;
  included_header *header = job_keep(j, j->memory, &found, sizeof found);
  header->text = read_rest(j, file);
  close(file);
  return header;
}

source_block *find_blocks(job *j, const source *text) {
  source_block *first = NULL, **end = &first;
  bool has_header = false;
  for (const declaration *d = text->first; d; d = d->next) {
    const lexeme *members = declares_name_starting_with(d, "cx_share_") ? local_initialiser(d, "cx_block_") : NULL;
    if (!members) continue;
    source_block *block = *end = job_alloc(j, sizeof *block);
    end = &block->next;
    *block = (source_block){.text = stringised(j, element(members, BLOCK_TEXT)),
                            .file = unescaped(j, d->first->file),
                            .line = d->first->line,
                            .pack = d->first->pack};
    const lexeme *header = local_initialiser(d, "cx_header_of_");
    if (header) block->header = read_header(j, header, block->file);
    if (!block->text || (header && !block->header)) return NULL;
    has_header |= header != NULL;
  }
  return has_header ? first : NULL;
}

/* ---- Comparing ---- */

/* Of a GPU and jit=on. */
static int count_targets(job *j, const kernel_info *kernel) {
  const kernel_code *code = NULL;
  const cx_status status = code_of_kernel(kernel, &code, NULL);
  if (status == CX_ERR_NO_MEMORY) job_out_of_memory(j);
  return status == CX_OK ? !code->refusal_on_gpu + !code->refusal_on_cpu : 0;
}

/* `name` may be NULL. */
static bool has_body_or_value(const declared_name *name) {
  for (const mention *m = name && name->is_own ? name->ordinary : NULL; m; m = m->next)
    for (const lexeme *l = m->by->first; l < m->by->end; l = lexeme_skip(l))
      if (l->id == '{' || l->id == '=') return true;
  return false;
}

/* Where the whole file would serve, the blocks may only complete what it declares: they can misread a header. */
static bool defines_more(const source *used, const source *whole, bool only_if_declared) {
  for (const declaration *d = used->first; d; d = d->next) {
    for (const lexeme *l = d->first; l < d->end; ++l) {
      if (l->id != ID_NAME || !has_body_or_value(token_map_find(&used->names, l->t))) continue;
      const declared_name *in_whole = token_map_find(&whole->names, l->t);
      if (in_whole ? !has_body_or_value(in_whole) : !only_if_declared) return true;
    }
  }
  return false;
}

bool needs_blocks(job *j, const kernel_info *with_whole_file, const kernel_info *with_blocks) {
  const int by_blocks = count_targets(j, with_blocks), by_whole_file = count_targets(j, with_whole_file);
  if (!by_blocks || by_blocks < by_whole_file) return false;
  text_buffer text = {0};
  if (write_used_declarations(&with_blocks, 1, &text, NULL) != CX_OK) job_out_of_memory(j);
  source_file reached = {.preprocessed = finish_text(j, &text)};
  const source *used = source_of(&reached, ORIGIN_COMPILER);
  if (!used) job_out_of_memory(j);
  const bool is_needed =
      defines_more(used, source_of(with_whole_file->source, ORIGIN_COMPILER), by_blocks == by_whole_file);
  source_file_release(&reached);
  return is_needed;
}
