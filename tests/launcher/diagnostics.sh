#!/bin/sh
# The compiler says what it would have said, and then cexec-cc names each kernel that cannot run on a device.
# shellcheck source=tests/launcher/common.sh
. "$SOURCE/tests/launcher/common.sh"

# same_as_plain ARGUMENT...
same_as_plain() {
  "$CC" "$@" >plain 2>&1 || echo "status $?" >>plain
  "$LAUNCHER" --device-errors "$CC" "$@" >said 2>&1 || echo "status $?" >>said
  [ -s plain ] || fail "the compiler has nothing to say about $*"
  diff plain said || fail "the diagnostics differ for $*"
}

# refuses TEXT ARGUMENT...
refuses() {
  text=$1
  shift
  if "$LAUNCHER" "$@" >said 2>&1; then fail "cexec-cc $* succeeded"; fi
  grep -qF -e "$text" said || fail "cexec-cc $* said: $(cat said)"
}

cat >noisy.c <<'END'
#include <cexec/cexec.h>
#define LESS(a, b) ((a) < (b))
#define UNUSED_MACRO
static const int unused_constant = 1;
static unsigned limit;
CX_FOR_KERNEL(clip, (i), ((int *, x)), { int unused; x[i] = LESS(x[i], limit); })
int after(int n) { if (n) n = 1; return LESS(n, limit); }
cx_sender *clipping(int *x) { return CX_FOR(clip, cx_range1(1), .x = x); }
END
same_as_plain -std=c11 -Wall -Wextra -Wpedantic -Wunused-macros -Wcast-qual -Wconversion -c noisy.c
sed 's/x\[i\] = /x[i] = undeclared + /' noisy.c >wrong.c
same_as_plain -c wrong.c
sed '$s/}//' noisy.c >unclosed.c
same_as_plain -c unclosed.c
echo '#include "absent.h"' >incomplete.c
same_as_plain -c incomplete.c
same_as_plain -E incomplete.c -P
same_as_plain -c absent.c
# A command that also links has flags of which Clang complains when it only compiles.
for slip in wrong.c incomplete.c absent.c -std=c77; do same_as_plain -Werror "$slip" main.c -L. -lcexec; done
printf '#if MISSPELT != 3\n#error only 3-D\n#endif\n' >guarded.c
same_as_plain -Wundef guarded.c -lcexec
: >empty.s
same_as_plain -Werror -c incomplete.c wrong.c empty.s
rm -f noisy.o
refuses absent.h "$CC" -c noisy.c incomplete.c
[ ! -e noisy.o ] || fail "a source was built without its embedded text"
same_as_plain -DDIGIT=1 -c tens.c ones.c -o both.o

# Line 0 marks code that belongs to no line.
lines_of() {
  objdump --dwarf=decodedline "$1" | awk '$1 ~ /\.[ch]$/ && $2 != 0 { print $1, $2 }' | sort -u
}
"$CC" -w -g -c noisy.c -o plain.o
quietly "$LAUNCHER" "$CC" -w -g -c noisy.c
lines_of plain.o | grep noisy >plain
lines_of noisy.o | grep noisy | diff plain - || fail "the debug lines differ"

cat >host.h <<'END'
double on_host(double);
static inline double indirect(double v) { return on_host(v); }
END
cat >refused.c <<'END'
#include <cexec/cexec.h>
#include <stdio.h>
#include "host.h"
static int calls;
CX_FOR_KERNEL(fine, (i), ((double *, x)), { x[i] = calls; })
CX_FOR_KERNEL(calling, (i), ((double *, x)), { x[i] = indirect(x[i]); })
CX_THEN_KERNEL(precise, ((long double *, x)), { *x += 1; })
CX_PREDICATE(is_good, (double, x), (), { return on_host(x) > 0; })
static int written;
CX_THEN_KERNEL(counting, (), { ++written; })
int main(void) {
  cx_error err;
  cx_run(cx_scheduler_open("serial,jit=on", &err), CX_THEN(counting), &err);
  puts(err.message);
}
END
echo 'double on_host(double v) { return v; }' >host.c
"$LAUNCHER" "$CC" -Werror refused.c host.c -lcexec 2>said || fail "$(cat said)"
tr -d '`' <said | sed 's/[,;].*//; s|\./host|host|' >causes
diff - causes <<'END' || fail "the warnings differ"
refused.c:6: warning: the kernel calling cannot run on a device: host.h:2: on_host is a function with no body here
refused.c:7: warning: the kernel precise cannot run on a device: *x is a long double
refused.c:8: warning: the function is_good cannot run on a device: on_host is a function with no body here
refused.c:10: warning: the kernel counting cannot run on a device: written is written
END
cause=$(sed -n 's/.*counting. cannot run on a device: //p' said)
./a.out | grep -qF "$cause" || fail "at run time the cause is: $(./a.out)"

refuses 'refused.c:6: error: the kernel' --device-errors "$CC" -c refused.c
[ ! -e refused.o ] || fail "a failed build has left an object"

refuses 'no compiler is named'
refuses 'where the compiler belongs' -O2 main.c
refuses 'where the compiler belongs' main.c
refuses 'cannot start the compiler' ./absent-cc -c main.c
echo @circle >circle
refuses 'includes itself' "$CC" @circle
mkfifo pipe.c
refuses 'is a pipe' "$CC" -c pipe.c
