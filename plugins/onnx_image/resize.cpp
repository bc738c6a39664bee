// ONNX's resizing, as tables of taps for the standard `resample`; and the plugin itself.
#include "common/formulas/cubic.hpp"
#include "onnx_image.hpp"

namespace opdock::onnx {
namespace {

enum class Coordinates : int64_t {
  half_pixel,
  half_pixel_symmetric,
  pytorch_half_pixel,
  align_corners,
  asymmetric,
  tf_half_pixel_for_nn,
  tf_crop_and_resize
};

enum class Rounding : int64_t { prefer_floor, prefer_ceil, floor, ceil };

/// Where each position of the result lies in the input, along one axis.
struct Mapping {
  /// A scale is a float32, and so is a quotient by it: 3 / 0.6 must not fall short of 5.
  double shrunk(double position) const {
    return is_ratio != 0 ? position * double(from) / double(to) : float(position / scale);
  }

  double operator()(int64_t index) const {
    using enum Coordinates;
    const auto position = double(index);
    const auto last = double(from - 1);
    const double unrounded = is_ratio != 0 ? double(to) : scale * double(from);
    switch (coordinates) {
      case asymmetric: return shrunk(position);
      case tf_half_pixel_for_nn: return shrunk(position + 0.5);
      case pytorch_half_pixel: return to > 1 ? shrunk(position + 0.5) - 0.5 : 0;
      case half_pixel_symmetric:
        return (double(from) / 2 * (1 - (double(to) / float(unrounded)))) + shrunk(position + 0.5) -
               0.5;
      case align_corners: return to > 1 ? position * last / (float(unrounded) - 1) : 0;
      case tf_crop_and_resize:
        return float(to > 1 ? (start * last) + (position * (end - start) * last / double(to - 1))
                            : (start + end) / 2 * last);
      default: return shrunk(position + 0.5) - 0.5;
    }
  }

  /// Whether each position lies within the input.
  void block(Stretch stretch, bool* out) const {
    for (int64_t i = 0; i < stretch.size; ++i) {
      const double position = (*this)(stretch.first + i);
      out[i] = position >= 0 && position <= double(from - 1);
    }
  }

  bool is_identity() const { return from == to && scale == 1 && start == 0 && end == 1; }

  Coordinates coordinates;
  int64_t from, to;
  double scale;
  int64_t is_ratio;  ///< The scale is exactly to/from.
  double start = 0, end = 1;
};

/// Fills the tables of sources and weights.
struct Taps {
  int64_t count() const {
    if (kind == Interpolation::nearest) return 1;
    return checked_product(2, convert<int64_t>(std::ceil(radius() / narrowing)));
  }

  void operator()(const Run& /*run*/, int64_t* sources, double* weights) const {
    const int64_t taps = count();
    const auto last = double(mapping.from - 1);
    for (int64_t index = 0; index < mapping.to; ++index, sources += taps, weights += taps) {
      const double position = mapping(index);
      const double first =
          taps == 1 ? nearest(position) : std::floor(position) + 1 - (double(taps) / 2);
      double total = 0;
      for (int64_t tap = 0; tap < taps; ++tap) {
        const double source = first + double(tap);
        const bool is_dropped = excludes_outside != 0 && (source < 0 || source > last);
        sources[tap] = std::clamp<int64_t>(convert<int64_t>(source), 0, mapping.from - 1);
        total += weights[tap] = is_dropped ? 0 : weight(std::abs(source - position) * narrowing);
      }
      for (int64_t tap = 0; tap < taps && total != 0; ++tap) weights[tap] /= total;
    }
  }

  double radius() const { return kind == Interpolation::cubic ? 2 : 1; }

  double weight(double distance) const {
    if (!(distance < radius())) return 0;
    return kind == Interpolation::cubic ? keys_cubic(distance, cubic_coefficient) : 1 - distance;
  }

  double nearest(double position) const {
    switch (rounding) {
      case Rounding::prefer_floor: return std::ceil(position - 0.5);
      case Rounding::prefer_ceil: return std::floor(position + 0.5);
      case Rounding::floor: return std::floor(position);
      default: return std::ceil(position);
    }
  }

  Mapping mapping;
  Interpolation kind;
  Rounding rounding = Rounding::floor;
  int64_t excludes_outside = 0;
  double cubic_coefficient = 0;
  double narrowing = 1;  ///< Below 1, the kernel spans more pixels, which prevents aliasing.
};

OPDOCK_PREPARING Mapping by_scale(Coordinates coordinates, int64_t from, double scale) {
  const float size = float(scale) * float(from);
  require(scale > 0 && size < 0x1p62F, "cannot scale an axis by {}", scale);
  return {coordinates, from, scale == 1 ? from : int64_t(size), scale, 0};
}

/// `taps[k]` is for `axes[k]`.
OPDOCK_PREPARING Value resized(const Value& x, const Shape& axes, const std::vector<Taps>& taps) {
  const Call call(x.call());
  const bool interpolates = !taps.empty() && taps[0].kind != Interpolation::nearest;
  const bool is_wide = !is_float(x.dtype()) && size_of(x.dtype()) >= 4;
  Value y = interpolates && is_wide ? x.as(DType::float64) : x;
  // Shrinking goes first. Growing goes from the last axis, whose pass has the shortest inner loop.
  for (const bool shrinks : {true, false})
    for (size_t turn = 0; turn < axes.size(); ++turn) {
      const size_t k = shrinks ? turn : axes.size() - 1 - turn;
      const Mapping& mapping = taps[k].mapping;
      if (mapping.is_identity() || shrinks != (mapping.to < mapping.from)) continue;
      require(mapping.from > 0 || mapping.to == 0, "axis {} is empty, and so cannot grow", axes[k]);
      const Shape table{mapping.to, mapping.to > 0 ? taps[k].count() : 1};
      const Value sources = call.allocate(DType::int64, table);
      const Value weights = call.allocate(DType::float64, table);
      call.run({}, {sources, weights}, taps[k]);
      y = call.invoke("resample", {y, sources, weights}, {.iargs = {axes[k]}});
    }
  const bool rounds = is_float(y.dtype()) && !is_float(x.dtype());
  return (rounds ? call.invoke("transform_strict/rint", y) : y).as(x.dtype());
}

OPDOCK_PREPARING std::vector<double> read_reals(const Value& input, size_t count,
                                                const char* role) {
  return expect_shape(input, {int64_t(count)}, role).read<double>();
}

/// Also Resize of opset 10.
OPDOCK_PREPARING Value upsampled(const Call& call, const std::vector<double>& scales) {
  const Value x = call.input(0);
  require(std::ssize(scales) == x.rank(), "needs {} scales, but got {}", x.rank(), scales.size());
  std::vector<Taps> taps;
  taps.reserve(x.rank());
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    taps.push_back({by_scale(Coordinates::asymmetric, x.dim(axis), scales[axis]),
                    interpolation(call), scales[axis] < 1 ? Rounding::ceil : Rounding::floor});
  return resized(x, counting(0, x.rank()), taps);
}

OPDOCK_PREPARING Value upsample(const Call& call) {
  if (call.input_count() > 1)
    return upsampled(call, read_reals(call.input(1), call.input(0).rank(), "the scales"));
  if (!call.has_attribute("height_scale"))
    return upsampled(call, call.attribute<std::vector<double>>("scales"));
  return upsampled(call, {1, 1, real(call, "height_scale"), real(call, "width_scale")});
}

OPDOCK_PREPARING std::vector<Mapping> mappings_for(const Call& call, const Shape& axes,
                                                   Coordinates coordinates) {
  const Value x = call.input(0);
  require(filled_input(call, 2).has_value() != filled_input(call, 3).has_value(),
          "needs either scales or sizes");
  std::vector<Mapping> mappings;
  if (filled_input(call, 2)) {
    for (const double scale : read_reals(call.input(2), axes.size(), "the scales"))
      mappings.push_back(by_scale(coordinates, x.dim(axes[mappings.size()]), scale));
    return mappings;
  }
  for (const int64_t size :
       read_shape(expect_shape(call.input(3), {std::ssize(axes)}, "the sizes"))) {
    const int64_t from = x.dim(axes[mappings.size()]);
    mappings.push_back({coordinates, from, size, from > 0 ? double(size) / double(from) : 1, 1});
  }
  enum { stretch, not_larger, not_smaller };
  const int64_t policy =
      choice(call, "keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  if (policy == stretch) return mappings;
  const auto [least, greatest] = std::ranges::minmax(mappings, {}, &Mapping::scale);
  const double scale = (policy == not_larger ? least : greatest).scale;
  for (Mapping& each : mappings)
    each = {coordinates, each.from, convert<int64_t>(std::round(scale * double(each.from))), scale,
            0};
  return mappings;
}

OPDOCK_PREPARING Value resize(const Call& call) {
  if (is_before(call, 11)) return upsample(call);
  const Value x = call.input(0);
  const auto given_axes = call.attribute<Shape>("axes");
  const Shape axes =
      given_axes.empty() ? counting(0, x.rank()) : distinct_axes(given_axes, x.rank());
  const auto coordinates = Coordinates(
      choice(call, "coordinate_transformation_mode",
             {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
              "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"}));
  const auto rounding = Rounding(
      choice(call, "nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}));
  const bool crops = coordinates == Coordinates::tf_crop_and_resize;
  std::vector<Taps> taps;
  for (const Mapping& mapping : mappings_for(call, axes, coordinates))
    taps.push_back({mapping, interpolation(call), rounding, integer(call, "exclude_outside"),
                    real(call, "cubic_coeff_a"),
                    flag(call, "antialias") ? std::min(mapping.scale, 1.0) : 1});
  if (!crops) return resized(x, axes, taps);

  const std::vector<double> region = read_reals(call.input(1), 2 * axes.size(), "the region");
  for (size_t k = 0; k < axes.size(); ++k) {
    taps[k].mapping.start = region[k];
    taps[k].mapping.end = region[axes.size() + k];
  }
  Value y = resized(x, axes, taps);
  for (size_t k = 0; k < axes.size(); ++k) {
    if (taps[k].mapping.is_identity()) continue;
    const Value is_inside = generate<bool()>(call, taps[k].mapping, {y.dim(axes[k])});
    y = call.invoke("select", {placed_at(is_inside, axes[k], y.rank()).broadcast(y.shape()), y,
                               number_like(y, real(call, "extrapolation_value"))});
  }
  return y;
}

}  // namespace

OPDOCK_PREPARING void add_resizing(Ops& ops) {
  add(ops, "Resize", "x, roi?, scales?, sizes?", resize,
      "x sampled at other sizes; in opset 10, as Upsample.")
      .attribute("mode", "nearest")
      .attribute("coordinate_transformation_mode", "half_pixel")
      .attribute("nearest_mode", "round_prefer_floor")
      .attribute("cubic_coeff_a", -0.75)
      .attribute("exclude_outside", 0)
      .attribute("extrapolation_value", 0.0)
      .attribute("antialias", 0)
      .attribute("keep_aspect_ratio_policy", "stretch")
      .attribute("axes", Shape{})
      .uses("resample", "transform_strict/rint", "select")
      .sample("float32[2,3,5,7] float32[4]=1,1,2,0.6 --absent=1 --attr=mode=cubic");
  add(ops, "Upsample", "x, scales?", upsample, "x sampled at larger sizes.")
      .attribute("mode", "nearest")
      .optional_attribute<double>("height_scale")
      .optional_attribute<double>("width_scale")
      .optional_attribute<std::vector<double>>("scales")
      .uses("resample", "transform_strict/rint")
      .sample("float32[2,3,5,7] float32[4]=1,1,2,3");
}

}  // namespace opdock::onnx

OPDOCK_PLUGIN("onnx_image", "1.0", ops) {
  opdock::onnx::add_resizing(ops);
  opdock::onnx::add_warping(ops);
  opdock::onnx::add_regions(ops);
  opdock::onnx::add_suppression(ops);
}
