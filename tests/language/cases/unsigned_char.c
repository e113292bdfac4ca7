/* Compiled with -funsigned-char. */
#include "language/case.h"

#include <limits.h>
#include <string.h>

CASE(plain_char_may_be_unsigned, {
  char c = -one;
  struct {
    char bits : 3;
  } s = {7};
  SHOW(c, c >> 1, '\xf0', "\xf0"[zero], CHAR_MAX, +s.bits, (signed char)c, (char)(200.5 * one));
  SHOW(*strchr("a\xf0", 0xf0 * one), strcmp("\xf0", "a" + zero) > 0);
})
