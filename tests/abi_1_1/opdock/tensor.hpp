#pragma once

#include <algorithm>
#include <initializer_list>
#include <memory>
#include <opdock/error.hpp>
#include <opdock/types.hpp>
#include <string_view>
#include <vector>

namespace opdock {

namespace detail {
struct TensorAccess;
}

/// The type with this NumPy name, such as "float32". Throws Error for any other.
OPDOCK_API DType dtype_named(std::string_view name);

/// A typed, strided view of memory that it owns, shares or borrows. Copies share the elements, so
/// `const` protects the layout and not them. Strides count elements, and may be zero or negative.
class OPDOCK_API Tensor {
 public:
  /// An empty float32 vector.
  Tensor() = default;

  /// A row-major tensor whose elements are not yet set.
  static Tensor empty(DType dtype, Shape shape);

  /// A row-major tensor of zeros.
  static Tensor zeros(DType dtype, Shape shape);

  /// A copy of `values`, which are in row-major order.
  template <class T>
  static Tensor of(const std::vector<T>& values, const Shape& shape) {
    const Tensor flat = empty(dtype_of<T>(), {static_cast<int64_t>(values.size())});
    std::copy(values.begin(), values.end(), flat.data<T>());
    return flat.reshape(shape);
  }

  /// A vector holding a copy of `values`.
  template <class T>
  static Tensor of(const std::vector<T>& values) {
    return of(values, {static_cast<int64_t>(values.size())});
  }

  /// A tensor of rank 0.
  template <class T>
  static Tensor scalar(T value) {
    return of(std::vector<T>{value}, {});
  }

  /// The caller's memory, aligned to its type. No strides means row-major. `owner`, if given, is
  /// held for as long as any view of the memory is.
  static Tensor borrow(void* data, DType dtype, Shape shape, Shape strides = {},
                       std::shared_ptr<const void> owner = {});

  /// The same for memory that ops must not write.
  static Tensor borrow(const void* data, DType dtype, Shape shape, Shape strides = {},
                       std::shared_ptr<const void> owner = {});

  /// The same, with the type taken from the pointer.
  template <class T>
  static Tensor borrow(T* data, Shape shape, Shape strides = {}) {
    return borrow(data, dtype_of<T>(), std::move(shape), std::move(strides));
  }

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  const Shape& strides() const { return strides_; }
  int64_t rank() const { return static_cast<int64_t>(shape_.size()); }

  /// The size of one axis; a negative axis counts from the end.
  int64_t dim(int64_t axis) const;

  /// The number of elements.
  int64_t size() const { return size_; }

  /// True if the elements lie in row-major order with no gaps.
  bool is_contiguous() const;

  /// False for memory borrowed through a pointer to const.
  bool is_writable() const { return writable_; }

  /// The address of the first element.
  void* data() const { return data_; }

  /// The same, after checking that T is the element type.
  template <class T>
  T* data() const {
    return static_cast<T*>(checked_data(dtype_of<T>()));
  }

  /// The elements in row-major order, converted to T.
  template <class T>
  std::vector<T> to_vector() const {
    const Tensor dense = astype(dtype_of<T>()).contiguous();
    return std::vector<T>(dense.data<T>(), dense.data<T>() + size_);
  }

  /// A view whose axis k is this tensor's axis `axes[k]`.
  Tensor permute(const Shape& axes) const;

  /// A view of `count` positions along an axis, from `first`, `step` apart.
  Tensor slice(int64_t axis, int64_t first, int64_t count, int64_t step = 1) const;

  /// A view that repeats this tensor, as NumPy's `broadcast_to`.
  Tensor broadcast(const Shape& shape) const;

  /// The same elements in row-major order: a view if the strides allow, else a copy.
  Tensor reshape(const Shape& shape) const;

  /// This tensor if it has the type already, else a converted row-major copy.
  Tensor astype(DType dtype) const;

  /// This tensor if it is contiguous already, else a copy.
  Tensor contiguous() const;

  /// A row-major copy.
  Tensor clone() const;

  /// Overwrites the elements with those of `source`, converted and broadcast. They may overlap.
  void copy_from(const Tensor& source) const;

 private:
  friend detail::TensorAccess;
  Tensor(void* data, DType dtype, int64_t size, Shape shape, Shape strides,
         std::shared_ptr<const void> owner)
      : data_(data),
        dtype_(dtype),
        size_(size),
        shape_(std::move(shape)),
        strides_(std::move(strides)),
        owner_(std::move(owner)) {}
  void* checked_data(DType wanted) const;
  Tensor view(int64_t offset, Shape shape, Shape strides) const;

  void* data_ = nullptr;
  DType dtype_ = DType::float32;
  bool writable_ = true;
  int64_t size_ = 0;
  Shape shape_{0};
  Shape strides_{1};
  std::shared_ptr<const void> owner_;
};

/// Some tensors as a function's argument: `x`, `{x, y}` or a vector. It copies nothing, so it must
/// not outlive the expression that made it.
class Tensors {
 public:
  Tensors() = default;
  Tensors(const Tensor& one) : first_(&one), size_(1) {}
  Tensors(const std::vector<Tensor>& many) : first_(many.data()), size_(many.size()) {}

  /// One entry of a braced list.
  struct Entry {
    Entry(const Tensor& entry) : tensor(&entry) {}
    const Tensor* tensor;
  };
  Tensors(std::initializer_list<Entry> many)
      : first_(std::data(many)), size_(many.size()), is_list_(true) {}

  size_t size() const { return size_; }
  const Tensor& operator[](size_t i) const {
    return is_list_ ? *static_cast<const Entry*>(first_)[i].tensor
                    : static_cast<const Tensor*>(first_)[i];
  }

 private:
  // Two words, so that it is passed in registers.
  const void* first_ = nullptr;
  uint32_t size_ = 0;
  bool is_list_ = false;
};

}  // namespace opdock
