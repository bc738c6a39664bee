// Telling users what they have given in the place of a graph, and what to do about it.
#pragma once

#include <cstddef>
#include <span>

namespace opdock::detail {

/// Throws if the file is what Git leaves in the place of a large one that it has not fetched.
void refuse_git_lfs_pointer(std::span<const std::byte> bytes);

/// Throws if the file begins with the signature of another format.
void refuse_known_format(std::span<const std::byte> bytes);

/// Throws if it looks like a TensorFlow model. Those have no signature, so this is for a
/// file that is known not to be a graph.
void refuse_protobuf(std::span<const std::byte> bytes);

}  // namespace opdock::detail
