/* Chooses among the members of an archive, as they go by. */
#ifndef APPS_CG_INPUT_MEMBERS_H
#define APPS_CG_INPUT_MEMBERS_H

#include <cexec/status.h>

typedef struct member_choice {
  const char *suffix; /**< see input_request; the other fields start as zero */
  int best_rank;
  int64_t candidates, listed; /**< of that rank */
  char list[sizeof((cx_error *)0)->message / 2];
} member_choice;

/** Returns whether the file at `path` is better than all before it. */
bool member_choice_offer(member_choice *choice, const char *path);

/** Fails unless exactly one member was the best. */
cx_status member_choice_conclude(const member_choice *choice, const char *archive, cx_error *err);

#endif
