#include "cg/input/members.h"

#include "common/error.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* SuiteSparse packs NAME/NAME.mtx with companions such as NAME_b.mtx. Its Rutherford-Boeing archives have the same
 * companions, so NAME.rb must beat them in order to be refused for what it is. */
enum { RANK_IGNORED, RANK_ANY_FILE, RANK_MTX, RANK_NAMED_RB, RANK_NAMED_MTX };

static bool matches(const char *pattern, const char *text) { return fnmatch(pattern, text, FNM_CASEFOLD) == 0; }

/* What is left of the file's name after its folder's name and `suffix`, or "" if it does not start with those. */
static const char *after_folder_name(const char *path, const char *file, const char *suffix) {
  if (file == path) return "";
  const char *folder = file - 1;
  while (folder > path && folder[-1] != '/') --folder;
  size_t length = (size_t)(file - 1 - folder);
  if (strncmp(file, folder, length) != 0 || strncmp(file + length, suffix, strlen(suffix)) != 0) return "";
  return file + length + strlen(suffix);
}

static int rank_of(const char *path, const char *suffix) {
  const char *file = basename(path);
  if (*file == '.') return RANK_IGNORED; /* macOS adds .DS_Store, and a ._NAME for each NAME */
  const char *extension = after_folder_name(path, file, suffix);
  if (matches(".mtx", extension) || matches(".mtx.*z*", extension)) return RANK_NAMED_MTX;
  if (matches(".rb", extension)) return RANK_NAMED_RB;
  return matches("*.mtx", file) || matches("*.mtx.*z*", file) ? RANK_MTX : RANK_ANY_FILE;
}

bool member_choice_offer(member_choice *choice, const char *path) {
  int rank = rank_of(path, choice->suffix);
  if (rank == RANK_IGNORED || rank < choice->best_rank) return false;
  if (rank > choice->best_rank) *choice = (member_choice){.suffix = choice->suffix, .best_rank = rank};
  size_t used = strlen(choice->list);
  if (used == 0 || used + strlen(", ") + strlen(path) < sizeof choice->list) {
    snprintf(choice->list + used, sizeof choice->list - used, "%s%s", used ? ", " : "", path);
    ++choice->listed;
  }
  return ++choice->candidates == 1;
}

cx_status member_choice_conclude(const member_choice *choice, const char *archive, cx_error *err) {
  if (choice->candidates == 1) return CX_OK;
  if (choice->candidates == 0) return FAIL(err, ERR_BAD_FILE, "%s: the archive holds no file to read", archive);
  return FAIL(err, ERR_BAD_FILE, "%s: the archive holds %" PRId64 " candidates; unpack the one to read: %s%s", archive,
              choice->candidates, choice->list, choice->listed < choice->candidates ? ", ..." : "");
}
