#include "segment/scanner/accesses.h"

#include "header/header.h"
#include "segment/scanner/scanner.h"

static token first_token(const char *text) { return next_token(&text); }

static void declare_signature(scanner *s, const kernel_info *kernel) {
  /* One of several indices is shared by many iterations. */
  const meaning index = kernel->rank == 1 ? MEANS_INDEX : MEANS_VALUE;
  const char *cursor = kernel->indices;
  for (token t = next_token(&cursor); t.kind != TOKEN_END; t = next_token(&cursor))
    if (t.kind == TOKEN_NAME) scan_declare(s, (operand){.means = index, .name = t});

  for (unsigned k = 0; kernel->params[k].name; ++k) {
    const field_info *param = &kernel->params[k];
    const meaning means = param->is_pointer ? MEANS_POINTER : MEANS_PRIVATE;
    scan_declare(s, (operand){.means = means, .param = 1U << k, .name = first_token(param->name)});
  }
  for (const field_info *result = kernel->results; result->name; ++result)
    scan_declare(s, (operand){.means = MEANS_PRIVATE, .name = first_token(result->name)});
}

/* A header that is refused may give any name another meaning. */
static void declare_shared(scanner *s, const kernel_info *kernel) {
  const source_block *block = NULL;
  const cx_status status = resolve_headers(&kernel, 1, &s->memory, &block, NULL);
  if (status != CX_OK) s->found.doubt = status == CX_ERR_NO_MEMORY ? DOUBT_NO_MEMORY : DOUBT_HEADER;
  for (; block && !s->found.doubt; block = block->next) scan_shared(s, block->text);
}

accesses scan_kernel(const kernel_info *kernel) {
  if (field_count(kernel->params) > MAX_SCANNED_FIELDS || field_count(kernel->results) > MAX_SCANNED_FIELDS)
    return (accesses){.doubt = DOUBT_FIELDS};
  if (kernel->subscript) return (accesses){.doubt = DOUBT_SHAPE};
  scanner s = {0};
  declare_shared(&s, kernel);
  declare_signature(&s, kernel);
  if (!s.found.doubt) {
    scan_start(&s, kernel->body);
    while (s.next.kind != TOKEN_END) scan_block_item(&s);
    if (s.found.doubt) s.found.doubt_at = (uint32_t)(s.doubted - kernel->body);
  }
  arena_free(&s.memory);
  return s.found;
}

/* The verdict is stored last, with release, so that a thread that sees it sees the masks. */
enum { MEMO_VERDICT, MEMO_EXACT_MASKS, MEMO_OTHER_MASKS };

static void remember(const kernel_info *kernel, int word, uint32_t high, uint32_t low) {
  atomic_store_explicit(&kernel->memo->accesses[word], (uint64_t)high << 32 | low, memory_order_release);
}

static uint32_t recall(const kernel_info *kernel, int word, uint32_t *high) {
  const uint64_t both = atomic_load_explicit(&kernel->memo->accesses[word], memory_order_acquire);
  *high = (uint32_t)(both >> 32);
  return (uint32_t)both;
}

accesses kernel_accesses(const kernel_info *kernel) {
  accesses found;
  const uint32_t verdict = recall(kernel, MEMO_VERDICT, &found.doubt_at);
  if (verdict) {
    found.doubt = (doubt)(verdict - 1);
    found.at_zero = recall(kernel, MEMO_EXACT_MASKS, &found.at_index);
    found.written = recall(kernel, MEMO_OTHER_MASKS, &found.anywhere);
    return found;
  }
  found = scan_kernel(kernel);
  if (found.doubt == DOUBT_NO_MEMORY) return found;
  remember(kernel, MEMO_EXACT_MASKS, found.at_index, found.at_zero);
  remember(kernel, MEMO_OTHER_MASKS, found.anywhere, found.written);
  remember(kernel, MEMO_VERDICT, found.doubt_at, found.doubt + 1);
  return found;
}
