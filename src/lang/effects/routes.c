/* Draws the map of lang/routes.h, if the follower has one to fill. */
#include "lang/effects/effects.h"
#include "lang/effects/follower.h"

/* On the present route. Returns `count` if it is not in the list. */
static int find_junction(follower *f, const junction *list, int count, const void *piece) {
  take_steps(f, (size_t)count / 8);
  int k = 0;
  while (k < count && (list[k].piece != piece || list[k].route != f->route)) ++k;
  return k;
}

void take_turn(follower *f, const void *piece, int round) {
  route_map *map = f->map;
  if (!map) return;
  if (map->turn_count == MAX_TURNS || find_junction(f, map->turns, map->turn_count, piece) < map->turn_count)
    stop_following(f);
  map->turns[map->turn_count] = (junction){piece, f->route, round};
  f->route = ++map->turn_count;
}

int note_site(follower *f, const expr *place, bool writes) {
  route_map *map = f->map;
  if (!map) return 0;
  const int k = find_junction(f, map->places, map->site_count, place);
  if (k == MAX_SITES) stop_following(f);
  if (k == map->site_count) {
    map->places[map->site_count++] = (junction){place, f->route, 0};
    map->sites[k] = (access_site){.can_move = is_place(place) && !(place->type->qualifiers & QUALIFIER_VOLATILE)};
  }
  /* A store to a bit-field loads the other bits of its bytes, and leaves them as they were. */
  const bool sets_all_bits = writes && !(place->kind == EXPR_MEMBER && place->member->is_bit_field);
  map->sites[k].reads |= !sets_all_bits;
  map->sites[k].always_writes |= sets_all_bits && !f->open_choices && !f->jumps;
  return k;
}

void note_cost(follower *f, const expr *e) {
  if (!f->map) return;
  const int64_t width = size_of(e->type) > sizeof(float) ? 2 : 1;
  f->map->data_cost += width * cost_of_operation(e) * (f->long_loops ? ROUNDS_OF_A_LOOP * f->long_loops : 1);
}

findings findings_so_far(const follower *f) {
  const route_map *map = f->map ? f->map : &(route_map){0};
  return (findings){f->access_count, f->loop_count, map->turn_count, map->site_count, map->data_cost};
}

void forget_findings_since(follower *f, findings earlier) {
  f->access_count = earlier.accesses;
  f->loop_count = earlier.loops;
  if (!f->map) return;
  f->map->turn_count = earlier.turns;
  f->map->site_count = earlier.sites;
  f->map->data_cost = earlier.data_cost;
}
