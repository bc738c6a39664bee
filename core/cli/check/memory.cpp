#include "cli/check/memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cmath>
#include <cstring>
#include <numeric>

namespace opdock::cli {
namespace {

Tensor before_locked_page(const Tensor& like) {
  const size_t page = sysconf(_SC_PAGESIZE);
  const size_t open = (bytes_of(like) + page - 1) / page * page;
  const auto pages = map_pages(open + page);
  if (mprotect(pages.get() + open, page, PROT_NONE) != 0) throw std::bad_alloc();
  void* const first = pages.get() + open - bytes_of(like);
  return Tensor::borrow(first, like.dtype(), like.shape(), {}, pages);
}

Tensor room_for(const Tensor& like, Layout layout) {
  Shape shape = like.shape();
  Shape last_first(shape.size());
  std::iota(last_first.rbegin(), last_first.rend(), 0);
  if (layout == Layout::at_page_end) return before_locked_page(like);
  if (layout == Layout::column_major)
    return Tensor::empty(like.dtype(), {shape.rbegin(), shape.rend()}).permute(last_first);
  if (layout == Layout::gapped) {
    shape.front() += 1;
    shape.back() *= 2;
    const Tensor wide = Guarded(like.dtype(), shape, poisons[0]).tensor();
    return wide.slice(-1, 0, like.dim(-1), 2).slice(0, 0, like.dim(0));
  }
  Tensor room = Guarded(like.dtype(), shape, poisons[0]).tensor();
  if (layout == Layout::reversed)
    for (const int64_t axis : last_first) room = room.slice(axis, shape[axis] - 1, shape[axis], -1);
  return room;
}

}  // namespace

std::shared_ptr<std::byte> map_pages(size_t bytes) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
  return {static_cast<std::byte*>(pages), [bytes](std::byte* first) { munmap(first, bytes); }};
}

int64_t bytes_of(const Tensor& tensor) { return tensor.size() * size_of(tensor.dtype()); }

bool same_bits(const Tensor& a, const Tensor& b) {
  if (a.dtype() != b.dtype() || a.shape() != b.shape()) return false;
  if (a.size() == 0) return true;
  if (std::memcmp(a.contiguous().data(), b.contiguous().data(), bytes_of(a)) == 0) return true;
  return is_float(a.dtype()) &&
         std::ranges::equal(a.to_vector<double>(), b.to_vector<double>(), [](double x, double y) {
           return std::isnan(x) ? std::isnan(y) : x == y && std::signbit(x) == std::signbit(y);
         });
}

Guarded::Guarded(DType dtype, const Shape& shape, uint8_t poison) : poison_(poison) {
  const int64_t bytes = std::reduce(shape.begin(), shape.end(), size_of(dtype), std::multiplies{});
  whole_ = Tensor::empty(DType::uint8, {bytes + (2 * guard_bytes)});
  std::memset(whole_.data(), poison, whole_.size());
  void* const first = whole_.data<uint8_t>() + guard_bytes;
  tensor_ = Tensor::borrow(first, dtype, shape, {}, std::make_shared<Tensor>(whole_));
}

bool Guarded::intact() const {
  const uint8_t* before = whole_.data<uint8_t>();
  const uint8_t* after = before + whole_.size() - guard_bytes;
  return std::count(before, before + guard_bytes, poison_) == guard_bytes &&
         std::count(after, after + guard_bytes, poison_) == guard_bytes;
}

Tensor laid_out(const Tensor& source, Layout layout) {
  const bool has_strides = source.rank() > 0 && source.size() > 0;
  Tensor copy = room_for(source, has_strides ? layout : std::min(layout, Layout::at_page_end));
  copy.copy_from(source);
  return copy;
}

}  // namespace opdock::cli
