/* Steps that call the kernels of backend/cuda/device/tiles.cuh. */
#include "algorithm/cuda/tiled.h"

/* clang-format off */
#define SAME [&](const cx_key_ &a, const cx_key_ &b) { return cx_same_(&how, &a, 0, &b, 0); }
#define IDENTITY [&] { cx_sum_ identity; cx_start_(&how, &identity); return identity; }()
#define JOIN [&](const cx_sum_ &a, const cx_sum_ &b) { return cx_join_(a, b); }
#define TERM [&](const cx_value_ &value) { return cx_term_(&how, &value, 0); }

TILED_KERNEL(copy_if_tiles,
             ((cx_how_, how), (void *, out), (const void *, in), (int64_t, n), (void *, board), (int64_t *, count),
              (bool, wanted)), {
  ::cx_gpu::tiled::copy_if((cx_key_ *)out, (const cx_key_ *)in, n, board, (long *)count,
                           [&](const cx_key_ &key) { return cx_matches_(&how, &key, 0) == wanted; });
})

TILED_KERNEL(unique_tiles,
             ((cx_how_, how), (void *, out), (const void *, in), (int64_t, n), (void *, board), (int64_t *, count)), {
  ::cx_gpu::tiled::unique((cx_key_ *)out, (const cx_key_ *)in, n, board, (long *)count, SAME);
})

TILED_KERNEL(unique_by_key_tiles,
             ((cx_how_, how), (void *, out_keys), (void *, out), (const void *, keys), (const void *, in), (int64_t, n),
              (void *, board), (int64_t *, count)), {
  ::cx_gpu::tiled::unique_by_key((cx_key_ *)out_keys, (cx_value_ *)out, (const cx_key_ *)keys, (const cx_value_ *)in, n,
                                 board, (long *)count, SAME);
})

TILED_KERNEL(partition_tiles,
             ((cx_how_, how), (void *, out), (void *, spare), (const void *, in), (int64_t, n), (void *, board),
              (int64_t *, count)), {
  ::cx_gpu::tiled::partition((cx_key_ *)out, (cx_key_ *)spare, (const cx_key_ *)in, n, board, (long *)count,
                             [&](const cx_key_ &key) { return cx_matches_(&how, &key, 0); });
})

TILED_KERNEL(append_others, ((cx_how_, how), (void *, out), (const void *, spare), (int64_t, n), (int64_t *, count)), {
  ::cx_gpu::tiled::append_others((cx_key_ *)out, (const cx_key_ *)spare, n, (const long *)count);
})

TILED_KERNEL(scan_by_key_tiles,
             ((cx_how_, how), (void *, out), (const void *, keys), (const void *, in), (int64_t, n), (void *, board),
              (bool, exclusive)), {
  ::cx_gpu::tiled::scan_by_key((cx_sum_ *)out, (const cx_key_ *)keys, (const cx_value_ *)in, n, exclusive, board,
                               SAME, TERM, IDENTITY, JOIN);
})

TILED_KERNEL(scan_tiles,
             ((cx_how_, how), (void *, out), (const void *, in), (int64_t, n), (void *, board), (bool, exclusive)), {
  ::cx_gpu::tiled::scan((cx_sum_ *)out, (const cx_value_ *)in, n, exclusive, board, TERM, IDENTITY, JOIN);
})

TILED_KERNEL(reduce_by_key_tiles,
             ((cx_how_, how), (void *, out_keys), (void *, out), (const void *, keys), (const void *, in), (int64_t, n),
              (void *, board), (int64_t *, count), (int64_t *, left_runs), (void *, left_sums)), {
  ::cx_gpu::tiled::reduce_by_key((cx_key_ *)out_keys, (cx_sum_ *)out, (const cx_key_ *)keys, (const cx_value_ *)in, n,
                                 board, (long *)count, (long *)left_runs, (cx_sum_ *)left_sums,
                                 SAME, TERM, IDENTITY, JOIN);
})

TILED_KERNEL(add_leftovers,
             ((cx_how_, how), (void *, out), (const int64_t *, runs), (const void *, sums), (int64_t, n),
              (int64_t *, left_runs), (void *, left_sums)), {
  ::cx_gpu::tiled::add_leftovers((cx_sum_ *)out, (const long *)runs, (const cx_sum_ *)sums, n, (long *)left_runs, (cx_sum_ *)left_sums,
                                 IDENTITY, JOIN);
})
/* clang-format on */

CX_FOR_KERNEL(clear_board, (i), ((uint64_t *, board)), { board[i] = 0; })

static int64_t strip_count(int64_t n, size_t bytes) { return tile_count(n, (int64_t)STRIP_ROWS(bytes) * STRIP_WIDTH); }

cx_sender *new_board(composer *c, int64_t strips, size_t sum_size, uint64_t **board) {
  const int64_t words = BOARD_WORDS(tile_count(strips, TILE_STRIPS), (int64_t)sum_size);
  *board = compose_scratch(c, words, sizeof **board);
  return CX_FOR(clear_board, cx_range1(words), .board = *board);
}

cx_sender *tiled_scan(composer *c) {
  const cx_algorithm *a = c->a;
  if (a->out.element_size > LARGEST_TILED_BYTES) return NULL;
  const int64_t strips = strip_count(a->n, a->out.element_size);
  uint64_t *board = NULL;
  cx_sender *clear = new_board(c, strips, a->out.element_size, &board);
  cx_sender *scan = CX_FOR(scan_tiles, threads_for(strips), .how = c->how, .out = a->out.data, .in = a->in.data,
                           .n = a->n, .board = board, .exclusive = a->kind == CX_ALGORITHM_EXCLUSIVE_SCAN);
  return cx_pipe(clear, compose_step(c, scan));
}

cx_sender *tiled_scan_by_key(composer *c) {
  const cx_algorithm *a = c->a;
  if (a->keys.element_size + a->out.element_size > LARGEST_TILED_BYTES) return NULL;
  const size_t bytes = PAIR_BYTES(a->keys.element_size, a->out.element_size);
  const int64_t strips = strip_count(a->n, bytes);
  uint64_t *board = NULL; /* each sum has a flag, which with its padding is no larger than this */
  cx_sender *clear = new_board(c, strips, a->out.element_size + a->out.align_ + sizeof(uint64_t), &board);
  cx_sender *scan =
      CX_FOR(scan_by_key_tiles, threads_for(strips), .how = c->how, .out = a->out.data, .keys = a->keys.data,
             .in = a->in.data, .n = a->n, .board = board, .exclusive = a->kind == CX_ALGORITHM_EXCLUSIVE_SCAN_BY_KEY);
  return cx_pipe(clear, compose_step(c, scan));
}

cx_sender *tiled_unique_by_key(composer *c) {
  const cx_algorithm *a = c->a;
  if (a->keys.element_size + a->in.element_size > LARGEST_TILED_BYTES) return NULL;
  const size_t bytes = PAIR_BYTES(a->keys.element_size, a->in.element_size);
  const int64_t strips = strip_count(a->n, bytes);
  uint64_t *board = NULL;
  cx_sender *clear = new_board(c, strips, sizeof(int64_t), &board);
  int64_t *count = compose_scratch(c, 1, sizeof *count);
  cx_sender *select =
      CX_FOR(unique_by_key_tiles, threads_for(strips), .how = c->how, .out_keys = a->out_keys.data, .out = a->out.data,
             .keys = a->keys.data, .in = a->in.data, .n = a->n, .board = board, .count = count);
  return cx_pipe(clear, compose_step(c, select), compose_result(count));
}

cx_sender *tiled_partition(composer *c) {
  const cx_algorithm *a = c->a;
  if (a->in.element_size > LARGEST_TILED_BYTES) return NULL;
  const int64_t strips = strip_count(a->n, a->in.element_size);
  void *spare = compose_room_for(c, a->in);
  uint64_t *board = NULL;
  cx_sender *clear = new_board(c, strips, sizeof(int64_t), &board);
  int64_t *count = compose_scratch(c, 1, sizeof *count);
  cx_sender *part = CX_FOR(partition_tiles, threads_for(strips), .how = c->how, .out = a->out.data, .spare = spare,
                           .in = a->in.data, .n = a->n, .board = board, .count = count);
  cx_sender *append = CX_FOR(append_others, threads_for(strips), .how = c->how, .out = a->out.data, .spare = spare,
                             .n = a->n, .count = count);
  return cx_pipe(clear, compose_step(c, part), compose_step(c, append), compose_result(count));
}

cx_sender *tiled_select(composer *c) {
  const cx_algorithm *a = c->a;
  if (a->in.element_size > LARGEST_TILED_BYTES) return NULL;
  const int64_t strips = strip_count(a->n, a->in.element_size);
  uint64_t *board = NULL;
  cx_sender *clear = new_board(c, strips, sizeof(int64_t), &board);
  int64_t *count = compose_scratch(c, 1, sizeof *count);
  cx_sender *select =
      a->kind == CX_ALGORITHM_UNIQUE
          ? CX_FOR(unique_tiles, threads_for(strips), .how = c->how, .out = a->out.data, .in = a->in.data, .n = a->n,
                   .board = board, .count = count)
          : CX_FOR(copy_if_tiles, threads_for(strips), .how = c->how, .out = a->out.data, .in = a->in.data, .n = a->n,
                   .board = board, .count = count, .wanted = a->kind == CX_ALGORITHM_COPY_IF);
  return cx_pipe(clear, compose_step(c, select), compose_result(count));
}

/* One for each strip of the step before. */
typedef struct leftovers {
  int64_t count;
  int64_t *runs;
  void *sums;
} leftovers;

static leftovers new_leftovers(composer *c, int64_t count) {
  int64_t *runs = compose_scratch(c, count, sizeof *runs);
  return (leftovers){count, runs, compose_scratch(c, count, c->a->out.element_size)};
}

/* The first strip leaves nothing over. */
static cx_sender *add_all_leftovers(composer *c, leftovers list) {
  if (list.count == 1) return cx_pass();
  const size_t bytes = PAIR_BYTES(sizeof(int64_t), c->a->out.element_size);
  const leftovers next = new_leftovers(c, strip_count(list.count, bytes));
  cx_sender *add =
      CX_FOR(add_leftovers, threads_for(next.count), .how = c->how, .out = c->a->out.data, .runs = list.runs,
             .sums = list.sums, .n = list.count, .left_runs = next.runs, .left_sums = next.sums);
  return cx_pipe(compose_step(c, add), add_all_leftovers(c, next));
}

cx_sender *tiled_reduce_by_key(composer *c) {
  const cx_algorithm *a = c->a;
  if (a->keys.element_size + a->out.element_size > LARGEST_TILED_BYTES) return NULL;
  const size_t bytes = PAIR_BYTES(a->keys.element_size, a->out.element_size);
  const leftovers left = new_leftovers(c, strip_count(a->n, bytes));
  uint64_t *board = NULL;
  cx_sender *clear = new_board(c, left.count, sizeof(int64_t), &board);
  int64_t *count = compose_scratch(c, 1, sizeof *count);
  cx_sender *reduce = CX_FOR(reduce_by_key_tiles, threads_for(left.count), .how = c->how, .out_keys = a->out_keys.data,
                             .out = a->out.data, .keys = a->keys.data, .in = a->in.data, .n = a->n, .board = board,
                             .count = count, .left_runs = left.runs, .left_sums = left.sums);
  return cx_pipe(clear, compose_step(c, reduce), add_all_leftovers(c, left), compose_result(count));
}
