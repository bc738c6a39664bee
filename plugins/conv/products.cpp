// Convolutions that come down to one matrix product.
#include "common/gemm.hpp"
#include "conv/algorithms.hpp"

namespace opdock::conv {
namespace {

/// Adds up what each input pixel gives to each tap: [batch, pixels..., taps..., channels].
template <class T>
struct Overlap {
  void operator()(const Run& run, const T* shares, T* y) const {
    const auto& [deep, down, across] = axes;
    const int64_t row_size = across.input * channels;
    const int64_t pixel_size = deep.kernel * down.kernel * across.kernel * channels;
    run.parallel_for(rows, cost, [&](int64_t first, int64_t last) {
      for (int64_t row = first; row < last; ++row) {
        const int64_t plane = row / down.input;
        std::fill_n(y + (row * row_size), row_size, T{0});
        for_each_source(deep, plane % deep.input, [&](int64_t i, int64_t d) {
          for_each_source(down, row % down.input, [&](int64_t j, int64_t h) {
            const int64_t source_row = (((plane / deep.input * deep.output) + i) * down.output) + j;
            add_row(shares + (source_row * across.output * pixel_size) +
                        (((d * down.kernel) + h) * across.kernel * channels),
                    pixel_size, y + (row * row_size));
          });
        });
      }
    });
  }

  /// Calls `visit(pixel, tap)` for each pair that lands on `position`.
  template <class Visit>
  static void for_each_source(const WindowAxis& axis, int64_t position, const Visit& visit) {
    for (int64_t tap = 0; tap < axis.kernel; ++tap) {
      const int64_t start = position + axis.padding - (tap * axis.dilation);
      if (start >= 0 && start % axis.stride == 0 && start / axis.stride < axis.output)
        visit(start / axis.stride, tap);
    }
  }

  void add_row(const T* shares, int64_t pixel_size, T* row) const {
    const WindowAxis& across = axes[2];
    for (int64_t pixel = 0; pixel < across.output; ++pixel) {
      const Range taps = across.taps(pixel);
      for (int64_t tap = taps.first; tap < taps.last; ++tap) {
        const T* from = shares + (pixel * pixel_size) + (tap * channels);
        T* to = row + ((across.start(pixel) + (tap * across.dilation)) * channels);
        OPDOCK_INDEPENDENT
        for (int64_t c = 0; c < channels; ++c) to[c] += from[c];
      }
    }
  }

  std::array<WindowAxis, 3> axes;
  int64_t channels, rows, cost;
};

}  // namespace

Value direct(const Call& call, const Value& x, const Value& weights, const Window& window) {
  Shape widths{0, 0};
  for (const WindowAxis& axis : window.spatial()) {
    const int64_t end = axis.start(axis.output - 1) + axis.extent();
    widths.push_back(std::max<int64_t>(axis.padding, 0));
    widths.push_back(std::max<int64_t>(end - axis.input, 0));
  }
  widths.resize(widths.size() + 2);
  const Value padded = (widths == Shape(widths.size()) ? x : x.pad(widths)).dense();

  // A view [batch, pixels..., taps..., channels]. Undilated, a kernel row is one contiguous run.
  Shape sizes(2 * x.rank() - 2, x.dim(-1));
  Shape steps(sizes.size(), 1);
  sizes[0] = x.dim(0);
  steps[0] = padded.stride(0);
  int64_t offset = 0;
  for (int64_t i = 1; const WindowAxis& axis : window.spatial()) {
    const int64_t pitch = padded.stride(i);
    offset += std::max<int64_t>(-axis.padding, 0) * pitch;
    sizes[i] = axis.output;
    steps[i] = axis.output > 1 ? axis.stride * pitch : 0;
    sizes[window.rank + i] = axis.kernel;
    steps[window.rank + i] = axis.kernel > 1 ? axis.dilation * pitch : 0;
    ++i;
  }
  return gemm::contract(call, padded.view(offset, sizes, steps), weights, window.rank + 1);
}

Value transposed(const Call& call, const Value& x, const Value& weights, const Window& window) {
  const int64_t channels = weights.dim(-2);
  const Value y =
      call.allocate(x.dtype(), window.image_shape(x.dim(0), &WindowAxis::input, channels));
  const Value shares = gemm::contract(call, x, weights.move_axis(-1, 0), 1);
  const int64_t rows = y.size() / channels / y.dim(-2);
  const int64_t cost = (shares.size() + y.size()) / rows;
  dispatch<Floats>(x.dtype(), [&]<class T>() {
    call.run({shares}, {y}, Overlap<T>{window.axes, channels, rows, cost});
  });
  return y;
}

}  // namespace opdock::conv
