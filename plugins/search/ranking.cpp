// Ops that rank the elements along the last axis.
#include <algorithm>
#include <cmath>

#include "common/formulas/sort_key.hpp"
#include "common/kernels/shares.hpp"
#include "search.hpp"

namespace opdock::search {
namespace {

/// An element being sorted. Ties go by position, so the order is total whatever the type.
struct Entry {
  uint64_t key;
  int64_t position;

  bool operator<(const Entry& other) const {
    return key < other.key || (key == other.key && position < other.position);
  }
};

[[gnu::noinline]] void sort(std::span<Entry> entries) { std::sort(entries.begin(), entries.end()); }

/// Puts entry n where sorting would, with the smaller ones before it.
[[gnu::noinline]] void partition_at(std::span<Entry> entries, int64_t n) {
  std::nth_element(entries.begin(), entries.begin() + n, entries.end());
}

OPDOCK_PREPARING Shape leading_axes(const Value& x) {
  require(x.rank() > 0, "needs an input of rank 1 or more, but got a scalar");
  return subshape(x.shape(), 0, x.rank() - 1);
}

/// Finds the k largest of each row in linear time. Candidates gather in a buffer; whenever it is
/// full it is cut to the best k, the least of which then turns most elements away by the block.
template <class T>
struct TopK {
  static constexpr int64_t block = 32;
  Shares rows;
  int64_t width, k;

  int64_t capacity() const { return std::min(width, (2 * k) + block); }

  void operator()(const Run& run, const T* x, T* values, int64_t* positions,
                  std::byte* scratch) const {
    rows.for_each(run, (2 * width) + (200 * k), [&](int64_t row, int64_t share) {
      Entry* best = reinterpret_cast<Entry*>(scratch) + (share * capacity());
      find(x + (row * width), best);
      sort({best, best + k});
      for (int64_t j = 0; j < k; ++j) {
        positions[(row * k) + j] = best[j].position;
        values[(row * k) + j] = x[(row * width) + best[j].position];
      }
    });
  }

  void find(const T* x, Entry* best) const {
    const int64_t room = capacity();
    int64_t held = 0;
    for (; held < k; ++held) best[held] = {~sort_key(x[held]), held};
    const auto cut = [&] {
      partition_at({best, best + held}, k - 1);
      held = k;
      return x[best[k - 1].position];
    };
    T least = cut();
    for (int64_t first = k; first < width; first += block) {
      if (first + block <= width && none_above(x + first, least)) continue;
      for (int64_t i = first; i < std::min(first + block, width); ++i) {
        if (x[i] <= least) continue;
        best[held++] = {~sort_key(x[i]), i};
        if (held == room) least = cut();
      }
    }
    cut();
  }

  static bool none_above(const T* x, T least) {
    int count = 0;
    for (int64_t i = 0; i < block; ++i) count += x[i] <= least;
    return count == block;
  }
};

OPDOCK_PREPARING void top_k(const Call& call) {
  const Value x = call.input(0);
  const Shape given = call.iargs();
  int64_t k = given.empty() ? 1 : given.back();
  if (call.input_count() > 1) k = read_integer(call.input(1), "k");
  const Shape leading = leading_axes(x);
  require(k >= 0 && k <= x.dim(-1), "k must be from 0 to {}, but is {}", x.dim(-1), k);
  const Value values = call.allocate(compute_type(x.dtype()), joined(leading, {k}));
  const Value positions = call.allocate(DType::int64, values.shape());
  if (values.size() > 0)
    dispatch<AllTypes>(values.dtype(), [&]<class T>() {
      const TopK<T> kernel{{call, element_count(leading)}, x.dim(-1), k};
      const int64_t bytes = checked_product(kernel.capacity(), sizeof(Entry));
      call.run({x}, {values, positions, kernel.rows.scratch(call, DType::uint8, bytes)}, kernel);
    });
  call.result(values.as(x.dtype()));
  call.result(positions);
}

OPDOCK_PREPARING Value nth_element(const Call& call) {
  const Value x = call.input(0);
  const Value result = call.allocate(compute_type(x.dtype()), leading_axes(x));
  const Shares rows(call, result.size());
  const int64_t width = x.dim(-1);
  const int64_t n = read_integer(call.input(1), "n");
  require(n >= 0 && n < width, "n must be below {} and not negative, but is {}", width, n);
  const int64_t place = call.iarg(0, 0) != 0 ? width - 1 - n : n;
  dispatch<AllTypes>(result.dtype(), [&]<class T>() {
    call.run({x}, {result, rows.scratch(call, result.dtype(), width)},
             [=](const Run& run, const T* in, T* out, T* scratch) {
               rows.for_each(run, 50 * width, [&](int64_t row, int64_t share) {
                 T* values = scratch + (share * width);
                 std::copy_n(in + (row * width), width, values);
                 std::nth_element(values, values + place, values + width,
                                  [](T a, T b) { return sort_key(a) < sort_key(b); });
                 out[row] = values[place];
               });
             });
  });
  return result.as(x.dtype());
}

/// As in TensorFlow, a row with NaN or an infinity has no top k.
template <class T>
bool is_in_top(const T* scores, int64_t classes, int64_t target, int64_t k) {
  if (target < 0 || target >= classes) return false;
  int64_t better = 0;
  int faults = 0;
  for (int64_t i = 0; i < classes; ++i) {
    better += scores[i] > scores[target];
    if constexpr (std::floating_point<T>)
      faults |= !(std::abs(scores[i]) <= std::numeric_limits<T>::max());
  }
  return better < k && faults == 0;
}

OPDOCK_PREPARING Value in_top_k(const Call& call) {
  const Value scores = call.input(0);
  const Value targets = call.input(1);
  const int64_t k = call.input_count() > 2 ? read_integer(call.input(2), "k") : call.iarg(0);
  require_integers(targets, "targets");
  require(targets.shape() == leading_axes(scores), "targets {} must have one for each row of {}",
          targets.shape(), scores.shape());
  const int64_t rows = targets.size();
  const int64_t classes = scores.dim(-1);
  const Value result = call.allocate(DType::boolean, targets.shape());
  dispatch<AllTypes>(scores.dtype(), [&]<class T>() {
    call.run({scores, targets}, {result},
             [=](const Run& run, const T* x, const int64_t* target, bool* found) {
               run.parallel_for(rows, classes, [&](int64_t begin, int64_t end) {
                 for (int64_t row = begin; row < end; ++row)
                   found[row] = is_in_top(x + (row * classes), classes, target[row], k);
               });
             });
  });
  return result;
}

}  // namespace

OPDOCK_PREPARING void add_ranking(Ops& ops) {
  ops.op("top_k", top_k)
      .doc(
          "The k largest along the last axis, descending, and their indices; NaN is largest, and "
          "k may be a second input")
      .attribute("k", 1)
      .sample("float32[3,100] --iargs=4");
  ops.op("nth_element", nth_element)
      .doc("The element that sorting the last axis would put at the index in the second input")
      .params("descending=0")
      .sample("float32[3,7] int32[]=2");
  ops.op("in_top_k", in_top_k)
      .doc(
          "Whether fewer than k scores of each row beat that of its target; k may be a third input")
      .params("k")
      .sample("float32[2,5] int32[2]=4,0 --iargs=2");
}

}  // namespace opdock::search
