/* A body grows from patterns, in which `$` and a letter stand for a random choice among further patterns. */
#include "random_body.h"

#include "harness/seeded.h"

#include <string.h>

const char random_body_helpers[] =
    "typedef struct { char *at[24]; } sites;"
    "typedef struct { int a; unsigned char b; long c[2]; signed d : 5; unsigned e : 9; } record;"
    "typedef union { long whole; unsigned long bits; int half[2]; unsigned low; signed char byte; } pun;"
    "static const short table[8] = {3, -1, [4] = 300, 7, [1] = -2};"
    "static const record fixed = {-4, 200, {5, 6}, -3, 260};"
    "static long next(long *k) { return ++*k; }"
    "static void set(long *k, long to) { *k = to; }"
    "static long first(long a, long b) { return a; }"
    "static long marked(char *p, long k) { touch(p, k); return k; }"
    "static int clamp(int k, int most) { if (k < 0) return 0; if (k > most) return most; return k; }"
    "static unsigned char narrow(short k) { return k + 1; }"
    "static record moved(record r, long by) { r.a += by; r.c[1] = by; return r; }"
    "static long total(long count) { long t = 0; for (long k = 0; k < (count & 3); ++k) t += 2; return t; }";

/* They last for the whole body. Only `w` is written from inside an expression. */
static const char locals[] = "long a = i, b = j + 1, w = 2, t[3] = {i, 1, n}, *p = &w; int c = i + m; unsigned u = i;"
                             "unsigned char e = 250 + i; short h = m; unsigned long g = j; _Bool f = i;"
                             "record r = {i, 3, {j, n}, 1, 2}, q = fixed; pun o = {i};\n";

typedef struct choice {
  char letter;
  const char *patterns; /* separated by `@` */
  char when_deep;       /* the letter that takes its place, or 0 */
} choice;

static const choice choices[] = {
    {'T', "long@long@int@int@unsigned@unsigned long@short@unsigned short@signed char@unsigned char", 0},
    {'D', "1@1@2@3@4@5@7@8", 0},
    {'N', "$D@$D@$D@$D@0@-$D@$Du@$DL@$DUL@0u@127@253@255@300@32766@65535@2147483645@4294967294u@9223372036854775805",
     0},
    {'V',
     "a@a@b@b@c@c@u@e@h@g@f@w@*p@t[0]@t[2]@r.a@r.b@r.c[1]@r.d@r.e@q.a@q.c[0]@o.whole@o.bits@o.low@o.half[1]@o.byte", 0},
    {'A', "i@i@i@j@n@m@$N@$N@$N@$V@$V@$V@$V@$V@$K@$K@$K", 0},
    {'F', "i@i@j@n@m@0@$N@$N@$V", 0},
    {'R', "<@<=@>@>=@==@!=", 0},
    {'C', "$E $R $E@$A $R $A@$A $R $A@i $R $D@!$A@$A $R $A && $A $R $A@$A $R $A || $E@fetch(data) & 1", 0},
    {'E',
     "$A@$A@$A@$A@$A@$A@($E + $E)@($E + $E)@($E - $E)@($E * $N)@($E * $E)@($E / $D)@($E % $D)@($E % (n + 9))@"
     "($E / (($E & 3) + 1))@($E >> $D)@($E << $D)@($E & $N)@($E & $E)@($E ^ $E)@(- $E)@(~$E)@($T)$E@($T)$E@(_Bool)$E@"
     "($C)@($C ? $E : $E)@($C ? $E : $E)@($E ?: $E)@($E, $E + i)@({ $T v = $E; v > $D ? v : $A; })@table[$E & 7]@"
     "table[$D - 1]@fixed.b@fixed.d@t[$E & 1]@fetch(data)@next(&w)@next(p)@clamp($E, $D)@narrow($E)@total($E)@"
     "moved(r, $E).a@($C ? r : q).c[1]@(record){$E, $E}.b@marked($P, $E)",
     'A'},
    {'J', "break;@continue;@return;@goto out;", 0},
    {'U', "++$K@++$K@$K++@$K += $N@$K += $D@$K += $DL@$K = ($T)($K + $D)@$K = $K + 1@$K *= 2", 0},
    {'W', "--$K@--$K@$K--@$K -= $N@$K -= $D@$K -= $DL@$K = ($T)($K - $D)@$K >>= 1", 0},
    {'B', "tick(); touch($P, $K); $S@tick(); $S touch($P, $K + $A);@tick(); if ($C) $J $S touch($P, $E);", 0},
    {'L',
     "for ($T $K = $F; $K < $E; $U) { $B }@for ($T $K = $N; $K <= $A; $U) { $B }@for ($T $K = 0; $K < $D; $U) { $B }@"
     "for ($T $K = $F; $K > $A; $W) { $B }@for ($T $K = $D; $K >= $N; $W) { $B }@"
     "for (long $K = 250; $K < 300 + n; $K = ($T)($K + $D)) { $B }@for ($T $K = n; $K > ($T)0; $W) { $B }@"
     "for (int $K = 2147483640; $K < 2147483647 - (n & 1); $U) { $B }@for (int $K = n; $K > 0u; $W) { $B }@"
     "for ($T $K = $N; $K < $N; $U) { $B }@for ($T $K = $F; $K $R $A; $U) { $B if ($C) $K = $E; }@"
     "{ $T $K = $F; while ($K < $A) { $B $U; } touch($P, $K); }@{ $T $K = $F; do { $B } while ($U, $K < $A); }",
     0},
    {'X',
     "touch($P, $E);@touch($P, $E);@touch($P, $E);@touch($P + ($E & 15), $E);@touch($C ? $P : $P + 2, $A);@"
     "$Y = $E;@$Y = $E;@$Y += $E;@$Y -= $A;@$Y *= $D;@$V = $A;@++$V;@touch($P, ($V)--);@"
     "q = r;@r = moved(q, $E);@r = (record){.c = {$E}};@o = (pun){.low = $E};@p = $C ? &w : &r.c[1];@"
     "set(p, $E);@set(&t[2], $E);@((char *)&w)[1] = $E;@t[$A & 1] = $A;@__builtin_memcpy(&q, &r, 4);@"
     "if ($C) return;@if ($C) goto out;@$Z",
     0},
    /* These are rare, since they leave little that can be predicted. */
    {'Z',
     "{ long l[2] = {[1] = a++, [0] = a++}; touch($P, l[0]); }@first(({ if ($C) return; 1; }), marked($P, $A));@"
     "p = &t[$E & 1];@{ __label__ again; again: tick(); touch($P, a++); if ($C) goto again; }@"
     "{ __label__ in; long z = $F; if ($C) goto in; for (z = 0; z < n; ++z) { in: tick(); touch($P, z); } }",
     0},
    {'Y', "a@a@b@b@c@c@u@e@h@g@f@w@t[0]@r.a@r.b@r.d@o.whole@o.low@o.byte", 0},
    {'S',
     "$X@$X@$X@$X@$X@$X $X@$X $X@$L@$L@$L@if ($C) { $S }@if ($C) { $S } else { $S }@"
     "switch ($E) { case 0: $S case 1: { $S } break; case 3 ... 5: $S default: $S }@"
     "switch ($A) { case -1: if ($C) { case 2: $S } break; case 255: $S }@"
     "{ __label__ over; if ($C) goto over; $S over:; }@do { $S if ($C) break; $S } while (0);@"
     "{ char *at = $P; if ($C) at += $D; $S touch(at, $A); }",
     'X'},
};

typedef struct writer {
  text_buffer *out;
  uint64_t state; /* of the random numbers */
  int sites;      /* used so far */
  int loops;      /* around this point, which names the counter */
} writer;

static size_t below(writer *w, size_t n) { return (size_t)seeded_below(&w->state, (int64_t)n); }

static const char *pick(writer *w, const char *patterns) {
  const char *chosen = patterns;
  size_t seen = 1;
  for (const char *at = strchr(patterns, '@'); at; at = strchr(at + 1, '@'))
    if (below(w, ++seen) == 0) chosen = at + 1;
  return chosen;
}

static const choice *choice_for(char letter) {
  const choice *c = choices;
  while (c->letter != letter) ++c;
  return c;
}

/* Statements and expressions each nest only so deep. */
static void expand(writer *w, const char *pattern, int statements, int expressions) {
  for (const char *at = pattern; *at && *at != '@'; ++at) {
    if (*at != '$') {
      text_add_bytes(w->out, at, 1);
    } else if (*++at == 'P') {
      text_printf(w->out, "s.at[%d]", w->sites++ % SITES);
    } else if (*at == 'K') {
      text_printf(w->out, w->loops ? "k%d" : "i", w->loops);
    } else {
      const choice *c = choice_for(*at);
      if (c->when_deep && (*at == 'S' ? statements : expressions) >= 2) c = choice_for(c->when_deep);
      w->loops += *at == 'L';
      expand(w, pick(w, c->patterns), statements + (*at == 'S'), expressions + (*at == 'E'));
      w->loops -= *at == 'L';
    }
  }
}

void write_random_body(text_buffer *out, int seed) {
  writer w = {out, (uint64_t)seed * UINT64_C(0x9e3779b97f4a7c15), 0, 0};
  text_add(out, locals);
  expand(&w, "$S\n$S\n$S\n$S\nout: touch($P, $V); touch($P, $E);", 0, 0);
}

#define PARAM(param, text, field)                                                          \
  {                                                                                        \
    .name = (param), .type_name = (text), .type = sizeof((body_arguments *)0)->field << 8, \
    .offset = offsetof(body_arguments, field)                                              \
  }

static const field_info params[] = {PARAM("n", "long", n),
                                    PARAM("m", "int", m),
                                    PARAM("data", "const int *", data),
                                    PARAM("s", "sites", at),
                                    {.name = NULL}};

void open_body(sample_file *file, const char *body, const char *definitions) {
  text_buffer shared = {0};
  text_printf(&shared, "%s%s", definitions, random_body_helpers);
  sample_open(file, (sample){body, shared.data, false}, NULL);
  text_free(&shared);
  file->kernel.rank = 2;
  file->kernel.indices = "j, i";
  file->kernel.params = params;
}
