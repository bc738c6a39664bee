// Vector tails and epilogues for Highway kernels. Highway's guard lets it be read once per target.
#if defined(OPDOCK_COMMON_SIMD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef OPDOCK_COMMON_SIMD_INL
#undef OPDOCK_COMMON_SIMD_INL
#else
#define OPDOCK_COMMON_SIMD_INL
#endif

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace opdock::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
using Vector = hn::Vec<hn::ScalableTag<T>>;

template <class T>
inline constexpr int64_t lanes = hn::MaxLanes(hn::ScalableTag<T>());

/// The width of a panel of a packed matrix, such that six rows of sums fit the registers.
inline constexpr int panel_vectors = HWY_TARGET == HWY_AVX3 ? 4 : 2;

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

/// The same for the first `count` lanes, or all if there are no more. The others load as zero.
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
#if HWY_TARGET == HWY_SCALAR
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
