// Finding the instructions that the engine can compute by itself, from what their kernels declare.
#include <bit>
#include <cmath>

#include "engine/launch.hpp"
#include "engine/rewrites.hpp"

namespace opdock::detail {
namespace {

Formula declared_formula(uint32_t flags, size_t inputs) {
  if (inputs == 2 && (flags & OD_SUM) != 0) return Formula::sum;
  switch (flags & OD_FORMULA) {
    case OD_DIFFERENCE: return inputs == 2 ? Formula::difference : Formula::none;
    case OD_PRODUCT: return inputs == 2 ? Formula::product : Formula::none;
    case OD_QUOTIENT: return inputs == 2 ? Formula::quotient : Formula::none;
    case OD_MAGNITUDE: return inputs == 1 ? Formula::magnitude : Formula::none;
    case OD_SQUARE_ROOT: return inputs == 1 ? Formula::square_root : Formula::none;
    default: return Formula::none;
  }
}

/// A clamp's bounds show at the infinities. Clamps differ in the zero that they give for a zero
/// bound, so those are tried too.
void find_bounds(Instruction& instruction, const Step& step, const Work& work) {
  constexpr int tried = 4;
  float columns[OD_MAX_OPERANDS][tried] = {{-HUGE_VALF, HUGE_VALF, -0.0F, 0.0F}};
  const void* in[OD_MAX_OPERANDS] = {columns[0]};
  for (size_t k = 1; k < instruction.sources.size(); ++k) {
    if (instruction.sources[k] >= std::ssize(step.reads)) return;
    const View& read = step.reads[instruction.sources[k]];
    const Buffer& buffer = work.buffers[read.buffer];
    if (buffer.kind != Buffer::Kind::constant || !is_uniform(read)) return;
    std::ranges::fill(columns[k], *reinterpret_cast<const float*>(buffer.data + read.offset));
    in[k] = columns[k];
  }
  float out[tried];
  Runner runner(nullptr, nullptr, nullptr, 1);
  const Kernel& kernel = *instruction.kernel;
  if (kernel.map.map(kernel.state.get(), in, out, 0, tried, &runner) != OD_OK ||
      !(out[0] <= out[1]))
    return;
  for (int i = 0; i < tried; ++i)
    if (std::bit_cast<uint32_t>(std::clamp(columns[0][i], out[0], out[1])) !=
        std::bit_cast<uint32_t>(out[i]))
      return;
  instruction.formula = Formula::clamp;
  instruction.low = out[0];
  instruction.high = out[1];
}

}  // namespace

void find_formulas(Work& work) {
  for (Step& step : work.steps) {
    if (step.chain.size() < 2) continue;
    const auto is_float32 = [&](int slot) { return step.slot_type(slot) == DType::float32; };
    for (Instruction& instruction : step.chain) {
      const uint32_t flags = instruction.kernel->flags;
      if (instruction.dtype != DType::float32 || instruction.sources.empty() ||
          !std::ranges::all_of(instruction.sources, is_float32) ||
          (flags & (OD_POSITIONAL | OD_DRAWS)) != 0)
        continue;
      instruction.formula = declared_formula(flags, instruction.sources.size());
      if ((flags & OD_CLAMP) != 0) find_bounds(instruction, step, work);
    }
  }
}

}  // namespace opdock::detail
