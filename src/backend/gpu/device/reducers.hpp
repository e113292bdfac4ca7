// The accumulators that kernel_text.c makes a kernel's sums from.
#ifndef CEXEC_DEVICE_REDUCERS_HPP
#define CEXEC_DEVICE_REDUCERS_HPP

namespace cx_gpu {

template <class T> constexpr bool is_real = T(0.5) > T(0) && T(0.5) < T(1);

template <class T> constexpr T greatest() {
  if constexpr (is_real<T>) return T(__builtin_bit_cast(double, 0x7ffULL << 52));
  else return T(~0ULL >> (64 - 8 * sizeof(T) + (T(-1) < T(0))));
}

template <class T> constexpr T least() {
  if constexpr (is_real<T>) return -greatest<T>();
  else return T(-1) < T(0) ? T(-greatest<T>() - 1) : T(0);
}

template <class T> constexpr bool is_nan(T x) { return x != x; }

template <class T> struct CX_SUM {
  T value = 0;
  void merge(const CX_SUM &other) { value = T(value + other.value); }
};

template <class T> struct CX_PRODUCT {
  T value = 1;
  void merge(const CX_PRODUCT &other) { value = T(value * other.value); }
};

template <class T> struct CX_MIN {
  T value = greatest<T>();
  void merge(const CX_MIN &other) { value = other.value < value || is_nan(other.value) ? other.value : value; }
};

template <class T> struct CX_MAX {
  T value = least<T>();
  void merge(const CX_MAX &other) { value = other.value > value || is_nan(other.value) ? other.value : value; }
};

template <class T, auto Identity, auto Combine> struct own_reducer {
  T value = Identity(nullptr);
  void merge(const own_reducer &other) { value = Combine(value, other.value); }
};

// Lends an accumulator to one iteration, and puts back a NaN that the iteration overwrote.
template <class T> struct nan_keeper {
  T &value;
  const T before;
  operator T &() const { return value; }
  ~nan_keeper() { value = is_nan(before) ? before : value; }
};

// The accumulator as a kernel's body gets it.
template <class Reducer> auto &lend(Reducer &sum) { return sum.value; }
template <class T> nan_keeper<T> lend(CX_MIN<T> &sum) { return {sum.value, sum.value}; }
template <class T> nan_keeper<T> lend(CX_MAX<T> &sum) { return {sum.value, sum.value}; }

template <class Reducer> void store(void *slot, const Reducer &total) { *(decltype(total.value) *)slot = total.value; }

} // namespace cx_gpu

#endif
