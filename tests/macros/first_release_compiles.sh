#!/bin/sh
# What compiled with the headers of 0.1.0 still does: with the same flags, and among the same macros of a program's own.
# shellcheck source=tests/package/common.sh
. "$SOURCE/tests/package/common.sh"

command -v "$CC" >/dev/null || skip "there is no $CC"
export LC_ALL=C
sample=$SOURCE/tests/macros/first_release.c

# Each word of the headers becomes a macro, but for keywords and the names that belong to C or to cexec.
find "$SOURCE/include" -name '*.h' -exec cat {} + | grep -oE '\b[A-Za-z]\w*' | sort -u |
  grep -vxE '(cx|CX|CEXEC)_.*|.*_t|defined|continue|do|enum|extern|sizeof|volatile|while' |
  awk '{ print "#ifndef " $0 "\n#define " $0 " seen_" $0 "\n#endif" }' >words.h
printf '#include <%s.h>\n' limits stdbool stddef stdint stdio >before.h
echo '#include <cexec/cexec.h>' >after.h

# seen FOLDER FIRST_HEADER: those macros that the headers in FOLDER expand.
seen() {
  "$CC" -E -w -I"$1" -include iso646.h -include "$2" -include words.h "$sample" >expanded || fail "$1 cannot be preprocessed"
  grep -oE 'seen_\w+' expanded | sort -u
}

for place in before after; do
  seen "$SOURCE/tests/compatibility/0.1.0" $place.h >released
  seen "$SOURCE/include" $place.h >today
  grep -qx seen_size today || fail "the macros were not defined"
  if [ $place = before ]; then sed -i '/_$/d' today; fi # private names, which only the headers themselves may expand
  if comm -13 released today | grep .; then fail "those words clash with a macro that is defined $place the headers"; fi
done

compile() {
  "$CC" -fsyntax-only -Wall -Wextra -Wshadow -Werror -I"$SOURCE/include" "$@"
}

compile -Dpush=1 '-Dpop=stack[--top]' "$sample" || fail "a pragma expands the program's macros"
compile -std=c99 "$sample" || fail "the macros do not compile as C99"
if compile -std=c99 -fpack-struct "$sample" 2>said; then fail "packed descriptors compile as C99"; fi
grep -q cexec_are_packed said || fail "$(cat said)"
echo 'cx_sender *my_wait(int my_n) { return cx_delay(my_n); }' >functions.c
compile -std=c99 -pedantic -include after.h functions.c || fail "the functions are not clean as C99"

# GCC warned of compound literals in 0.1.0 too.
if [ "$CC" = gcc ]; then warning=c++-compat; else warning=disabled-macro-expansion; fi
compile -std=c11 -pedantic -W$warning -Wno-error=$warning "$sample" 2>said || fail "$(cat said)"
if grep 'warning:' said | grep -v 'compound literal'; then fail "those warnings are new"; fi
