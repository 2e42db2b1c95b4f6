// `tt.dot` and `tt.dot_scaled`.
#include "interp/engine/Frame.h"
#include "interp/mathlib/Edges.h"
#include "interp/ops/Elementwise.h"
#include "interp/ops/Handler.h"
#include "interp/ops/LaneLoops.h"
#include "interp/ops/dot/DotBounds.h"
#include "interp/ops/dot/Scaling.h"
#include "interp/plan/Opcode.h"
#include "interp/range/IntRules.h"

namespace tilecheck {
namespace {

/// Operands with every lane stored, and one or more matrices of `size` in each.
struct Operands {
  Tile a, b, c;
  ProductSize size;

  size_t batches() const { return c.count / (size.m * size.n); }

  /// `sum = left * right + start` for each batch.
  template <typename T>
  void multiplyAddAll(const T *left, const T *right, const T *start, T *sum) const {
    for (size_t batch = 0, area = size.m * size.n; batch < batches(); ++batch)
      multiplyAdd(left + batch * size.m * size.k, right + batch * size.k * size.n,
                  start + batch * area, sum + batch * area, size);
  }
};

template <typename Read>
std::vector<double> toDoubles(const Tile &tile, Read read) {
  std::vector<double> lanes(tile.count);
  for (size_t lane = 0; lane < tile.count; ++lane)
    lanes[lane] = read(tile, lane);
  return lanes;
}

/// An element has the taints of its row of `a`, of its column of `b` and of its own `c`.
template <typename TaintsOf>
void spreadTaints(const Operands &in, Tile &result, TaintsOf taintsOf) {
  auto [m, n, k] = in.size;
  std::vector<Taints> rows(in.batches() * m);
  std::vector<Taints> columns(in.batches() * n);
  for (size_t lane = 0; lane < in.a.count; ++lane)
    rows[lane / k] |= taintsOf(in.a, lane);
  for (size_t lane = 0; lane < in.b.count; ++lane)
    columns[lane / (k * n) * n + lane % n] |= taintsOf(in.b, lane);
  for (size_t lane = 0; lane < result.count; ++lane)
    result.addTaints(lane, taint::mixed(rows[lane / n] | columns[lane / (m * n) * n + lane % n] |
                                        taintsOf(in.c, lane)));
  for (const Tile *operand : {&in.a, &in.b, &in.c})
    result.inheritPoisonSite(*operand);
}

Tile truncatedToTF32(const Tile &tile) {
  Tile result = Tile::row(Scalar::F32, tile.count);
  mapLanes(
      tile.count, result.lanes<float>(), [](float x) { return truncateToTF32(x); },
      tile.lanes<float>());
  return result;
}

Tile multiplyFloats(const Frame &frame, const Instruction &instruction, const Operands &in,
                    DotMethod method, Edge edge = Edge::None) {
  Tile result = Tile::uninitialized(in.c.type, in.c.varying, in.c.count);
  if (in.a.type == Scalar::F64 || in.b.type == Scalar::F64 || result.type == Scalar::F64) {
    auto read = std::mem_fn(&Tile::number);
    std::vector<double> sum = toDoubles(in.c, read);
    in.multiplyAddAll(toDoubles(in.a, read).data(), toDoubles(in.b, read).data(), sum.data(),
                      sum.data());
    withFloatLanes(result.type, [&]<typename T>() {
      mapLanes(result.count, result.lanes<T>(), std::identity(), sum.data());
    });
  } else {
    bool truncates = method.precision == DotPrecision::TF32;
    Tile a = truncates ? truncatedToTF32(in.a) : in.a;
    Tile b = truncates ? truncatedToTF32(in.b) : in.b;
    in.multiplyAddAll(a.lanes<float>(), b.lanes<float>(), in.c.lanes<float>(),
                      result.lanes<float>());
  }
  normalize(result.lanes<std::byte>(), result.count, result.type);
  if (in.a.taints || in.b.taints || in.c.taints)
    spreadTaints(in, result, std::mem_fn(&Tile::taintsAt));
  bool mayMerge = !frame.machine.settings.usesFastPaths ||
                  frame.machine.executable.factsOf(instruction).isResultAdded;
  if (frame.isBounded() || edge != Edge::None)
    boundDot(in.a, in.b, in.c, in.size, method, result,
             mayMerge ? DotDetail::RangesAndExprs : DotDetail::Ranges);
  if (edge != Edge::None) {
    withFloatLanes(result.type, [&]<typename T>() {
      for (size_t lane = 0; lane < result.count; ++lane)
        result.lanes<T>()[lane] =
            static_cast<T>(atEdge(result.interval(lane), result.number(lane), edge));
    });
    result.dropRanges();
  }
  return result;
}

/// Sums of products of bytes are exact in doubles. If one can overflow, some instructions wrap and
/// others saturate.
Tile multiplyIntegers(const Frame &frame, const Operands &in) {
  Tile result = Tile::uninitialized(in.c.type, in.c.varying, in.c.count);
  auto product = [&](auto read) {
    std::vector<double> sum(result.count);
    in.multiplyAddAll(toDoubles(in.a, read).data(), toDoubles(in.b, read).data(), sum.data(),
                      sum.data());
    return sum;
  };
  std::vector<double> sum =
      product([](const Tile &tile, size_t lane) { return double(tile.integer(lane)); });
  for (size_t lane = 0; lane < result.count; ++lane)
    result.setBits(lane,
                   static_cast<uint64_t>(in.c.integer(lane)) + static_cast<int64_t>(sum[lane]));
  spreadTaints(in, result, [](const Tile &tile, size_t lane) {
    return Taints(tile.taintsAt(lane) | (tile.intRange(lane).isPoint() ? 0 : taint::open));
  });
  if (!frame.isBounded())
    return result;
  std::vector<double> reach =
      product([](const Tile &tile, size_t lane) { return std::abs(double(tile.integer(lane))); });
  for (size_t lane = 0; lane < result.count; ++lane) {
    Int128 start = in.c.integer(lane);
    if (!fitsIn(start + static_cast<int64_t>(reach[lane] + sum[lane]) / 2, bitWidth(result.type)) ||
        !fitsIn(start - static_cast<int64_t>(reach[lane] - sum[lane]) / 2, bitWidth(result.type)))
      result.addTaints(lane, taint::open);
  }
  return result;
}

Status dot(Frame &frame, const Instruction &instruction) {
  Operands in{frame.dense(instruction.operands[0]), frame.dense(instruction.operands[1]),
              frame.dense(instruction.operands[2]),
              sizeOf(frame.operandType(instruction, 0).shape, frame.resultType(instruction).shape)};
  if (isFloat(in.c.type))
    frame.setResult(instruction,
                    multiplyFloats(frame, instruction, in, methodOf(frame, instruction),
                                   instruction.get<Accuracy>().edge));
  else if (bitWidth(in.a.type) <= 16 && bitWidth(in.b.type) <= 16)
    frame.setResult(instruction, multiplyIntegers(frame, in));
  else
    return frame.fail(Failure::Kind::Inconclusive, instruction,
                      "is not supported for integers of more than 16 bits");
  return {};
}

Status dotScaled(Frame &frame, const Instruction &instruction) {
  const Scaling &scaling = instruction.get<Scaling>();
  std::optional<Scalar> emulatedIn;
  if (frame.isBounded())
    emulatedIn = scaling.a.format == Scalar::F16 || scaling.b.format == Scalar::F16 ? Scalar::F16
                                                                                    : Scalar::BF16;
  size_t nextScale = 3;
  auto unpack = [&](size_t index, const ScaledOperand &layout) {
    ScaledFactor factor{frame.dense(instruction.operands[index]),
                        frame.operandType(instruction, index).shape,
                        layout,
                        {},
                        index == 0};
    if (layout.hasScale)
      factor.scales = frame.dense(instruction.operands[nextScale++]);
    return applyScales(factor, scaling.fastMath, emulatedIn);
  };
  auto [a, aShape] = unpack(0, scaling.a);
  Operands in{a, unpack(1, scaling.b).first, frame.dense(instruction.operands[2]),
              sizeOf(aShape, frame.resultType(instruction).shape)};
  bool isPlainFloat8 = nextScale == 3 && isFloat8(scaling.a.format) && isFloat8(scaling.b.format);
  // Without scales it may become a plain dot, either way round.
  DotProblem problem{.size = in.size, .accuracy = {.accumulationLimit = ~uint32_t{0}}};
  problem.types = {isPlainFloat8 ? scaling.a.format : emulatedIn.value_or(Scalar::BF16),
                   isPlainFloat8 ? scaling.b.format : emulatedIn.value_or(Scalar::BF16),
                   Scalar::F32};
  if (in.size.n % 64 == 0)
    std::swap(problem.size.m, problem.size.n);
  DotMethod method = methodOf(problem, frame.machine.freedoms.dots);
  frame.setResult(instruction, multiplyFloats(frame, instruction, in, method));
  return {};
}

} // namespace

Handler dotHandler(Opcode opcode) {
  switch (opcode) {
  case Opcode::Dot: return dot;
  case Opcode::DotScaled: return dotScaled;
  default: return nullptr;
  }
}

} // namespace tilecheck
