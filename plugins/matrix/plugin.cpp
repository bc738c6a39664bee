#include "matrix.hpp"

OPDOCK_PLUGIN("matrix", "1.0", ops) {
  opdock::matrix::add_diagonals(ops);
  opdock::matrix::add_decompositions(ops);
  opdock::matrix::add_qr(ops);
  opdock::matrix::add_eig(ops);
  opdock::matrix::add_sqrtm(ops);
  opdock::matrix::add_svd(ops);
}
