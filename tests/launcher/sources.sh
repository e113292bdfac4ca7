#!/bin/sh
# What works under plain cc works with cexec-cc added, and what cannot work is refused for its real cause.
# shellcheck source=tests/launcher/common.sh
. "$SOURCE/tests/launcher/common.sh"

cat >run.h <<'END'
#include <cexec/cexec.h>
#include <stdio.h>
#define KERNEL(name, ...) CX_THEN_KERNEL(name, ((int *, out)), { __VA_ARGS__; })
#define RUN(name) run(CX_THEN(name, .out = CX_OUT(int)))
static void run(cx_sender *step) {
  cx_error err;
  int result;
  cx_scheduler *s = cx_scheduler_open("serial,jit=on", &err);
  if (!s || cx_run(s, cx_pipe(step, CX_INTO(&result)), &err)) printf("%s;", err.message);
  else printf("%d;", result);
}
END

# ---- Names beyond ASCII, each spelt in one way where it is declared and in another where it is used ----

cat >greek.h <<'END'
#define \u03bc(\u03BD) (ν + \U000003BA)
typedef struct \u03C4 { int ρ, \U0001d6fc; } \u4e2d;
enum { é = 1 };
static const int π = 3;
static inline int \u03c6(struct τ c) { return μ(c.\u03C1) * c.𝛼; }
END
cat >names.c <<'END'
#include "run.h"
#define κ 2
#include "greek.h"
CX_INCLUDE("greek.h", \u03ba)
CX_SHARED(static const int \u03C3 = 100;)
#ifdef WHOLE_FILE
static int ω = 1000, \u03b7 = 10000;
static int get_η(void) { return η; }
#define \u03B7 0
static int later(void);
#else
#define ω 1000
#define get_η() 10000
#define later() 100000
#endif
KERNEL(λ, 中 \u03b1 = {.\u03c1 = \u03C0, .\U0001D6FC = 4};
       *out = φ(α) + \u00E9 + σ + \U000003c9 + get_\u03b7() + later() + sizeof "\u03c0\\u03c0" - 9)
#ifdef WHOLE_FILE
static int \u03b6 = 60000;
int ξ = 40000;
static int later(void) { return ζ + \u03BE; }
#endif
int main(void) { RUN(λ); }
END
quietly "$CC" names.c -lcexec
prints ./a.out '111121;'
quietly "$LAUNCHER" "$CC" -DWHOLE_FILE names.c -lcexec
prints ./a.out '111121;'

# A Clang that does not decode a pasted name needs one kernel with another name.
cat >escaped.c <<'END'
#include "run.h"
static int seven = 7;
#ifdef OTHER
KERNEL(other, *out = 0)
#endif
KERNEL(\u03bb, *out = seven)
int main(void) { RUN(\u03bb); }
END
quietly "$LAUNCHER" "$CC" -DOTHER escaped.c -lcexec
prints ./a.out '7;'
"$LAUNCHER" "$CC" escaped.c -lcexec 2>said
grep -qF 'name in UTF-8' said || prints ./a.out '7;'

# ---- A CX_INCLUDE of definitions that the compiler does not read ----

mkdir 'dé jà'
cat >'dé jà/cell.h' <<'END'
typedef struct { int v; } cell;
int one(cell), two(cell);
double y0(double);
extern const int terms[];
END
cat >'dé jà/one.c' <<'END'
#include "cell.h"
const int terms[] = {1, 2};
static int scale(void) { return SCALE; }
int one(cell c) { return scale() * c.v; }
double y0(double x) { return x + 5; }
END
cat >'dé jà/two.c' <<'END'
#include "cell.h"
int two(cell c) { return terms[1] * one(c); }
END
cat >'dé jà/linked.c' <<'END'
#include "../run.h"
#include "cell.h"
CX_INCLUDE("one" ".c", SCALE)
CX_INCLUDE("two.c")
CX_INCLUDE("cell.h")
CX_SHARED(static const cell three = {3};)
static inline int scale(void) { return -1; }
KERNEL(call, *out = two(three))
KERNEL(own, *out = (int)y0(1))
KERNEL(table, *out = terms[1])
int main(void) { RUN(call), RUN(own), RUN(table); }
END
quietly "$LAUNCHER" "$CC" -DSCALE=10 'dé jà'/*.c -lcexec
prints ./a.out '60;6;2;'

# ---- What a compiler does that its macros do not show, and what it takes from declarations that no kernel names ----

cat >unseen.c <<'END'
#include "run.h"
static int most = 2147483647;
struct __attribute__((packed)) early;
typedef struct __attribute__((aligned(32))) cell unused;
struct early { char c; int v; };
struct cell { char c; };
struct late { char c; int v; };
typedef struct __attribute__((packed)) late after;
static int list(void) { typedef struct node node; struct node { node *next; int v; } n = {&n, 1}; return n.next->v; }
static int other(void) { typedef struct __attribute__((packed)) node node; struct node { char c; int v; }; return sizeof(node); }
#define SIZES (int)(1000000 * (list() + other()) + 10000 * sizeof(struct early) + 100 * sizeof(struct cell) + sizeof(after))
KERNEL(wraps, *out = most + 5 < most)
KERNEL(sizes, *out = SIZES)
int main(void) { RUN(wraps), RUN(sizes), printf("%d", SIZES); }
END
for flag in -fwrapv -fno-strict-overflow; do
  quietly "$LAUNCHER" "$CC" -w $flag unseen.c -lcexec
  ./a.out | grep -q '^1;\([0-9]*\);\1$' || fail "with $flag: $(./a.out)"
done

cat >shared_with_others.c <<'END'
#include "run.h"
#include <stddef.h>
const int common;
extern inline __attribute__((gnu_inline)) int version(void) { return 1; }
int version(void) { return 2; }
static int deposit(int *bin) {
#pragma omp simd
  for (int k = 0; k < 2; ++k) *bin = k;
#pragma omp atomic
  *bin += 1;
  return *bin;
}
KERNEL(linked, wchar_t text[] = L"ab"; *out = 100 * common + 10 * version() + sizeof text)
KERNEL(binning, deposit(out))
int main(void) { RUN(linked), RUN(binning); }
END
echo 'const int common = 3;' >common.c
quietly "$LAUNCHER" "$CC" -fcommon -fshort-wchar shared_with_others.c common.c -lcexec
prints ./a.out '326;2;'
# The macro alone needs no OpenMP library.
"$LAUNCHER" "$CC" -D_OPENMP=201511 shared_with_others.c -lcexec 2>said
grep -q 'binning.*others.c:10: .#pragma omp atomic.*cx_atomic' said || fail "cexec-cc said: $(cat said)"
./a.out | grep -q '^32;binning.*others.c:10: .#pragma omp atomic' || fail "at run time: $(./a.out)"

# ---- Pragmas that change layouts. Each compiler obeys one and ignores the other. ----

cat >layout.c <<'END'
#include "run.h"
#define ON _Pragma("scalar_storage_order big-endian") _Pragma("ms_struct on")
#define OFF _Pragma("scalar_storage_order default") _Pragma("ms_struct off")
struct before { char c; int v : 4; };
ON
struct inside { char c; int v : 4; };
static int size(const struct before *b) { return (int)sizeof *b; }
#ifdef IN_KERNEL
KERNEL(own, struct { int v : 4; } o = {1}; *out = o.v)
#endif
OFF
struct after { char c; int v : 4; };
KERNEL(fine, struct after a = {1, 2}; *out = a.v + size(0))
KERNEL(changed, *out = sizeof(struct inside))
int main(void) { RUN(fine), RUN(changed); }
END
case $("$CC" -dM -E -xc /dev/null) in
*__clang__*) obeyed=ms_struct ;;
*) obeyed=scalar_storage_order ;;
esac
"$LAUNCHER" "$CC" layout.c -lcexec 2>said
if ! grep -q "changed.*layout.c:6: .*$obeyed" said || grep -q fine said; then fail "cexec-cc said: $(cat said)"; fi
./a.out | grep -q "^6;changed.*layout.c:6: .*$obeyed" || fail "at run time: $(./a.out)"
"$LAUNCHER" "$CC" -DIN_KERNEL layout.c -lcexec 2>said
./a.out | grep -q "^fine.*layout.c:9: .#pragma $obeyed" || fail "at run time: $(./a.out)"

# ---- Beside a kernel that needs such a CX_INCLUDE, another still sees the whole file ----

cd 'dé jà'
sed '$d' linked.c >mixed.c
cat >>mixed.c <<'END'
CX_PREDICATE(is_large, (int, v), (), { return two((cell){v}) > 30; })
KERNEL(whole, *out = scale())
int main(void) {
  cx_error err;
  const int x[] = {1, 2, 3};
  int64_t count = 0;
  RUN(call), RUN(whole);
  if (cx_run(cx_scheduler_open("serial,jit=on", &err), cx_pipe(CX_COUNT_IF(x, 3, is_large), CX_INTO(&count)), &err)) puts(err.message);
  else printf("%d", (int)count);
}
END
quietly "$LAUNCHER" "$CC" -DSCALE=10 mixed.c one.c two.c -lcexec
prints ./a.out '60;-1;2'
