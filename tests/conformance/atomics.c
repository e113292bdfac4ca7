/* Exchanges and the bitwise atomics. Each kernel serves all types, so that a GPU compiles few. */
#include "harness/kernels.h"

#include <math.h>

enum { N = 6000 };

#define EACH_INTEGER(X) \
  X(int, i) X(unsigned, u) X(long, l) X(unsigned long, ul) X(long long, ll) X(unsigned long long, ull)
#define EACH_NUMBER(X) EACH_INTEGER(X) X(float, f) X(double, d)

CX_SHARED(typedef struct {
  int i;
  unsigned u;
  long l;
  unsigned long ul;
  long long ll;
  unsigned long long ull;
  float f;
  double d;
} numbers;)

/* Every number that goes into the first cell comes out once, or stays. The second counts by trial and error. */
#define SWAP(type, m)                                                               \
  cx_atomic_add(&cells[2].l, (long)cx_atomic_exchange(&cells[0].m, (type)(k + 1))); \
  for (type guess = 0, old; (old = cx_atomic_cas(&cells[1].m, guess, guess + 1)) != guess;) guess = old;
CX_FOR_KERNEL(swap_all, (k), ((numbers *, cells)), {EACH_NUMBER(SWAP)})

TEST_ON(exchanges_lose_no_value, ON_ALL | ON_JIT) {
  numbers host[3], *cells = device_bytes(s, sizeof host);
  CHECK_RUN(s, cx_pipe(CX_FOR(swap_all, cx_range1(N), .cells = cells), cx_copy(host, cells, sizeof host)));
  long total = host[2].l;
#define CHECK_COUNT(type, m) \
  CHECK_EQ(host[1].m, N);    \
  total += (long)host[0].m;
  EACH_NUMBER(CHECK_COUNT)
  CHECK_EQ(total, 4L * N * (N + 1));
}

/* Just one iteration finds each bit clear in the first cell, and set in the second. */
#define FLIP(type, m)                                                 \
  {                                                                   \
    const type bit = (type)(1ULL << k % (int64_t)(8 * sizeof(type))); \
    firsts += !(cx_atomic_or(&cells[0].m, bit) & bit);                \
    firsts += !!(cx_atomic_and(&cells[1].m, ~bit) & bit);             \
    firsts += !!(cx_atomic_xor(&cells[2].m, bit) & bit);              \
  }
CX_FOR_KERNEL(flip_all, (k), ((numbers *, cells), (int *, total)), {
  int firsts = 0;
  EACH_INTEGER(FLIP)
  cx_atomic_add(total, firsts);
})

TEST_ON(bitwise_atomics_return_the_old_value, ON_ALL | ON_JIT) {
  enum { FLIPS = 101 * 64, BITS = 2 * 32 + 4 * 64 };
  numbers host[3] = {{0}, {-1, ~0U, -1, ~0UL, -1, ~0ULL, 0, 0}, {0}}, *cells = device_bytes(s, sizeof host);
  int *total = pinned_bytes(s, sizeof *total);
  CHECK_RUN(s, cx_pipe(cx_copy(cells, host, sizeof host),
                       CX_FOR(flip_all, cx_range1(FLIPS), .cells = cells, .total = total),
                       cx_copy(host, cells, sizeof host)));
#define CHECK_BITS(type, m) \
  CHECK(host[0].m == (type)-1 && host[1].m == 0 && host[2].m == (sizeof(type) == 8 ? (type)-1 : 0));
  EACH_INTEGER(CHECK_BITS)
  CHECK_EQ(*total, 2 * BITS + 2 * 32 * 101 + 4 * 64 * 50);
}

CX_THEN_KERNEL(compare_bits, ((double *, x)), {
  cx_atomic_cas(&x[0], 0.0, 1);
  cx_atomic_cas(&x[1], x[1], 2);
  double local = -0.0;
  unsigned bits = 12;
  cx_atomic_cas(&local, 0.0, 3);
  cx_atomic_cas(&local, -0.0, 4);
  x[2] = cx_atomic_exchange(&local, 5);
  x[3] = local;
  cx_atomic_and(&bits, 6);
  cx_atomic_or(&bits, 3);
  x[4] = cx_atomic_xor(&bits, 9);
  x[5] = bits;
})

TEST_ON(compare_and_swap_compares_bits_and_atomics_take_locals, ON_ALL | ON_JIT) {
  double *x = pinned_bytes(s, 6 * sizeof *x);
  x[0] = -0.0;
  x[1] = NAN;
  CHECK_RUN(s, CX_THEN(compare_bits, .x = x));
  CHECK(x[0] == 0 && x[1] == 2 && x[2] == 4 && x[3] == 5 && x[4] == 7 && x[5] == 14);
}

TEST(the_atomics_compile_for_a_gpu) {
  check_compiles(cx_pipe(CX_FOR(swap_all, cx_range1(1), .cells = NULL),
                         CX_FOR(flip_all, cx_range1(1), .cells = NULL, .total = NULL),
                         CX_THEN(compare_bits, .x = NULL)));
}
