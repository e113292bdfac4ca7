/* Compiled with -fshort-enums. */
#include "language/case.h"

CX_SHARED(typedef enum {RED, GREEN} colour; typedef enum {DOWN = -1, UP = 200} slope; typedef enum {FAR = 70000} reach;

          typedef struct {
            colour c;
            slope s;
            colour bits : 2;
          } pixel;)

CASE(short_enums_are_as_small_as_their_values, {
  colour c = 257 * one;
  pixel p = {GREEN, DOWN, 3};
  SHOW(sizeof c, sizeof(slope), sizeof(reach), sizeof p, sizeof RED, c, c - 2, (reach)zero - 1);
  SHOW(p.s, p.bits - 4);
})
