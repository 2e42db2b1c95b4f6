#include "interp/ops/dot/MatrixProduct.h"

#include <Eigen/Core>

namespace tilecheck {
namespace {

template <typename T>
void multiplyAddMatrices(const T *a, const T *b, T *c, ProductSize size) {
  using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  auto m = static_cast<Eigen::Index>(size.m);
  auto n = static_cast<Eigen::Index>(size.n);
  auto k = static_cast<Eigen::Index>(size.k);
  Eigen::Map<Matrix>(c, m, n).noalias() +=
      Eigen::Map<const Matrix>(a, m, k) * Eigen::Map<const Matrix>(b, k, n);
}

} // namespace

void multiplyAdd(const float *a, const float *b, float *c, ProductSize size) {
  multiplyAddMatrices(a, b, c, size);
}

void multiplyAdd(const double *a, const double *b, double *c, ProductSize size) {
  multiplyAddMatrices(a, b, c, size);
}

} // namespace tilecheck
