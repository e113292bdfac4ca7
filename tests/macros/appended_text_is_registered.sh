#!/bin/sh
# C that is appended to a preprocessed file, as cexec-cc does, reaches the library: with no CX_SHARED, and in plugins
# that take each other's place.
# shellcheck source=tests/package/common.sh
. "$SOURCE/tests/package/common.sh"

command -v "$CC" >/dev/null || skip "there is no $CC"

cat >plugin.c <<'END'
#include <cexec/cexec.h>
static int gain = GAIN;
CX_FOR_KERNEL(amplify, (i), ((int *, x)), { x[i] *= gain; })
const cx_kernel_ *the_kernel = &cx_kernel_of_amplify;
END

# build NAME GAIN STATEMENTS
build() {
  "$CC" -std=c11 -E -DGAIN="$2" -I"$SOURCE/include" plugin.c -o "$1.i"
  echo "__attribute__((constructor(101))) static void cx_embed_(void) { $3 }" >>"$1.i"
  "$CC" -std=c11 -O2 -Wall -Wextra -Werror -shared -fPIC "$1.i" -o "$1.so"
}

variables='static const cx_variable_ cx_variables_[] = {{"gain", &gain, sizeof gain}, {0, 0, 0}};'
build first 2 "$variables cx_add_preprocessed_(__extension__ \"one\", cx_variables_);"
build second 3 "$variables cx_add_preprocessed_(__extension__ \"two\", cx_variables_);"
build only_text 4 'cx_add_preprocessed_("three", 0);'
build plain 5 ''

"$SHOW" ./first.so ./second.so ./only_text.so ./plain.so ./first.so >said || fail "$(cat said)"
diff - said <<'END' || fail "the library read something else"
one, no blocks, gain = 2 in 4 bytes
two, no blocks, gain = 3 in 4 bytes
three, no blocks
no text, no blocks
one, no blocks, gain = 2 in 4 bytes
END
