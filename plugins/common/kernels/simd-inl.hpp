// Vector tails and epilogues for Highway kernels. Highway's guard lets it be read once per target.
#if defined(OPDOCK_COMMON_SIMD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef OPDOCK_COMMON_SIMD_INL
#undef OPDOCK_COMMON_SIMD_INL
#else
#define OPDOCK_COMMON_SIMD_INL
#endif

#include <hwy/highway.h>

#include "common/kernels/grid.hpp"

HWY_BEFORE_NAMESPACE();
namespace opdock::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Vector = hn::Vec<hn::ScalableTag<T>>;

template <class T>
inline constexpr int64_t lanes = hn::MaxLanes(hn::ScalableTag<T>());

/// The width of a panel of a packed matrix, such that six rows of sums fit 32 registers, or 16.
inline constexpr int panel_vectors = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON ? 4 : 2;

template <class T>
HWY_INLINE Vector<T> splat(T value) {
  return hn::Set(hn::ScalableTag<T>(), value);
}

/// Asks for the memory some bytes past `data`, which need not exist.
HWY_INLINE void prefetch_past(const void* data, int64_t bytes) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): no pointer may lie past the end.
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(data) + bytes));
}

/// Moves whole vectors to and from memory of any alignment.
template <class T>
struct Whole {
  HWY_INLINE Vector<T> load(const T* from) const { return hn::LoadU(hn::ScalableTag<T>(), from); }
  HWY_INLINE void store(Vector<T> v, T* to) const { hn::StoreU(v, hn::ScalableTag<T>(), to); }
};

/// The same for the first `count` lanes, at least one, or all if there are no more. The others load
/// as zero, and their memory is not touched: it may be unmapped, or another thread's.
#if HWY_TARGET == HWY_NEON
template <class T>
class Part {
 public:
  HWY_INLINE explicit Part(int64_t count) : count_(count) {}

  // NEON has no masks, and Highway stands in for them by moving whole vectors.
  HWY_INLINE Vector<T> load(const T* from) const {
    if (count_ >= lanes<T>) return Whole<T>().load(from);
    Vector<T> v = splat<T>(0);
    for_each_lane([&](int i) HWY_ATTR { v.raw[i] = from[i]; });
    return v;
  }

  HWY_INLINE void store(Vector<T> v, T* to) const {
    if (count_ >= lanes<T>) return Whole<T>().store(v, to);
    for_each_lane([&](int i) HWY_ATTR { to[i] = v.raw[i]; });
  }

 private:
  HWY_INLINE void for_each_lane(const auto& move) const {
    OPDOCK_UNROLLED
    for (int i = 0; i < lanes<T> - 1; ++i)
      if (i == 0 || i < count_) move(i);
  }

  int64_t count_;
};
#else
template <class T>
class Part {
 public:
  HWY_INLINE explicit Part(int64_t count)
      : mask_(hn::FirstN(tag, count < lanes<T> ? count : lanes<T>)), whole_(count >= lanes<T>) {}

  HWY_INLINE Vector<T> load(const T* from) const {
    return lanes<T> == 1 ? hn::LoadU(tag, from) : hn::MaskedLoad(mask_, tag, from);
  }

  HWY_INLINE void store(Vector<T> v, T* to) const {
    // AVX2's masked store is slow on AMD's processors.
    if (lanes<T> == 1 || (HWY_TARGET == HWY_AVX2 && whole_)) {
      hn::StoreU(v, tag, to);
    } else {
      hn::BlendedStore(v, mask_, tag, to);
    }
  }

 private:
  static constexpr hn::ScalableTag<T> tag{};
  hn::Mask<hn::ScalableTag<T>> mask_;
  bool whole_;
};
#endif

/// Calls `body(access, first)` for each vector of a range. With masks, one copy of it does for all.
template <class T>
HWY_INLINE void for_each_vector(Range range, const auto& body) {
  int64_t first = range.first;
  if constexpr (HWY_TARGET == HWY_NEON)
    for (; first + lanes<T> <= range.last; first += lanes<T>) body(Whole<T>(), first);
  for (; first < range.last; first += lanes<T>) body(Part<T>(range.last - first), first);
}

/// An epilogue's arithmetic on `Count` vectors that lie in the same columns, from `column` on. The
/// first is at `position` in the result, and the others follow `pitch` apart.
template <int Count, class Access>
HWY_INLINE void finish(const od_epilogue& epilogue, const Access& access, int64_t column,
                       int64_t position, int64_t pitch, Vector<float> (&values)[Count]) {
  const Vector<float> scale = access.load(epilogue.scale + column);
  const Vector<float> shift = access.load(epilogue.shift + column);
  OPDOCK_UNROLLED
  for (Vector<float>& v : values) v = hn::Add(hn::Mul(v, scale), shift);  // Rounds as two maps do.
  if (epilogue.residual != nullptr) {
    OPDOCK_UNROLLED
    for (int i = 0; i < Count; ++i)
      values[i] = hn::Add(values[i], access.load(epilogue.residual + position + (i * pitch)));
  }
  const Vector<float> low = splat(epilogue.low);
  const Vector<float> high = splat(epilogue.high);
  OPDOCK_UNROLLED
  for (Vector<float>& v : values) {
#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_NEON  // Their Min and Max drop a NaN.
    v = hn::IfThenElse(hn::Lt(v, low), low, hn::IfThenElse(hn::Gt(v, high), high, v));
#else
    v = hn::Min(high, hn::Max(low, v));  // On x86 a NaN in the second operand stays.
#endif
  }
}

/// Stores vectors, placed as for `finish`, in a result. Only floats have an epilogue.
template <class T, int Count, class Access>
HWY_INLINE void store_finished(const od_epilogue* epilogue, const Access& access, T* result,
                               int64_t column, int64_t position, int64_t pitch,
                               Vector<T> (&values)[Count]) {
  if constexpr (std::same_as<T, float>)
    if (epilogue != nullptr) finish(*epilogue, access, column, position, pitch, values);
  OPDOCK_UNROLLED
  for (int i = 0; i < Count; ++i) access.store(values[i], result + position + (i * pitch));
}

}  // namespace opdock::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
