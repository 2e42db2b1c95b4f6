// Matrix products by Eigen, whose order of summation depends on the host.
#pragma once

#include "interp/ops/dot/MatrixProduct.h"
#include "support/Vectors.h"

namespace tilecheck {

/// `sum += a * b`.
void addProductInAnyOrder(const double *a, const double *b, double *sum, ProductSize size);

/// The same with one set of instructions. eigen/Product.cpp is compiled once for each.
template <Vectors vectors>
void addProductWith(const double *a, const double *b, double *sum, ProductSize size);

} // namespace tilecheck
