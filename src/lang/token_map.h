/* A map from spellings to anything. It lives in a job's arena, and does not copy the spellings. */
#ifndef CEXEC_LANG_TOKEN_MAP_H
#define CEXEC_LANG_TOKEN_MAP_H

#include "base/lexer.h"
#include "lang/job.h"

/* All zero is empty. */
typedef struct token_map {
  struct name_slot *slots;
  size_t capacity, count;
} token_map;

/* NULL if there is none. */
void *token_map_find(const token_map *table, token name);

/* The entry for `name`. A new one has `bytes` zeros. */
void *token_map_enter(job *j, token_map *table, token name, size_t bytes);

#endif
