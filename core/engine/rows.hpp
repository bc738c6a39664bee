// Seeing a step as rows that can be computed apart from each other.
#pragma once

#include "engine/step.hpp"
#include "tensor/sweeps.hpp"

namespace opdock::detail {

/// A step cut into rows. Its operands are numbered as its reads and then its write.
struct RowStep {
  /// The step for row 0 alone, whose views have a first axis to be stretched over further rows.
  Step step;
  /// From row to row, with each operand's stride. There is at least one.
  std::vector<Sweep> sweeps;

  const View& operand(size_t k) const {
    return k < step.reads.size() ? step.reads[k] : step.writes[0];
  }

  /// The step for `count` rows, which must lie within one turn of the innermost sweep.
  Step stretched(int64_t count) const;

  /// Whether an operand keeps to row r of its buffer in each row r, if the buffer too is cut
  /// evenly.
  bool keeps_to_rows(size_t k, const Buffer& buffer) const;
};

/// Steps that run together, a tile of rows at a time.
struct Tiling {
  std::vector<RowStep> members;  ///< In the order in which they run.
  int64_t rows = 0;
  int64_t segment = 0;    ///< Rows lie evenly within each run of so many, and no tile spans two.
  int64_t tile_rows = 0;  ///< The last tile of a segment may have fewer.
  /// The buffers that nothing else uses, and so hold only one tile; and the bytes of one row of
  /// each.
  std::vector<std::pair<int, int64_t>> locals;
};

/// The most rows that it pays to cut a step into; 1 if it cannot be cut.
int64_t most_rows(const Step& step);

/// Nothing if its axes do not divide that way.
std::optional<RowStep> cut_into_rows(const Step& step, int64_t rows);

}  // namespace opdock::detail
