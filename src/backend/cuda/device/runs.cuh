// Reduction by key. What comes before the first head of a strip is left over. A later launch adds it to its run.
namespace cx_gpu::tiled {

// The runs that begin in a strip, in the buffers of its shares.
template <class Key, class Sum> struct strip_runs {
  using share = keyed_share<Key, Sum>;

  u32 count;
  bool has_leftover; // in lane 0

  __forceinline__ static Key &key(u32 run) { return share::key_buffer().in_list(run); }
  __forceinline__ static Sum &sum_before(u32 run) { return share::value_buffer().in_list(run); }
  __forceinline__ static Sum &sum(u32 run) { return sum_before(run + 1); }
  __forceinline__ static Sum &leftover() { return sum_before(0); }
};

template <class Key, class Sum, class Join>
__forceinline__ strip_runs<Key, Sum> fold_runs(const keyed_share<Key, Sum> &share, const Sum &identity, Join join) {
  using runs = strip_runs<Key, Sum>;
  const u32 heads = share.heads;
  Sum sum = identity;
#pragma unroll
  for (u32 k = 0; k < share.ROWS; ++k) sum = join(heads & 1U << k ? identity : sum, share.values[k]);
  sum = from_lane(scan_lanes(sum, join, lanes_since_head(vote(heads != 0))), lane() - 1);
  if (lane() == 0) sum = identity;

  u32 run = scan_lanes(u32(__popc(heads)), plus()) - __popc(heads);
#pragma unroll
  for (u32 k = 0; k < share.ROWS; ++k) {
    if (heads & 1U << k) {
      runs::key(run) = share.keys[k];
      runs::sum_before(run++) = sum;
      sum = identity;
    }
    sum = join(sum, share.values[k]);
  }
  if (lane() == WARP - 1) runs::sum_before(run) = sum;
  __syncwarp();
  return {from_lane(run, WARP - 1), !(heads & 1)};
}

template <class Key, class Sum, class Value, class Same, class Term, class Join>
__forceinline__ void reduce_by_key(Key *out_keys, Sum *out, const Key *keys, const Value *in, u64 n, void *memory,
                                   long *count, long *left_runs, Sum *left_sums, Same same, Term term, Sum identity,
                                   Join join) {
  const keyed_share<Key, Sum> share(keys, in, n, same, identity, term);
  const auto runs = fold_runs(share, identity, join);
  const u64 before = counting_board(memory).chosen_before(blockIdx.x, runs.count, count);
#pragma unroll 2
  for (u32 k = lane(); k < runs.count; k += WARP) {
    out_keys[before + k] = runs.key(k);
    out[before + k] = runs.sum(k);
  }
  if (lane() > 0 || share.own.count == 0) return;
  left_runs[share.own.number] = runs.has_leftover ? long(before) - 1 : -1;
  left_sums[share.own.number] = runs.leftover();
}

// The leftovers are themselves runs, keyed by their place in `out` or by -1. This leaves a far shorter list of them.
template <class Sum, class Join>
__forceinline__ void add_leftovers(Sum *out, const long *places, const Sum *sums, u64 n, long *left_runs,
                                   Sum *left_sums, Sum identity, Join join) {
  const keyed_share<long, Sum> share(
      places, sums, n, [](long a, long b) { return a == b; }, identity);
  const auto runs = fold_runs(share, identity, join);
  for (u32 k = lane(); k < runs.count; k += WARP)
    if (runs.key(k) >= 0) out[runs.key(k)] = join(out[runs.key(k)], runs.sum(k));
  if (lane() > 0 || share.own.count == 0) return;
  left_runs[share.own.number] = runs.has_leftover ? places[share.own.first] : -1;
  left_sums[share.own.number] = runs.leftover();
}

} // namespace cx_gpu::tiled
