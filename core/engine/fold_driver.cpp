// Runs a fold step. The elements of each result are cut into blocks, whose accumulators merge as a
// balanced tree. Threads take whole results if there are enough, and otherwise subtrees.
#include <bit>
#include <numeric>

#include "base/threads.hpp"
#include "engine/chain.hpp"
#include "engine/fold_geometry.hpp"
#include "tensor/memory.hpp"
#include "tensor/tile.hpp"

namespace opdock::detail {
namespace {

constexpr int64_t column_block = 64;         // Elements added one after another before a merge.
constexpr int64_t buffered_elements = 4096;  // In a block that goes through buffers.
constexpr int64_t gathered_lanes = 512;  // Their accumulators must fit the cache with the buffers.
constexpr int64_t vector_lanes = 16;

uint32_t uniform_reads(const FoldGeometry& shape) {
  uint32_t bits = 0;
  for (size_t k = 0; k + 1 < shape.lanes.strides.size(); ++k)
    if (shape.lanes.strides[k] == 0 && shape.along.strides[k] == 0) bits |= 1U << k;
  return bits;
}

class Fold : public Launch {
 public:
  Fold(const Step& step, const Placement& place)
      : kernel_(step.kernel),
        shape_(fold_geometry(step).value()),
        results_(step.results),
        count_(shape_.along.size * turns_of(shape_.reduced)),
        length_(std::clamp<int64_t>(shape_.along.size, 1,
                                    shape_.by_rows ? int64_t{OD_MAX_FOLDED} : column_block)),
        segments_(divide_up(shape_.along.size, length_)),
        blocks_(count_ == 0 ? 1 : segments_ * turns_of(shape_.reduced)),
        workers_(workers_for(place.target.threads, step.reads[0].size(), step.cost())),
        width_(choose_width(step)),
        tiles_(divide_up(shape_.lanes.size, width_)),
        chain_(step, uniform_reads(shape_), length_ * width_, false, place.target.isa),
        fused_(!step.chain.empty()),
        accumulator_bytes_(
            round_up(kernel_->fold.accumulator_bytes * round_up(width_, vector_lanes), alignment)),
        worker_bytes_(chain_.scratch_bytes()) {
    for (size_t k = 0; k <= step.reads.size(); ++k) {
      const bool is_write = k == step.reads.size();
      const View& view = is_write ? step.writes[0] : step.reads[k];
      const bool buffered = is_write ? shape_.lanes.strides[k] > 1 : is_gathered(step, k);
      operands_.push_back({place(view), size_of(view.dtype), buffered ? worker_bytes_ : -1,
                           tile_copy(view.dtype, place.target.isa)});
      if (buffered)
        worker_bytes_ +=
            round_up((is_write ? 1 : length_) * width_ * size_of(view.dtype), alignment);
    }
    stack_offset_ = worker_bytes_;
    worker_bytes_ += (std::bit_width(static_cast<uint64_t>(blocks_)) + 1) * accumulator_bytes_;
    // Subtrees serve when whole results would leave threads idle.
    const int64_t groups = tiles_ * turns_of(shape_.kept);
    if (groups % workers_ != 0 && groups < 4 * workers_ && blocks_ >= 2 * workers_) {
      const auto team = static_cast<uint64_t>(workers_);
      parts_ =
          static_cast<int64_t>(std::min(std::has_single_bit(team) ? team : std::bit_ceil(4 * team),
                                        std::bit_floor(static_cast<uint64_t>(blocks_))));
    }
    scratch_bytes = worker_bytes_ * workers_ + parts_ * accumulator_bytes_;
  }

  void run(Runner& runner) const override {
    const int64_t groups = tiles_ * turns_of(shape_.kept);
    if (parts_ > 0) {
      for (int64_t index = 0; index < groups; ++index)
        if (!fold_by_subtrees(runner, group_at(runner, index))) return;
      return;
    }
    in_parallel(workers_, groups, [&](int64_t begin, int64_t end, int worker) {
      std::byte* scratch = runner.scratch + worker * worker_bytes_;
      for (int64_t index = begin; index < end; ++index) {
        const Group group = group_at(runner, index);
        std::byte* stack = scratch + stack_offset_;
        if (!fold_blocks(runner, group, 0, blocks_, stack, stack + accumulator_bytes_, scratch) ||
            !finish(runner, group, stack, scratch))
          return;
      }
    });
  }

 private:
  struct Operand {
    Address address;
    int64_t width;   ///< Of an element, in bytes.
    int64_t buffer;  ///< Its place in a worker's scratch; negative if it needs none.
    TileCopy copy;
  };

  /// Results that are folded together, and where each operand begins for them.
  struct Group {
    int64_t lanes;
    std::array<std::byte*, most_reads + 1> data;
  };

  const Sweep& inner() const { return shape_.by_rows ? shape_.along : shape_.lanes; }
  const Sweep& outer() const { return shape_.by_rows ? shape_.lanes : shape_.along; }

  /// A fold kernel takes rows at any pitch, but a chain needs them to follow each other.
  bool is_gathered(const Step& step, size_t read) const {
    return !step.chain.empty() || (inner().strides[read] != 1 && inner().size > 1);
  }

  int64_t choose_width(const Step& step) const {
    bool gathers = false;
    for (size_t k = 0; k < step.reads.size(); ++k) gathers = gathers || is_gathered(step, k);
    int64_t width = gathers ? buffered_elements / length_ : int64_t{OD_MAX_LANES};
    // Transposing a few interleaved results is quick only if it takes them all.
    if (gathers && step.chain.empty()) width = std::max(width, vector_lanes);
    if (gathers) width = std::min(width, gathered_lanes);
    if (workers_ > 1 && shape_.kept.empty()) {
      const int64_t unit = shape_.by_rows ? 1 : 4 * vector_lanes;
      const int64_t share = divide_up(shape_.lanes.size, workers_);
      if (share >= 4 * unit) width = std::min(width, round_up(share, unit));
    }
    return std::min({width, shape_.lanes.size, int64_t{OD_MAX_LANES}});
  }

  Group group_at(const Runner& runner, int64_t index) const {
    const int64_t lane = (shape_.kept.empty() ? index : index % tiles_) * width_;
    std::array<int64_t, most_reads + 1> offsets;
    for (size_t k = 0; k < operands_.size(); ++k) offsets[k] = lane * shape_.lanes.strides[k];
    if (!shape_.kept.empty()) add_offsets(shape_.kept, index / tiles_, offsets.data());
    Group group;
    group.lanes = std::min(width_, shape_.lanes.size - lane);
    for (size_t k = 0; k < operands_.size(); ++k)
      group.data[k] = runner.at(operands_[k].address) + offsets[k] * operands_[k].width;
    return group;
  }

  bool fold_block(Runner& runner, const Group& group, int64_t index, std::byte* accumulators,
                  std::byte* scratch) const {
    const bool nested = !shape_.reduced.empty() && count_ > 0;
    const int64_t turn = nested ? index / segments_ : 0;
    const int64_t start = (index - turn * segments_) * length_;
    const int64_t n = count_ == 0 ? 0 : std::min(length_, shape_.along.size - start);
    const int64_t rows = shape_.by_rows ? group.lanes : n;
    const int64_t columns = shape_.by_rows ? n : group.lanes;
    std::array<int64_t, most_reads + 1> offsets;
    for (size_t k = 0; k < operands_.size(); ++k) offsets[k] = start * shape_.along.strides[k];
    if (nested) add_offsets(shape_.reduced, turn, offsets.data());

    Slots slots;
    std::array<int64_t, most_reads> pitches;
    for (size_t k = 0; k + 1 < operands_.size(); ++k) {
      const Operand& read = operands_[k];
      Tile tile{group.data[k] + offsets[k] * read.width, outer().strides[k], inner().strides[k]};
      const bool flat = tile.step == 1 && (rows == 1 || tile.pitch == columns);
      if (read.buffer >= 0 && !flat && !chain_.takes_single(k) && n > 0) {
        const Tile buffer{scratch + read.buffer, columns, 1};
        read.copy(buffer, tile, rows, columns);
        tile = buffer;
      }
      slots[k] = tile.data;
      pitches[k] = tile.pitch;
    }
    if (fused_ && n > 0 && !chain_.evaluate(slots, scratch, nullptr, 0, rows * columns, runner))
      return false;
    const void* in[OD_MAX_OPERANDS];
    int64_t pitch[OD_MAX_OPERANDS];
    for (size_t k = 0; k < results_.size(); ++k) {
      in[k] = n > 0 ? slots[results_[k]] : scratch;
      pitch[k] = n == 0 ? 0 : fused_ ? columns : pitches[results_[k]];
    }
    const od_block block{in, pitch, turn * shape_.along.size + start, n, group.lanes};
    const auto function = shape_.by_rows ? kernel_->fold.rows : kernel_->fold.columns;
    return runner.succeeded(function(kernel_->state.get(), &block, accumulators, &runner),
                            *kernel_);
  }

  bool merge(Runner& runner, const Group& group, std::byte* into, const std::byte* later) const {
    return runner.succeeded(
        kernel_->fold.merge(kernel_->state.get(), into, later, group.lanes, &runner), *kernel_);
  }

  /// Folds the blocks [begin, end) into `into`, using the accumulators from `spare` on.
  bool fold_blocks(Runner& runner, const Group& group, int64_t begin, int64_t end, std::byte* into,
                   std::byte* spare, std::byte* scratch) const {
    if (end - begin == 1) return fold_block(runner, group, begin, into, scratch);
    const int64_t middle = std::midpoint(begin, end);
    return fold_blocks(runner, group, begin, middle, into, spare, scratch) &&
           fold_blocks(runner, group, middle, end, spare, spare + accumulator_bytes_, scratch) &&
           merge(runner, group, into, spare);
  }

  bool fold_by_subtrees(Runner& runner, const Group& group) const {
    std::byte* partial = runner.scratch + worker_bytes_ * workers_;
    std::atomic<bool> sound = true;
    in_parallel(workers_, parts_, [&](int64_t first, int64_t last, int worker) {
      std::byte* scratch = runner.scratch + worker * worker_bytes_;
      for (int64_t part = first; part < last; ++part) {
        int64_t begin = 0;
        int64_t end = blocks_;
        for (int64_t bit = parts_ / 2; bit > 0; bit /= 2)
          ((part & bit) != 0 ? begin : end) = std::midpoint(begin, end);
        if (!fold_blocks(runner, group, begin, end, partial + part * accumulator_bytes_,
                         scratch + stack_offset_, scratch))
          sound = false;
      }
    });
    for (int64_t gap = 1; gap < parts_; gap *= 2)
      for (int64_t part = 0; part < parts_; part += 2 * gap)
        if (!sound || !merge(runner, group, partial + part * accumulator_bytes_,
                             partial + (part + gap) * accumulator_bytes_))
          return false;
    return finish(runner, group, partial, runner.scratch);
  }

  bool finish(Runner& runner, const Group& group, const std::byte* accumulators,
              std::byte* scratch) const {
    const Operand& write = operands_.back();
    std::byte* target = group.data[operands_.size() - 1];
    std::byte* out = write.buffer < 0 ? target : scratch + write.buffer;
    const int status =
        kernel_->fold.finish(kernel_->state.get(), accumulators, out, count_, group.lanes, &runner);
    if (write.buffer >= 0)
      write.copy({target, 0, shape_.lanes.strides.back()}, {out, 0, 1}, 1, group.lanes);
    return runner.succeeded(status, *kernel_);
  }

  std::shared_ptr<const Kernel> kernel_;
  FoldGeometry shape_;
  SlotList results_;
  int64_t count_;     ///< Elements of one result.
  int64_t length_;    ///< Elements of one result in one block.
  int64_t segments_;  ///< Blocks in one turn of `along`.
  int64_t blocks_;    ///< Blocks of one result.
  int workers_;
  int64_t width_;  ///< Results in one group.
  int64_t tiles_;  ///< Groups in one turn of `lanes`.
  Chain chain_;
  bool fused_;
  int64_t accumulator_bytes_;
  int64_t worker_bytes_;
  int64_t stack_offset_ = 0;  ///< Of the accumulators in a worker's scratch.
  int64_t parts_ = 0;         ///< Subtrees that threads share out; 0 if they take whole results.
  std::vector<Operand> operands_;
};

}  // namespace

std::unique_ptr<Launch> compile_fold(const Step& step, const Placement& place) {
  return std::make_unique<Fold>(step, place);
}

}  // namespace opdock::detail
