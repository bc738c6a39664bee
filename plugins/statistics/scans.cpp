// Running sums and products.
#include "common/reductions/reductions.hpp"
#include "statistics.hpp"

namespace opdock::statistics {
namespace {

/// A scan along the middle axis of a dense [outer, length, inner] array.
template <class F, class T>
struct Scan {
  /// float32 runs in float64, so that long sums do not drift.
  using Total = std::conditional_t<std::floating_point<T>, double, T>;
  static constexpr int64_t tile = 512;

  int64_t outer, length, inner;
  bool exclusive, reverse;

  void operator()(const Run& run, const T* x, T* y) const {
    const int64_t tiles = (inner + tile - 1) / tile;
    run.parallel_for(outer * tiles, 8 * length * std::min(inner, tile),
                     [&](int64_t begin, int64_t end) {
                       for (int64_t item = begin; item < end; ++item) {
                         const int64_t column = item % tiles * tile;
                         const int64_t row = (item / tiles * length) + (reverse ? length - 1 : 0);
                         const int64_t start = (row * inner) + column;
                         if (inner == 1) {
                           columns(x + start, y + start, std::integral_constant<int64_t, 1>{});
                         } else {
                           columns(x + start, y + start, std::min(tile, inner - column));
                         }
                       }
                     });
  }

  void columns(const T* x, T* y, auto count) const {
    Total totals[tile];
    std::fill_n(totals, int64_t{count}, F{}.template identity<Total>());
    const int64_t step = reverse ? -inner : inner;
    for (int64_t row = 0; row < length; ++row)
      for (int64_t i = 0; i < count; ++i) {
        const Total before = totals[i];
        totals[i] = F{}.merge(before, Total{x[(row * step) + i]});
        y[(row * step) + i] = static_cast<T>(exclusive ? before : totals[i]);
      }
  }
};

Shape scanned_axes(const Call& call) {
  if (call.input_count() > 1 || !call.axes().empty()) return requested_axes(call);
  const Shape iargs = call.iargs();
  return iargs.size() > 2 ? Shape(iargs.begin() + 2, iargs.end()) : Shape{};
}

template <class F>
Value scan(const Call& call) {
  const Value input = call.input(0);
  const Shape axes = normalize_axes(scanned_axes(call), input.rank());
  const int64_t first = axes.empty() ? 0 : axes[0];
  const int64_t count = std::ssize(axes);

  // Several axes are brought together, and then scanned as one.
  Value x = input;
  for (int64_t k = 0; k < count; ++k) x = x.move_axis(axes[k], first + k);
  const Shape shape = x.shape();
  Value y = call.allocate(compute_type(x.dtype()), shape);
  dispatch<Numbers>(x.dtype(), [&]<class T>() {
    if (x.size() == 0) return;
    call.run({x}, {y},
             Scan<F, T>{element_count(shape, 0, first), element_count(shape, first, first + count),
                        element_count(shape, first + count), call.iarg(0, 0) != 0,
                        call.iarg(1, 0) != 0});
  });
  for (int64_t k = count - 1; k >= 0; --k) y = y.move_axis(first + k, axes[k]);
  return y.as(input.dtype());
}

}  // namespace

void add_scans(Ops& ops) {
  const auto add = [&](const char* name, Value (*make)(const Call&), const char* doc) {
    ops.op(name, make)
        .doc(doc)
        .attribute("exclusive", 0)
        .attribute("reverse", 0)
        .optional_attribute<Shape>("axes")
        .sample("float32[5,9] --iargs=0,0,1")
        .sample("int32[3,4,5] int32[2]=0,2 --iargs=1,1");
  };
  add("cumsum", scan<reductions::Sum>, "The running sum along the axes, or over all elements.");
  add("cumprod", scan<reductions::Product>,
      "The running product along the axes, or over all elements.");
}

}  // namespace opdock::statistics
