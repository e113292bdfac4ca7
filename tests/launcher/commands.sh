#!/bin/sh
# Each form of command gives the files that it does without cexec-cc, and kernels that see their source.
# shellcheck source=tests/launcher/common.sh
. "$SOURCE/tests/launcher/common.sh"

launch() {
  quietly "$LAUNCHER" "$CC" -Werror "$@"
}

echo "several sources, linked at once"
launch -DDIGIT=3 tens.c main.c ones.c -o program -lcexec -lm
prints ./program 44
if ls program-* 2>/dev/null; then fail "a temporary object is left"; fi

echo "no kernels"
launch -g -c main.c
"$CC" -Werror -g -c main.c -o plain.o
cmp main.o plain.o || fail "a file with no kernels is compiled differently"

echo "several objects, with their dependencies"
"$CC" -DDIGIT=4 -MD -MP -E tens.c ones.c >/dev/null
cat tens.d ones.d >plain.d
rm tens.d ones.d
launch -DDIGIT=4 -MD -MP -c tens.c ones.c
cat tens.d ones.d | diff plain.d - || fail "the dependencies differ"
launch main.o tens.o ones.o -lcexec
prints ./a.out 55

echo "assembly, and preprocessed C"
launch -DDIGIT=5 -S tens.c -MMD -MF 'named deps' -MT target
grep -q '^target: tens.c kernel.h$' 'named deps' || fail "$(cat 'named deps')"
"$LAUNCHER" "$CC" -DDIGIT=1 -E ones.c >ones.i
launch main.o tens.s ones.i -lcexec
prints ./a.out 62

echo "a response file, spaces, CRLF, a byte-order mark, -x, standard input and LTO"
mkdir 'my sources'
{ printf '\357\273\277' && sed 's/$/\r/' tens.c; } >'my sources/the tens.txt'
printf '%s\r\n' '-I. -D "DIGIT=1 + 6"' "-x c my\\ sources/'the tens.txt' -" >'inner args'
echo '-O2 -flto main.o "@inner args" -o "my sources/a program" -lcexec' >args
launch @args <ones.c
prints 'my sources/a program' 88

echo "a precompiled header"
echo '#include <cexec/cexec.h>' >early.h
launch -DDIGIT=2 -x c-header early.h -o early.h.gch
launch -DDIGIT=2 -Winvalid-pch -include early.h -c tens.c
launch main.o tens.o ones.o -lcexec
prints ./a.out 35

echo "more text than an argument can have, and a folder that is hidden"
{ echo 'static const int table[] = {' && seq -s, 0 40000 && echo '};' && cat ones.c; } >large.c
sed -i 's/return ones/return table[40000] + ones/' large.c
launch -DDIGIT=0 -g -ffile-prefix-map="$scratch"=. -c "$scratch/large.c"
if grep -q "$scratch" large.o; then fail "the object names its folder"; fi
launch main.o tens.o large.o -lcexec
prints ./a.out 40031
