// Dense matrix products. The only file that includes Eigen is behind this one.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tilecheck {

/// An m x k matrix times a k x n matrix, all row-major.
struct ProductSize {
  size_t m = 0;
  size_t n = 0;
  size_t k = 0;
};

/// `c += a * b`.
void multiplyAdd(const float *a, const float *b, float *c, ProductSize size);
void multiplyAdd(const double *a, const double *b, double *c, ProductSize size);

} // namespace tilecheck
