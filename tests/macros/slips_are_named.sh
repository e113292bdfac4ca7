#!/bin/sh
# A slip in a macro gives a first error that names it, and all that the compiler says takes under 40 lines.
# shellcheck source=tests/package/common.sh
. "$SOURCE/tests/package/common.sh"

command -v "$CC" >/dev/null || skip "there is no $CC"
export LC_ALL=C

# compile DEFINITIONS STEP FLAG...
compile() {
  printf '#include <cexec/cexec.h>\n%s\ncx_sender *work(double *v) { return %s; }\n' "$1" "$2" >slip.c
  shift 2
  "$CC" -std=c11 -Wall -fsyntax-only "$@" slip.c >said 2>&1
}

complain() {
  cat slip.c said
  fail "$@"
}

# first_names PATTERN DEFINITIONS [STEP]: with the headers in an ordinary folder and in one of the system's.
first_names() {
  for include in -isystem -I; do
    if compile "$2" "${3:-CX_FOR(advance, cx_range1(9), .v = v)}" $include "$SOURCE/include"; then
      complain "it compiles"
    fi
    grep -m1 'error:' said | grep -qE "$1" || complain "the first error does not say: $1"
  done
}

is_short() {
  [ "$(wc -l <said)" -lt 40 ] || complain "that is 40 lines or more"
}

names() {
  first_names "$@"
  is_short
}

# short_in COMPILER PATTERN DEFINITIONS [STEP]: the other compiler cannot be kept from saying more.
short_in() {
  compiler=$1
  shift
  first_names "$@"
  [ "$CC" != "$compiler" ] || is_short
}

# repeat COUNT FORMAT
repeat() {
  seq -s ', ' -f "$2" "$1"
}

body='{ v[i] = 0; }'
params='((double *, v))'
advance="CX_FOR_KERNEL(advance, (i), $params, $body)"
reduce='CX_REDUCE(advance, cx_range1(9), .v = v)'

# over PARAMETERS: a kernel with two indices, which has every version of the loop.
over() {
  echo "CX_FOR_KERNEL(advance, (i, j), ($1), $body)"
}

# into ACCUMULATORS
into() {
  echo "CX_REDUCE_KERNEL(advance, (i), ((int, m)), $1, ${2:-$body})"
}

# Commas.
names 'advance: the parameter \(const double \*u\) needs a type, a comma and a name' \
  "CX_FOR_KERNEL(advance, (i), ((double *, v), (const double *u), (double, dt)), $body)"
names 'comma is missing between two items of a list: \(double \*, v\) \(int, n\)' \
  "CX_FOR_KERNEL(advance, (i), ((double *, v) (int, n)), $body)"
names 'the indices, such as \(i\), are missing, or the comma' "CX_FOR_KERNEL(advance (i), $params, $body)"
names 'comma is missing after the indices' "CX_FOR_KERNEL(advance, (i) $params, $body)"
names 'comma is missing after the parameters' "CX_FOR_KERNEL(advance, (i), $params $body)"
names 'comma is missing after the parameters' \
  "CX_REDUCE_KERNEL(advance, (i), $params (int, s, CX_SUM), $body)" "$reduce"
names 'comma is missing after the accumulator' \
  "CX_REDUCE_KERNEL(advance, (i), $params, (int, s, CX_SUM) $body)" "$reduce"
names 'accumulator \(int s, CX_SUM\) needs three parts' \
  "CX_REDUCE_KERNEL(advance, (i), $params, (int s, CX_SUM), $body)" "$reduce"
names 'big: the parameter \(int limit\) needs' 'CX_PREDICATE(big, (int, x), ((int limit)), { return x > limit; })' NULL
names 'an index has no type, and a comma before the next: i j' "CX_FOR_KERNEL(advance, (i j), $params, $body)"
names 'comma is missing or misplaced among the names n,v\[n\]\[n\],' "$(over '(int, n), (double, v[n][n])')"
names 'comma is missing or misplaced among the names n,\[n\],' "$(over '(int, n), (double v, [n])')"
names 'comma is missing or misplaced among the names \*t,\*u,\*v,\*w,' \
  "$(over '(double, *t), (double, *u), (double, *v), (double, *w)')"
names 'among the names \*v,' 'CX_THEN_KERNEL(advance, ((double, *v)), {})' 'CX_THEN(advance, .v = v)'
names 'big: a comma is missing or misplaced' 'CX_PREDICATE(big, (int, x), ((int, *p)), { return x > *p; })' NULL
names 'or a comma is missing earlier' "CX_THEN_KERNEL(advance $params, {})" NULL
names 'big: the element \(int x\) needs a comma' 'CX_PREDICATE(big, (int x), (), { return x > 1; })' NULL
names 'near: the elements \(int, a b\) need a comma' 'CX_COMPARATOR(near, (int, a b), (), { return a < b; })' NULL
names 'comma is missing after the elements' 'CX_REDUCER(any, (int, a, b) (0), { return a | b; })' NULL
names 'comma is missing after the identity' 'CX_REDUCER(any, (int, a, b), (0) { return a | b; })' NULL

# Parts that are misplaced.
names 'misplaced among the names double \*,int,' "$(over '(v, double *), (n, int)')"
names 'advance: .int. stands where a name belongs' "$(over '(double *, v), (n, int)')"
names 'advance: .double. stands where a name belongs' "$(into '(s, double, CX_SUM)')" "$reduce"
names 'a shape needs brackets.*\(double, v, n\)' "$(over '(int, n), (double, u, n), (double, v, n)')"
short_in clang 'among the names n,v n,' "$(over '(int, n), (double, v n)')"
short_in clang 'advance: it is inside a function' "void outer(void) { $advance }" NULL
first_names 'redefinition of .*cx_args_advance' "$advance $advance"
first_names 'invalid storage class|function definition is not allowed' "CX_FOR_KERNEL(advance, (i), (), { if (i) {})"
first_names "duplicate member 'v'" "$(over '(double *, v), (int, v)')"

# Counts.
names 'more than three indices: \(i, j, k, l\)' "CX_FOR_KERNEL(advance, (i, j, k, l), $params, $body)"
names 'it has no index' "CX_FOR_KERNEL(advance, (), $params, $body)"
names 'more than 64 parameters' "CX_FOR_KERNEL(advance, (i), ((double *, v), $(repeat 64 '(int, p%g)')), $body)"
names 'more than 64 accumulators' \
  "CX_REDUCE_KERNEL(advance, (i), $params, ($(repeat 65 '(int, s%g, CX_SUM)')), $body)" "$reduce"
names 'the parameter \(v\) needs a type' 'CX_THEN_KERNEL(advance, ((v)), {})' 'CX_THEN(advance, .v = v)'
names 'the parameter \(double, v, \[2\], \[3\]\) has too many parts' \
  "CX_FOR_KERNEL(advance, (i), ((double, v, [2], [3])), $body)"
names 'near: the parameter \(int, to, \[2\]\) has too many parts' \
  'CX_COMPARATOR(near, (int, a, b), ((int, to, [2])), { return a < b; })' NULL

# Parentheses.
names 'parentheses are missing round the indices' "CX_FOR_KERNEL(advance, i, $params, $body)"
names 'parentheses are missing round the parameters' "CX_FOR_KERNEL(advance, (i), double *, v, $body)"
names 'pair of parentheses is missing in \(double \*, v\)' "CX_FOR_KERNEL(advance, (i), (double *, v), $body)"
names 'pair of parentheses is missing in \(void \*v\)' "CX_FOR_KERNEL(advance, (i), (void *v), $body)"
names 'parentheses are missing round an item of a list, at: int' \
  "CX_FOR_KERNEL(advance, (i), ((double *, v), int, n), $body)"
names 'parentheses are missing round the accumulator' \
  "CX_REDUCE_KERNEL(advance, (i), $params, int, s, CX_SUM, $body)" "$reduce"
names 'parentheses is missing round the list of accumulators' \
  "CX_REDUCE_KERNEL(advance, (i), $params, (int, s, CX_SUM), (int, t, CX_SUM), $body)" "$reduce"

# Accumulators.
for accumulator in '(double, v, [m], CX_SUM)' '(double, v, [m])' '(double, v, CX_SUM [m])' '(double, v, CX_SUM, m)' \
  '(double, v[m], CX_SUM)' '(double v, CX_SUM, [m])' '(double, v, +)'; do
  names 'advance: a comma, name, reducer or shape is missing or misplaced in \(double.* v' \
    "$(into "$accumulator")" "$reduce"
done
names 'or four for an array' "$(into '(double, v, CX_SUM, [m], [m])')" "$reduce"
names '(unknown_reducer|reducer_named)_CX_SUMM' "$(into '(double, v, CX_SUMM, [m])')" "$reduce"
names 'advance: CX_MIN does not take double _Complex' "$(into '(double _Complex, v, CX_MIN, [m])')" "$reduce"
first_names 'more than 64 parameters and array accumulators' \
  "$(into "($(repeat 64 '(int, s%g, CX_SUM, [m])'))")" "$reduce"

# Names and types.
names '(unknown_reducer|reducer_named)_CX_SUMM' \
  "CX_REDUCE_KERNEL(advance, (i), $params, ((int, s, CX_MAX), (int, t, CX_SUMM)), $body)" "$reduce"
names '(unknown_reducer|reducer_named)_eithr' "typedef struct { int bits; } set;
  CX_REDUCER(either, (set, a, b), (0), { return (set){a.bits | b.bits}; })
  CX_REDUCE_KERNEL(advance, (i), $params, (set, s, eithr), $body)" "$reduce"
names 'advance: CX_MIN does not take double _Complex' \
  "CX_REDUCE_KERNEL(advance, (i), $params, (double _Complex, s, CX_MIN), $body)" "$reduce"
names 'advance: CX_SUM does not take struct pair' \
  "struct pair { int a, b; }; CX_REDUCE_KERNEL(advance, (i), $params, (struct pair, s, CX_SUM), $body)" "$reduce"
names 'advance: CX_SUM does not take double \*' "$(into '(double *, v, CX_SUM)')" "$reduce"
names 'advance: either does not take int' "typedef struct { int bits; } set;
  CX_REDUCER(either, (set, a, b), (0), { return (set){a.bits | b.bits}; }) $(into '(int, s, either)' '{}')" NULL
names doubel "$(over '(doubel *, v), (int, n)')" NULL
names particle "$(over '(double *, v), (const particle *, p)')"
names particle "$(into '(particle, s, CX_SUM)' '{}')" NULL
short_in gcc doubel "$(over '(int, n), (doubel, v, [n])')" NULL
short_in clang "undeclared.*'n'|'n' undeclared" "$(over '(double, v, [n]), (int, n)')"
names 'atomics_take_only_32_or_64_bit_integers_float_or_double' \
  'CX_FOR_KERNEL(advance, (i), ((double *, v), (short *, n)), { cx_atomic_add(n, 1); })'
names 'atomics_take_only_32_or_64_bit_integers_for_and_or_xor' \
  'CX_FOR_KERNEL(advance, (i), ((double *, v)), { cx_atomic_or(v, 1); })'
first_names 'an_extent_cannot_follow_a_pointer' "CX_FOR_KERNEL(advance, (i), ((int *, n), (double, v, [n[0]])), $body)"
first_names 'an_extent_cannot_follow_a_pointer|not an integer' \
  "CX_FOR_KERNEL(advance, (i), ((int, n, [1]), (double, v, [*n])), $body)"
names '(unknown_kernel|kernel_named)_advnce' "$advance" 'cx_pipe(CX_FOR(advnce, cx_range1(9), .v = v), cx_pass())'
names '(unknown_kernel|kernel_named)_other' "$advance" 'CX_THEN(other, .v = v, .n = 1)'

# warns PATTERN DEFINITIONS STEP. A step of the wrong kind has always compiled, and fails at connect.
warns() {
  for include in -isystem -I; do
    compile "$2" "$3" $include "$SOURCE/include" || complain "it does not compile"
    grep -m1 'warning:' said | grep -q "$1" || complain "the first warning does not say: $1"
    is_short
  done
}

warns 'advance is a CX_FOR_KERNEL, so use CX_FOR' "$advance" "cx_pipe($reduce, cx_pass())"
warns 'advance is a CX_FOR_KERNEL, so use CX_FOR' "$advance" 'CX_THEN(advance, .v = v)'
warns 'advance is a CX_REDUCE_KERNEL, so use CX_REDUCE' \
  "CX_REDUCE_KERNEL(advance, (i), $params, (int, s, CX_SUM), $body)" 'CX_FOR(advance, cx_range1(9), .v = v)'
warns 'advance is a CX_THEN_KERNEL, so use CX_THEN' \
  "CX_THEN_KERNEL(advance, $params, {})" 'CX_FOR(advance, cx_range1(9), .v = v)'

# Most of the macros are in system headers, but the warnings about a body and about a step remain.
for kernel in "CX_FOR_KERNEL(advance, (i), (), { int idle; })" "CX_THEN_KERNEL(advance, $params, { int idle; })"; do
  compile "$kernel" NULL -I"$SOURCE/include" || complain "it does not compile"
  grep -q 'unused variable' said || complain "the warning is lost"
done
compile "$advance" 'CX_FOR(advance, 9, .v = v)' -I"$SOURCE/include" || complain "it does not compile"
grep -q 'missing-braces' said || complain "the warning is lost"

# They give no warnings of their own, also where those are shown.
"$CC" -std=c11 -fsyntax-only -Wall -Wextra -Wshadow -Wconversion -Wundef -pedantic -Wsystem-headers \
  -I"$SOURCE/include" "$SOURCE/tests/package/every_macro.c" >said 2>&1 || complain "every_macro.c does not compile"
if grep -F "$SOURCE/" said | grep 'warning:'; then fail "the macros give warnings"; fi

# Unusual forms that are no slips.
cat >unusual.h <<'END'
#define min(a, b) ((a) < (b) ? (a) : (b))
#define PARAMS ((double *, v), (int, min))
#define NAME advance
CX_FOR_KERNEL(NAME, (i), PARAMS, { v[i] = min; })
CX_FOR_KERNEL(none, (min), (void), {})
CX_FOR_KERNEL(typed, (i, j), ((double (*)[3], u), (int (*)(int), f), (const float, w, <:2:>)), {})
CX_FOR_KERNEL(nothing, (i), (), )
CX_REDUCE_KERNEL(cast_first, (i), (), (int, s, CX_SUM), (void)i, ++s;)
CX_REDUCE_KERNEL(group_first, (i), (), (int, s, CX_SUM), (void)(i), ++s;)
CX_REDUCE_KERNEL(comma_in_body, (i), (), (int, s, CX_SUM), { int min, max = min = 1; s += max; })
END
compile '#include "unusual.h"' 'CX_FOR(NAME, cx_range1(9), v, 1)' -I"$SOURCE/include" -Wextra -pedantic -Werror ||
  complain "it does not compile"
