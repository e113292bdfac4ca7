// Keeping some of the elements, in their order.
namespace cx_gpu::tiled {

template <class Key, u32 Rows> __forceinline__ void write_chosen(Key *out, const Key (&rows)[Rows], u32 chosen) {
  asm("" : "+l"(out)); // so that each address is one 32-bit multiply and add
  int last = -1;
#pragma unroll
  for (u32 row = 0; row < Rows; ++row) {
    const bool is_chosen = chosen & 1U << row;
    const u32 votes = vote(is_chosen);
    const int place = as_one_word(last + __popc(up_to_own_lane(votes)));
    if (is_chosen) out[place] = rows[row];
    last += __popc(votes);
  }
}

__forceinline__ u32 count_in_strip(u32 set) { return from_lane(scan_lanes(u32(__popc(set)), plus()), WARP - 1); }

// `choose(strip, rows)` returns the elements to keep. `out` may be `in`: a tile is read before its count is posted.
template <class Key, class Choose>
__forceinline__ void select(Key *out, const Key *in, u64 n, void *memory, long *count, Choose choose) {
  const counting_board counts(memory);
  const u32 tile = blockIdx.x;
  const strip<STRIP_ROWS(sizeof(Key))> own(tile, n);
  Key rows[STRIP_ROWS(sizeof(Key))];
  own.load(rows, in, Key{});
  const u32 chosen = choose(own, rows);
  if (out == in) __threadfence();
  write_chosen(out + counts.chosen_before(tile, count_in_strip(chosen), count), rows, chosen);
}

template <class Key, class Keeps>
__forceinline__ void copy_if(Key *out, const Key *in, u64 n, void *memory, long *count, Keeps keeps) {
  select(out, in, n, memory, count, [&](const auto &own, const auto &rows) { return own.matches(rows, keeps); });
}

template <class Key, class Same>
__forceinline__ void unique(Key *out, const Key *in, u64 n, void *memory, long *count, Same same) {
  select(out, in, n, memory, count, [&](const auto &own, const auto &rows) { return own.heads(rows, in, same); });
}

// The outputs may be the inputs, as above.
template <class Key, class Value, class Same>
__forceinline__ void unique_by_key(Key *out_keys, Value *out, const Key *keys, const Value *in, u64 n, void *memory,
                                   long *count, Same same) {
  const keyed_share<Key, Value> share(keys, in, n, same, Value{});
  auto &kept_keys = share.key_buffer();
  auto &kept_values = share.value_buffer();
  u32 place = scan_lanes(u32(__popc(share.heads)), plus()) - __popc(share.heads);
#pragma unroll
  for (u32 k = 0; k < share.ROWS; ++k) {
    if (!(share.heads & 1U << k)) continue;
    kept_keys.in_list(place) = share.keys[k];
    kept_values.in_list(place++) = share.values[k];
  }
  const u32 kept = from_lane(place, WARP - 1);
  if (out_keys == keys || out == in) __threadfence();
  const u64 before = counting_board(memory).chosen_before(blockIdx.x, kept, count);
#pragma unroll 2
  for (u32 k = lane(); k < kept; k += WARP) {
    out_keys[before + k] = kept_keys.in_list(k);
    out[before + k] = kept_values.in_list(k);
  }
}

// The others go to `spare`, from which append_others fetches them when the count is known.
template <class Key, class Keeps>
__forceinline__ void partition(Key *out, Key *spare, const Key *in, u64 n, void *memory, long *count, Keeps keeps) {
  constexpr u32 ROWS = STRIP_ROWS(sizeof(Key));
  const strip<ROWS> own(blockIdx.x, n);
  Key rows[ROWS];
  own.load(rows, in, Key{});
  const u32 chosen = own.matches(rows, keeps), held = own.matches(rows, [](const Key &) { return true; });
  if (out == in) __threadfence();
  const u64 before = counting_board(memory).chosen_before(blockIdx.x, count_in_strip(chosen), count);
  write_chosen(out + before, rows, chosen);
  write_chosen(spare + (own.first - before), rows, held & ~chosen);
}

template <class Key> __forceinline__ void append_others(Key *out, const Key *spare, u64 n, const long *count) {
  constexpr u32 ROWS = STRIP_ROWS(sizeof(Key));
  const u64 kept = *count;
  const strip<ROWS> own(blockIdx.x, n - kept);
  Key rows[ROWS];
  own.load(rows, spare, Key{});
  own.store(out + kept, [&](u32 row) { return rows[row]; });
}

} // namespace cx_gpu::tiled
