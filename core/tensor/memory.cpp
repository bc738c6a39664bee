#include "tensor/memory.hpp"

#include <sys/mman.h>
#include <sys/sysinfo.h>

#include <cstdlib>
#include <opdock/message.hpp>

namespace opdock::detail {
namespace {

constexpr int64_t huge_page = 2 << 20;

int64_t machine_bytes() {
  struct sysinfo info{};
  sysinfo(&info);
  return static_cast<int64_t>((info.totalram + info.totalswap) * info.mem_unit);
}

}  // namespace

void check_memory(int64_t bytes, int64_t most_bytes) {
  ensure(bytes <= most_bytes, "the run needs {} more bytes, but its memory limit leaves {}", bytes,
         std::max<int64_t>(most_bytes, 0));
}

std::shared_ptr<std::byte> allocate_bytes(int64_t bytes) {
  const bool huge = bytes >= huge_page;
  // Linux would grant more than it has, and kill the process when the pages are touched.
  if (huge)
    ensure(bytes <= machine_bytes(), "cannot allocate {} bytes: the machine has {}", bytes,
           machine_bytes());
  // Aligning by hand lets malloc reuse freed blocks, which it does poorly for aligned requests.
  const int64_t boundary = huge ? huge_page : alignment;
  auto* block = static_cast<std::byte*>(std::malloc(bytes + boundary));
  ensure(block != nullptr, "cannot allocate {} bytes: out of memory", bytes);
  std::byte* start = block + (-reinterpret_cast<uintptr_t>(block) & (boundary - 1));
  if (huge) madvise(start, bytes / huge_page * huge_page, MADV_HUGEPAGE);
  return {start, [block](std::byte*) { std::free(block); }};
}

}  // namespace opdock::detail
