// Eigen chooses its instructions as it is compiled. So CMake compiles this file once for each of
// `Vectors`, and renames Eigen's namespace each time, so that the linker cannot mix them up.
#include "interp/ops/dot/AnyOrderProduct.h"

#include <Eigen/Core>

namespace tilecheck {

template <Vectors>
void addProductWith(const double *a, const double *b, double *sum, ProductSize size) {
  using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  auto m = Eigen::Index(size.m), n = Eigen::Index(size.n), k = Eigen::Index(size.k);
  Eigen::Map<Matrix>(sum, m, n).noalias() +=
      Eigen::Map<const Matrix>(a, m, k) * Eigen::Map<const Matrix>(b, k, n);
}

template void addProductWith<Vectors::TILECHECK_VECTORS>(const double *, const double *, double *,
                                                         ProductSize);

} // namespace tilecheck
