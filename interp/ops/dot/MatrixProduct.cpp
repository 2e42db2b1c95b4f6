#include "interp/ops/dot/MatrixProduct.h"

#include "support/Vectors.h"

#include <cmath>
#include <cstring>

namespace tilecheck {
namespace {

template <typename T>
struct Product {
  const T *a, *b, *c;
  T *out;
  ProductSize size;

  /// A block of the result that stays in registers: `rows` by `vectors` of `width` lanes.
  template <size_t rows, size_t vectors, size_t width>
  void block(size_t row, size_t column) const {
    using Vector [[gnu::vector_size(width * sizeof(T))]] = T;
    Vector sums[rows * vectors] = {};
    auto placeOf = [&](size_t i) {
      return (row + i / vectors) * size.n + column + i % vectors * width;
    };
    if (c) {
#pragma GCC unroll 16
      for (size_t i = 0; i < rows * vectors; ++i)
        std::memcpy(&sums[i], c + placeOf(i), sizeof(Vector));
    }
    for (size_t k = 0; k < size.k; ++k) {
#pragma GCC unroll 16
      for (size_t i = 0; i < rows * vectors; ++i) {
        Vector right, sum = sums[i];
        std::memcpy(&right, b + k * size.n + column + i % vectors * width, sizeof right);
        T left = a[(row + i / vectors) * size.k + k];
#pragma GCC unroll 16
        for (size_t lane = 0; lane < width; ++lane)
          sum[lane] = std::fma(left, right[lane], sum[lane]);
        sums[i] = sum;
      }
    }
#pragma GCC unroll 16
    for (size_t i = 0; i < rows * vectors; ++i)
      std::memcpy(out + placeOf(i), &sums[i], sizeof(Vector));
  }

  /// The columns from `column` on, in blocks that get narrower toward the end.
  template <size_t vectors, size_t width>
  void columnsFrom(size_t column) const {
    constexpr size_t rows = 4;
    for (; column + vectors * width <= size.n; column += vectors * width) {
      size_t row = 0;
      for (; row + rows <= size.m; row += rows)
        block<rows, vectors, width>(row, column);
      for (; row < size.m; ++row)
        block<1, vectors, width>(row, column);
    }
    if constexpr (vectors > 1)
      columnsFrom<vectors / 2, width>(column);
    else if constexpr (width > 1)
      columnsFrom<1, 1>(column);
  }

  void run() const {
    if (hostVectors == Vectors::Avx512)
      withAvx512([*this] { columnsFrom<4, 64 / sizeof(T)>(0); });
    else if (hostVectors == Vectors::Avx2)
      withAvx2([*this] { columnsFrom<2, 32 / sizeof(T)>(0); });
    else
      columnsFrom<2, 16 / sizeof(T)>(0);
  }
};

} // namespace

void multiplyAdd(const float *a, const float *b, const float *c, float *out, ProductSize size) {
  Product<float>{a, b, c, out, size}.run();
}

void multiplyAdd(const double *a, const double *b, const double *c, double *out, ProductSize size) {
  Product<double>{a, b, c, out, size}.run();
}

} // namespace tilecheck
