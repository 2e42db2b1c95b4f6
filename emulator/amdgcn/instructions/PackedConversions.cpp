// Conversions whose narrow side is packed in a register. Their names say all: `v_cvt`, maybe
// `scalef32`, maybe `pk`, the result's format and the source's.
#include "emulator/amdgcn/alu/FloatRules.h"
#include "emulator/amdgcn/alu/Operation.h"
#include "emulator/amdgcn/instructions/Instructions.h"

#include "llvm/ADT/StringSwitch.h"

namespace tilecheck::emulator::amdgcn {
namespace {

/// Only the exponent of a scale counts.
double scaleOf(U32 bits) {
  I32 exponent = bits >> 23 & 0xff;
  return exponent == 0xff ? NAN : powerOfTwo(exponent - 127);
}

constexpr Loop same = loopOf([](float a) { return a; });
constexpr Loop scaleUp = loopOf([](float a, U32 scale) -> float { return a * scaleOf(scale); });
constexpr Loop scaleDown =
    loopOf([](float a, U32 scale) { return roundedToOdd(a / scaleOf(scale)); });

struct Conversion {
  Scalar to;
  Scalar from;
  unsigned count = 1;
  bool isScaled = false;
  Rounding rounding = Rounding::NearestEven;
};

std::optional<Conversion> findConversion(const Syntax &syntax) {
  StringRef name = syntax.mnemonic();
  if (name == "v_pack_b32_f16")
    return Conversion{Scalar::F16, Scalar::F16, 2};
  if (name == "v_cvt_pkrtz_f16_f32")
    return Conversion{Scalar::F16, Scalar::F32, 2, false, Rounding::TowardZero};
  if (!name.consume_front("v_cvt_"))
    return std::nullopt;
  bool isScaled = name.consume_front("scalef32_"), isPair = name.consume_front("pk_");
  auto to = findFormat(name.split('_').first, syntax.program);
  auto from = findFormat(name.split('_').second, syntax.program);
  if (!to || !from || (!isPair && *to != Scalar::F32))
    return std::nullopt;
  return Conversion{*to, *from, isPair ? 2U : 1U, isScaled};
}

} // namespace

std::optional<Scalar> findFormat(StringRef name, const Program &program) {
  using enum Scalar;
  return llvm::StringSwitch<std::optional<Scalar>>(name)
      .Case("f32", F32)
      .Case("f16", F16)
      .Case("bf16", BF16)
      .Case("fp8", program.isCdna4() ? F8E4M3FN : F8E4M3FNUZ)
      .Case("bf8", program.isCdna4() ? F8E5M2 : F8E5M2FNUZ)
      .Case("fp4", F4E2M1)
      .Default(std::nullopt);
}

Action decodePackedConversion(Syntax &syntax) {
  std::optional<Conversion> conversion = findConversion(syntax);
  if (!conversion)
    return {};
  auto [to, from, count, isScaled, rounding] = *conversion;
  unsigned toWidth = bitWidth(to), fromWidth = bitWidth(from);
  Operand target = syntax.vectors(toWidth == 32 ? count : 1);
  bool hasTwoSources = from == Scalar::F32 || from == to;
  std::array<Operand, 2> sources;
  sources[0] = syntax.source(fromWidth < 16 ? Scalar::I32 : from);
  sources[1] = hasTwoSources ? syntax.source(from) : sources[0];
  Operand scale = isScaled ? syntax.source(Scalar::I32) : Operand();

  // `op_sel` numbers the part of the register that holds the narrowest side. Those of a result are
  // its last bits.
  unsigned selection = syntax.takeList("op_sel"), fromPart = 0, toPart = 0;
  unsigned last = 1 + hasTwoSources + isScaled;
  if (fromWidth < 16) {
    fromPart =
        syntax.isSdwa() ? takeField(syntax, "src0_sel").shift / (count * fromWidth) : selection;
    syntax.require(fromPart * count * fromWidth < 32);
  } else if (toWidth < 16) {
    unsigned first = toWidth == 4 ? 2 : last;
    toPart = selection >> first;
    syntax.require(selection % (1U << first) == 0);
  } else {
    syntax.require(selection < (from == to ? 4 : 1));
  }

  Operation operation{.loop = !isScaled ? same : toWidth < fromWidth ? scaleDown : scaleUp};
  operation.clamps = !isScaled && toWidth == 16 && syntax.take("clamp");
  for (unsigned index = 0; index < count; ++index) {
    Operation::Part &part = operation.parts.emplace_back();
    unsigned element =
        hasTwoSources ? from == to && isIn(selection, index) : fromPart * count + index;
    part.sources.emplace_back(sources[index], from, Field::at(element, fromWidth));
    if (isScaled)
      part.sources.emplace_back(scale, Scalar::I32);
    part.destination = {target, to, Field::at(toPart * count + index, toWidth),
                        Destination::Rest::Kept, rounding};
    if (toWidth == 32) {
      part.destination.operand.index += index;
      part.destination.field = {};
    }
  }
  return actionOf(std::move(operation));
}

} // namespace tilecheck::emulator::amdgcn
