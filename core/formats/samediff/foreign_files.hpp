// Telling users what they have given in the place of a graph, and what to do about it.
#pragma once

#include <cstddef>
#include <span>

namespace opdock::detail::samediff {

/// Throws if the file begins with the signature of another format.
void refuse_known_format(std::span<const std::byte> bytes);

/// Throws if it looks like a model in protocol buffers. Those have no signature, so this is for a
/// file that is known not to be a graph.
void refuse_protobuf(std::span<const std::byte> bytes);

}  // namespace opdock::detail::samediff
