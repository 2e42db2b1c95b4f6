// A matrix product as a GPU rounds it.
#pragma once

#include "interp/ops/dot/DotBounds.h"

namespace tilecheck::accuracy {

using Lanes = std::vector<double>;

/// `a * b + c`, for one matrix.
struct Product {
  Lanes a, b, c;

  bool operator==(const Product &) const = default;
};

class DotModel {
public:
  DotModel(const DotProblem &problem, const Target &target);

  /// How the factors are cut, as `input_precision` spells it. Empty if they are taken whole.
  std::string_view inputPrecision() const;
  /// Whether sums keep fewer bits than their type has.
  bool hasShortSums() const { return method.unit >= DotUnit::Float8Core; }
  bool usesTensorCores() const { return method.unit != DotUnit::Scalar; }

  Lanes exactly(const Product &product) const;
  /// What is left of the product once the input precision has cut the factors.
  Product withCutFactors(Product product) const;
  /// With each operand rounded to the type in which it is multiplied.
  Product narrowed(Product product) const;
  /// With the roundings of the sums. `product` has been narrowed.
  Lanes onTarget(const Product &product) const;

  const ProductSize size;

private:
  Lanes inChain(const Product &product) const;
  Lanes onTensorCores(const Product &product) const;

  std::array<Scalar, 3> types;
  DotMethod method;
};

} // namespace tilecheck::accuracy
