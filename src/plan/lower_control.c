/* Lowers forks, branches and loops. */
#include "plan/lower_parts.h"

/* Lowers the steps after `from` and before `to` into a list of their own. */
bool lower_steps(lowering *l, const step *from, const step *to, node **list) {
  l->now.end = list;
  for (const step *s = from + 1; s != to;) {
    s = lower_step(l, s);
    if (!s) return false;
  }
  return true;
}

static bool join_branches(lowering *l, const item_list *ends, size_t count) {
  size_t total = 0;
  bool sent = false;
  for (size_t i = 0; i < count; ++i) {
    if (ends[i].sent && ends[i].count == SIZE_MAX) return false;
    total += ends[i].sent ? ends[i].count : 0;
    sent |= ends[i].sent;
  }
  if (!sent) return true;
  item *items = total <= MOST_VALUES ? send_items(l, total) : NULL;
  for (size_t i = 0; items && i < count; ++i)
    for (size_t k = 0; ends[i].sent && k < ends[i].count; ++k) *items++ = item_at(l, &ends[i], k);
  return items != NULL;
}

static bool lower_fork(lowering *l, const step *fork) {
  const size_t count = fork->sender->child_count;
  const item_list incoming = l->now.values;
  node *n = add_node(l, NODE_FORK);
  node **branches = lowering_alloc(l, count * sizeof(node *));
  item_list *ends = lowering_alloc(l, count * sizeof *ends);
  if (l->out_of_memory) return false;
  n->fork = (fork_node){.branches = branches, .count = count};
  ++l->forks;
  const step *from = fork;
  for (size_t i = 0; i < count; ++i, from += from->link) {
    l->now.values = (item_list){incoming.items, incoming.count, false};
    if (!lower_steps(l, from, from + from->link, &branches[i])) return false;
    ends[i] = l->now.values;
  }
  --l->forks;
  l->now.end = &n->next;
  l->now.values = incoming;
  return join_branches(l, ends, count);
}

/* Makes one branch of all, in which a failure skips the later steps as it does in any list. */
static void chain_branches(fork_node *fork) {
  node **end = &fork->branches[0];
  for (size_t k = 1; k < fork->count; ++k) {
    while (*end) end = &(*end)->next;
    *end = fork->branches[k];
  }
  *fork = (fork_node){.branches = fork->branches, .count = 1};
}

/* A loop stays with the host, since no back end can skip just what follows a loop that has halted. */
static bool lower_dag(lowering *l, const step *fork) {
  for (const step *s = fork; s < fork + fork->jump; ++s)
    if (s->kind == STEP_LOOP) return false;
  const size_t count = fork->sender->child_count;
  const lowering_state before = l->now;
  node *n = add_node(l, NODE_FORK);
  node **branches = lowering_alloc(l, count * sizeof(node *));
  if (l->out_of_memory) return false;
  n->fork = (fork_node){.branches = branches, .count = count, .edges = sender_dag(fork->sender)};
  ++l->forks;
  const step *from = fork;
  for (size_t k = 0; k < count; ++k, from += from->link) {
    if (!lower_steps(l, from, from + from->link, &branches[k])) return false;
    l->now.values = before.values;
  }
  --l->forks;
  l->now.end = &n->next;
  if (l->now.failing_kernels > before.failing_kernels) chain_branches(&n->fork);
  return true;
}

/* Where the two branches leave a value in different places, each copies it to a new slot as its last step. */
static bool merge_sides(lowering *l, const item_list sides[2], node **ends[2], const cx_sender *s) {
  item *items = sides[0].count == sides[1].count ? send_items(l, sides[0].count) : NULL;
  for (size_t k = 0; items && k < sides[0].count; ++k) {
    const item pair[2] = {item_at(l, &sides[0], k), item_at(l, &sides[1], k)};
    if (pair[0].type != pair[1].type) return false;
    items[k] = pair[0];
    if (pair[0].is_incoming == pair[1].is_incoming && pair[0].at == pair[1].at) continue;
    items[k] = (item){pair[0].type, false, new_slot(l, pair[0].type)};
    for (int side = 0; side < 2; ++side) {
      l->now.end = ends[side];
      copy_node *copy = lower_copy_out(l, NULL, slot_of(l, pair[side], s), type_size(pair[side].type));
      if (copy) use_slot(l, (void *)&copy->dst, items[k].at);
      ends[side] = l->now.end;
    }
  }
  return items != NULL;
}

static bool lower_if(lowering *l, const step *test) {
  node *n = add_node(l, NODE_BRANCH);
  if (!n || !bind_condition(l, &n->branch.condition, test->sender)) return false;
  const item_list rest = l->now.values;
  const step *const bounds[3] = {test, test + test->link, test + test->jump};
  node **ends[2] = {&n->branch.yes, &n->branch.no};
  item_list sides[2];
  ++l->conditions;
  for (int side = 0; side < 2; ++side) {
    l->now.values = rest;
    if (!lower_steps(l, bounds[side], bounds[side + 1], ends[side])) return false;
    sides[side] = l->now.values;
    ends[side] = l->now.end;
  }
  --l->conditions;
  const bool merged = merge_sides(l, sides, ends, test->sender);
  l->now.end = &n->next;
  return merged;
}

/* ---- Loops ---- */

/* Really does the swaps that have been left out since every buffer was in its place. */
static bool make_contents_true(lowering *l) {
  renaming *r = l->renaming;
  l->renaming = NULL;
  bool lowered = true;
  for (int k = 0; k < r->skipped && lowered; ++k) lowered = lower_kernel(l, r->swaps[k % r->swap_count]);
  l->renaming = r;
  return lowered;
}

static bool lower_counted_rounds(lowering *l, const step *begin, int64_t count, int64_t scale, int64_t first) {
  const item_list incoming = l->now.values;
  for (int64_t k = 0; k < count; ++k) {
    l->renaming->round_scale = scale;
    l->renaming->round_offset = first + k;
    if (!lower_steps(l, begin, begin + begin->jump, l->now.end)) return false;
    l->now.values = incoming;
  }
  return true;
}

/* The rounds that do not fill a period follow the loop. */
static bool lower_renamed_counted_loop(lowering *l, const step *begin, node *n) {
  const int64_t count = n->loop.count, period = l->renaming->period;
  n->loop.count /= period;
  l->now.end = &n->loop.tail;
  if (!lower_counted_rounds(l, begin, period, period, 0)) return false;
  l->now.end = &n->next;
  l->renaming->skipped = 0;
  return lower_counted_rounds(l, begin, count % period, 0, count - count % period) && make_contents_true(l);
}

/* One round, and in a branch of it those that remain of the period. The last value that it sends is the condition. */
static bool lower_tested_rounds(lowering *l, const step *begin, int round) {
  const step *test = begin + begin->link, *end = begin + begin->jump;
  const item_list incoming = l->now.values;
  const bool is_last = round + 1 == l->renaming->period;
  l->renaming->round_scale = l->renaming->period;
  l->renaming->round_offset = round;
  if (!lower_steps(l, begin, test, l->now.end)) return false;
  if (is_last && test + 1 == end) return true;
  item_list sides[2] = {l->now.values, l->now.values};
  node *n = add_node(l, NODE_BRANCH);
  if (!n || !bind_condition(l, &n->branch.condition, begin->sender)) return false;
  ++l->conditions;
  ++l->depth;
  l->now.end = l->loop->exit_on ? &n->branch.yes : &n->branch.no;
  if (!make_contents_true(l)) return false;
  node **ends[2] = {l->now.end, l->loop->exit_on ? &n->branch.no : &n->branch.yes};
  l->now.values = incoming;
  if (!lower_steps(l, test, end, ends[1])) return false;
  l->now.values = incoming;
  if (!is_last && !lower_tested_rounds(l, begin, round + 1)) return false;
  if (!is_last) sides[1] = l->now.values;
  ends[1] = l->now.end;
  --l->conditions;
  --l->depth;
  const bool merged = merge_sides(l, sides, ends, begin->sender);
  l->now.end = &n->next;
  return merged;
}

static bool lower_renamed_loop(lowering *l, const step *begin, node *n, renaming *r) {
  const item_list incoming = l->now.values;
  l->renaming = r;
  l->renamed_loop = &n->loop;
  if (begin->link) {
    l->now.end = &n->loop.head;
    if (!lower_tested_rounds(l, begin, 0) || !bind_condition(l, &n->loop.condition, begin->sender)) return false;
    if (!n->loop.exit_on) l->now.values = incoming;
    l->now.end = &n->next;
  } else if (!lower_renamed_counted_loop(l, begin, n)) {
    return false;
  }
  l->renaming = NULL;
  l->renamed_loop = NULL;
  return true;
}

static bool lower_plain_loop(lowering *l, const step *begin, node *n) {
  const item_list incoming = l->now.values;
  const step *test = begin + begin->link;
  if (test != begin &&
      !(lower_steps(l, begin, test, &n->loop.head) && bind_condition(l, &n->loop.condition, begin->sender)))
    return false;
  const item_list rest = l->now.values;
  l->now.values = incoming;
  if (!lower_steps(l, test, begin + begin->jump, &n->loop.tail)) return false;
  l->now.values = n->loop.exit_on ? rest : incoming;
  l->now.end = &n->next;
  return true;
}

static bool lower_loop(lowering *l, const step *begin) {
  const cx_sender *s = begin->sender;
  if (s->kind == SENDER_REPEAT_N && s->count == 0) return true;
  loop_node *const outer = l->loop;
  const size_t outer_round = l->round_slot;
  node *n = add_node(l, NODE_LOOP);
  if (!n) return false;
  l->loop = &n->loop;
  n->loop = (loop_node){.exit_on = s->kind == SENDER_REPEAT_UNTIL, .count = s->kind == SENDER_REPEAT_N ? s->count : -1};
  l->round_slot = new_slot(l, ROUND_TYPE);
  use_slot(l, (void *)&n->loop.round, l->round_slot);
  l->now.has_loop = true;
  ++l->now.loops;
  renaming r;
  const bool renames = l->scheduler->spec.fuse && plan_renaming(begin, &r) &&
                       (begin->link ? l->depth + (unsigned)r.period < MAX_SEGMENT_DEPTH : s->count >= r.period);
  const bool lowered = renames ? lower_renamed_loop(l, begin, n, &r) : lower_plain_loop(l, begin, n);
  loop_results *sent = lowered && n->loop.exit_on ? lowering_alloc(l, sizeof *sent) : NULL;
  if (sent) {
    *sent = (loop_results){l->sent_by_loops, l->now.values};
    l->sent_by_loops = sent;
  }
  l->loop = outer;
  l->round_slot = outer_round;
  return lowered;
}

/* The host queues the rounds of a counted loop without waiting, which it cannot do if they may fail. So a device takes
 * such a loop, with all that is in it, even where it takes no other. */
static bool lower_loop_that_can_fail(lowering *l, const step *s) {
  if (s->kind != STEP_LOOP || s->sender->kind != SENDER_REPEAT_N || l->depth > 0) return false;
  ++l->depth;
  const bool lowered = lower_loop(l, s);
  --l->depth;
  return lowered && l->now.failing_kernels > 0 && !l->now.has_foreign;
}

/* On the CPU a fork is a graph of passes, which leaves no room for a loop or a branch in it. */
bool lower_nested(lowering *l, const step *s) {
  const cx_scheduler *where = l->scheduler;
  const bool takes_control =
      scheduler_is_device(where) ? l->loop || where->backend->device->takes_control_flow(where) : l->forks == 0;
  if (l->depth == MAX_SEGMENT_DEPTH) return false;
  if (s->kind != STEP_FORK && !takes_control) return lower_loop_that_can_fail(l, s);
  ++l->depth;
  const bool lowered = is_dag(s)              ? lower_dag(l, s)
                       : s->kind == STEP_FORK ? lower_fork(l, s)
                       : s->kind == STEP_LOOP ? lower_loop(l, s)
                                              : lower_if(l, s);
  --l->depth;
  return lowered;
}
