/* In movable code: keeps track of the route, and sends each site to where its user wants it. */
#include "lang/emit/emitter.h"

/* Searches the list at run time for `piece` on the present route. Returns a new local that holds `first` plus its place
 * in the list, or else `otherwise`. Returns NULL if `piece` is on no route. */
static const char *look_up(emitter *x, const junction *list, int count, const void *piece, int first,
                           const char *otherwise) {
  const char *found = NULL;
  for (int k = 0; k < count; ++k) {
    if (list[k].piece != piece) continue;
    if (!found) found = kept(x, &int_type, otherwise);
    emit_line(x, "if (%s == %d) %s = %d;", x->route, list[k].route, found, first + k);
  }
  return found;
}

static void emit_turn(emitter *x, const void *piece, const char *variable) {
  const char *next = x->map ? look_up(x, x->map->turns, x->map->turn_count, piece, 1, x->route) : NULL;
  if (next) emit_line(x, "%s = %s;", variable, next);
}

void emit_route_of_function(emitter *x) { x->route = x->map ? kept(x, &int_type, "cx->route") : NULL; }

void emit_route_of_call(emitter *x, const expr *call) { emit_turn(x, call, "cx->route"); }

/* Such a loop has one turn, which it takes at its start: in the loop, the compiler would not fold the route away. */
static bool has_only_long_runs(const emitter *x, const stmt *loop) {
  for (int k = 0; x->map && k < x->map->turn_count; ++k)
    if (x->map->turns[k].piece == loop && x->map->turns[k].round != ANY_LATER_ROUND) return false;
  return true;
}

const char *emit_route_of_loop(emitter *x, const stmt *loop) {
  int rounds = 0;
  for (int k = 0; x->map && k < x->map->turn_count; ++k)
    if (x->map->turns[k].piece == loop && x->map->turns[k].round > rounds) rounds = x->map->turns[k].round;
  if (x->map) x->route = kept(x, &int_type, x->route);
  if (has_only_long_runs(x, loop)) emit_turn(x, loop, x->route);
  if (!rounds || rounds == ANY_LATER_ROUND) return ";;";
  /* The loop leaves by itself within this count, without which NVRTC unrolls no nest. */
  const char *counter = new_local(x, &int_type);
  emit_line(x, "CX_UNROLL");
  return TEXT(x, "%s = 0; %s < %d; ++%s", counter, counter, rounds, counter);
}

void emit_route_of_round(emitter *x, const stmt *loop) {
  if (!has_only_long_runs(x, loop)) emit_turn(x, loop, x->route);
}

place emit_accessed_place(emitter *x, const expr *e) {
  place p = x->checks ? emit_checked_place(x, e) : emit_place(x, e);
  const char *site = x->map ? look_up(x, x->map->places, x->map->site_count, e, 0, "-1") : NULL;
  if (site) p.address = TEXT(x, "($_moved_to(%s) < 0 ? %s : cx->cells + $_moved_to(%s))", site, p.address, site);
  return p;
}
