/* Versions for a device with quick teams, each of which works on a tile in its common memory. Like the generic ones
 * they are plain C. They decline a call whose keys are too large for that memory. */
#ifndef CEXEC_ALGORITHM_TEAMS_VERSIONS_H
#define CEXEC_ALGORITHM_TEAMS_VERSIONS_H

#include "algorithm/composer.h"

version_fn team_sort, team_merge, team_segmented_sort, team_set, team_extreme, team_histogram, team_reverse,
    team_differences;

static inline bool suits_teams(const composer *c) {
  return c->has_teams && c->how.types->key.element_size <= MOST_HELD_KEY_BYTES;
}

#endif
