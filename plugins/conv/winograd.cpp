#include "conv/winograd.hpp"

#include "conv/algorithms.hpp"
#include "conv/outliers.hpp"
#include "conv/spectra.hpp"

namespace opdock::conv {
namespace {

/// [36, 3, 3]: what each tap of a kernel adds to each point. Points go down, then across.
OPDOCK_PREPARING Value kernel_transform(const Call& call) {
  const double points[] = {0, point_a, -point_a, point_b, -point_b};
  double along[tile_input][3] = {};
  for (int i = 0; i < tile_input - 1; ++i) {
    double scale = 1;
    for (int other = 0; other < tile_input - 1; ++other)
      if (other != i) scale /= points[i] - points[other];
    for (double& factor : along[i]) factor = std::exchange(scale, scale * points[i]);
  }
  along[tile_input - 1][2] = 1;

  std::vector<float> factors;
  for (const auto& across : along)
    for (const auto& down : along)
      for (const double h : down)
        for (const double w : across) factors.push_back(static_cast<float>(h * w));
  return call.constant(factors, {tile_points, 3, 3});
}

int64_t tiles_along(const WindowAxis& axis) { return divide_up(axis.output, tile_output); }

class Winograd {
 public:
  Winograd(const Call& call, const Value& x, const Value& kernels, const Window& window,
           int64_t outputs)
      : down_(window.axes[1]),
        across_(window.axes[2]),
        inputs_(x.dim(-1)),
        outputs_(outputs),
        kernel_size_(kernels.dim(1)),
        pitch_(point_pitch(inputs_, outputs)),
        grid_(call.threads(), 1, x.dim(0) * tiles_along(down_) * tiles_along(across_), outputs,
              tile_points * inputs_, gemm::column_grain) {}

  /// The room of the last two tiles serves one that is convolved directly.
  Shape scratch_shape() const { return {grid_.cells(), held_tiles() + 2, tile_points + 1, pitch_}; }

  Shape peak_rows_shape() const { return {grid_.cells(), BandPeaks::room_for(across_)}; }

  /// `taps` are the weights as packed for each tap, and `kernels` as packed for each point.
  void operator()(const Run& run, const float* x, const float* gains, const float* kernels,
                  const float* taps, const float* zeros, float* y, float* scratch,
                  float* peak_rows) const {
    run.parallel_for(grid_.cells(), Grid::cell_cost, [&](int64_t first, int64_t last) {
      for (int64_t cell = first; cell < last; ++cell) {
        float* own = scratch + (cell * (held_tiles() + 2) * tile_size());
        BandPeaks peaks(run.isa(), {x, gains, down_, across_, inputs_},
                        peak_rows + (cell * BandPeaks::room_for(across_)));
        const Range channels = grid_.columns(cell);
        const int64_t groups = divide_up(grid_.rows(cell).size(), group_size);
        for (int64_t part = 0; part < groups; ++part) {
          const Range tiles = grid_.rows(cell).part(part, groups);
          TileGroup<group_size> group(spectra(), own);
          for (int64_t index = tiles.first; index < tiles.last; ++index) {
            const Tile tile = tile_at(run, index, x, zeros, y);
            peaks.move_to(tile.image, tile.top);
            if (peaks.is_even(tile.left, tile.target.rows, tile.target.columns)) {
              transform_input(run.isa(), tile.pixels, inputs_, {group.add(tile.target), pitch_});
            } else {
              convolve_directly(run, tile, taps, own + (held_tiles() * tile_size()), channels);
            }
          }
          group.finish(run, kernels, channels, [&](float* spectrum, const TileTarget& target) {
            transform_output(run.isa(), {spectrum, pitch_}, channels, target);
          });
        }
      }
    });
  }

 private:
  static constexpr int64_t group_size = 30;

  struct Tile {
    const float* pixels[tile_points];
    int64_t image, top, left;  ///< Its first output pixel.
    TileTarget target;
  };

  int64_t held_tiles() const { return std::min(group_size, grid_.rows(0).size()); }
  Spectra spectra() const { return {tile_points, pitch_, inputs_, outputs_, kernel_size_}; }
  int64_t tile_size() const { return spectra().tile_size(); }

  Tile tile_at(const Run& run, int64_t index, const float* x, const float* zeros, float* y) const {
    const int64_t band = index / tiles_along(across_);
    const int64_t image = band / tiles_along(down_);
    const int64_t top = band % tiles_along(down_) * tile_output;
    const int64_t left = index % tiles_along(across_) * tile_output;
    Tile tile;
    tile.image = image;
    tile.top = top;
    tile.left = left;
    const Range columns{std::clamp<int64_t>(-across_.start(left), 0, tile_input),
                        std::min<int64_t>(across_.input - across_.start(left), tile_input)};
    for (int i = 0; i < tile_input; ++i) {
      const float** pixels = tile.pixels + (i * tile_input);
      const int64_t row = down_.start(top) + i;
      const int64_t first = (((image * down_.input) + row) * across_.input) + across_.start(left);
      const bool is_inside = row >= 0 && row < down_.input;
      if (is_inside && columns.size() == tile_input)
        for (int j = 0; j < tile_input; ++j) pixels[j] = x + ((first + j) * inputs_);
      else
        for (int j = 0; j < tile_input; ++j)
          pixels[j] = is_inside && j >= columns.first && j < columns.last
                          ? x + ((first + j) * inputs_)
                          : zeros;
    }
    const int64_t row_pitch = across_.output * outputs_;
    tile.target = {y,
                   (((image * down_.output) + top) * row_pitch) + (left * outputs_),
                   std::min<int64_t>(tile_output, down_.output - top),
                   std::min<int64_t>(tile_output, across_.output - left),
                   row_pitch,
                   outputs_,
                   run.epilogue()};
    return tile;
  }

  /// With the pixels in one run, each tap is one product from its own place in it. The outputs then
  /// lie in rows of `tile_input`, whose last two are of no use.
  void convolve_directly(const Run& run, const Tile& tile, const float* taps, float* pixels,
                         Range channels) const {
    float* outputs = pixels + tile_size();
    for (int i = 0; i < tile_points; ++i)
      std::copy_n(tile.pixels[i], inputs_, pixels + (i * pitch_));
    for (int tap = 0; tap < 9; ++tap) {
      const gemm::Product<float> product{
          .m = ((tile.target.rows - 1) * tile_input) + tile.target.columns,
          .n = outputs_,
          .k = inputs_,
          .a = pixels + ((((tap / 3) * tile_input) + (tap % 3)) * pitch_),
          .a_stride = pitch_,
          .b = taps + (tap * kernel_size_),
          .c = outputs,
          .c_stride = pitch_,
          .accumulate = tap > 0};
      gemm::multiply(run.isa(), product, channels.first, channels.last);
    }
    store_output(run.isa(), {outputs, pitch_}, channels, tile.target);
    activate_tile(run, tile.target, channels);
  }

  WindowAxis down_, across_;
  int64_t inputs_, outputs_, kernel_size_, pitch_;
  Grid grid_;
};

}  // namespace

bool winograd_pays(const Value& x, const Value& weights, const Window& window) {
  if (window.rank != 2 || x.dtype() != DType::float32) return false;
  double pixels = x.dim(0);
  double tiles = x.dim(0);
  for (const WindowAxis& axis : window.spatial()) {
    if (axis.kernel != 3 || axis.stride != 1 || axis.dilation != 1) return false;
    pixels *= axis.output;
    tiles *= tiles_along(axis);
  }
  const double inputs = weights.dim(-2);
  const double outputs = weights.dim(-1);
  return pays({.pixels = pixels,
               .taps = 9,
               .tiles = tiles,
               .points = tile_points,
               .depth = inputs,
               .transforms = 300 * (inputs + outputs)},
              weights);
}

OPDOCK_PREPARING Value winograd(const Call& call, const Value& x, const Value& weights,
                                const Window& window) {
  const int64_t outputs = weights.dim(-1);
  const Value y =
      call.allocate(DType::float32, window.image_shape(x.dim(0), &WindowAxis::output, outputs));
  const Value taps = gemm::pack(call, weights);
  // Packing only moves elements, so the transform may follow it.
  const Value kernels = gemm::contract(call, kernel_transform(call), taps, 2);
  const Winograd task(call, x, kernels, window, outputs);
  call.run(
      {x, channel_gains(call, weights), kernels, taps, call.constant(0.0F).broadcast({x.dim(-1)})},
      {y, call.allocate(DType::float32, task.scratch_shape()),
       call.allocate(DType::float32, task.peak_rows_shape())},
      task, OD_TAKES_EPILOGUE);
  return y;
}

}  // namespace opdock::conv
