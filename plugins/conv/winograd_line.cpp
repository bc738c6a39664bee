#include "conv/winograd_line.hpp"

#include <cmath>

#include "conv/algorithms.hpp"
#include "conv/outliers.hpp"
#include "conv/spectra.hpp"

namespace opdock::conv {
namespace {

/// A convolution as one along lines of pixels. Any axes after that of the kernel are taken into the
/// line, so its taps are `step` pixels apart.
struct Lines {
  /// Gives nothing unless the kernel extends along one axis only, and all the strides are 1.
  OPDOCK_PREPARING static std::optional<Lines> of(const Value& x, const Window& window) {
    std::optional<Lines> lines;
    int64_t outer = x.dim(0);
    for (const WindowAxis& axis : window.spatial()) {
      if (axis.stride != 1) return {};
      if (axis.kernel > 1 && !lines) {
        lines = {outer, axis.input, axis.output, axis.padding, axis.dilation, axis.kernel};
      } else if (axis.kernel > 1 || axis.padding != 0 || axis.output != axis.input) {
        return {};
      } else if (lines) {
        for (int64_t* pixels : {&lines->input, &lines->output, &lines->padding, &lines->step})
          *pixels = checked_product(*pixels, axis.input);
      } else {
        outer *= axis.input;
      }
    }
    if (!lines || lines->kernel < 3 || lines->step > lines->output) return {};
    const auto cost = [&](int64_t taps) {
      return double(divide_up(lines->kernel, taps)) / double(line_points + 1 - taps);
    };
    lines->taps = std::min({3, 4, 5}, [&](int a, int b) { return cost(a) < cost(b); });
    return lines;
  }

  int64_t pieces() const { return divide_up(kernel, taps); }
  int64_t tile_outputs() const { return line_points + 1 - taps; }
  /// `step` tiles lie interleaved in each block of pixels.
  int64_t tiles_per_line() const {
    const int64_t block = tile_outputs() * step;
    return (output / block * step) + std::min(output % block, step);
  }
  int64_t tiles() const { return count * tiles_per_line(); }

  int64_t count, input, output, padding, step, kernel;
  int64_t taps = 0;  ///< Of one piece.
};

/// [points, pieces, kernel]: what each tap adds to each point.
OPDOCK_PREPARING Value kernel_transform(const Call& call, const Lines& lines) {
  std::vector<double> points{0};
  for (const double point : positive_points) points.insert(points.end(), {point, -point});
  std::vector<float> factors(line_points * lines.pieces() * lines.kernel);
  for (int64_t i = 0; i < line_points; ++i)
    for (int64_t tap = 0; tap < lines.kernel; ++tap) {
      const int64_t power = tap % lines.taps;
      double factor = power == lines.taps - 1 ? 1 : 0;
      if (i < std::ssize(points)) {
        factor = std::pow(points[i], power);
        for (const double other : points) factor /= other != points[i] ? points[i] - other : 1;
      }
      factors[(((i * lines.pieces()) + (tap / lines.taps)) * lines.kernel) + tap] =
          static_cast<float>(factor);
    }
  return call.constant(factors, {line_points, lines.pieces(), lines.kernel});
}

class WinogradLine {
 public:
  WinogradLine(const Call& call, const Lines& lines, int64_t inputs, int64_t outputs,
               int64_t tap_size)
      : lines_(lines),
        inputs_(inputs),
        outputs_(outputs),
        tap_size_(tap_size),
        depth_(lines.pieces() * inputs),
        pitch_(point_pitch(depth_, outputs)),
        // Kernels that fit the cache need fewer tiles to repay fetching them.
        group_size_(line_points * depth_ * outputs <= (1 << 16) ? 18 : most_tiles),
        grid_(call.threads(), 1, lines.tiles(), outputs, line_points * depth_, gemm::column_grain) {
  }

  /// The room of the last tile serves one that is convolved directly.
  Shape scratch_shape() const { return {grid_.cells(), group_size_ + 1, line_points + 1, pitch_}; }

  /// `taps` are the weights as packed for each tap, and `kernels` as packed for each point.
  void operator()(const Run& run, const float* x, const float* peaks, const float* kernels,
                  const float* taps, const float* zeros, float* y, float* scratch) const {
    run.parallel_for(grid_.cells(), Grid::cell_cost, [&](int64_t first, int64_t last) {
      for (int64_t cell = first; cell < last; ++cell) {
        float* own = scratch + (cell * (group_size_ + 1) * tile_size());
        const Range channels = grid_.columns(cell);
        const Range tiles = grid_.rows(cell);
        for (int64_t start = tiles.first; start < tiles.last; start += group_size_) {
          TileGroup<most_tiles> group(spectra(), own);
          for (int64_t index = start; index < std::min(start + group_size_, tiles.last); ++index) {
            const Tile tile = tile_at(run, index, y);
            if (is_even(tile, peaks)) {
              transform(run, tile, x, zeros, group.add(tile.target));
            } else {
              convolve_directly(run, tile, x, taps, own + (group_size_ * tile_size()), channels);
            }
          }
          group.finish(run, kernels, channels, [&](float* spectrum, const TileTarget& target) {
            untransform_line(run.isa(), {spectrum, pitch_}, static_cast<int>(lines_.tile_outputs()),
                             channels, target);
          });
        }
      }
    });
  }

 private:
  static constexpr int64_t most_tiles = 48;

  struct Tile {
    int64_t first;  ///< The first pixel that it reads, counted through all lines.
    Range inside;   ///< Those of its pixels that are not padding.
    TileTarget target;
  };

  Spectra spectra() const {
    return {line_points, pitch_, depth_, outputs_, lines_.pieces() * tap_size_};
  }
  int64_t tile_size() const { return spectra().tile_size(); }

  Tile tile_at(const Run& run, int64_t index, float* y) const {
    const int64_t step = lines_.step;
    const int64_t line = index / lines_.tiles_per_line();
    const int64_t within = index % lines_.tiles_per_line();
    const int64_t pixel = (within / step * step * lines_.tile_outputs()) + (within % step);
    const int64_t count = std::min(lines_.tile_outputs(), divide_up(lines_.output - pixel, step));
    const WindowAxis reach{.input = lines_.input,
                           .kernel = count + lines_.kernel - 1,
                           .dilation = step,
                           .padding = lines_.padding};
    return {(line * lines_.input) + reach.start(pixel),
            reach.taps(pixel),
            {y, ((line * lines_.output) + pixel) * outputs_, 1, count, 0, step * outputs_,
             run.epilogue()}};
  }

  bool is_even(const Tile& tile, const float* peaks) const {
    const auto peak = [&](int64_t i) { return peaks[tile.first + (i * lines_.step)]; };
    float top = 0;
    for (int64_t i = tile.inside.first; i < tile.inside.last; ++i) top = std::max(top, peak(i));
    if (top > largest_peak) return false;
    // Each output must read a pixel that is large enough.
    int64_t latest = -1;
    for (int64_t i = tile.inside.first; i < tile.inside.last; ++i) {
      if (peak(i) * most_uneven < top) continue;
      if (i - latest > lines_.kernel) return false;
      latest = i;
    }
    return top == 0 || latest >= tile.target.columns - 1;
  }

  void transform(const Run& run, const Tile& tile, const float* x, const float* zeros,
                 float* spectrum) const {
    for (int64_t piece = 0; piece < lines_.pieces(); ++piece) {
      const float* pixels[line_points];
      for (int64_t i = piece * lines_.taps; const float*& pixel : pixels) {
        const bool is_inside = i >= tile.inside.first && i < tile.inside.last;
        pixel = is_inside ? x + ((tile.first + (i * lines_.step)) * inputs_) : zeros;
        ++i;
      }
      transform_line(run.isa(), pixels, inputs_, {spectrum + (piece * inputs_), pitch_});
    }
  }

  void convolve_directly(const Run& run, const Tile& tile, const float* x, const float* taps,
                         float* outputs, Range channels) const {
    std::fill_n(outputs, tile.target.columns * pitch_, 0);
    for (int64_t tap = 0; tap < lines_.kernel; ++tap) {
      const Range rows{std::max<int64_t>(tile.inside.first - tap, 0),
                       std::min(tile.inside.last - tap, tile.target.columns)};
      if (rows.size() <= 0) continue;
      const gemm::Product<float> product{
          .m = rows.size(),
          .n = outputs_,
          .k = inputs_,
          .a = x + ((tile.first + ((rows.first + tap) * lines_.step)) * inputs_),
          .a_stride = lines_.step * inputs_,
          .b = taps + (tap * tap_size_),
          .c = outputs + (rows.first * pitch_),
          .c_stride = pitch_,
          .accumulate = true};
      gemm::multiply(run.isa(), product, channels.first, channels.last);
    }
    store_output(run.isa(), {outputs, pitch_}, channels, tile.target);
    activate_tile(run, tile.target, channels);
  }

  Lines lines_;
  int64_t inputs_, outputs_, tap_size_, depth_, pitch_, group_size_;
  Grid grid_;
};

}  // namespace

OPDOCK_PREPARING bool winograd_line_pays(const Value& x, const Value& weights,
                                         const Window& window) {
  constexpr int64_t longest_kernel = 32;
  const std::optional<Lines> lines =
      x.dtype() == DType::float32 ? Lines::of(x, window) : std::nullopt;
  if (!lines || lines->kernel > longest_kernel) return false;
  const double depth = double(lines->pieces()) * double(weights.dim(-2));
  const double outputs = weights.dim(-1);
  return pays({.pixels = double(lines->count * lines->output),
               .taps = double(lines->kernel),
               .tiles = double(lines->tiles()),
               .points = line_points,
               .depth = depth,
               .transforms = (100 * (depth + outputs)) + 2000},
              weights);
}

OPDOCK_PREPARING Value winograd_line(const Call& call, const Value& x, const Value& weights,
                                     const Window& window) {
  const Lines lines = *Lines::of(x, window);
  const int64_t inputs = x.dim(-1);
  const int64_t outputs = weights.dim(-1);
  const Value y =
      call.allocate(DType::float32, window.image_shape(x.dim(0), &WindowAxis::output, outputs));
  const Value images = x.dense();
  const Value line = weights.reshape({lines.kernel, inputs, outputs});
  const Value peaks = pixel_peaks(call, images, channel_gains(call, line));
  const Value taps = gemm::pack(call, line);
  // Packing only moves elements, so the transform may follow it, unless pieces are to be joined.
  const Value transformed =
      gemm::contract(call, kernel_transform(call, lines), lines.pieces() == 1 ? taps : line, 1);
  const Value kernels =
      lines.pieces() == 1
          ? transformed
          : gemm::pack(call, transformed.reshape({line_points, lines.pieces() * inputs, outputs}));
  const WinogradLine task(call, lines, inputs, outputs, taps.dim(1));
  call.run({images, peaks, kernels, taps, call.constant(0.0F).broadcast({inputs})},
           {y, call.allocate(DType::float32, task.scratch_shape())}, task, OD_TAKES_EPILOGUE);
  return y;
}

}  // namespace opdock::conv
