// The interval rules of the commonest elementwise float ops, over lazy ranges.
#include "interp/fast/Extremes.h"
#include "interp/fast/FastPath.h"
#include "interp/mathlib/LaneFunction.h"
#include "interp/plan/Opcode.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

/// An elementwise instruction with its result's values, and its float operands stored alike.
class Operation {
public:
  static std::optional<Operation> begin(Frame &frame, const Instruction &instruction) {
    std::optional<llvm::SmallVector<Tile, 3>> results = valuesOf(frame, instruction);
    if (!results)
      return std::nullopt;
    Operation operation(frame, instruction, std::move(results->front()));
    for (Register operand : instruction.operands) {
      const Tile &tile = frame.asHeld(operand);
      std::optional<Bounds> bounds = isFloat(tile.type) ? operation.space.boundsOf(tile) : Bounds();
      if (!bounds)
        return std::nullopt;
      operation.in.push_back(std::move(*bounds));
    }
    return operation;
  }

  const Tile &operand(size_t index) const { return frame.asHeld(instruction.operands[index]); }

  /// Sets the bounds to `rule(aLo, aHi, bLo, bHi, lo, hi)`, which gives whether it holds for them.
  template <typename Rule>
  bool bound(const Bounds &a, const Bounds &b, Rule rule) {
    lazy.bounds = Bounds::blank(space.count);
    float *lo = lazy.bounds.low.as<float>(), *hi = lazy.bounds.high.as<float>();
    return allLanes(space.count,
                    [=, aLo = a.lo(), aHi = a.hi(), bLo = b.lo(), bHi = b.hi()](size_t i) {
                      return rule(aLo[i], aHi[i], bLo[i], bHi[i], lo[i], hi[i]);
                    });
  }

  void roundEnds() const {
    roundFloats(lazy.bounds.low.as<float>(), space.count, values.type);
    roundFloats(lazy.bounds.high.as<float>(), space.count, values.type);
  }

  /// Whether operand `index` may pass its Exprs on, because the other is somewhere `neutral` in
  /// magnitude.
  bool mayPassExprs(size_t index, float neutral) const {
    const float *lo = in[1 - index].lo(), *hi = in[1 - index].hi();
    return mayHaveExprs(operand(index)) && !allLanes(space.count, [=](size_t i) {
             return (lo[i] != hi[i]) | (std::abs(lo[i]) != neutral);
           });
  }

  bool finish(bool mayHaveExprs) {
    lazy.producer = mayHaveExprs ? &instruction : nullptr;
    return setLazy(frame, instruction, std::move(values), std::move(lazy));
  }

  Tile values;
  LaneSpace space;
  llvm::SmallVector<Bounds, 3> in;
  LazyRanges lazy;

private:
  Operation(Frame &frame, const Instruction &instruction, Tile result)
      : values(std::move(result)),
        space(LaneSpace::of(values, frame.resultType(instruction).shape)), frame(frame),
        instruction(instruction) {}

  Frame &frame;
  const Instruction &instruction;
};

/// Widens the result by `productSign * product + addendSign * addend`, rounded once.
void includeFusion(Operation &op, size_t index, float productSign, float addendSign) {
  const Tile &product = op.operand(index);
  Bounds a = op.space.spread((*product.lazy->factors)[0], product);
  Bounds b = op.space.spread((*product.lazy->factors)[1], product);
  const Bounds &addend = op.in[1 - index];
  const float *cLo = addendSign > 0 ? addend.lo() : addend.hi();
  const float *cHi = addendSign > 0 ? addend.hi() : addend.lo();
  float *lo = op.lazy.bounds.low.as<float>(), *hi = op.lazy.bounds.high.as<float>();
  forLanes(op.space.count, [=, aLo = a.lo(), aHi = a.hi(), bLo = b.lo(), bHi = b.hi()](size_t i) {
    auto extreme = [&](float c, auto choose) {
      float x = productSign * aLo[i], y = productSign * aHi[i];
      return choose(choose(std::fma(x, bLo[i], c), std::fma(x, bHi[i], c)),
                    choose(std::fma(y, bLo[i], c), std::fma(y, bHi[i], c)));
    };
    lo[i] =
        lower(lo[i], extreme(addendSign * cLo[i], [](float x, float y) { return lower(x, y); }));
    hi[i] =
        higher(hi[i], extreme(addendSign * cHi[i], [](float x, float y) { return higher(x, y); }));
  });
}

bool addition(Frame &frame, const Instruction &instruction) {
  bool isOpen = false;
  for (Register operand : instruction.operands) {
    const Tile &tile = frame.asHeld(operand);
    if (mayHaveExprs(tile) && !(tile.lazy && tile.lazy->factors && tile.type == Scalar::F32))
      return false;
    isOpen |= tile.lazy || tile.ranges;
  }
  std::optional<Operation> op = isOpen ? Operation::begin(frame, instruction) : std::nullopt;
  if (!op)
    return false;
  bool subtracts = instruction.opcode == Opcode::SubF;
  float sign = subtracts ? -1 : 1;
  Bounds right = subtracts ? Bounds{op->in[1].high, op->in[1].low} : op->in[1];
  if (!op->bound(
          op->in[0], right, [=](float aLo, float aHi, float bLo, float bHi, float &lo, float &hi) {
            lo = aLo + sign * bLo;
            hi = aHi + sign * bHi;
            // Opposite infinities meet at these corners first.
            return !std::isnan(aLo + sign * bHi) & !std::isnan(aHi + sign * bLo) & (lo <= hi);
          }))
    return false;
  op->roundEnds();
  if (mayHaveExprs(op->operand(0)))
    includeFusion(*op, 0, 1, sign);
  if (mayHaveExprs(op->operand(1)))
    includeFusion(*op, 1, sign, 1);
  return op->finish(op->mayPassExprs(0, 0) || op->mayPassExprs(1, 0));
}

Bounds magnitudesOf(const Bounds &bounds, size_t count) {
  Bounds result = Bounds::blank(count);
  float *lo = result.low.as<float>(), *hi = result.high.as<float>();
  forLanes(count, [=, xLo = bounds.lo(), xHi = bounds.hi()](size_t i) {
    float x = std::abs(xLo[i]), y = std::abs(xHi[i]), least = std::min(x, y);
    lo[i] = (xLo[i] <= 0) & (xHi[i] >= 0) ? 0.0F : least;
    hi[i] = std::max(x, y);
  });
  return result;
}

bool areFinite(const Bounds &bounds, size_t count) {
  return allLanes(count, [lo = bounds.lo(), hi = bounds.hi()](size_t i) {
    return isFinite(lo[i]) & isFinite(hi[i]);
  });
}

bool multiplication(Frame &frame, const Instruction &instruction) {
  std::optional<Operation> op = Operation::begin(frame, instruction);
  if (!op)
    return false;
  size_t count = op->space.count;
  std::array factors{op->in[0], op->in[1]};
  bool isFinite = areFinite(factors[0], count) && areFinite(factors[1], count);
  if (factors[0].arePoints() && factors[1].arePoints()) {
    op->lazy.bounds = {op->values.values, op->values.values};
  } else {
    if (!isFinite)
      return false;
    // A square is the product of two magnitudes.
    if (instruction.operands[0] == instruction.operands[1])
      factors.fill(magnitudesOf(factors[0], count));
    op->bound(factors[0], factors[1],
              [](float aLo, float aHi, float bLo, float bHi, float &lo, float &hi) {
                float w = aLo * bLo, x = aLo * bHi, y = aHi * bLo, z = aHi * bHi;
                lo = lower(lower(w, x), lower(y, z));
                hi = higher(higher(w, x), higher(y, z));
                return true;
              });
    op->roundEnds();
  }
  bool mayFuse = frame.machine.freedoms.mayFuse;
  bool passesExprs = op->mayPassExprs(0, 1) || op->mayPassExprs(1, 1);
  if (mayFuse && isFinite && !passesExprs)
    op->lazy.factors = std::move(factors);
  return op->finish(mayFuse || passesExprs);
}

/// `steps` floats further from zero, and not across it.
float stepped(float value, int32_t steps) {
  int32_t magnitude = std::bit_cast<int32_t>(std::abs(value)) + steps;
  return std::copysign(std::bit_cast<float>(std::min(std::max(magnitude, 0), 0x7f800000)), value);
}

bool division(Frame &frame, const Instruction &instruction) {
  std::optional<Operation> op = Operation::begin(frame, instruction);
  int32_t ulps = instruction.opcode == Opcode::DivF ? floating::Divide::ulps : 0;
  auto rule = [=](float aLo, float aHi, float bLo, float bHi, float &lo, float &hi) {
    float w = aLo / bLo, x = aLo / bHi, y = aHi / bLo, z = aHi / bHi;
    float least = lower(lower(w, x), lower(y, z)), most = higher(higher(w, x), higher(y, z));
    bool isScaling = (bLo == bHi) & ((std::bit_cast<uint32_t>(bLo) & 0x7fffff) == 0);
    int32_t steps = isScaling | (areIdentical(aLo, aHi) & (aLo == 0)) ? 0 : ulps;
    lo = stepped(least, std::bit_cast<int32_t>(least) < 0 ? steps : -steps);
    hi = stepped(most, std::bit_cast<int32_t>(most) < 0 ? -steps : steps);
    constexpr float normal = std::numeric_limits<float>::min();
    return isFinite(aLo) & isFinite(aHi) & isFinite(bLo) & isFinite(bHi) &
           ((bLo >= normal) | (bHi <= -normal));
  };
  return op && op->bound(op->in[0], op->in[1], rule) && op->finish(op->mayPassExprs(0, 1));
}

bool extreme(Frame &frame, const Instruction &instruction) {
  std::optional<Operation> op = Operation::begin(frame, instruction);
  if (!op)
    return false;
  std::optional<Bounds> bounds =
      boundExtremes(instruction.opcode, op->in[0], op->in[1], op->space.count);
  if (!bounds)
    return false;
  op->lazy.bounds = std::move(*bounds);
  return op->finish((mayHaveExprs(op->operand(0)) || mayHaveExprs(op->operand(1))) &&
                    mayFoldAway(op->in[0], op->in[1], op->space.count));
}

bool conversion(Frame &frame, const Instruction &instruction) {
  const Tile &source = frame.asHeld(instruction.operands[0]);
  // An Expr in a plane may be a sum that is rounded once. Lazy ranges never hold one.
  if (!source.lazy || (source.lazy->producer && !source.lazy->factors))
    return false;
  bool hasExprs = mayHaveExprs(source);
  std::optional<Operation> op = Operation::begin(frame, instruction);
  if (!op || !op->bound(op->in[0], op->in[0],
                        [](float xLo, float xHi, float, float, float &lo, float &hi) {
                          lo = xLo;
                          hi = xHi;
                          return xLo <= xHi;
                        }))
    return false;
  op->roundEnds();
  return op->finish(hasExprs);
}

bool selection(Frame &frame, const Instruction &instruction) {
  if (!frame[instruction.operands[0]].isCertain())
    return false;
  if (const Tile &condition = frame.withValues(instruction.operands[0]); condition.count == 1) {
    frame.setResult(instruction, frame.asHeld(instruction.operands[condition.integer(0) ? 1 : 2]));
    return true;
  }
  std::optional<Operation> op = Operation::begin(frame, instruction);
  if (!op)
    return false;
  Storage condition = op->space.spread(op->operand(0).values, op->operand(0));
  op->lazy.bounds = Bounds::blank(op->space.count);
  for (Storage Bounds::*end : {&Bounds::low, &Bounds::high})
    forLanes(op->space.count,
             [to = (op->lazy.bounds.*end).as<float>(), takesFirst = condition.as<int32_t>(),
              a = (op->in[1].*end).as<float>(), b = (op->in[2].*end).as<float>()](size_t i) {
               float x = a[i], y = b[i];
               to[i] = takesFirst[i] ? x : y;
             });
  return op->finish(mayHaveExprs(op->operand(1)) || mayHaveExprs(op->operand(2)));
}

bool application(Frame &frame, const Instruction &instruction) {
  const LaneFunction &function = *instruction.get<Callee>().function;
  std::optional<Operation> op = Operation::begin(frame, instruction);
  if (!op)
    return false;
  Bounds &bounds = op->lazy.bounds = Bounds::blank(op->space.count);
  return function.boundFloats({op->in[0].lo(), op->in[0].hi()},
                              {bounds.low.as<float>(), bounds.high.as<float>()}, op->space.count) &&
         op->finish(/*mayHaveExprs=*/false);
}

/// A broadcast or a reshape that leaves the stored lanes as they are.
bool relabelling(Frame &frame, const Instruction &instruction) {
  Tile source = frame.asHeld(instruction.operands[0]);
  if (!source.lazy || source.shuffle || frame.machine.settings.laneOrder)
    return false;
  std::optional<llvm::SmallVector<Tile, 3>> results = valuesOf(frame, instruction);
  if (!results || results->front().count != source.count)
    return false;
  source.varying = results->front().varying;
  source.shuffle = results->front().shuffle;
  frame.setResult(instruction, std::move(source));
  return true;
}

template <FastPath path>
bool whereBounded(Frame &frame, const Instruction &instruction) {
  return frame.domain == Domain::Bounded && !frame.isInBody() && path(frame, instruction);
}

} // namespace

FastPath fastElementwise(const Plan &plan, const Instruction &instruction) {
  if (instruction.results.size() != 1 || !canBeLazy(plan.registers[instruction.results[0]].element))
    return nullptr;
  bool isSingle = plan.registers[instruction.results[0]].element == Scalar::F32;
  switch (instruction.opcode) {
  case Opcode::AddF:
  case Opcode::SubF: return whereBounded<addition>;
  case Opcode::MulF: return whereBounded<multiplication>;
  case Opcode::DivF:
  case Opcode::PreciseDivF: return isSingle ? whereBounded<division> : nullptr;
  case Opcode::MinNumF:
  case Opcode::MaxNumF:
  case Opcode::MinimumF:
  case Opcode::MaximumF: return whereBounded<extreme>;
  case Opcode::Select: return whereBounded<selection>;
  case Opcode::Broadcast:
  case Opcode::Shuffle:
  case Opcode::Reshape: return whereBounded<relabelling>;
  case Opcode::ConvertF: {
    auto [rounding, overflow] = instruction.get<Conversion>();
    bool isPlain = rounding == Rounding::NearestEven && overflow == Overflow::Standard;
    return isPlain ? whereBounded<conversion> : nullptr;
  }
  case Opcode::Apply:
    return instruction.get<Callee>().function->boundsFloats() ? whereBounded<application> : nullptr;
  default: return nullptr;
  }
}

} // namespace tilecheck
