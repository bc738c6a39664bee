// Runs a map step: hands contiguous stretches straight to its kernels, and gathers the rest of its
// operands into cache-sized blocks.
#include <numeric>

#include "base/threads.hpp"
#include "engine/chain.hpp"
#include "tensor/memory.hpp"
#include "tensor/sweeps.hpp"
#include "tensor/tile.hpp"

namespace opdock::detail {
namespace {

constexpr int64_t block_elements = 2048;    // Through buffers: they must all fit the first cache.
constexpr int64_t direct_elements = 65536;  // Without buffers, when rows are handed over whole.
constexpr int64_t long_row = 128;           // From here on, a call for each row costs little.
constexpr int64_t transposed_rows = 16;     // A cache line of float32.
constexpr int64_t transposed_columns = 256;
constexpr int64_t streamed_elements = 256;  // So few that their stores overlap the next reads.

/// A large result would only flush the cache. Costly arithmetic hides the wait for it anyway.
bool pays_to_stream(const Step& step) {
  return (step.whole ? step.whole->is_uncached : step.writes[0].bytes() >= uncached_bytes) &&
         step.cost() <= 6;
}

/// The axes of a step as tiles of rows and columns. The write is the last operand.
struct Geometry {
  std::vector<Sweep> outer;
  Sweep rows, columns;

  explicit Geometry(const Step& step) {
    const View& write = step.writes[0];
    const bool positional = (step.flags() & OD_POSITIONAL) != 0;
    std::vector<const Dims*> strides;
    strides.reserve(step.reads.size() + 1);
    for (const View& read : step.reads) strides.push_back(&read.strides);
    strides.push_back(&write.strides);
    Dims axes = memory_order(write.strides);
    if (positional) std::iota(axes.begin(), axes.end(), 0);
    outer = merged_sweeps(write.shape, axes, strides);
    columns = take_innermost(outer, strides.size());
    rows = positional ? take_innermost(outer, strides.size()) : take_rows(outer, columns);
  }

  /// A bit for each read that does not change along a row, or within a whole tile.
  uint32_t uniform_reads(bool whole_tile) const {
    uint32_t bits = 0;
    for (size_t k = 0; k + 1 < columns.strides.size(); ++k)
      if (columns.strides[k] == 0 && (!whole_tile || rows.strides[k] == 0)) bits |= 1U << k;
    return bits;
  }

  bool is_transposed() const {
    for (size_t k = 0; k < columns.strides.size(); ++k)
      if (std::abs(columns.strides[k]) > 1 && rows.strides[k] == 1) return true;
    return false;
  }
};

/// One kernel over contiguous operands: no tile and no buffer.
class DirectMap : public Launch {
 public:
  DirectMap(const Step& step, const Placement& place, bool last_is_single)
      : kernel_(step.chain[0].kernel),
        function_(last_is_single ? kernel_->map.map_uniform : kernel_->map.map),
        count_(step.chain[0].sources.size()),
        size_(step.writes[0].size()),
        workers_(workers_for(place.target.threads, size_, step.cost())),
        out_{place(step.writes[0]), size_of(step.writes[0].dtype)} {
    for (size_t k = 0; k < count_; ++k) {
      const View& read = step.reads[step.chain[0].sources[k]];
      in_[k] = {place(read), is_uniform(read) ? 0 : size_of(read.dtype)};
    }
  }

  void run(Runner& runner) const override {
    runner.use_draw(kernel_->draw);
    workers_ == 1 ? stretch(runner, 0, size_) : share_out(runner);
  }

 private:
  [[gnu::noinline]] void share_out(Runner& runner) const {
    in_parallel(workers_, divide_up(size_, alignment), [&](int64_t begin, int64_t end, int) {
      stretch(runner, begin * alignment, std::min(end * alignment, size_));
    });
  }

  struct Operand {
    Address address;
    int64_t step;  ///< In bytes.
  };

  void stretch(Runner& runner, int64_t begin, int64_t end) const {
    const void* in[OD_MAX_OPERANDS];
    for (size_t k = 0; k < count_; ++k) in[k] = runner.at(in_[k].address) + begin * in_[k].step;
    void* out = runner.at(out_.address) + begin * out_.step;
    runner.succeeded(function_(kernel_->state.get(), in, out, begin, end - begin, &runner),
                     *kernel_);
  }

  std::shared_ptr<const Kernel> kernel_;
  od_map_function function_;
  size_t count_;
  int64_t size_;
  int workers_;
  Operand out_;
  std::array<Operand, OD_MAX_OPERANDS> in_{};
};

class TiledMap : public Launch {
 public:
  TiledMap(const Step& step, const Placement& place, Geometry geometry)
      : shape_(std::move(geometry)),
        flat_(shape_.columns.size < long_row),
        copies_(step.chain.empty()),
        streams_(pays_to_stream(step) && !flat_ && shape_.columns.strides.back() == 1),
        block_(streams_                ? streamed_elements
               : step.chain.size() > 1 ? block_elements
                                       : direct_elements),
        isa_(place.target.isa),
        workers_(workers_for(place.target.threads, step.writes[0].size(), step.cost())),
        chain_(step, shape_.uniform_reads(flat_), std::min(step.writes[0].size(), block_elements),
               true, isa_) {
    bool buffered = false;
    for (size_t k = 0; k <= step.reads.size(); ++k) {
      const bool is_write = k == step.reads.size();
      const View& view = is_write ? step.writes[0] : step.reads[k];
      const int64_t pitch = shape_.rows.strides[k];
      const int64_t stride = shape_.columns.strides[k];
      const bool contiguous =
          stride == 1 && (!flat_ || shape_.rows.size == 1 || pitch == shape_.columns.size);
      const bool direct = is_write ? contiguous && !streams_ : contiguous || chain_.takes_single(k);
      operands_.push_back({place(view), size_of(view.dtype), pitch, stride, direct ? -1 : 0,
                           tile_copy(view.dtype, isa_)});
      buffered = buffered || (!direct && !(is_write && streams_));
    }
    choose_tile(step.writes[0].size(), buffered);
    worker_bytes_ = chain_.scratch_bytes();
    for (Operand& operand : operands_) {
      if (operand.buffer < 0) continue;
      operand.buffer = worker_bytes_;
      const bool is_streamed = streams_ && &operand == &operands_.back();
      worker_bytes_ +=
          round_up((is_streamed ? block_ : tile_rows_ * tile_columns_) * operand.width, alignment);
    }
    if (workers_ > 1 && worker_bytes_ > 0) worker_bytes_ += worker_gap_bytes;
    scratch_bytes = worker_bytes_ * workers_;
  }

  void run(Runner& runner) const override {
    runner.use_draw(chain_.draw());
    in_parallel(workers_, turns_of(shape_.outer) * down_ * across_,
                [&](int64_t begin, int64_t end, int worker) {
                  run_tiles(runner, begin, end, runner.scratch + worker * worker_bytes_);
                  if (streams_) finish_streaming();
                });
  }

 private:
  struct Operand {
    Address address;
    int64_t width;  ///< Of an element, in bytes.
    int64_t pitch, step;
    int64_t buffer;  ///< Its place in a worker's scratch; negative if it is used where it lies.
    TileCopy copy;
  };

  /// What a worker's buffer holds, so that a repeated row or scalar is gathered only once.
  struct Gathered {
    const std::byte* source;
    int64_t rows, columns;
  };

  using Tiles = std::array<Tile, most_reads + 1>;

  void choose_tile(int64_t total, bool buffered) {
    int64_t budget = buffered && !copies_ ? block_elements : direct_elements;
    if (copies_ && buffered) budget = 2 * block_elements;
    if (workers_ > 1) budget = std::clamp(total / workers_ / 8, 2 * long_row, budget);
    tile_columns_ = std::min(shape_.columns.size, budget / alignment * alignment);
    tile_rows_ = std::min(shape_.rows.size, budget / tile_columns_);
    if (!flat_ && shape_.is_transposed() && tile_rows_ < transposed_rows) {
      tile_rows_ = std::min(shape_.rows.size, transposed_rows);
      tile_columns_ = std::min(
          {tile_columns_, block_elements, transposed_columns * (transposed_rows / tile_rows_)});
    }
    down_ = divide_up(shape_.rows.size, tile_rows_);
    across_ = divide_up(shape_.columns.size, tile_columns_);
  }

  void run_tiles(Runner& runner, int64_t begin, int64_t end, std::byte* scratch) const {
    const size_t count = operands_.size();
    std::array<Gathered, most_reads> gathered;
    for (size_t k = 0; k + 1 < count; ++k) gathered[k] = {};
    for (int64_t index = begin, turn = begin / (down_ * across_); index < end; ++turn) {
      std::array<int64_t, most_reads + 1> offsets;
      for (size_t k = 0; k < count; ++k) offsets[k] = 0;
      add_offsets(shape_.outer, turn, offsets.data());
      const int64_t within = index - turn * down_ * across_;
      int64_t row = within == 0 ? 0 : within / across_ * tile_rows_;
      int64_t column = within == 0 ? 0 : within % across_ * tile_columns_;
      for (; index < end && row < shape_.rows.size; ++index) {
        const int64_t rows = std::min(tile_rows_, shape_.rows.size - row);
        const int64_t columns = std::min(tile_columns_, shape_.columns.size - column);
        Tiles tiles;
        for (size_t k = 0; k < count; ++k) {
          const Operand& operand = operands_[k];
          const int64_t offset = offsets[k] + row * operand.pitch + column * operand.step;
          tiles[k] = {runner.at(operand.address) + offset * operand.width, operand.pitch,
                      operand.step};
        }
        const int64_t first = (turn * shape_.rows.size + row) * shape_.columns.size + column;
        if (copies_ && !streams_) {
          operands_[1].copy(tiles[1], tiles[0], rows, columns);
        } else {
          gather(tiles, gathered, scratch, rows, columns);
          if (!compute(runner, tiles, scratch, first, rows, columns)) return;
        }
        column += tile_columns_;
        if (column >= shape_.columns.size) {
          column = 0;
          row += tile_rows_;
        }
      }
    }
  }

  /// Points the tiles of the reads at contiguous rows.
  void gather(Tiles& tiles, std::array<Gathered, most_reads>& gathered, std::byte* scratch,
              int64_t rows, int64_t columns) const {
    for (size_t k = 0; k + 1 < operands_.size(); ++k) {
      const Operand& operand = operands_[k];
      if (operand.buffer < 0) continue;
      const Tile buffer{scratch + operand.buffer, tile_columns_, 1};
      if (gathered[k].source != tiles[k].data || gathered[k].rows < rows ||
          gathered[k].columns < columns) {
        operand.copy(buffer, tiles[k], rows, columns);
        gathered[k] = {tiles[k].data, rows, columns};
      }
      tiles[k] = buffer;
    }
  }

  bool compute(Runner& runner, const Tiles& tiles, std::byte* scratch, int64_t first, int64_t rows,
               int64_t columns) const {
    const size_t reads = operands_.size() - 1;
    const Operand& write = operands_.back();
    const Tile out = write.buffer < 0 || streams_ ? tiles[reads]
                                                  : Tile{scratch + write.buffer, tile_columns_, 1};
    Slots slots;
    slots[0] = nullptr;
    for (int64_t row = 0; row < (flat_ ? 1 : rows); ++row) {
      for (size_t k = 0; k < reads; ++k)
        slots[k] = tiles[k].data + row * tiles[k].pitch * operands_[k].width;
      if (!compute_row(runner, slots, scratch, out.data + row * out.pitch * write.width,
                       first + row * shape_.columns.size, flat_ ? rows * columns : columns))
        return false;
    }
    if (write.buffer >= 0 && !streams_) write.copy(tiles[reads], out, rows, columns);
    return true;
  }

  bool compute_row(Runner& runner, Slots& slots, std::byte* scratch, std::byte* out, int64_t first,
                   int64_t n) const {
    const size_t reads = operands_.size() - 1;
    const Operand& write = operands_.back();
    for (int64_t done = 0;; out += block_ * write.width) {
      const int64_t size = std::min(block_, n - done);
      std::byte* target = streams_ ? scratch + write.buffer : out;
      if (streams_) prefetch_reads(slots, size);
      if (!chain_.evaluate(slots, scratch, target, first + done, size, runner)) return false;
      if (streams_)
        stream_bytes(out, copies_ ? static_cast<const std::byte*>(slots[0]) : target,
                     size * write.width, isa_);
      done += size;
      if (done == n) return true;
      for (size_t k = 0; k < reads; ++k)
        if (!chain_.takes_single(k))
          slots[k] = static_cast<const std::byte*>(slots[k]) + size * operands_[k].width;
    }
  }

  /// Keeps the reads coming while a block is being streamed out.
  void prefetch_reads(const Slots& slots, int64_t size) const {
    for (size_t k = 0; k + 1 < operands_.size(); ++k)
      if (const Operand& read = operands_[k];
          read.step == 1 && read.buffer < 0 && (read.pitch != 0 || shape_.rows.size == 1))
        prefetch(slots[k], 2 * streamed_elements * read.width, size * read.width);
  }

  Geometry shape_;
  bool flat_;      ///< Rows are short, so kernels get all the rows of a tile as one stretch.
  bool copies_;    ///< There is no kernel.
  bool streams_;   ///< The result bypasses the cache.
  int64_t block_;  ///< The most elements in one call of a kernel.
  Isa isa_;
  int workers_;
  Chain chain_;
  std::vector<Operand> operands_;
  int64_t tile_rows_ = 1, tile_columns_ = 1;
  int64_t down_ = 1, across_ = 1;  ///< Tiles in each direction.
  int64_t worker_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Launch> compile_map(const Step& step, const Placement& place) {
  Geometry geometry(step);
  if (step.chain.size() == 1 && geometry.rows.size == 1 && !pays_to_stream(step)) {
    const auto& kernel = step.chain[0].kernel;
    const SlotList& sources = step.chain[0].sources;
    const Dims& strides = geometry.columns.strides;
    const auto is_contiguous = [&](int k) { return strides[k] == 1 || geometry.columns.size == 1; };
    const bool last_is_single =
        !sources.empty() && strides[sources.back()] == 0 && kernel->map.map_uniform != nullptr;
    if (is_contiguous(static_cast<int>(step.reads.size())) &&
        std::all_of(sources.begin(), sources.end() - last_is_single, is_contiguous))
      return std::make_unique<DirectMap>(step, place, last_is_single);
  }
  return std::make_unique<TiledMap>(step, place, std::move(geometry));
}

}  // namespace opdock::detail
