#pragma once

#include "batches.hpp"

namespace opdock::matrix {

/// The scratch that `golub_kahan_svd` needs, in numbers.
inline int64_t golub_kahan_scratch(int64_t rows, int64_t columns) { return rows + (2 * columns); }

/// Sets the column s, descending, and u and v with a = u diag(s) v^T. a is normalised, has no more
/// columns than rows, and is destroyed. u and v have no columns if they are not wanted.
void golub_kahan_svd(const Mapped& a, Mapped s, const Mapped& u, const Mapped& v, double* scratch);

}  // namespace opdock::matrix
