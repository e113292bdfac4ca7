/* Pragmas. Most only steer the host's optimiser or its warnings; the rest set layouts. */
#include "lang/lexeme.h"

#include <stdlib.h>

typedef struct saved_pack {
  struct saved_pack *outer;
  token name; /* empty if it has none */
  uint8_t pack;
} saved_pack;

/* pack ( ( push | pop | show )? name? number? ), with commas between them. */
typedef struct pack_request {
  token action, name, number;
} pack_request;

static bool parse_pack(const char *text, pack_request *request) {
  if (!token_is(next_token(&text), "(")) return false;
  token t = next_token(&text);
  if (token_is(t, ")")) return true;
  for (bool is_first = true;; is_first = false, t = next_token(&text)) {
    if (token_is_among(t, "0 1 2 4 8 16") && !request->number.length) request->number = t;
    else if (is_first && token_is_among(t, "push pop show")) request->action = t;
    else if (request->action.length && t.kind == TOKEN_NAME && !request->name.length) request->name = t;
    else return false;
    t = next_token(&text);
    if (!token_is(t, ",")) return token_is(t, ")");
  }
}

static bool pop_pack(lexeme_builder *b, token name) {
  const saved_pack *saved = b->saved_packs;
  while (saved && name.length && !tokens_equal(saved->name, name)) saved = saved->outer;
  if (!saved) return false;
  b->pack = saved->pack;
  b->saved_packs = saved->outer;
  return true;
}

/* Returns false where compilers differ, or where the outcome depends on text that is not here. */
static bool obey_pack(lexeme_builder *b, const char *text) {
  const token none = {TOKEN_END, "", 0};
  pack_request request = {none, none, none};
  if (!parse_pack(text, &request)) return false;
  if (token_is(request.action, "show")) return true;
  if (token_is(request.action, "pop")) return !request.number.length && pop_pack(b, request.name);
  if (request.action.length) {
    saved_pack *saved = job_alloc(b->job, sizeof *saved);
    *saved = (saved_pack){b->saved_packs, request.name, b->pack};
    b->saved_packs = saved;
  }
  if (request.number.length) b->pack = (uint8_t)strtol(request.number.text, NULL, 10);
  else if (request.name.length) b->pack = PACK_UNKNOWN; /* Clang would expand a macro there, and GCC would not */
  else if (!request.action.length) b->pack = 0;
  return true;
}

void obey_pragma(lexeme_builder *b, const char *text, const char *file, int line) {
  const token name = next_token(&text);
  if (token_is(name, "pack") && !obey_pack(b, text)) {
    b->pack = PACK_UNKNOWN;
    b->saved_packs = NULL;
  }
  if (token_is(name, "omp")) b->is_exclusive |= token_is_among(next_token(&text), "atomic critical");
  if (token_is_among(name, "scalar_storage_order ms_struct"))
    job_refuse(b->job, file, line,
               job_print(b->job,
                         "`#pragma %.*s` is not available in a kernel; end it before the kernel, and keep it out of "
                         "CX_SHARED and CX_INCLUDE",
                         (int)name.length, name.text));
}
