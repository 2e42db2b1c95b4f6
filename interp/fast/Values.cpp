// Elementwise ops on operands of which the values are all there is to know.
#include "interp/engine/Frame.h"
#include "interp/fast/FastPath.h"
#include "interp/ops/AffineResults.h"
#include "interp/plan/Opcode.h"
#include "interp/tile/Rearrange.h"
#include "support/Vectors.h"

namespace tilecheck {
namespace {

/// A splat is spelled out for this many lanes, which then serve again and again.
constexpr size_t splatLanes = 512;

bool hasOnlyValues(const Tile &tile) { return tile.isCertain() && !tile.exprs; }

/// The buffer that the lanes of the result point into.
template <size_t arity>
uint32_t originOf(const Step &step, const std::array<const Tile *, arity> &in) {
  if constexpr (arity == 3)
    if (step.opcode == Opcode::Select && in[1]->origin == in[2]->origin)
      return in[1]->origin;
  return step.opcode == Opcode::AddPtr ? in[0]->origin : Tile::anyBuffer;
}

template <size_t arity>
bool onOneLane(Frame &frame, const Step &step, const std::array<const Tile *, arity> &in) {
  std::array<const void *, arity> lanes{};
  for (size_t index = 0; index < arity; ++index)
    lanes[index] = in[index]->template lanes<std::byte>();
  Tile &result = frame[step.result];
  // It is the result of this instruction, and so of its type.
  if (!result.values || result.values.isShared() || result.count != 1 || !hasOnlyValues(result))
    result = Tile::row(step.type, 1);
  result.origin = originOf(step, in);
  if (step.loop(step, result.lanes<std::byte>(), lanes.data(), 1))
    return true;
  result = {};
  return false;
}

template <typename Bits>
Storage spelledOut(const Tile &splat, size_t count) {
  Storage lanes(count * sizeof(Bits));
  Bits bits = 0;
  std::memcpy(&bits, splat.lanes<std::byte>(), sizeof bits);
  forLanes<Vectors::Avx512>(count, [bits, to = lanes.as<Bits>()](size_t lane) {
    std::memcpy(to + lane, &bits, sizeof bits);
  });
  return lanes;
}

template <size_t arity>
bool onLanes(Frame &frame, const Step &step, const std::array<const Tile *, arity> &in) {
  Dimensions varying = 0;
  size_t count = 1;
  bool hasSplat = false;
  for (const Tile *operand : in) {
    varying |= operand->varying;
    count = std::max<size_t>(count, operand->count);
    hasSplat |= operand->count == 1;
  }
  // In a body the type is scalar, and the operands are rows or splats.
  count = step.shape->empty() ? count : storedCount(*step.shape, varying);
  size_t stretch = hasSplat ? std::min(count, splatLanes) : count;

  std::array<Storage, arity> copies;
  std::array<const void *, arity> lanes{};
  std::array<size_t, arity> advances{};
  for (size_t index = 0; index < arity; ++index) {
    const Tile &operand = in[index]->values ? *in[index] : frame.withValues(step.operands[index]);
    size_t size = laneBytes(operand.type);
    if (operand.count == 1)
      copies[index] = (size == 8 ? spelledOut<uint64_t> : spelledOut<uint32_t>)(operand, stretch);
    else if (operand.varying != varying)
      copies[index] = expand(operand, *step.shape, varying).values;
    lanes[index] = (copies[index] ? copies[index] : operand.values).template as<std::byte>();
    advances[index] = operand.count == 1 ? 0 : stretch * size;
  }

  Tile result = Tile::uninitialized(step.type, varying, count);
  for (size_t first = 0; first < count; first += stretch) {
    if (!step.loop(step, result.lanes<std::byte>() + first * laneBytes(step.type), lanes.data(),
                   std::min(stretch, count - first)))
      return false;
    for (size_t index = 0; index < arity && first + stretch < count; ++index)
      lanes[index] = static_cast<const std::byte *>(lanes[index]) + advances[index];
  }
  result.origin = originOf(step, in);
  frame.setResult(*step.instruction, std::move(result));
  return true;
}

/// In a run with ranges, an op on floats may have other legal results than its value.
enum class Lanes : uint8_t { Integers, Floats };

template <size_t arity, Lanes kind>
bool elementwise(Frame &frame, const Step &step) {
  if (kind == Lanes::Floats && frame.isBounded())
    return false;
  std::array<const Tile *, arity> in{};
  bool isOneLane = true, isAffine = kind == Lanes::Integers;
  for (size_t index = 0; index < arity; ++index) {
    const Tile &operand = *(in[index] = &frame[step.operands[index]]);
    if (!hasOnlyValues(operand))
      return false;
    isOneLane &= operand.count == 1;
    isAffine &= operand.count == 1 || operand.affine;
  }
  // The handler passes on a whole operand, as compact as it is.
  if (arity == 3 && step.opcode == Opcode::Select && in[0]->count == 1)
    return false;
  if (isOneLane)
    return onOneLane(frame, step, in);
  return (isAffine && setAffineResult(frame, *step.instruction)) || onLanes(frame, step, in);
}

/// The lanes of a narrow float are f32 already.
bool widen(Frame &frame, const Step &step) {
  const Tile &source = frame[step.operands[0]];
  if (frame.isBounded() || !hasOnlyValues(source))
    return false;
  frame.setResult(*step.instruction, {.type = step.type,
                                      .varying = source.varying,
                                      .count = source.count,
                                      .values = source.values});
  return true;
}

template <Lanes kind>
Step::Shortcut elementwiseOf(size_t arity) {
  return arity == 1   ? elementwise<1, kind>
         : arity == 2 ? elementwise<2, kind>
                      : elementwise<3, kind>;
}

} // namespace

Step::Shortcut shortcutOf(const Step &step) {
  const Instruction &instruction = *step.instruction;
  if (!step.loop || std::holds_alternative<NoWrap>(instruction.attribute))
    return nullptr;
  if (const auto *conversion = std::get_if<Conversion>(&instruction.attribute);
      conversion && conversion->overflow == Overflow::Standard && step.type == Scalar::F32 &&
      step.from != Scalar::F64)
    return widen;
  size_t arity = instruction.operands.size();
  return isFloat(step.type) || isFloat(step.from) || step.opcode == Opcode::Apply
             ? elementwiseOf<Lanes::Floats>(arity)
             : elementwiseOf<Lanes::Integers>(arity);
}

} // namespace tilecheck
