#include "registry/detach.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>

#include <span>

#include "registry/elf_file.hpp"

namespace opdock::detail {
namespace {

std::vector<Segment> segments_of(const link_map& library) {
  struct Search {
    const char* name;
    std::span<const Segment> segments;
  } search{library.l_name, {}};
  const auto visit = [](dl_phdr_info* info, size_t, void* erased) {
    auto& [name, segments] = *static_cast<Search*>(erased);
    if (info->dlpi_name == name) segments = {info->dlpi_phdr, info->dlpi_phnum};
    return 0;
  };
  dl_iterate_phdr(visit, &search);
  return {search.segments.begin(), search.segments.end()};
}

uintptr_t page_bytes() { return getpagesize(); }

/// The whole pages from the one that holds `first` up to, but without, the one that holds `last`.
std::span<char> pages_between(uintptr_t first, uintptr_t last) {
  first -= first % page_bytes();
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return {reinterpret_cast<char*>(first), last - (last % page_bytes()) - first};
}

void replace_with_copy(std::span<char> pages, int protection) {
  // Unlike anonymous memory, a memory file can hold code without ever being mapped writable.
  const Descriptor copy(memfd_create("opdock-plugin", MFD_CLOEXEC));
  for (std::span<char> rest = pages; !rest.empty();) {
    // Not `write`, in which AddressSanitizer objects to the gaps between variables.
    const long written = syscall(SYS_write, copy.get(), rest.data(), rest.size());
    check_system(written > 0);
    rest = rest.subspan(written);
  }
  void* const twin = mmap(nullptr, pages.size(), protection, MAP_PRIVATE, copy.get(), 0);
  check_system(twin != MAP_FAILED);
  // perf is told of an `mmap` over the pages, and would forget their file; of `mremap` it is not.
  const bool is_moved = mremap(twin, pages.size(), pages.size(), MREMAP_MAYMOVE | MREMAP_FIXED,
                               pages.data()) != MAP_FAILED;
  if (!is_moved) munmap(twin, pages.size());
  check_system(is_moved);
}

}  // namespace

void detach_from_file(const link_map& library) {
  const uintptr_t base = library.l_addr;
  const std::vector<Segment> segments = segments_of(library);
  for (const Segment& segment : segments) {
    if (segment.p_type != PT_LOAD || segment.p_filesz == 0) continue;
    const uintptr_t first = base + segment.p_vaddr;
    const auto pages = pages_between(first, first + segment.p_filesz + page_bytes() - 1);
    const bool is_writable = (segment.p_flags & PF_W) != 0;
    replace_with_copy(pages, PROT_READ | (is_writable ? PROT_WRITE : 0) |
                                 ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0));
    // A core dump holds only the mappings that were written to. Older kernels refuse this hint.
    if (is_writable) madvise(pages.data(), pages.size(), MADV_POPULATE_WRITE);
  }
  // The loader made this part of a writable segment read-only, once it had relocated it.
  for (const Segment& segment : segments) {
    if (segment.p_type != PT_GNU_RELRO) continue;
    const uintptr_t first = base + segment.p_vaddr;
    const auto pages = pages_between(first, first + segment.p_memsz);
    check_system(mprotect(pages.data(), pages.size(), PROT_READ) == 0);
  }
}

}  // namespace opdock::detail
