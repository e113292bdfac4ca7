// Scans, and scans by key. Each lane scans its share, so that lanes exchange only one sum each.
namespace cx_gpu::tiled {

// Scans a strip as if nothing came before it, and starts again at each of `heads`. Leaves the results in `buffer`, and
// returns the sum of the last run.
template <class Sum, u32 Rows, class Join>
__forceinline__ Sum scan_strip(strip_buffer<Sum, Rows> &buffer, Sum (&share)[Rows], u32 heads, u32 lanes_with_heads,
                               bool exclusive, const Sum &identity, Join join) {
  // Each term meets the identity or a sum first, so that CX_MIN passes over a NaN as in the generic version.
  Sum sum = identity;
#pragma unroll
  for (u32 k = 0; k < Rows; ++k) {
    const Sum earlier = heads & 1U << k ? identity : sum;
    sum = join(earlier, share[k]);
    share[k] = exclusive ? earlier : sum;
  }
  sum = scan_lanes(sum, join, lanes_since_head(lanes_with_heads));
  const Sum left = from_lane(sum, lane() - 1), before = lane() > 0 ? left : identity;
  const u32 before_first_head = ~heads & (heads - 1);
#pragma unroll
  for (u32 k = 0; k < Rows; ++k) buffer.in_share(k) = before_first_head & 1U << k ? join(before, share[k]) : share[k];
  __syncwarp();
  return from_lane(sum, WARP - 1);
}

template <class Sum, class Value, class Term, class Join>
__forceinline__ void scan(Sum *out, const Value *in, u64 n, bool exclusive, void *memory, Term term, Sum identity,
                          Join join) {
  constexpr u32 ROWS = STRIP_ROWS(sizeof(Sum));
  __shared__ strip_buffer<Sum, ROWS> buffers[TILE_STRIPS];
  auto &buffer = buffers[warp()];
  const strip<ROWS> own(blockIdx.x, n);
  Sum terms[ROWS];
  own.load(terms, in, identity, term);
  buffer.rows_to_shares(terms);
  const Sum total = scan_strip(buffer, terms, 0, 0, exclusive, identity, join);
  const Sum before = board<Sum, Join>{(u64 *)memory, identity, join}.sum_before(blockIdx.x, total);
  own.store(out, [&](u32 row) { return join(before, buffer.in_row(row)); });
}

// The sum of the last run in some elements, and whether that run begins among them.
template <class Sum> struct last_run {
  Sum sum;
  u32 begins;
};

template <class Key, class Sum, class Value, class Same, class Term, class Join>
__forceinline__ void scan_by_key(Sum *out, const Key *keys, const Value *in, u64 n, bool exclusive, void *memory,
                                 Same same, Term term, Sum identity, Join join) {
  keyed_share<Key, Sum> share(keys, in, n, same, identity, term);
  constexpr u32 ROWS = keyed_share<Key, Sum>::ROWS;
  auto &buffer = share.value_buffer();
  const u32 heads = share.heads, lanes_with_heads = vote(heads != 0);
  const Sum last = scan_strip(buffer, share.values, heads, lanes_with_heads, exclusive, identity, join);

  const auto join_runs = [&](const last_run<Sum> &a, const last_run<Sum> &b) {
    return last_run<Sum>{b.begins ? b.sum : join(a.sum, b.sum), a.begins | b.begins};
  };
  const auto restarts = [](const last_run<Sum> &run) { return run.begins != 0; };
  const board<last_run<Sum>, decltype(join_runs)> runs = {(u64 *)memory, {identity, false}, join_runs};
  const Sum before = runs.sum_before(blockIdx.x, {last, lanes_with_heads != 0}, restarts).sum;
  const u32 first_head =
      lanes_with_heads ? from_lane(lane() * ROWS + __ffs(heads) - 1, __ffs(lanes_with_heads) - 1) : ROWS * WARP;
  share.own.store(out, [&](u32 row) {
    const Sum sum = buffer.in_row(row);
    return int(row * WARP) < int(first_head - lane()) ? join(before, sum) : sum;
  });
}

} // namespace cx_gpu::tiled
