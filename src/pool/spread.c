/* Keeps the seated threads on different CPUs. In a virtual machine, Linux may wake a thread on a busy CPU while another
 * is idle, and leave it there for tens of milliseconds. A whole team then waits for those two in every loop. */
#include "pool/internal.h"

void seat_set_cpu(seat *s, int cpu) {
  if (cpu >= CPU_SETSIZE) cpu = NO_CPU;
  if (cpu == s->cpu) return;
  if (s->cpu != NO_CPU) atomic_fetch_sub_explicit(&s->pool->seats_on_cpu[s->cpu], 1, memory_order_relaxed);
  if (cpu != NO_CPU) atomic_fetch_add_explicit(&s->pool->seats_on_cpu[cpu], 1, memory_order_relaxed);
  s->cpu = cpu;
}

static int seats_on(const pool *p, int cpu) {
  return atomic_load_explicit(&p->seats_on_cpu[cpu], memory_order_relaxed);
}

/* The thread is not bound there: it gets its own mask back at once. */
static void move_to_unused_cpu(seat *own) {
  cpu_set_t allowed, target;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  for (int i = 1; i < CPU_SETSIZE; ++i) {
    const int cpu = (own->cpu + i) % CPU_SETSIZE;
    if (!CPU_ISSET(cpu, &allowed) || seats_on(own->pool, cpu) > 0) continue;
    seat_set_cpu(own, cpu); /* first, so that the thread which it leaves behind stays */
    CPU_ZERO(&target);
    CPU_SET(cpu, &target);
    if (sched_setaffinity(0, sizeof target, &target) == 0) sched_setaffinity(0, sizeof allowed, &allowed);
    return;
  }
}

void pool_spread_out(void) {
  seat *own = current_seat;
  const pool *p = own->pool;
  seat_set_cpu(own, sched_getcpu());
  if (own->cpu == NO_CPU || seats_on(p, own->cpu) < 2 || employer != p || p->seat_count > p->cpu_count) return;
  const int64_t now = now_ns();
  if (now - own->moved_at_ns < NS_BETWEEN_MOVES) return;
  own->moved_at_ns = now;
  move_to_unused_cpu(own);
}
