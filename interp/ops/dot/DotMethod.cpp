#include "interp/ops/dot/DotMethod.h"

#include "interp/engine/Frame.h"

namespace tilecheck {
namespace {

/// Sets the unit of `method` if the target may keep only 13 bits of a sum of fp8 products.
bool takeFloat8Core(const DotProblem &problem, DotHardware hardware, DotMethod &method) {
  const auto &[types, size, accuracy, fitsWarpGroups] = problem;
  if (hardware == DotHardware::Ada || hardware == DotHardware::Unknown) {
    method.unit = DotUnit::Float8Core;
    method.blocks = {adaBlock, hardware == DotHardware::Ada ? adaBlock : hopperBlock};
    return true;
  }
  // Where Triton cannot use `wgmma`, the factors are widened to f16.
  bool isLimited = types[2] == Scalar::F32 && accuracy.accumulationLimit <= size.k;
  if (hardware != DotHardware::Hopper || !fitsWarpGroups || size.m % 64 != 0 ||
      size.k < hopperBlock || (isLimited && accuracy.accumulationLimit < hopperBlock))
    return false;
  method.unit = isLimited ? DotUnit::LimitedFloat8Core : DotUnit::Float8Core;
  method.run = isLimited ? accuracy.accumulationLimit : method.run;
  return true;
}

} // namespace

ProductSize sizeOf(const Shape &a, const Shape &c) {
  return {static_cast<size_t>(c[c.size() - 2]), static_cast<size_t>(c.back()),
          static_cast<size_t>(a.back())};
}

double DotMethod::flushLimit(DotOperand which) const {
  // Such hardware takes fp8 as f16.
  Scalar format = formats[static_cast<size_t>(which)];
  return mayFlushFactors ? smallestNormal(isFloat8(format) ? Scalar::F16 : format) : 0;
}

DotMethod methodOf(const DotProblem &problem, DotHardware hardware) {
  auto [a, b, c] = problem.types;
  auto [m, n, k] = problem.size;
  if (bitWidth(a) >= 32 || bitWidth(b) >= 32) {
    DotPrecision precision = problem.accuracy.precision;
    bool isCut = a == Scalar::F32 && b == Scalar::F32 && precision != DotPrecision::IEEE;
    return isCut ? DotMethod{DotUnit::TensorCore, precision} : DotMethod();
  }
  bool isSmall = m < 16 || n < 16 || k < 16;
  DotMethod method{.formats = {a, b},
                   .mayFlushFactors = hardware == DotHardware::Unknown ||
                                      hardware == DotHardware::Cdna2 ||
                                      (hardware == DotHardware::Cdna && isSmall)};
  // A tile too small for a tensor core may be summed in a 16-bit accumulator, product by product.
  if (!isFloat8(a) || !isFloat8(b) || !takeFloat8Core(problem, hardware, method))
    method.unit = isSmall && bitWidth(c) < 32 ? DotUnit::Scalar : DotUnit::TensorCore;
  return method;
}

DotMethod methodOf(const Frame &frame, const Instruction &instruction) {
  constexpr unsigned warpGroup = 128;
  const TileType &a = frame.operandType(instruction, 0), &c = frame.resultType(instruction);
  return methodOf({{a.element, frame.operandType(instruction, 1).element, c.element},
                   sizeOf(a.shape, c.shape),
                   instruction.get<Accuracy>(),
                   c.shape.size() == 2 && frame.threadCount() % warpGroup == 0},
                  frame.machine.freedoms.dots);
}

} // namespace tilecheck
