// Models in ONNX's format.
#pragma once

#include "formats/model_bytes.hpp"
#include "graph/model.hpp"

namespace opdock::detail::onnx {

/// Whether the bytes are meant as an ONNX model, even a damaged one.
bool is_model(std::span<const std::byte> bytes);

/// Reads and checks a file, and those beside it that hold its weights.
Model read_model(ModelBytes& file, const Registry& registry);

}  // namespace opdock::detail::onnx
