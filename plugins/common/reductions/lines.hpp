// Runs a formula that needs whole lines of a tensor, such as softmax, in vectors and on threads.
//
// A formula is written once, as `operator()(const Lines& lines, const T* x, T* y)`, and serves for
// one long `Row` as for many `Columns` side by side. It hands `lines` functions of (i, line), where
// i indexes x and y, and `line` indexes what `max`, `sum` and `per_line` return.
#pragma once

#include <algorithm>
#include <functional>
#include <opdock/plugin.hpp>

#include "common/operands/memory_order.hpp"

namespace opdock::lines {

/// `body(0)` to `body(Count - 1)`. If it were unrolled first, g++ would not vectorise it.
template <int Count, class Body>
void in_lanes(const Body& body) {
  OPDOCK_INDEPENDENT
#pragma GCC unroll 1
  for (int lane = 0; lane < Count; ++lane) body(lane);
}

/// One line of at least `width` adjacent elements.
struct Row {
  static constexpr int count = 1;
  static constexpr int width = 16;
  static constexpr int64_t block = 1024;
  int64_t length;

  template <class Body>
  void each(const Body& body) const {
    OPDOCK_INDEPENDENT
    for (int64_t i = 0; i < length; ++i) body(i, 0);
  }

  /// The last vector overlaps the one before it, so `term` may see an element twice.
  template <class T, class Combine, class Term>
  std::array<T, 1> fold(int64_t begin, int64_t end, T identity, Combine combine, Term term) const {
    std::array<T, width> lanes;
    lanes.fill(identity);
    for (; begin + width <= end; begin += width)
      in_lanes<width>([&](int k) { lanes[k] = combine(lanes[k], term(begin + k, 0)); });
    if (const int seen = width - int(end - begin); seen < width)
      in_lanes<width>([&](int k) {
        const T value = term(end - width + k, 0);
        lanes[k] = combine(lanes[k], k < seen ? identity : value);
      });
    in_lanes<8>([&](int k) { lanes[k] = combine(lanes[k], lanes[k + 8]); });
    in_lanes<4>([&](int k) { lanes[k] = combine(lanes[k], lanes[k + 4]); });
    return {combine(combine(lanes[0], lanes[2]), combine(lanes[1], lanes[3]))};
  }
};

/// `count` adjacent lines, the elements of each being `pitch` apart.
struct Columns {
  static constexpr int count = 32;
  static constexpr int64_t block = 64;
  int64_t length, pitch;

  template <class Body>
  void each(const Body& body, int64_t begin, int64_t end) const {
    for (int64_t i = begin; i < end; ++i)
      in_lanes<count>([&](int line) { body((i * pitch) + line, line); });
  }
  template <class Body>
  void each(const Body& body) const {
    each(body, 0, length);
  }

  template <class T, class Combine, class Term>
  std::array<T, count> fold(int64_t begin, int64_t end, T identity, Combine combine,
                            Term term) const {
    std::array<T, count> lanes;
    lanes.fill(identity);
    each([&](int64_t i, int line) { lanes[line] = combine(lanes[line], term(i, line)); }, begin,
         end);
    return lanes;
  }
};

/// What a formula is given: a Row or Columns of elements of type T.
template <class T, class Layout>
struct Lines : Layout {
  using PerLine = std::array<T, Layout::count>;

  template <class Function>
  PerLine per_line(const Function& function) const {
    PerLine values;
    in_lanes<Layout::count>([&](int line) { values[line] = function(line); });
    return values;
  }

  /// Passes over NaN.
  template <class Term>
  PerLine max(const Term& term) const {
    const auto larger = [](T top, T value) { return value > top ? value : top; };
    return this->fold(0, this->length, -std::numeric_limits<T>::infinity(), larger, term);
  }

  /// Blocks are added up in double, so that long lines do not drift.
  template <class Term>
  PerLine sum(const Term& term) const {
    std::array<double, Layout::count> totals{};
    for (int64_t begin = 0; begin < this->length; begin += Layout::block) {
      const int64_t end = std::min(begin + Layout::block, this->length);
      const PerLine part = this->fold(begin, end, T{0}, std::plus<T>{}, term);
      in_lanes<Layout::count>([&](int line) { totals[line] += part[line]; });
    }
    return per_line([&](int line) { return T(totals[line]); });
  }
};

/// Applies Formula along the middle axis of [rows, length, inner], where inner is 1 or at least
/// `Columns::count`.
template <class Formula, class T>
class Kernel {
 public:
  Kernel(int64_t length, int64_t inner, Formula formula = {})
      : length_(length), inner_(inner), formula_(formula) {}

  void operator()(const Run& run, const T* x, T* y) const {
    if (inner_ > 1) {
      columns(run, x, y);
    } else if (length_ <= short_row) {
      short_rows(run, x, y);
    } else {
      rows(run, x, y);
    }
  }

 private:
  static constexpr int64_t tile = Columns::count;
  static constexpr int64_t short_row = 24;

  void rows(const Run& run, const T* x, T* y) const {
    run.parallel_for(run.row_count(), length_ * Formula::cost, [&](int64_t begin, int64_t end) {
      vectorized(run.isa(), [=, length = length_, formula = formula_] {
        for (int64_t row = begin; row < end; ++row)
          formula(Lines<T, Row>{{length}}, x + (row * length), y + (row * length));
      });
    });
  }

  void one_tile(Isa isa, int64_t pitch, const T* x, T* y) const {
    vectorized(isa, [=, length = length_, formula = formula_] {
      formula(Lines<T, Columns>{{length, pitch}}, x, y);
    });
  }

  void columns(const Run& run, const T* x, T* y) const {
    const int64_t tiles = inner_ / tile;
    run.parallel_for(
        run.row_count() * tiles, tile * length_ * Formula::cost, [&](int64_t begin, int64_t end) {
          for (int64_t item = begin; item < end; ++item) {
            const int64_t slab = item / tiles * length_ * inner_;
            const int64_t first = slab + (item % tiles * tile);
            one_tile(run.isa(), inner_, x + first, y + first);
            // Columns left over make a tile that overlaps the last whole one.
            if (const int64_t rest = inner_ % tile; rest > 0 && item % tiles == tiles - 1)
              one_tile(run.isa(), inner_, x + first + rest, y + first + rest);
          }
        });
  }

  /// Turns rows into columns, a tile at a time.
  void short_rows(const Run& run, const T* x, T* y) const {
    const int64_t outer = run.row_count();
    const int64_t tiles = (outer + tile - 1) / tile;
    const int64_t length = length_;
    run.parallel_for(tiles, 2 * tile * length * Formula::cost, [&](int64_t begin, int64_t end) {
      alignas(64) T in[short_row * tile]{};
      alignas(64) T out[short_row * tile];
      for (int64_t first = begin * tile; first < end * tile; first += tile) {
        const int64_t count = std::min(tile, outer - first);
        transpose(x + (first * length), length, in, tile, count, length);
        one_tile(run.isa(), tile, in, out);
        transpose(out, tile, y + (first * length), length, length, count);
      }
    });
  }

  static void transpose(const T* from, int64_t from_pitch, T* to, int64_t to_pitch, int64_t height,
                        int64_t width) {
    for (int64_t row = 0; row < height; ++row)
#pragma GCC unroll 4
      for (int64_t column = 0; column < width; ++column)
        to[(column * to_pitch) + row] = from[(row * from_pitch) + column];
  }

  int64_t length_, inner_;
  [[no_unique_address]] Formula formula_;
};

/// Applies Formula to each line of x, a line being all that `axes` span; they are as
/// `normalize_axes` gives them. The result has the `compute_type` of x.
template <class Formula>
OPDOCK_PREPARING Value apply(const Call& call, const Value& given, Shape axes,
                             Formula formula = {}) {
  const MemoryOrder order(given);
  const Value x = order.applied(given);
  for (int64_t& axis : axes) axis = order.place_of(axis);
  axes = normalize_axes(axes, axes.empty() ? 0 : x.rank());
  const int64_t count = std::ssize(axes);
  const int64_t after = count == 0 ? x.rank() : axes.back() + 1;
  const int64_t trailing = element_count(x.shape(), after);
  const bool in_place = (count == 0 || axes.front() + count == after) &&
                        (trailing == 1 || trailing >= Columns::count);
  const int64_t end = in_place ? after : x.rank();
  Value moved = x;
  for (int64_t k = count - 1; k >= 0; --k) moved = moved.move_axis(axes[k], end - count + k);
  const Shape shape = moved.shape();
  Value y = call.allocate(compute_type(x.dtype()), shape);
  const Shape folded{element_count(shape, 0, end - count), element_count(shape, end - count, end),
                     element_count(shape, end)};
  dispatch<Floats>(x.dtype(), [&]<class T>() {
    call.run_rows({moved.as(y.dtype()).reshape(folded)}, {y.reshape(folded)},
                  Kernel<Formula, T>(folded[1], folded[2], formula));
  });
  for (int64_t k = 0; k < count; ++k) y = y.move_axis(end - count + k, axes[k]);
  return order.undone(y);
}

}  // namespace opdock::lines
