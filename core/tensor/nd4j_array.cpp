#include "tensor/nd4j_array.hpp"

#include <bit>
#include <cstring>
#include <opdock/message.hpp>

namespace opdock::detail {
namespace {

constexpr int64_t empty_flag = 8;

template <class Word>
void transform_words(const void* from, void* to, int64_t count, auto change) {
  for (int64_t i = 0; i < count; ++i) {
    Word word;
    std::memcpy(&word, static_cast<const std::byte*>(from) + (i * sizeof word), sizeof word);
    static_cast<Word*>(to)[i] = change(word);
  }
}

}  // namespace

Nd4jLayout::Nd4jLayout(std::span<const int64_t> shape_info, int64_t available) {
  ensure(!shape_info.empty(), "the array has no shape info");
  const int64_t rank = shape_info[0];
  ensure(rank >= 0 && rank <= OD_MAX_RANK, "the array has rank {}, but the limit is {}", rank,
         int{OD_MAX_RANK});
  ensure(std::ssize(shape_info) >= (2 * rank) + 4,
         "the shape info of an array of rank {} has {} entries, not {}", rank, shape_info.size(),
         (2 * rank) + 4);
  shape_.assign(&shape_info[1], &shape_info[1 + rank]);
  strides_.assign(&shape_info[1 + rank], &shape_info[1 + (2 * rank)]);

  int64_t size = 1;
  for (const int64_t dim : shape_)
    ensure(dim >= 0 && !__builtin_mul_overflow(size, std::max<int64_t>(dim, 1), &size),
           "the array has the impossible shape {}", shape_);
  if (std::ranges::count(shape_, 0) > 0) return;
  if ((shape_info[1 + (2 * rank)] & empty_flag) != 0) {
    shape_ = {0};
    return;
  }

  // This also stops strides that repeat elements from making a huge array out of a tiny file.
  ensure(size <= available, "an array of shape {} needs {} elements, but only {} are present",
         shape_, size, available);
  extent_ = 1;
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (shape_[axis] == 1) {
      strides_[axis] = 0;
      continue;
    }
    ensure(strides_[axis] >= 0 && strides_[axis] <= (available - extent_) / (shape_[axis] - 1),
           "an array of shape {} and strides {} reaches outside its {} elements", shape_, strides_,
           available);
    extent_ += strides_[axis] * (shape_[axis] - 1);
  }
}

Tensor Nd4jLayout::arrange(const Tensor& buffer) const {
  if (extent_ == 0) return Tensor::empty(buffer.dtype(), shape_);
  const Tensor view = Tensor::borrow(buffer.data(), buffer.dtype(), shape_, strides_);
  return view.is_contiguous() ? buffer.reshape(shape_) : view.clone();
}

void decode_elements(const void* saved, bool big_endian, const Tensor& target) {
  void* const to = target.data();
  const int64_t count = target.size();
  const int64_t width = size_of(target.dtype());
  if (target.dtype() == DType::boolean) {
    transform_words<uint8_t>(saved, to, count, [](uint8_t byte) { return byte != 0; });
  } else if (width == 1 || big_endian == (std::endian::native == std::endian::big)) {
    if (saved != to && count > 0) std::memcpy(to, saved, count * width);
  } else if (width == 2) {
    transform_words<uint16_t>(saved, to, count, [](uint16_t x) { return __builtin_bswap16(x); });
  } else if (width == 4) {
    transform_words<uint32_t>(saved, to, count, [](uint32_t x) { return __builtin_bswap32(x); });
  } else {
    transform_words<uint64_t>(saved, to, count, [](uint64_t x) { return __builtin_bswap64(x); });
  }
}

Tensor decode_nd4j_array(std::span<const int64_t> shape_info, DType dtype,
                         std::span<const std::byte> elements, bool big_endian) {
  const Nd4jLayout layout(shape_info, std::ssize(elements) / size_of(dtype));
  const Tensor buffer = Tensor::empty(dtype, {layout.extent()});
  decode_elements(elements.data(), big_endian, buffer);
  return layout.arrange(buffer);
}

}  // namespace opdock::detail
