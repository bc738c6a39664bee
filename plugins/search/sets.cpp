// Ops that treat a tensor as a set. The sizes of their results depend on the elements, so the set
// is built while preparing. It is sorted, since a file could make a hash table take quadratic time.
// NaN equals nothing, itself included.
#include <algorithm>
#include <bit>
#include <cmath>

#include "search.hpp"

namespace opdock::search {
namespace {

/// An unsigned integer as wide as T.
template <class T>
using Bits =
    std::conditional_t<sizeof(T) == 1, uint8_t,
                       std::conditional_t<sizeof(T) == 2, uint16_t,
                                          std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>>;

/// The same for equal values, such as -0 and 0.
template <class T>
Bits<T> key_of(T value) {
  return std::bit_cast<Bits<T>>(value == T{0} ? T{0} : value);
}

/// The keys of a set, in ascending order, and the number of NaNs that were left out of it.
template <class Key>
struct Set {
  std::span<const Key> keys;
  int64_t nans = 0;

  /// Calls `visit(i, place)` for each x[i] in order, with its place among the keys or else -1. Many
  /// searches advance together, so that they wait for memory together.
  template <class T, class Visit>
  void find_each(std::span<const T> x, const Visit& visit) const {
    constexpr int64_t together = 64;
    Key wanted[together];
    int64_t places[together];
    for (int64_t first = 0; first < std::ssize(x); first += together) {
      const int64_t count = std::min(together, std::ssize(x) - first);
      for (int64_t k = 0; k < count; ++k) wanted[k] = key_of(x[first + k]);
      search({wanted, wanted + count}, places);
      for (int64_t k = 0; k < count; ++k) visit(first + k, places[k]);
    }
  }

 private:
  [[gnu::noinline]] void search(std::span<const Key> wanted, int64_t* places) const {
    std::fill_n(places, wanted.size(), 0);
    for (int64_t size = std::ssize(keys); size > 1; size -= size / 2)
      for (size_t k = 0; k < wanted.size(); ++k)
        places[k] += (size / 2) * int64_t{keys[places[k] + (size / 2)] <= wanted[k]};
    for (size_t k = 0; k < wanted.size(); ++k)
      if (keys.empty() || keys[places[k]] != wanted[k]) places[k] = -1;
  }
};

template <class Key>
[[gnu::noinline]] std::span<Key> sorted_without_repeats(std::span<Key> keys) {
  std::sort(keys.begin(), keys.end());
  return keys.first(std::unique(keys.begin(), keys.end()) - keys.begin());
}

template <class T>
Set<Bits<T>> set_of(const Call& call, const Value& x) {
  const std::span<Bits<T>> keys = call.scratch<Bits<T>>(x.size());
  int64_t count = 0;
  for (const T value : elements<T>(x))
    if (!std::isnan(value)) keys[count++] = key_of(value);
  return {sorted_without_repeats(keys.first(count)), x.size() - count};
}

/// Numbers the distinct values in order of appearance.
template <class T, class Index>
struct Numbering {
  int64_t size, key_count;
  bool gives_counts;

  void operator()(const Run& /*run*/, const T* x, const Bits<T>* keys, T* values, Index* labels,
                  Index* counts, Index* label_of_key) const {
    const Set<Bits<T>> set{{keys, keys + key_count}};
    std::fill_n(label_of_key, key_count, -1);
    Index next = 0;
    set.find_each(std::span(x, size), [&](int64_t i, int64_t place) {
      Index label = place < 0 ? -1 : label_of_key[place];
      if (label < 0) {
        label = next++;
        values[label] = x[i];
        if (place >= 0) label_of_key[place] = label;
        if (gives_counts) counts[label] = 0;
      }
      labels[i] = label;
      if (gives_counts) ++counts[label];
    });
  }
};

/// Graphs mostly want labels and counts as int32, so they are worked out in that if they fit.
OPDOCK_PREPARING void unique_values(const Call& call, bool with_counts) {
  const Value x = call.input(0);
  const DType index = x.size() <= INT32_MAX ? DType::int32 : DType::int64;
  const Value labels = call.allocate(index, {x.size()});
  dispatch<AllTypes>(x.dtype(), [&]<class T>() {
    const auto set = set_of<T>(call, x);
    const int64_t key_count = std::ssize(set.keys);
    const Value values = call.allocate(dtype_of<T>(), {key_count + set.nans});
    const Value counts = call.allocate(index, {with_counts ? values.size() : 0});
    dispatch<Types<int32_t, int64_t>>(index, [&]<class Index>() {
      call.run({x, constant_vector(call, set.keys)},
               {values, labels, counts, call.allocate(index, {key_count})},
               Numbering<T, Index>{x.size(), key_count, with_counts});
    });
    call.result(values.as(x.dtype()));
    call.result(labels.as(DType::int64));
    if (with_counts) call.result(counts.as(DType::int64));
  });
}

void unique(const Call& call) { unique_values(call, false); }
void unique_with_counts(const Call& call) { unique_values(call, true); }

OPDOCK_PREPARING void listdiff(const Call& call) {
  const Value x = call.input(0);
  const Value y = call.input(1);
  const int64_t size = x.size();
  dispatch<AllTypes>(common_type(x.dtype(), y.dtype()), [&]<class T>() {
    const auto unwanted = set_of<T>(call, y);
    int64_t kept = 0;
    unwanted.find_each(elements<T>(x), [&](int64_t /*i*/, int64_t place) { kept += place < 0; });
    const Value values = call.allocate(x.dtype(), {kept});
    const Value positions = call.allocate(DType::int64, {kept});
    call.run({x, constant_vector(call, unwanted.keys), x}, {values, positions},
             [=, key_count = unwanted.keys.size(), width = size_of(x.dtype())](
                 const Run& /*run*/, const T* compared, const Bits<T>* keys, const std::byte* given,
                 std::byte* value, int64_t* position) {
               const Set<Bits<T>> set{{keys, key_count}};
               set.find_each(std::span(compared, size), [&](int64_t i, int64_t place) {
                 if (place >= 0) return;
                 value = std::copy_n(given + (i * width), width, value);
                 *position++ = i;
               });
             });
    call.result(values);
    call.result(positions);
  });
}

}  // namespace

OPDOCK_PREPARING void add_sets(Ops& ops) {
  ops.op("unique", unique)
      .doc("The distinct values of x in order of appearance, and each element's index among them")
      .sample("int32[5]=4,1,4,2,1");
  ops.op("unique_with_counts", unique_with_counts)
      .doc("As unique, and also how often each value occurs")
      .sample("int32[5]=4,1,4,2,1");
  ops.op("listdiff", listdiff)
      .doc("The elements of x that are not in y, and their positions")
      .sample("int32[5]=4,1,4,2,1 int32[2]=1,3");
}

}  // namespace opdock::search
