/* Tells apart the times that an iteration comes to one load or store in the text.
 *
 * A route is the calls, and the rounds of short loops, by which it got there; route 0 is the top of the body. A load or
 * store on one route is a site. The follower finds the routes, and emitted code keeps track of them in a variable,
 * which the target's compiler folds away. */
#ifndef CEXEC_LANG_ROUTES_H
#define CEXEC_LANG_ROUTES_H

#include "lang/access.h"

enum { MAX_TURNS = 1024, MAX_SITES = 512, ANY_LATER_ROUND = MAX_TURNS + 1 };

/* On `route`, control comes to a piece of the tree. */
typedef struct junction {
  const void *piece;
  int route;
  int round; /* of a loop, from 1; or 0 */
} junction;

typedef struct route_map {
  junction *turns; /* turn k is a call or the start of a loop's round, and leads to route k + 1 */
  junction *places;
  access_site *sites; /* one for each place */
  int turn_count, site_count;
  int64_t data_cost; /* as in a movable_code */
} route_map;

#endif
