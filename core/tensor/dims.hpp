#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <opdock/message.hpp>
#include <span>
#include <utility>

namespace opdock::detail {

/// A Shape of fixed length that needs no allocation at the usual ranks. Planning copies thousands
/// of them, and Boost's small_vector takes five times the instructions for each copy.
class Dims {
 public:
  Dims() = default;
  explicit Dims(size_t size, int64_t value = 0) : size_(size) {
    if (size > near_.size()) far_ = std::make_unique<int64_t[]>(size);
    std::fill(begin(), end(), value);
  }
  Dims(const int64_t* first, const int64_t* last) : Dims(last - first) {
    std::copy(first, last, begin());
  }
  Dims(std::initializer_list<int64_t> list) : Dims(list.begin(), list.end()) {}
  Dims(const Shape& shape) : Dims(shape.data(), shape.data() + shape.size()) {}
  Dims(const Dims& other) : size_(other.size_), near_(other.near_) {
    if (other.far_) [[unlikely]]
      copy_far(other);
  }
  Dims(Dims&& other) noexcept
      : size_(std::exchange(other.size_, 0)), near_(other.near_), far_(std::move(other.far_)) {}
  Dims& operator=(Dims other) noexcept {
    size_ = other.size_;
    near_ = other.near_;
    far_ = std::move(other.far_);
    return *this;
  }
  ~Dims() = default;

  operator Shape() const { return {begin(), end()}; }
  bool operator==(const Dims& other) const { return std::ranges::equal(*this, other); }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  int64_t* data() { return far_ ? far_.get() : near_.data(); }
  const int64_t* data() const { return far_ ? far_.get() : near_.data(); }
  int64_t* begin() { return data(); }
  int64_t* end() { return data() + size_; }
  const int64_t* begin() const { return data(); }
  const int64_t* end() const { return data() + size_; }
  int64_t& operator[](size_t axis) { return data()[axis]; }
  int64_t operator[](size_t axis) const { return data()[axis]; }
  int64_t back() const { return data()[size_ - 1]; }

  friend void erase_if(Dims& dims, const auto& matches) {
    dims.size_ = std::remove_if(dims.begin(), dims.end(), matches) - dims.begin();
  }

 private:
  [[gnu::noinline]] void copy_far(const Dims& other) {
    far_ = std::make_unique<int64_t[]>(size_);
    std::copy(other.begin(), other.end(), far_.get());
  }

  size_t size_ = 0;
  std::array<int64_t, 5> near_{};
  std::unique_ptr<int64_t[]> far_;  ///< In the place of `near_`, if that is too short.
};

/// A Shape or a Dims, as a function's argument.
struct DimsView : std::span<const int64_t> {
  DimsView(const Shape& shape) : span(shape) {}
  DimsView(const Dims& dims) : span(dims.data(), dims.size()) {}
};

inline std::string printable(DimsView dims) { return to_text(Shape(dims.begin(), dims.end())); }
inline std::string printable(const Dims& dims) { return to_text(dims); }

}  // namespace opdock::detail
