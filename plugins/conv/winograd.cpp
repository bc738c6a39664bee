#include "conv/winograd.hpp"

#include "common/epilogue.hpp"
#include "common/gemm.hpp"
#include "conv/algorithms.hpp"

namespace opdock::conv {
namespace {

/// [36, 3, 3]: what each tap of a kernel adds to each point. Points go down, then across.
Value kernel_transform(const Call& call) {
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

/// Each thread takes its tiles through all three stages in groups that stay in cache.
class Winograd {
 public:
  Winograd(const Call& call, const Value& x, const Value& kernels, const Window& window,
           int64_t outputs)
      : down_(window.axes[1]),
        across_(window.axes[2]),
        inputs_(x.dim(-1)),
        outputs_(outputs),
        kernel_size_(kernels.dim(1)),
        // An odd number of cache lines spreads the points over the cache's sets.
        pitch_((divide_up(std::max(inputs_, outputs_), 16) | 1) * 16),
        grid_(call.threads(), 1, x.dim(0) * tiles_along(down_) * tiles_along(across_), outputs,
              tile_points * inputs_, gemm::column_grain) {}

  /// Each product overwrites the point before its own, so a tile needs room for one point more.
  Shape scratch_shape() const {
    return {grid_.cells(), std::min(group_size, grid_.rows(0).size()), tile_points + 1, pitch_};
  }

  void operator()(const Run& run, const float* x, const float* kernels, const float* zeros,
                  float* y, float* scratch) const {
    run.parallel_for(grid_.cells(), Grid::cell_cost, [&](int64_t first, int64_t last) {
      for (int64_t cell = first; cell < last; ++cell) {
        float* own = scratch + (cell * std::min(group_size, grid_.rows(0).size()) * tile_size());
        const int64_t groups = divide_up(grid_.rows(cell).size(), group_size);
        for (int64_t group = 0; group < groups; ++group) {
          const Range tiles = grid_.rows(cell).part(group, groups);
          for (int64_t i = 0; i < tiles.size(); ++i)
            read_tile(run, tiles.first + i, x, zeros, {own + (i * tile_size()) + pitch_, pitch_});
          multiply(run, tiles.size(), kernels, own, grid_.columns(cell));
          for (int64_t i = 0; i < tiles.size(); ++i)
            write_tile(run, tiles.first + i, {own + (i * tile_size()), pitch_}, grid_.columns(cell),
                       y);
        }
      }
    });
  }

 private:
  static constexpr int64_t group_size = 30;

  /// A tile's first output pixel.
  struct Corner {
    int64_t image, row, column;
  };

  int64_t tile_size() const { return (tile_points + 1) * pitch_; }

  Corner corner_of(int64_t tile) const {
    const int64_t band = tile / tiles_along(across_);
    return {band / tiles_along(down_), band % tiles_along(down_) * tile_output,
            tile % tiles_along(across_) * tile_output};
  }

  void read_tile(const Run& run, int64_t tile, const float* x, const float* zeros,
                 Spectrum spectrum) const {
    const Corner corner = corner_of(tile);
    const float* pixels[tile_points];
    for (int i = 0; i < tile_input; ++i)
      for (int j = 0; j < tile_input; ++j) {
        const int64_t row = down_.start(corner.row) + i;
        const int64_t column = across_.start(corner.column) + j;
        const bool inside = row >= 0 && row < down_.input && column >= 0 && column < across_.input;
        const int64_t pixel = (((corner.image * down_.input) + row) * across_.input) + column;
        pixels[(i * tile_input) + j] = inside ? x + (pixel * inputs_) : zeros;
      }
    transform_input(run.isa(), pixels, inputs_, spectrum);
  }

  void multiply(const Run& run, int64_t tiles, const float* kernels, float* spectra,
                Range columns) const {
    for (int64_t point = 0; point < tile_points; ++point) {
      const gemm::Product<float> product{
          .m = tiles,
          .n = outputs_,
          .k = inputs_,
          .a = spectra + ((point + 1) * pitch_),
          .a_stride = tile_size(),
          .b = kernels + (point * kernel_size_),
          .c = spectra + (point * pitch_),
          .c_stride = tile_size(),
          .next = kernels + ((point + 1) % tile_points * kernel_size_)};
      gemm::multiply(run.isa(), product, columns.first, columns.last);
    }
  }

  void write_tile(const Run& run, int64_t tile, Spectrum spectrum, Range channels, float* y) const {
    const Corner corner = corner_of(tile);
    const int64_t row_pitch = across_.output * outputs_;
    const TileTarget target{
        y,
        (((corner.image * down_.output) + corner.row) * row_pitch) + (corner.column * outputs_),
        std::min<int64_t>(tile_output, down_.output - corner.row),
        std::min<int64_t>(tile_output, across_.output - corner.column),
        row_pitch,
        outputs_,
        run.epilogue()};
    transform_output(run.isa(), spectrum, channels, target);
    for (int64_t row = 0; row < target.rows; ++row)
      activate(run, y + target.position + (row * row_pitch) + channels.first, target.columns,
               channels.size(), outputs_);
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
  // The transformed kernels are four times as large, which is too much memory for the widest.
  constexpr double max_bytes = 12 << 20;
  const double size = tile_points * inputs * outputs;
  if (std::min(inputs, outputs) < 32 || size * sizeof(float) > max_bytes) return false;
  // In multiplications: the products, fetching the kernels, and the tiles' transforms.
  const double cost = (size * (tiles + 8)) + (300 * tiles * (inputs + outputs));
  return cost < 0.8 * pixels * 9 * inputs * outputs;
}

Value winograd(const Call& call, const Value& x, const Value& weights, const Window& window) {
  const int64_t outputs = weights.dim(-1);
  const Value y =
      call.allocate(DType::float32, window.image_shape(x.dim(0), &WindowAxis::output, outputs));
  // Packing only moves elements, so the transform may follow it.
  const Value kernels = gemm::contract(call, kernel_transform(call), gemm::pack(call, weights), 2);
  const Winograd task(call, x, kernels, window, outputs);
  call.run({x, kernels, call.constant(0.0F).broadcast({x.dim(-1)})},
           {y, call.allocate(DType::float32, task.scratch_shape())}, task, OD_TAKES_EPILOGUE);
  return y;
}

}  // namespace opdock::conv
