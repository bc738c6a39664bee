// Files as the system's calls see them.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <opdock/error.hpp>
#include <system_error>
#include <utility>

namespace opdock::detail {

/// Throws an Error with errno's description unless a system call succeeded.
inline void check_system(bool succeeded) {
  if (!succeeded) throw Error(std::generic_category().message(errno));
}

/// Waits until a file's bytes are on the disk. One that has no way to do so counts as done.
inline bool sync_to_disk(int descriptor) { return fsync(descriptor) == 0 || errno == EINVAL; }

/// An open file, closed with this.
class Descriptor {
 public:
  /// Takes what `open` or its like returned, and throws if that was a failure.
  explicit Descriptor(int number) : number_(number) { check_system(number >= 0); }
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int get() const { return number_; }

 private:
  int number_;
};

}  // namespace opdock::detail
