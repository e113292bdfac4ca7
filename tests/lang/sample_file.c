#include "sample_file.h"

#include <stdlib.h>

#define TYPES                                                                  \
  "typedef struct { double re, im; double more[2][2]; double *link; } number;" \
  "typedef struct { double *data; double scale; double (*function)(double); } view;"

#define PARAM(param, text, bytes, k) \
  { .name = #param, .type_name = (text), .type = (bytes) << 8, .offset = sizeof(cx_range) + 8 * (k) }

static const field_info params[] = {
    PARAM(x, "double *", 8, 0),       PARAM(y, "double *", 8, 1), PARAM(z, "int *", 8, 2), PARAM(n, "long", 8, 3),
    PARAM(numbers, "number *", 8, 4), PARAM(v, "view", 24, 5),    {.name = NULL}};
static const field_info results[] = {{.name = "sum", .type_name = "double", .reducer = "CX_SUM", .type = 8 << 8},
                                     {.name = NULL}};

static const macro_list listed = {"\"a.h\", LISTED, ABSENT", "\"a.h\", 3, ABSENT"};
static const macro_list standard = CX_MACROS_(NULL, INT_MAX, NDEBUG, __cplusplus);

void sample_open(sample_file *file, sample s, const char *header) {
  *file = (sample_file){.kernel = {.kind = CX_KIND_REDUCE_,
                                   .rank = 1,
                                   .params = params,
                                   .results = results,
                                   .name = "k",
                                   .file = "k.c",
                                   .line = 7,
                                   .indices = "i",
                                   .body = s.body,
                                   .source = &file->source,
                                   .memo = &file->memo},
                        .header = {"a.h", header, listed, standard}};
  text_printf(&file->text, TYPES "%s", s.text ? s.text : "");
  if (file->text.failed) abort();
  file->blocks[0] =
      (source_block){.next = header ? &file->blocks[1] : NULL, .text = file->text.data, .file = "shared.c", .line = 1};
  file->blocks[1] = (source_block){.text = "", .file = "k.c", .line = 2, .header = &file->header};
  if (s.is_whole_file) file->source.preprocessed = file->text.data;
  else file->source.blocks = file->blocks;
}

void sample_close(sample_file *file) {
  kernel_memo_release(&file->memo);
  source_file_release(&file->source);
  text_free(&file->text);
}
