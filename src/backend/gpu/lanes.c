#include "backend/gpu/lanes.h"

#include "backend/gpu/device/abi.h"
#include "backend/gpu/plain/generate.h"
#include "backend/gpu/tuning.h"
#include "base/division.h"
#include "base/extremes.h"
#include "base/heap.h"

#include <string.h>

/* ---- How many lanes ---- */

static double value_of(integer_argument argument, const char *args) {
  int32_t narrow = 0;
  int64_t wide = 1;
  if (argument.bytes == sizeof narrow) memcpy(&narrow, args + argument.at, sizeof narrow);
  if (argument.bytes == sizeof wide) memcpy(&wide, args + argument.at, sizeof wide);
  return argument.bytes == sizeof narrow ? narrow : (double)wide;
}

static double rounds_along(const team_extent *extent, const char *args) {
  double rounds = 0;
  for (const extent_term *t = extent->terms; t < extent->terms + EXTENT_TERMS; ++t)
    rounds += t->factor * value_of(t->arguments[0], args) * value_of(t->arguments[1], args);
  return rounds < 1 ? 1 : rounds;
}

/* The share of the lanes' time that goes into work which a single thread would do too. A loop of unknown length is
 * taken to suit a warp. */
static double useful_share(const team_survey *survey, const char *args, int lanes) {
  double useful = (double)survey->outer_cost, spent = useful * lanes;
  for (const surveyed_nest *n = survey->nests; n < survey->nests + survey->nest_count; ++n) {
    double rounds = 1, weight = (double)n->weight;
    for (int d = 0; d < n->rank; ++d) {
      rounds *= n->extents[d].is_known ? rounds_along(&n->extents[d], args) : USUAL_LANES;
      weight *= n->extents[d].is_known ? 1 : ASSUMED_ROUNDS_OF_A_LANE;
    }
    const double filled = rounds < 1e15 ? (double)(divide_up((int64_t)rounds, lanes) * lanes) : rounds;
    useful += weight * (double)n->cost * rounds;
    spent += weight * (double)n->cost * filled;
  }
  return spent > 0 ? useful / spent : 0;
}

/* Beyond a warp, barriers and reductions are slower. So a team grows further only if its arrays, or the number of
 * iterations, would leave the GPU short of threads. */
static bool wants_more(const team_survey *survey, int64_t iterations, int lanes) {
  if (lanes < USUAL_LANES) return true;
  const bool keeps_tile = !survey->tile_rounds || survey->tile_rounds >= 2 * lanes * ROUNDS_OF_A_REGISTER_TILE;
  if (lanes < LAUNCH_THREADS && survey->array_bytes > (size_t)lanes * ARRAY_BYTES_OF_A_LANE && keeps_tile) return true;
  return lanes < MAX_LANES && iterations < THREADS_TO_FILL_A_GPU / lanes;
}

static int choose_lanes(const kernel_node *step, const team_survey *survey) {
  const cx_range *range = step->args;
  int lanes = 1;
  while (lanes < range->lanes_ && lanes < MAX_LANES) lanes *= 2;
  if (range->lanes_) return lanes;
  for (int more = 2; wants_more(survey, range_most(range), more / 2); more *= 2) {
    const int wanted = more == 2            ? USEFUL_PERCENT_OF_PAIR
                       : more > USUAL_LANES ? USEFUL_PERCENT_OF_LARGE_TEAM
                                            : USEFUL_PERCENT_OF_TEAM;
    if (100 * useful_share(survey, step->args, more) >= wanted) lanes = more;
  }
  return lanes;
}

static size_t exchange_bytes(const team_code *code) {
  const size_t warps = (size_t)code->lanes / USUAL_LANES;
  return warps > 1 ? warps * round_up(code->exchanged_bytes, sizeof(uint64_t)) : 0;
}

/* A team is a whole block there, and one of a few lanes would leave most of the GPU idle. */
static int choose_plain_lanes(const kernel_node *step, const team_survey *survey) {
  const int lanes = choose_lanes(step, survey);
  const bool is_advised = ((const cx_range *)step->args)->lanes_ != 0;
  if (lanes < MIN_PLAIN_LANES && !is_advised && survey->array_bytes <= MAX_PLAIN_ARRAY_BYTES_OF_A_THREAD) return 0;
  return (int)least(least(lanes, step->most_plain_lanes),
                    plain_block_threads(round_up(step->kernel->results_size, 16)));
}

bool settle_team_code(const kernel_node *step, const team_code **code) {
  *code = NULL;
  if (!may_take_teams(step->kernel)) return true;
  const team_survey *survey = team_survey_of_kernel(step->kernel);
  if (!survey) return false;
  const size_t most_own = step->most_plain_lanes ? MAX_PLAIN_ARRAY_BYTES_OF_A_THREAD : MAX_ARRAY_BYTES_OF_A_THREAD;
  const int fewest = survey->array_bytes > most_own ? 1 : 2;
  const int most = survey->obstacle         ? 0
                   : step->most_plain_lanes ? choose_plain_lanes(step, survey)
                                            : choose_lanes(step, survey);
  for (int lanes = most; lanes >= fewest && !*code; lanes /= 2) {
    if (!team_code_of_kernel(step->kernel, lanes, code)) return false;
    if (*code &&
        ((step->most_plain_lanes ? plain_exchange_bytes(*code) : exchange_bytes(*code)) > MAX_TEAM_EXCHANGE_BYTES ||
         (*code)->memory_align > MAX_TEAM_ALIGNMENT))
      *code = NULL;
  }
  return true;
}

const team_code *choose_team_code(const kernel_node *step) {
  const team_code *code = NULL;
  settle_team_code(step, &code);
  return code;
}

void explain_lanes(const kernel_node *step, FILE *out) {
  const team_code *code = choose_team_code(step);
  const team_survey *survey = team_survey_of_kernel(step->kernel);
  fprintf(out, "; %s has teams of %d", step->kernel->name, code ? code->lanes : 1);
  if (code && code->memory_bytes) fprintf(out, ", with %zu bytes in common", code->memory_bytes);
  if (survey && survey->obstacle) fprintf(out, ", because %s", survey->obstacle);
}

/* ---- Their memory ---- */

static unsigned most_teams(int lanes, bool is_persistent) {
  if (!is_persistent) return lanes > USUAL_LANES ? 1 : LAUNCH_THREADS / (unsigned)lanes;
  const unsigned teams = TEAM_THREADS / (unsigned)lanes;
  return lanes > USUAL_LANES && teams > MAX_BARRIERS_OF_TEAMS ? MAX_BARRIERS_OF_TEAMS : teams;
}

team_layout lay_out_teams(const team_code *code, size_t room, bool is_persistent) {
  enum { NATURAL_ALIGNMENT = 16 };
  const size_t alignment = code->memory_align > NATURAL_ALIGNMENT ? code->memory_align : NATURAL_ALIGNMENT;
  const size_t slack = alignment - NATURAL_ALIGNMENT, bytes = round_up(code->memory_bytes, alignment);
  team_layout l = {.teams = most_teams(code->lanes, is_persistent), .exchange_at = bytes, .alignment = alignment};
  l.stride = round_up(bytes + exchange_bytes(code), alignment);
  /* A launch has whole warps, and a persistent kernel leaves the rest of its threads idle. */
  const unsigned fewest = is_persistent || code->lanes >= USUAL_LANES ? 1 : USUAL_LANES / (unsigned)code->lanes;
  if (fewest * l.stride + slack > room) {
    l.far_bytes = bytes;
    l.exchange_at = 0;
    l.stride = round_up(exchange_bytes(code), alignment);
  }
  const size_t wanted = is_persistent || room < TEAM_BYTES_OF_A_BLOCK ? room : TEAM_BYTES_OF_A_BLOCK;
  while (l.teams > fewest && l.teams * (l.stride + l.far_bytes) + slack > wanted)
    l.teams = is_persistent ? l.teams - 1 : l.teams / 2;
  l.threads = l.teams * (unsigned)code->lanes;
  l.block_bytes = l.stride ? l.teams * l.stride + slack : 0;
  return l;
}

bool team_fits_persistent_kernel(const team_code *code, int block_memory_bytes) {
  const size_t spare = DECLARED_BLOCK_BYTES + MAX_TEAM_EXCHANGE_BYTES + 4 * MAX_TEAM_ALIGNMENT;
  return !code->memory_bytes || code->memory_bytes + spare <= (size_t)block_memory_bytes;
}
