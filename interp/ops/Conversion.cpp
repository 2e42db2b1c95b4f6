// Conversions between integers, floats and pointers.
#include "interp/ops/AffineResults.h"
#include "interp/ops/Elementwise.h"
#include "interp/ops/Handler.h"
#include "interp/ops/LaneLoops.h"
#include "interp/ops/PackedFloats.h"
#include "interp/plan/Opcode.h"
#include "interp/tile/Packing.h"

namespace tilecheck {
namespace {

Status resizeInteger(Frame &frame, const Instruction &instruction) {
  if (setAffineResult(frame, instruction))
    return {};
  Elementwise in(frame, instruction);
  Tile result = in.result();
  in.compute(result);
  bool isUnsigned = instruction.opcode == Opcode::ExtUI;
  unsigned from = bitWidth(in[0].type);
  if (in.hasRanges())
    result.setRanges([&](size_t lane) {
      IntRange x = in[0].intRange(lane);
      return truncated(isUnsigned ? zeroExtended(x, from) : x, bitWidth(result.type));
    });
  if (frame.machine.followsFloatBits() && in.hasExprs())
    carryFloats(instruction.opcode, in, result);
  frame.setResult(instruction, std::move(result));
  return {};
}

Status fromInteger(Frame &frame, const Instruction &instruction) {
  Elementwise in(frame, instruction);
  Tile result = in.result();
  Scalar type = result.type;
  unsigned width = bitWidth(in[0].type);
  bool isUnsigned = instruction.opcode == Opcode::UIToFP;
  auto read = [=](int64_t x) { return isUnsigned ? Int128{zeroExtend(x, width)} : Int128{x}; };
  in.compute(result);
  // Targets without the instruction go through f32, and so round twice.
  bool mayRoundTwice = frame.isBounded() && bitWidth(type) < 32 && width >= 32;
  if (in.hasRanges() || mayRoundTwice)
    result.setRanges([&](size_t lane) {
      IntRange x = in[0].intRange(lane);
      bool wraps = isUnsigned && x.lo < 0 && x.hi >= 0;
      Interval range;
      for (Int128 end : {read(wraps ? 0 : x.lo), read(wraps ? -1 : x.hi)}) {
        range.include(integerToFloat(end, type));
        if (mayRoundTwice)
          range.include(roundTo(integerToFloat(end, Scalar::F32), type));
      }
      return range;
    });
  frame.setResult(instruction, std::move(result));
  return {};
}

/// `value` without its fraction, or nothing if that is not an integer of `width` bits.
std::optional<Int128> floatToInteger(double value, unsigned width, bool isUnsigned) {
  if (!fitsInInteger(value, width, isUnsigned))
    return std::nullopt;
  return static_cast<Int128>(value);
}

Status toInteger(Frame &frame, const Instruction &instruction) {
  Elementwise in(frame, instruction);
  Tile result = in.result();
  unsigned width = bitWidth(result.type);
  bool isUnsigned = instruction.opcode == Opcode::FPToUI;
  if (!in.compute(result))
    for (size_t lane = 0; lane < in.count(); ++lane)
      if (!fitsInInteger(in[0].number(lane), width, isUnsigned))
        in.poison(result, lane);
  if (in.hasRanges())
    result.setRanges([&](size_t lane) {
      Interval x = in[0].interval(lane);
      std::optional<Int128> lo = floatToInteger(x.lo, width, isUnsigned);
      std::optional<Int128> hi = floatToInteger(x.hi, width, isUnsigned);
      return lo && hi && !x.mayBeNaN ? wrapped(*lo, *hi, width) : IntRange::anything(width);
    });
  frame.setResult(instruction, std::move(result));
  return {};
}

bool hasNaN(const Tile &tile) {
  return isFloat(tile.type) && withFloatLanes(tile.type, [&]<typename T>() {
           return !allLanes(tile.count,
                            [lanes = tile.lanes<T>()](size_t i) { return !std::isnan(lanes[i]); });
         });
}

Status reinterpret(Frame &frame, const Instruction &instruction) {
  Scalar from = frame.operandType(instruction, 0).element;
  if (from == frame.resultType(instruction).element) {
    frame.setResult(instruction, frame[instruction.operands[0]]);
    return {};
  }
  Elementwise in(frame, instruction);
  Tile result = in.result();
  Storage bytes(in.count() * byteWidth(from));
  packLanes(in[0], 0, in.count(), bytes.as<std::byte>());
  unpackLanes(bytes.as<std::byte>(), result, 0, in.count());
  // Even a certain NaN has uncertain bits.
  if (in.hasRanges() || (frame.isBounded() && hasNaN(in[0])))
    result.setRanges([&](size_t lane) { return bitcast(in[0].legal(lane), from, result.type); });
  // A cast to an integer and back is folded away. Other integer ops drop the expressions.
  if (bitWidth(from) >= 32)
    result.exprs = in[0].exprs;
  // Only memory can take a float to another program.
  if (frame.machine.followsFloatBits() && frame.domain == Domain::Bounded &&
      isFloat(from) != isFloat(result.type))
    (isFloat(from) ? packFloats : unpackFloats)(in[0], result);
  frame.setResult(instruction, std::move(result));
  return {};
}

Status convertPointer(Frame &frame, const Instruction &instruction) {
  Tile tile = frame.withValues(instruction.operands[0]);
  tile.origin = Tile::anyBuffer;
  for (size_t lane = 0; lane < tile.count; ++lane) {
    bool isAddress = instruction.opcode == Opcode::PtrToInt && tile.integer(lane) != 0;
    tile.setTaints(lane,
                   (tile.taintsAt(lane) & ~taint::address) | (isAddress ? taint::address : 0));
  }
  frame.setResult(instruction, std::move(tile));
  return {};
}

} // namespace

Handler conversionHandler(Opcode opcode) {
  switch (opcode) {
  case Opcode::ExtSI:
  case Opcode::ExtUI:
  case Opcode::TruncI: return resizeInteger;
  case Opcode::SIToFP:
  case Opcode::UIToFP: return fromInteger;
  case Opcode::FPToSI:
  case Opcode::FPToUI: return toInteger;
  case Opcode::Bitcast: return reinterpret;
  case Opcode::PtrToInt:
  case Opcode::IntToPtr: return convertPointer;
  default: return nullptr;
  }
}

} // namespace tilecheck
