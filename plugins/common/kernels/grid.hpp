// Sharing the rows and columns of a product between threads.
#pragma once

#include <algorithm>
#include <cstdint>

namespace opdock {

/// a / b rounded up, for a >= 0 and b > 0.
constexpr int64_t divide_up(int64_t a, int64_t b) { return (a / b) + (a % b != 0 ? 1 : 0); }

/// a rounded up to a multiple of b.
constexpr int64_t round_up(int64_t a, int64_t b) { return divide_up(a, b) * b; }

/// `size` rounded up to an odd number of cache lines, each of `line` elements. Rows that lie so far
/// apart spread over all the sets of a cache.
constexpr int64_t odd_pitch(int64_t size, int64_t line) {
  return (divide_up(size, line) | 1) * line;
}

/// The positions [first, last).
struct Range {
  int64_t size() const { return last - first; }

  /// One of `parts` stretches of it whose sizes differ by at most 1, the longer ones first.
  Range part(int64_t index, int64_t parts) const {
    if (parts == 1) return *this;  // Small products would notice the division.
    const int64_t least = size() / parts;
    const int64_t longer = size() % parts;
    const int64_t start = first + (index * least) + std::min(index, longer);
    return {start, start + least + (index < longer ? 1 : 0)};
  }

  int64_t first, last;
};

/// Divides a result into one rectangular cell for each thread, in the way that leaves the slowest
/// thread the least to compute and fetch.
class Grid {
 public:
  /// The result is `matrices` of [m, n], stacked, each element costing `k` multiplications. Columns
  /// are divided only at multiples of `grain`.
  Grid(int64_t threads, int64_t matrices, int64_t m, int64_t n, int64_t k, int64_t grain)
      : rows_(matrices * m), columns_(n), grain_(grain) {
    // The cost of fetching one element of each factor, in multiplications.
    constexpr double fetch_a = 8;
    constexpr double fetch_b = 12;
    constexpr double worth_a_thread = 200000;
    const auto cost = [&](int64_t row_parts, int64_t column_parts) {
      const double rows = divide_up(rows_, row_parts);
      const double columns = std::min(n, divide_up(divide_up(n, grain), column_parts) * grain);
      return (rows * (columns + fetch_a)) + (divide_up(matrices, row_parts) * columns * fetch_b);
    };
    const auto parts = static_cast<int64_t>(
        std::clamp<double>(cost(1, 1) * static_cast<double>(k) / worth_a_thread, 1, threads));
    for (int64_t across = 1; across <= std::min(parts, divide_up(n, grain)); ++across) {
      const int64_t down = std::clamp<int64_t>(rows_, 1, parts / across);
      if (cost(down, across) >= cost(row_parts_, column_parts_)) continue;
      row_parts_ = down;
      column_parts_ = across;
    }
  }

  int64_t cells() const { return row_parts_ * column_parts_; }

  Range rows(int64_t cell) const { return Range{0, rows_}.part(cell / column_parts_, row_parts_); }

  Range columns(int64_t cell) const {
    const Range grains =
        Range{0, divide_up(columns_, grain_)}.part(cell % column_parts_, column_parts_);
    return {grains.first * grain_, std::min(grains.last * grain_, columns_)};
  }

  /// The cost to give `Run::parallel_for` so that each cell gets a thread.
  static constexpr int64_t cell_cost = int64_t{1} << 30;

 private:
  int64_t rows_, columns_, grain_;
  int64_t row_parts_ = 1, column_parts_ = 1;
};

}  // namespace opdock
