// Running a factorisation on each matrix of a batch, in place, column-major and in float64.
#pragma once

#include <Eigen/Core>
#include <cmath>

#include "common/kernels/shares.hpp"
#include "matrix.hpp"

namespace opdock::matrix {

using Matrix = Eigen::MatrixXd;
using Mapped = Eigen::Map<Matrix>;

/// Matrices of this shape for a kernel to write.
inline Value working_matrices(const Call& call, Shape shape) {
  std::swap(shape.back(), shape[shape.size() - 2]);
  return transposed(call.allocate(DType::float64, shape));
}

/// A copy for a kernel to work on.
inline Value working_copy(const Call& call, const Value& matrices) {
  const Value copy = working_matrices(call, matrices.shape());
  copy.assign(matrices);
  return copy;
}

/// The operands of a kernel for one member of a batch.
class Member {
 public:
  Member(const Run& run, std::span<const std::array<int64_t, 2>> sizes, int64_t position,
         double* room)
      : index(position), scratch(room), run_(run), sizes_(sizes) {}

  Mapped operator[](size_t operand) const {
    const auto [rows, columns] = sizes_[operand];
    return {run_.out<double>(operand) + (index * rows * columns), rows, columns};
  }

  int64_t index;
  double* scratch;

 private:
  const Run& run_;
  std::span<const std::array<int64_t, 2>> sizes_;
};

/// Calls `work(const Member&)` for each member of a batch of working matrices. `scratch` counts the
/// numbers that one needs besides. Where Eigen allocates those itself, they are only reserved, so
/// that they count towards a run's memory limit.
template <class Work>
void for_each_member(const Call& call, std::vector<Value> operands, int64_t scratch, Work work) {
  if (std::ranges::all_of(operands, [](const Value& x) { return x.size() == 0; })) return;
  std::vector<std::array<int64_t, 2>> sizes;
  sizes.reserve(operands.size());
  for (const Value& x : operands) sizes.push_back({x.dim(-2), x.dim(-1)});
  const Shares members(call, batch_size(operands[0]));
  operands.push_back(members.scratch(call, DType::float64, scratch));
  call.run({}, operands, [=](const Run& run) {
    const int64_t cost = 2000 + (50 * std::min<int64_t>(sizes[0][0] * sizes[0][1], 1 << 20));
    members.for_each(run, cost, [&](int64_t index, int64_t share) {
      work(Member(run, sizes, index, run.out<double>(sizes.size()) + (share * scratch)));
    });
  });
}

/// If `input` holds an infinity or NaN, fills `results` with NaN and returns true.
template <class... Results>
bool spoils(const Mapped& input, Results... results) {
  if (input.allFinite()) return false;
  (results.setConstant(std::numeric_limits<double>::quiet_NaN()), ...);
  return true;
}

/// Multiplies by 2^exponent.
inline void rescale(Mapped x, int exponent) {
  for (double& element : std::span(x.data(), x.size())) element = std::ldexp(element, exponent);
}

/// Divides finite elements by an even power of two that leaves the largest near 1, so that their
/// squares stay in range. Returns its exponent.
inline int normalise(const Mapped& x) {
  const double largest = x.size() == 0 ? 0 : x.cwiseAbs().maxCoeff();
  const int exponent = largest == 0 ? 0 : std::ilogb(largest) / 2 * 2;
  rescale(x, -exponent);
  return exponent;
}

/// The same for work that takes no squares. It shrinks only elements whose sums could overflow,
/// since tiny ones beside them would vanish.
inline int make_headroom(const Mapped& x) {
  const double largest = x.size() == 0 ? 0 : x.cwiseAbs().maxCoeff();
  if (largest < 0x1p-500) return normalise(x);
  if (!(largest > 0x1p960)) return 0;
  rescale(x, -64);
  return 64;
}

}  // namespace opdock::matrix
