#include "interp/ops/dot/AnyOrderProduct.h"

namespace tilecheck {

void addProductInAnyOrder(const double *a, const double *b, double *sum, ProductSize size) {
  switch (hostVectors) {
  case Vectors::Avx512: return addProductWith<Vectors::Avx512>(a, b, sum, size);
  case Vectors::Avx2: return addProductWith<Vectors::Avx2>(a, b, sum, size);
  case Vectors::Portable: return addProductWith<Vectors::Portable>(a, b, sum, size);
  }
}

} // namespace tilecheck
