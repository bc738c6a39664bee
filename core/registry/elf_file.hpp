#pragma once

#include <link.h>
#include <sys/stat.h>

#include <filesystem>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "base/descriptor.hpp"

namespace opdock::detail {

using Segment = ElfW(Phdr);

/// An open shared library that is whole, and built for this kind of processor.
class ElfFile {
 public:
  /// Throws Error with the cause if the file is anything else.
  explicit ElfFile(Descriptor file);

  const Descriptor& descriptor() const { return file_; }
  const struct stat& status() const { return status_; }

  /// Whether any of the texts occurs in the parts that get loaded, as what it imports does.
  bool mentions(std::initializer_list<std::string_view> texts) const;

  /// Appends its bytes to another file.
  void copy_to(const Descriptor& target) const;

 private:
  Descriptor file_;
  struct stat status_{};
  std::vector<Segment> segments_;
};

}  // namespace opdock::detail
