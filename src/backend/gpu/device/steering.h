/* Decides the loops and branches of a segment; abi.h lists the actions. This file is C++ and OpenCL C. Its user first
 * defines set_condition, begin_loop, host_lets_loop_go_on and batch_fits. */

/* Whether another round follows these. */
CX_GPU_INLINE bool end_rounds(const gpu_steering *s, const gpu_header *header, gpu_watch watch, gpu_long round) {
  if (watch.halted) return false;
  *s->loop.round = round;
  if (round == s->loop.count) return false;
  return host_lets_loop_go_on(s, header, watch);
}

/* Returns the new value of `first`. */
CX_GPU_INLINE bool steer(const gpu_steering *s, const gpu_header *header, int action) {
  if (action == STEER_NOTHING) return true;
  /* All loads come first, so that they overlap. */
  const gpu_watch watch = *s->watch;
  const bool condition = s->loop.condition && *s->loop.condition;
  const gpu_long round = (s->loop.round ? *s->loop.round : 0) + s->rounds;
  bool first = true, second = false;
  switch (action) {
  case STEER_ENTER: begin_loop(s, watch); break;
  case STEER_COUNT: *s->loop.round = round; break;
  case STEER_UNTIL: first = condition != s->exit_on; /* fall through */
  case STEER_ADVANCE:
    /* The loop goes on unless it is told otherwise. */
    if (first && end_rounds(s, header, watch, round)) return true;
    first = false;
    break;
  case STEER_TEST: first = second = !watch.halted && condition != s->exit_on; break;
  case STEER_PACE:
    first = end_rounds(s, header, watch, round);
    second = first && batch_fits(s, round);
    break;
  case STEER_BRANCH: first = condition, second = !condition; break;
  case STEER_RESUME: first = !watch.halted; break;
  }
  set_condition(s->first, first);
  set_condition(s->second, second);
  return first;
}
