# shellcheck shell=sh
# Sourced by each test, which then has a small program in its scratch folder.
# shellcheck source=tests/package/common.sh
. "$SOURCE/tests/package/common.sh"

command -v "$CC" >/dev/null || skip "there is no $CC"
export C_INCLUDE_PATH="$SOURCE/include" LIBRARY_PATH="$LIBRARY" LD_LIBRARY_PATH="$LIBRARY"
export CEXEC_CACHE_DIR="$scratch/cache"

# Two files have the same kernel, on the same line, but it calls a different function in each.
cat >kernel.h <<'END'
#include <cexec/cexec.h>
static int value(void);
CX_THEN_KERNEL(get, ((int *, out)), { *out = value(); })
END
for name in tens ones; do
  cat >$name.c <<END
#include "kernel.h"
static int $name = DIGIT;
static int value(void) { return $name + (int)sizeof "$name" - 5; }
cx_sender *get_$name(void) { return ++$name, CX_THEN(get, .out = CX_OUT(int)); }
END
done
sed -i 's/return tens/return 10 * tens/' tens.c
cat >main.c <<'END'
#include <cexec/cexec.h>
#include <stdio.h>
cx_sender *get_tens(void), *get_ones(void);
int main(void) {
  cx_error err;
  int tens, ones;
  cx_scheduler *s = cx_scheduler_open("serial,jit=on", &err);
  if (!s || cx_run(s, cx_pipe(get_tens(), CX_INTO(&tens), get_ones(), CX_INTO(&ones)), &err)) puts(err.message);
  else printf("%d\n", tens + ones);
}
END

# prints PROGRAM TEXT: with -DDIGIT=3 it prints 44, but only if both files were embedded.
prints() {
  [ "$("$1")" = "$2" ] || fail "$1 printed \"$("$1")\", not $2"
}

# quietly COMMAND...: it must succeed and print nothing.
quietly() {
  "$@" >said 2>&1 || fail "$* failed: $(cat said)"
  [ ! -s said ] || fail "$* printed: $(cat said)"
}
