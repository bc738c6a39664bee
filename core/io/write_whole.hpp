#pragma once

#include <cstdio>
#include <filesystem>
#include <functional>

namespace opdock::detail {

/// Gives `write` an empty, seekable file, which takes the place of `path` only once it is complete.
/// Symbolic links are followed. Permissions are kept, and the owner and the group as far as the
/// user may set them. A pipe or a device is sent the bytes instead.
void write_whole(const std::filesystem::path& path, const std::function<void(std::FILE*)>& write);

}  // namespace opdock::detail
