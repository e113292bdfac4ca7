/* The problem that the program solves: a Gaussian pulse in the air, over soil with a buried object. */
#ifndef APPS_MAXWELL_SCENE_H
#define APPS_MAXWELL_SCENE_H

#include "maxwell/grid.h"

typedef enum scene_region { SCENE_AIR, SCENE_SOIL, SCENE_OBJECT } scene_region;

/** What lies at a point of the unit square. */
scene_region scene_region_at(double x, double y);

/** Gives a new host grid the scene's materials and its initial field. */
void scene_fill(maxwell_grid *host);

#endif
