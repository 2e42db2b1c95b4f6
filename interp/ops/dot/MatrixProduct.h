// Dense matrix products that give the same bits on every host, which those of Eigen do not.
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

/// `out = a * b + c`, each element as a chain of fused multiply-adds along K. `c` may be `out`, or
/// null for zeros.
void multiplyAdd(const float *a, const float *b, const float *c, float *out, ProductSize size);
void multiplyAdd(const double *a, const double *b, const double *c, double *out, ProductSize size);

} // namespace tilecheck
