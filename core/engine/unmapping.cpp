// Showing a factory the inputs of the map that made a value.
#include "engine/builder.hpp"
#include "tensor/sweeps.hpp"

namespace opdock::detail {
namespace {

/// Follows a view of a map's result back to the map's reads.
class Tracer {
 public:
  Tracer(const Making& making, const View& value) : width_(size_of(value.dtype)) {
    std::vector<const Dims*> strides;
    for (const View& read : making.reads) {
      strides.push_back(&read.strides);
      traced_.push_back({read.buffer, read.offset, read.dtype, {}, {}});
    }
    strides.push_back(&making.result.strides);
    sweeps_ = merged_sweeps(making.result.shape, memory_order(making.result.strides), strides);
    strides_.resize(traced_.size());
    int64_t offset = value.offset / width_;
    for (const Sweep& sweep : sweeps_) {
      const int64_t start = reached_.emplace_back(offset / sweep.strides.back());
      offset %= sweep.strides.back();
      for (size_t k = 0; k < traced_.size(); ++k)
        traced_[k].offset += start * sweep.strides[k] * size_of(traced_[k].dtype);
    }
  }

  /// Adds the view's next axis, as one for each sweep that it crosses. False if it crosses one
  /// unevenly.
  bool add_axis(int64_t size, int64_t stride) {
    if (stride == 0) return append(size, nullptr, 0), true;
    const auto sweep = std::ranges::find_if(
        sweeps_, [&](const Sweep& each) { return each.strides.back() <= stride; });
    if (sweep == sweeps_.end() || stride % sweep->strides.back() != 0) return false;
    const int64_t step = stride / sweep->strides.back();
    int64_t inner = size;
    if ((size - 1) * step >= sweep->size) {
      inner = sweep->size / step;
      if (inner * step != sweep->size || size % inner != 0 ||
          !add_axis(size / inner, stride * inner))
        return false;
    }
    append(inner, &*sweep, step);
    return (reached_[sweep - sweeps_.begin()] += (inner - 1) * step) < sweep->size;
  }

  std::vector<View> views() {
    if (shape_.size() > OD_MAX_RANK) return {};
    for (size_t k = 0; k < traced_.size(); ++k) {
      traced_[k].shape = shape_;
      traced_[k].strides = strides_[k];
    }
    return std::move(traced_);
  }

 private:
  void append(int64_t size, const Sweep* sweep, int64_t step) {
    shape_.push_back(size);
    for (size_t k = 0; k < strides_.size(); ++k)
      strides_[k].push_back(sweep != nullptr ? sweep->strides[k] * step : 0);
  }

  int64_t width_;
  std::vector<Sweep> sweeps_;  ///< Over the result, whose stride is the last of each.
  Shape reached_;              ///< The furthest turn of each that the view shows.
  std::vector<View> traced_;
  Shape shape_;
  std::vector<Shape> strides_;
};

}  // namespace

void Builder::note_making(uint32_t formula, const View& result, std::vector<View> reads) {
  for (const View& read : reads) work_.buffers[read.buffer].is_source = true;
  work_.buffers[result.buffer].making = std::make_shared<Making>(formula, result, std::move(reads));
}

std::vector<View> Builder::unmap(const View& value, uint32_t formula) const {
  const std::shared_ptr<const Making>& making = work_.buffers[value.buffer].making;
  if (!making || making->formula != formula || making->result.dtype != value.dtype ||
      value.size() == 0)
    return {};
  Tracer tracer(*making, value);
  for (size_t axis = 0; axis < value.shape.size(); ++axis)
    if (!tracer.add_axis(value.shape[axis], value.strides[axis])) return {};
  return tracer.views();
}

}  // namespace opdock::detail
