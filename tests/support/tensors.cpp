// Making and comparing tensors.
#include <array>
#include <cmath>
#include <cstring>
#include <numeric>
#include <opdock/message.hpp>
#include <random>

#include "support/support.hpp"

namespace opdock::test {
namespace {

/// Elements whose bits differ pass only if they are floats that `alike` accepts.
template <class Alike>
Verdict compare(const Tensor& got, const Tensor& want, Alike alike) {
  if (got.dtype() != want.dtype() || got.shape() != want.shape()) {
    return failed(fmt::format("got {}, want {}", detail::to_text(got.dtype(), got.shape()),
                              detail::to_text(want.dtype(), want.shape())));
  }
  const Tensor dense_got = got.contiguous();
  const Tensor dense_want = want.contiguous();
  const auto* a = static_cast<const char*>(dense_got.data());
  const auto* b = static_cast<const char*>(dense_want.data());
  const int64_t width = size_of(got.dtype());
  if (got.size() == 0 || std::memcmp(a, b, got.size() * width) == 0) return passed();

  const auto x = got.to_vector<double>();
  const auto y = want.to_vector<double>();
  for (int64_t i = 0; i < got.size(); ++i) {
    if (std::memcmp(a + (i * width), b + (i * width), width) == 0) continue;
    if (is_float(got.dtype()) && ((std::isnan(x[i]) && std::isnan(y[i])) || alike(x[i], y[i])))
      continue;
    return failed(fmt::format("element {} of {}: got {}, want {}", i, got.size(), x[i], y[i]));
  }
  return passed();
}

}  // namespace

Verdict close(const Tensor& got, const Tensor& want, double rtol, double atol) {
  return compare(got, want, [=](double x, double y) {
    return std::isfinite(y) && std::abs(x - y) <= atol + (rtol * std::abs(y));
  });
}

Verdict identical(const Tensor& got, const Tensor& want) {
  return compare(got, want, [](double, double) { return false; });
}

Tensor random_tensor(DType dtype, const Shape& shape, uint64_t seed, double low, double high) {
  const Tensor values = Tensor::empty(DType::float64, shape);
  std::mt19937_64 engine(seed);
  std::generate_n(values.data<double>(), values.size(), [&] {
    return low + ((high - low) * std::ldexp(static_cast<double>(engine() >> 11), -53));
  });
  return values.astype(dtype);
}

Tensor with_layout(const Tensor& x, Layout layout) {
  if (layout == Layout::row_major || x.size() == 0) return x.clone();
  Shape room = x.shape();
  Shape flipped_axes(x.rank());
  std::iota(flipped_axes.rbegin(), flipped_axes.rend(), 0);

  Tensor copy;
  if (layout == Layout::column_major) {
    std::reverse(room.begin(), room.end());
    copy = Tensor::empty(x.dtype(), room).permute(flipped_axes);
  } else if (layout == Layout::reversed) {
    copy = Tensor::empty(x.dtype(), room);
    for (const int64_t axis : flipped_axes) copy = copy.slice(axis, room[axis] - 1, room[axis], -1);
  } else {
    // Gaps along the last two axes, holding a value that would show in a result.
    const int64_t first_gapped = std::max<int64_t>(x.rank() - 2, 0);
    for (int64_t axis = first_gapped; axis < x.rank(); ++axis) room[axis] = (2 * room[axis]) + 1;
    copy = Tensor::empty(x.dtype(), room);
    copy.copy_from(Tensor::scalar(101));
    for (int64_t axis = first_gapped; axis < x.rank(); ++axis)
      copy = copy.slice(axis, 1, x.dim(axis), 2);
  }
  copy.copy_from(x);
  return copy;
}

void for_each_layout(const std::function<void(Layout)>& body) {
  constexpr std::array names{"row-major", "column-major", "sliced", "reversed"};
  for (size_t index = 0; index < names.size(); ++index) {
    BOOST_TEST_CONTEXT("with " << names[index] << " inputs") { body(static_cast<Layout>(index)); }
  }
}

}  // namespace opdock::test
