// Transposed convolution. Each input pixel times the weights gives a window of shares, which are
// added into the result where they lie.
#include "common/kernels/gemm.hpp"
#include "conv/algorithms.hpp"

namespace opdock::conv {
namespace {

/// Adds windows [pixels, taps..., channels] into dense images. A pixel is counted through the whole
/// batch, and belongs to the `output` side of the axes; the images are their `input` side.
struct Overlap {
  int64_t window_size() const {
    return axes[0].kernel * axes[1].kernel * axes[2].kernel * channels;
  }

  /// Calls `work<T, Total>()`, where the images' Total is float64 if a float32 sum would drift.
  template <class Work>
  Value with_types(DType dtype, const Work& work) const {
    constexpr int64_t short_sum = 256;
    int64_t terms = 1;
    for (const WindowAxis& axis : axes)
      terms *= std::min({axis.kernel, axis.output, divide_up(axis.extent(), axis.stride)});
    return dispatch<Floats>(dtype, [&]<class T>() {
      return terms > short_sum ? work.template operator()<T, double>().as(dtype)
                               : work.template operator()<T, T>();
    });
  }

  /// `shares` holds the windows of `pixels` alone. Each thread owns whole rows of y.
  template <class T, class Total>
  void add(const Run& run, Range pixels, const T* shares, Total* y) const {
    const auto& [deep, down, across] = axes;
    const Range rows = rows_under(pixels);
    const int64_t cost = pixels.size() * window_size() / rows.size();
    run.parallel_for(rows.size(), 4 * cost, [&](int64_t first, int64_t last) {
      for (int64_t row = rows.first + first; row < rows.first + last; ++row) {
        const int64_t plane = row / down.input;
        for_each_source(deep, plane % deep.input, [&](int64_t i, int64_t d) {
          for_each_source(down, row % down.input, [&](int64_t j, int64_t h) {
            const int64_t start =
                ((((plane / deep.input * deep.output) + i) * down.output) + j) * across.output;
            const T* taps = shares + (((d * down.kernel) + h) * across.kernel * channels);
            const int64_t end = std::min(start + across.output, pixels.last);
            for (int64_t pixel = std::max(start, pixels.first); pixel < end; ++pixel)
              add_taps(pixel - start, taps + ((pixel - pixels.first) * window_size()),
                       y + (row * across.input * channels));
          });
        });
      }
    });
  }

  std::array<WindowAxis, 3> axes;
  int64_t channels;

 private:
  /// Rows of the images that include all on which some pixels' windows lie.
  Range rows_under(Range pixels) const {
    const auto& [deep, down, across] = axes;
    const int64_t plane_size = down.output * across.output;
    const bool is_one_plane = pixels.first / plane_size == (pixels.last - 1) / plane_size;
    const bool is_flat = deep.input == 1 && deep.output == 1;
    const auto row_at = [&](int64_t pixel, bool is_end) {
      const auto edge = [=](const WindowAxis& axis, int64_t position) {
        const int64_t reach = is_end ? (axis.kernel - 1) * axis.dilation : 0;
        return std::clamp<int64_t>(axis.start(position) + reach, 0, axis.input - 1);
      };
      const int64_t plane = pixel / plane_size;
      const int64_t row = is_one_plane || is_flat ? edge(down, pixel % plane_size / across.output)
                          : is_end                ? down.input - 1
                                                  : 0;
      return ((((plane / deep.output) * deep.input) + edge(deep, plane % deep.output)) *
              down.input) +
             row;
    };
    return {row_at(pixels.first, false), row_at(pixels.last - 1, true) + 1};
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

  template <class T, class Total>
  void add_taps(int64_t column, const T* shares, Total* row) const {
    const WindowAxis& across = axes[2];
    const Range taps = across.taps(column);
    for (int64_t tap = taps.first; tap < taps.last; ++tap) {
      const T* from = shares + (tap * channels);
      Total* to = row + ((across.start(column) + (tap * across.dilation)) * channels);
      OPDOCK_INDEPENDENT
      for (int64_t c = 0; c < channels; ++c) to[c] += from[c];
    }
  }
};

/// Takes the pixels a few at a time, since the shares of all would be the kernel's size times x.
template <class T, class Total>
struct Transposed {
  void operator()(const Run& run, const T* x, const T* weights, Total* y, T* shares) const {
    const int64_t n = overlap.window_size();
    for (int64_t first = 0; first < pixels; first += at_once) {
      const int64_t count = std::min(at_once, pixels - first);
      gemm::multiply<T>(run, threads,
                        {count, n, inputs, x + (first * inputs), inputs, weights, shares, n});
      overlap.add(run, {first, first + count}, shares, y);
    }
  }

  Overlap overlap;
  int64_t pixels, at_once, inputs, threads;
};

template <class T>
OPDOCK_PREPARING Value zero_images(const Call& call, const Value& x, const Window& window,
                                   int64_t channels) {
  const Value y =
      call.allocate(dtype_of<T>(), window.image_shape(x.dim(0), &WindowAxis::input, channels));
  y.assign(call.constant(0.0F));
  return y;
}

}  // namespace

OPDOCK_PREPARING Value sum_of_windows(const Call& call, const Value& windows,
                                      const Window& window) {
  const Overlap overlap{window.axes, windows.dim(-1)};
  return overlap.with_types(windows.dtype(), [&]<class T, class Total>() {
    const Value y = zero_images<Total>(call, windows, window, overlap.channels);
    if (windows.size() == 0) return y;
    const Range pixels{0, windows.size() / overlap.window_size()};
    call.run({windows}, {y}, [=](const Run& run, const T* shares, Total* out) {
      overlap.add(run, pixels, shares, out);
    });
    return y;
  });
}

OPDOCK_PREPARING Value transposed(const Call& call, const Value& x, const Value& weights,
                                  const Window& window) {
  if (has_even_phases(call, window)) return by_phases(call, x, weights, window, 1);
  const Overlap overlap{window.axes, weights.dim(-2)};
  const int64_t inputs = x.dim(-1);
  const int64_t pixels = x.size() / inputs;
  const int64_t n = overlap.window_size();
  // However large a window is, the shares take no more room than the weights, x or 1 MiB.
  const int64_t at_once =
      std::min({pixels, gemm::rows_at_once(n),
                std::max(inputs, divide_up(std::max<int64_t>(x.size(), 1 << 18), n))});
  const Value packed = gemm::pack(call, weights.move_axis(-1, 0).reshape({inputs, n}));
  return overlap.with_types(x.dtype(), [&]<class T, class Total>() {
    const Value y = zero_images<Total>(call, x, window, overlap.channels);
    call.run({x, packed}, {y, call.allocate(x.dtype(), {at_once, n})},
             Transposed<T, Total>{overlap, pixels, at_once, inputs, call.threads()});
    return y;
  });
}

}  // namespace opdock::conv
