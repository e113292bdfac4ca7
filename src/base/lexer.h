/* Splits the preprocessed C text that the kernel macros keep into tokens. */
#ifndef CEXEC_BASE_LEXER_H
#define CEXEC_BASE_LEXER_H

#include <stdbool.h>
#include <stddef.h>

typedef enum token_kind { TOKEN_END, TOKEN_NAME, TOKEN_NUMBER, TOKEN_QUOTED, TOKEN_PUNCTUATION } token_kind;

typedef struct token {
  token_kind kind;
  const char *text; /* not terminated */
  size_t length;
} token;

/* Returns the token at `*cursor` and moves past it. Any text is accepted; operators are as long as possible. */
token next_token(const char **cursor);

/* Copies `t` to `to`, with the universal character names of an identifier in UTF-8, which is how a compiler stores
 * them in a string. That is never longer, so `to` may be at the token or before it. */
token copy_token_in_utf8(char *to, token t);

bool token_is(token t, const char *text);
bool tokens_equal(token a, token b);
bool token_starts_with(token t, const char *prefix);

/* Whether it is one of the tokens of `list`, which are separated by spaces. */
bool token_is_among(token t, const char *list);

/* 1 for an opening bracket of any kind, -1 for a closing one, else 0. */
int token_nesting(token t);

#endif
