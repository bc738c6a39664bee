#include "formats/model_bytes.hpp"

#include <sys/mman.h>

namespace opdock::detail {

void ModelBytes::discard_before(const void* byte) {
  constexpr uintptr_t grain = 2 << 20;  // A huge page, which is whole pages of any other size.
  const uintptr_t skipped = -reinterpret_cast<uintptr_t>(kept_) % grain;
  const uintptr_t first = reinterpret_cast<uintptr_t>(kept_) + skipped;
  const uintptr_t last = reinterpret_cast<uintptr_t>(byte) / grain * grain;
  if (kept_ == nullptr || last <= first) return;
  madvise(const_cast<std::byte*>(kept_) + skipped, last - first, MADV_DONTNEED);
  kept_ += skipped + (last - first);
}

}  // namespace opdock::detail
