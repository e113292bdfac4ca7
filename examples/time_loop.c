/* The ordinary time loop: two buffers, insulated walls, a time step that follows the solution, and output now and then.
 * Heat spreads from a hot square, and conducts better where it is warmer. Build it with cexec-cc.
 *
 * Prints:
 *   t =  5.7: 0.503 in the middle
 *   t = 13.6: 0.285 in the middle
 *   t = 22.1: 0.194 in the middle
 */
#include "example.h"

typedef struct clock_state {
  double t, dt;
} clock_state;

static inline double flux(double from, double to) { return (1 + 0.5 * (from * from + to * to)) * (from - to); }

CX_FOR_KERNEL(start, (y, x), ((int, n), (double, u, [n][n])),
              { u[y][x] = y >= n / 2 - 4 && y < n / 2 + 4 && x >= n / 2 - 4 && x < n / 2 + 4; })

CX_FOR_KERNEL(insulate, (k), ((int, n), (double, u, [n][n])), {
  u[0][k] = u[1][k];
  u[n - 1][k] = u[n - 2][k];
  u[k][0] = u[k][1];
  u[k][n - 1] = u[k][n - 2];
})

CX_REDUCE_KERNEL(find_hottest, (y, x), ((int, n), (const double, u, [n][n])), (double, hottest, CX_MAX), {
  if (u[y][x] > hottest) hottest = u[y][x];
})

CX_THEN_KERNEL(choose_step, ((const double *, hottest), (clock_state *, clock)), {
  clock->dt = 0.2 / (1 + *hottest * *hottest);
  clock->t += clock->dt;
})

CX_FOR_KERNEL(conduct, (y, x), ((int, n), (const double, u, [n][n]), (double, v, [n][n]), (const clock_state *, clock)),
              {
                const double own = u[y][x];
                v[y][x] = own + clock->dt * (flux(u[y - 1][x], own) + flux(u[y + 1][x], own) + flux(u[y][x - 1], own) +
                                             flux(u[y][x + 1], own));
              })

enum { N = 64, FRAMES = 3, STEPS_PER_FRAME = 45 };

typedef struct frame {
  clock_state clock;
  double middle_row[N];
} frame;

static cx_status print_frame(cx_call *call, void *user) {
  (void)call;
  const frame *f = user;
  printf("t = %4.1f: %.3f in the middle\n", f->clock.t, f->middle_row[N / 2]);
  return CX_OK;
}

int main(void) {
  cx_scheduler *s = open_or_exit(NULL);
  const size_t bytes = sizeof(double[N][N]);
  double *u = alloc_or_exit(s, bytes), *v = alloc_or_exit(s, bytes);
  clock_state *clock = alloc_or_exit(s, sizeof *clock);
  frame f = {.clock.t = 0};
  const cx_range all = cx_range2(N, N), inner = cx_slice2(1, N - 1, 1, N - 1);
  run_or_exit(s, cx_pipe(CX_FOR(start, all, .n = N, .u = u), CX_FOR(start, all, .n = N, .u = v),
                         cx_copy(clock, &f.clock, sizeof *clock)));

  /* clang-format off */
  cx_sender *step = cx_pipe(CX_FOR(insulate, cx_slice(1, N - 1), .n = N, .u = u),
                            CX_REDUCE(find_hottest, inner, .n = N, .u = u),
                            CX_THEN(choose_step, .hottest = CX_IN(0, double), .clock = clock),
                            CX_FOR(conduct, inner, .n = N, .u = u, .v = v, .clock = clock),
                            cx_swap(u, v, bytes));
  cx_sender *output = cx_pipe(cx_copy(&f.clock, clock, sizeof *clock),
                              cx_copy(f.middle_row, u + (ptrdiff_t)N / 2 * N, sizeof f.middle_row),
                              cx_then(print_frame, &f));
  /* clang-format on */
  run_or_exit(s, cx_repeat_n(FRAMES, cx_pipe(cx_repeat_n(STEPS_PER_FRAME, step), output)));

  cx_free(u);
  cx_free(v);
  cx_free(clock);
  cx_scheduler_close(s);
  return 0;
}
