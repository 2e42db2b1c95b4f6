#include "interp/accuracy/Dots.h"

#include "emulator/ptx/TensorCore.h"
#include "interp/ops/dot/AnyOrderProduct.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::accuracy {
namespace {

double cutToTF32(double value) { return truncateToTF32(static_cast<float>(value)); }

/// A factor as a leading part and a rest, each as short as `precision` makes it.
std::pair<double, double> split(double value, DotPrecision precision) {
  if (precision == DotPrecision::BF16x3) {
    double high = roundTo(value, Scalar::BF16);
    return {high, roundTo(value - high, Scalar::BF16)};
  }
  double high =
      cutToTF32(value + std::copysign(0x1p12 * ulpOf(std::abs(value), Scalar::F32), value));
  return {high, cutToTF32(value - high)};
}

} // namespace

DotModel::DotModel(const DotProblem &problem, const Target &target)
    : size(problem.size), types(problem.types), method(methodOf(problem, target.info().dots)) {
  bool hasCores = target.capability() >= 80;
  if (method.precision == DotPrecision::TF32 && !hasCores &&
      (target.isCuda() || !target.info().has(TargetInfo::Tf32)))
    method.precision = DotPrecision::IEEE;
  // The model of a tensor core is NVIDIA's.
  if (!hasCores)
    method.unit = DotUnit::Scalar;
}

std::string_view DotModel::inputPrecision() const {
  switch (method.precision) {
  case DotPrecision::TF32: return "tf32";
  case DotPrecision::TF32x3: return "tf32x3";
  case DotPrecision::BF16x3: return "bf16x3";
  // Three parts of bf16 hold all of an f32.
  default: return "";
  }
}

Lanes DotModel::exactly(const Product &product) const {
  Lanes sums = product.c;
  addProductInAnyOrder(product.a.data(), product.b.data(), sums.data(), size);
  return sums;
}

Product DotModel::withCutFactors(Product product) const {
  Product rests{product.a, product.b, {}};
  for (auto [factor, rest] : {std::pair(&product.a, &rests.a), {&product.b, &rests.b}})
    for (auto [value, low] : llvm::zip_equal(*factor, *rest)) {
      low = 0;
      if (!std::isfinite(static_cast<float>(value)))
        continue;
      auto [high, remainder] = method.precision == DotPrecision::TF32
                                   ? std::pair(cutToTF32(value), 0.0)
                                   : split(value, method.precision);
      value = high + remainder;
      low = factor == &product.a ? -remainder : remainder;
    }
  // The product of the two rests is left out.
  if (method.precision != DotPrecision::TF32)
    addProductInAnyOrder(rests.a.data(), rests.b.data(), product.c.data(), size);
  return product;
}

Product DotModel::narrowed(Product product) const {
  std::array operands{&product.a, &product.b, &product.c};
  for (auto [lanes, type] : llvm::zip_equal(operands, types)) {
    std::vector<float> floats(lanes->begin(), lanes->end());
    if (type != Scalar::F32)
      roundFloats(floats.data(), floats.size(), type);
    else if (lanes != &product.c && usesTensorCores())
      std::ranges::transform(floats, floats.begin(), truncateToTF32);
    lanes->assign(floats.begin(), floats.end());
  }
  return product;
}

Lanes DotModel::onTarget(const Product &product) const {
  return usesTensorCores() ? onTensorCores(product) : inChain(product);
}

Lanes DotModel::inChain(const Product &product) const {
  std::vector<float> a(product.a.begin(), product.a.end()), b(product.b.begin(), product.b.end());
  std::vector<float> sums(product.c.begin(), product.c.end());
  multiplyAdd(a.data(), b.data(), sums.data(), sums.data(), size);
  if (types[2] != Scalar::F32)
    roundFloats(sums.data(), sums.size(), types[2]);
  return {sums.begin(), sums.end()};
}

Lanes DotModel::onTensorCores(const Product &product) const {
  auto [m, n, k] = size;
  // The dots that a split makes start from zero, as the runs of a limited accumulation do.
  bool isSplit = method.precision != DotPrecision::IEEE && method.precision != DotPrecision::TF32;
  bool addsApart = isSplit || method.unit == DotUnit::LimitedFloat8Core;
  auto readAs = [&](Scalar type) { return isFloat8(type) && !hasShortSums() ? Scalar::F16 : type; };
  size_t block = hasShortSums() ? method.blocks[0] : types[0] == Scalar::F32 ? 8 : 16;
  size_t run = std::min(method.run, k);

  Lanes totals = product.c;
  for (size_t start = 0; start < k; start += run) {
    ptx::Matrix sums({types[2]}, m, n);
    for (size_t lane = 0; !addsApart && lane < totals.size(); ++lane)
      sums.bits[lane] = encodeFloat(totals[lane], types[2]);
    for (size_t first = start, end = std::min(k, start + run); first < end; first += block) {
      size_t depth = std::min(block, end - first);
      ptx::Matrix a({readAs(types[0])}, m, depth), b({readAs(types[1])}, depth, n);
      for (auto [lane, bits] : llvm::enumerate(a.bits))
        bits = encodeFloat(product.a[lane / depth * k + first + lane % depth], a.type.scalar);
      for (auto [lane, bits] : llvm::enumerate(b.bits))
        bits = encodeFloat(product.b[first * n + lane], b.type.scalar);
      ptx::multiplyAndAdd(a, b, sums, {});
    }
    for (auto [total, bits] : llvm::zip_equal(totals, sums.bits)) {
      double sum = decodeFloat(bits, types[2]);
      total = addsApart ? roundTo(total + sum, types[2]) : sum;
    }
  }
  return totals;
}

} // namespace tilecheck::accuracy
