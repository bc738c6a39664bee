#include "engine/weight.hpp"

#include <mutex>

#include "tensor/sweeps.hpp"

namespace opdock::detail {
namespace {

/// The elements [first, first + length) of each `pitch` elements of a tensor.
struct Band {
  int64_t first, length, pitch;
};

/// Nothing if a view of a tensor with `size` elements is not one.
std::optional<Band> band_of(const View& view, int64_t size) {
  std::vector<Sweep> sweeps =
      merged_sweeps(view.shape, memory_order(view.strides), {&view.strides});
  Band band{view.offset / size_of(view.dtype), 1, size};
  if (!sweeps.empty() && sweeps.back().strides[0] == 1)
    band.length = take_innermost(sweeps, 1).size;
  if (!sweeps.empty()) band.pitch = sweeps[0].strides[0];
  if (sweeps.size() > 1 || turns_of(sweeps) * band.pitch != size) return {};
  return band;
}

/// Whether the bands hold each element of their tensor.
bool fill_tensor(std::vector<Band> bands) {
  std::ranges::sort(bands, {}, &Band::first);
  int64_t reached = 0;
  for (const Band& band : bands) {
    if (band.first != reached || band.pitch != bands[0].pitch) return false;
    reached += band.length;
  }
  return !bands.empty() && reached == bands[0].pitch;
}

/// Whether the view shows no element twice.
bool is_one_to_one(const View& view) {
  const Dims order = memory_order(view.strides);
  int64_t reach = 0;
  for (size_t k = order.size(); k-- > 0;) {
    const int64_t stride = std::abs(view.strides[order[k]]);
    if (view.shape[order[k]] > 1 && stride <= reach) return false;
    reach += (view.shape[order[k]] - 1) * stride;
  }
  return true;
}

bool may_overlap(const View& a, const View& b) {
  const Extent first = extent_of(a.dtype, a.shape, a.strides);
  const Extent second = extent_of(b.dtype, b.shape, b.strides);
  return a.offset + first.low < b.offset + second.high &&
         b.offset + second.low < a.offset + first.high;
}

}  // namespace

bool Weight::suits(const Tensor& tensor) {
  constexpr int64_t least_bytes = 16 << 10;
  return tensor.size() * size_of(tensor.dtype()) >= least_bytes && tensor.is_contiguous() &&
         reinterpret_cast<uintptr_t>(tensor.data()) % sizeof(double) == 0;
}

Weight::Weight(Tensor saved)
    : dtype(saved.dtype()),
      shape(saved.shape()),
      saved_(std::make_shared<const Tensor>(std::move(saved))),
      lent_(saved_) {}

std::shared_ptr<const Tensor> Weight::elements() {
  std::unique_lock lock(mutex_);
  if (std::shared_ptr<const Tensor> lent = lent_.lock()) return lent;
  const std::shared_ptr<const Packing> packing = packing_;
  lock.unlock();
  auto unpacked = std::make_shared<const Tensor>(Tensor::empty(dtype, shape));
  auto* const packed = static_cast<std::byte*>(const_cast<void*>(packing->elements.get()));
  for (const auto& [from, to] : packing->copies)
    tensor_over(from, static_cast<std::byte*>(unpacked->data()), nullptr)
        .copy_from(tensor_over(to, packed, nullptr));
  const std::scoped_lock publishing(mutex_);
  if (std::shared_ptr<const Tensor> lent = lent_.lock())
    return lent;  // Another thread was quicker.
  lent_ = unpacked;
  return unpacked;
}

void Weight::replace_by(const Buffer& packed, std::span<const Step> steps, int source) {
  std::vector<std::pair<View, View>> copies;
  std::vector<Band> bands;
  for (const Step& step : steps) {
    const View& write = step.writes[0];
    const auto is_spoilt = [&](const auto& copy) { return may_overlap(copy.second, write); };
    if (step.kind != Step::Kind::map || std::ranges::any_of(copies, is_spoilt)) return;
    if (!step.chain.empty() || step.reads[0].buffer != source) continue;
    const std::optional<Band> band = band_of(step.reads[0], size_of_shape(shape));
    if (!band || write.dtype != dtype || !is_one_to_one(write)) return;
    bands.push_back(*band);
    copies.emplace_back(step.reads[0], write);
  }
  if (!fill_tensor(std::move(bands))) return;
  // What they replace is destroyed after the lock.
  auto packing = std::make_shared<const Packing>(Packing{packed.owner, std::move(copies)});
  std::shared_ptr<const Tensor> none;
  const std::scoped_lock lock(mutex_);
  packing_.swap(packing);
  saved_.swap(none);
}

}  // namespace opdock::detail
