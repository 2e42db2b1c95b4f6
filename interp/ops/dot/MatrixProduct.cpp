#include "interp/ops/dot/MatrixProduct.h"

#include "support/Vectors.h"

#define HWY_TARGET_INCLUDE "interp/ops/dot/MatrixProduct.cpp"
#include <hwy/foreach_target.h>

#include "interp/range/Vector-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilecheck::HWY_NAMESPACE {
namespace {

template <typename T>
struct Product {
  using V = Vector<T>;

  const T *a, *b, *c;
  T *out;
  ProductSize size;

  /// A block of the result that stays in registers: `rows` by `vectors`, of `lanes` lanes each.
  template <size_t rows, size_t vectors>
  void block(size_t row, size_t column, size_t lanes) const {
    V sums[rows * vectors];
    auto placeOf = [&](size_t i) {
      return (row + i / vectors) * size.n + column + i % vectors * V::width;
    };
#pragma GCC unroll 16
    for (size_t i = 0; i < rows * vectors; ++i)
      sums[i] = c ? V::read(c + placeOf(i), lanes) : 0.0;
    for (size_t k = 0; k < size.k; ++k) {
#pragma GCC unroll 16
      for (size_t i = 0; i < rows * vectors; ++i)
        sums[i] = fma(V::read(b + k * size.n + column + i % vectors * V::width, lanes),
                      hn::Set(Tag<T>(), a[(row + i / vectors) * size.k + k]), sums[i]);
    }
#pragma GCC unroll 16
    for (size_t i = 0; i < rows * vectors; ++i)
      sums[i].write(out + placeOf(i), lanes);
  }

  template <size_t vectors>
  void columns(size_t column, size_t lanes) const {
    constexpr size_t rows = 4;
    size_t row = 0;
    for (; row + rows <= size.m; row += rows)
      block<rows, vectors>(row, column, lanes);
    for (; row < size.m; ++row)
      block<1, vectors>(row, column, lanes);
  }

  /// The columns from `column` on, in blocks that get narrower toward the end.
  template <size_t vectors>
  void columnsFrom(size_t column) const {
    for (; column + vectors * V::width <= size.n; column += vectors * V::width)
      columns<vectors>(column, V::width);
    if constexpr (vectors > 1)
      columnsFrom<vectors / 2>(column);
    else if (column < size.n)
      columns<1>(column, size.n - column);
  }
};

/// AVX-512 has twice the registers.
constexpr size_t widest = HWY_TARGET == HWY_AVX3 ? 4 : 2;

} // namespace

[[gnu::flatten]] void multiplySingles(const float *a, const float *b, const float *c, float *out,
                                      ProductSize size) {
  Product<float>{a, b, c, out, size}.columnsFrom<widest>(0);
}

[[gnu::flatten]] void multiplyDoubles(const double *a, const double *b, const double *c,
                                      double *out, ProductSize size) {
  Product<double>{a, b, c, out, size}.columnsFrom<widest>(0);
}

} // namespace tilecheck::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilecheck {

void multiplyAdd(const float *a, const float *b, const float *c, float *out, ProductSize size) {
  TILECHECK_DISPATCH(multiplySingles)(a, b, c, out, size);
}

void multiplyAdd(const double *a, const double *b, const double *c, double *out, ProductSize size) {
  TILECHECK_DISPATCH(multiplyDoubles)(a, b, c, out, size);
}

} // namespace tilecheck
#endif
