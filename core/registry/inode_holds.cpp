#include "registry/inode_holds.hpp"

#include <sys/mman.h>

#include <map>
#include <mutex>

#include "base/mutex.hpp"

namespace opdock::detail {
namespace {

struct Hold {
  void* page;  ///< A mapping holds an inode without using up a descriptor.
  bool is_used = false;
};

constinit Mutex mutex;

/// By the library's address, so a hold also outlasts a library that takes the place of its own.
/// Never destroyed, since static destructors unload plugins.
auto& holds() {
  static auto* const all = new std::multimap<uintptr_t, Hold>;
  return *all;
}

int mark_as_used(dl_phdr_info* library, size_t /*size*/, void* /*data*/) {
  auto [hold, end] = holds().equal_range(library->dlpi_addr);
  for (; hold != end; ++hold) hold->second.is_used = true;
  return 0;
}

}  // namespace

void hold_inode(const Descriptor& file, const link_map& library) {
  void* const page = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE, file.get(), 0);
  check_system(page != MAP_FAILED);
  const std::scoped_lock lock(mutex);
  holds().emplace(library.l_addr, Hold{page});
}

void release_unused_inodes() {
  const std::scoped_lock lock(mutex);
  dl_iterate_phdr(mark_as_used, nullptr);
  for (auto hold = holds().begin(); hold != holds().end();) {
    if (std::exchange(hold->second.is_used, false)) {
      ++hold;
    } else {
      munmap(hold->second.page, 1);
      hold = holds().erase(hold);
    }
  }
}

}  // namespace opdock::detail
