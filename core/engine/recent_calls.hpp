#pragma once

#include "engine/prepared.hpp"

namespace opdock::detail {

/// A call prepared for these very inputs. The last few small ones of each op are kept, since
/// preparing takes longer than running them; an op with a slow factory keeps many, and large ones.
/// The result must not outlive `op`.
std::shared_ptr<const Prepared> recent_call(const OpClass& op, Tensors inputs, const Args& args);

}  // namespace opdock::detail
