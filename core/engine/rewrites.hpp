// Passes that make work cheaper without knowing any op's name. Each takes time linear in the work.
#pragma once

#include "engine/constant_pool.hpp"

namespace opdock::detail {

/// Who reads and writes a buffer.
struct Uses {
  Few<int, 2> readers;  ///< Steps, in order, each once.
  int writers = 0;
  int last_writer = -1;
};
std::vector<Uses> uses_of(const Work& work);

/// True if nothing writes what step `index` reads from that step on, so that it could run later.
bool reads_are_settled(const Work& work, const std::vector<Uses>& uses, int index);

/// Removes the steps whose results nothing needs.
void drop_unused(Work& work);

/// Merges each map into the map or fold that alone reads its result.
void fuse_maps(Work& work);

/// Marks the instructions of chains that the engine can compute by itself, in registers.
void find_formulas(Work& work);

/// Hands per-channel scaling and shifting, a residual sum and clamps to the task before them.
/// `pool` may be null.
void absorb_algebra(Work& work, ConstantPool* pool);

/// Hands a task the map after it, if that depends on nothing else but single constants.
void absorb_activations(Work& work);
/// The most results of such a map that may be in use at once.
inline constexpr int most_activation_buffers = 8;

/// Joins the steps that can hand their results on tile by tile, whatever their kinds.
void tile_steps(Work& work, int threads);

}  // namespace opdock::detail
