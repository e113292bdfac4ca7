/* Compiled with -fshort-wchar. */
#include "language/case.h"

#include <stddef.h>

CASE(short_wide_characters_have_16_bits, {
  const wchar_t text[] = L"a\U0001F600";
  SHOW(sizeof(wchar_t), sizeof text, text[one], L'a', (wchar_t)-one);
})
