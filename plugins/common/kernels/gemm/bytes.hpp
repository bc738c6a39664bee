#pragma once

#include "common/kernels/gemm.hpp"

namespace opdock::gemm::detail {

/// a[batch..., rows..., depth...] times b[batch..., depth..., n], of 8-bit integers. Their batch
/// axes broadcast, and neither is empty.
Value byte_product(const Call& call, Value a, const Value& b, const Shape& batch, int64_t depth,
                   const Quantisation& quantisation);

}  // namespace opdock::gemm::detail
