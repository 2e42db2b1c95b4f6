#include "interp/accuracy/Advice.h"

#include "support/Text.h"

#include "llvm/ADT/StringSwitch.h"

namespace tilecheck::accuracy {
namespace {

std::string cureOfCancellation(const Source &source) {
  std::string_view cure =
      llvm::StringSwitch<std::string_view>(source.name)
          .Cases({"exp", "exp2"}, "for `exp(x) - 1`, use `libdevice.expm1`")
          .Case("logarithm", "for `log(1 + x)`, use `libdevice.log1p`")
          .Case("cos", "for `1 - cos(x)`, use `2 * sin(x / 2) ** 2`")
          .Case("erf", "for `1 + erf(x)`, use `libdevice.erfc(-x)`")
          .Case("tanh", "for `1 + tanh(x)`, use `2 * tl.sigmoid(2 * x)`")
          .Case("sqrt", "for `sqrt(a) - b`, use `(a - b * b) / (sqrt(a) + b)`, simplified")
          .Case("constant", "compute it in Python, and pass the result")
          .Case("square", "subtract before you square: for a variance, subtract the mean first, "
                          "or use Welford's update")
          .Default("");
  return !cure.empty() ? std::string(cure)
                       : concat("rewrite it so that the large parts are never formed, or compute "
                                "its terms in ",
                                source.type == Scalar::F32 ? "f64" : "f32");
}

std::string cureOfApproximation(const std::string &name) {
  if (name == "division" || name == "reciprocal")
    return "use `tl.div_rn`";
  if (name == "sqrt" || name == "rsqrt")
    return "use `tl.sqrt_rn`";
  return name == "exp2" ? "only f64 does better" : concat("use `libdevice.", name, "`");
}

/// With enough digits to differ from `number`.
std::string roundedText(double number, Scalar type) {
  double rounded = roundTo(number, type);
  return type == Scalar::F32 ? concat(rounded) : concat(static_cast<float>(rounded));
}

Advice adviceForDot(const Source &source) {
  if (isFloat8(source.type))
    return {"`tl.dot`", "keeps only 14 bits of its sums of fp8 products",
            "pass `max_num_imprecise_acc=32`, or convert the factors to f16"};
  if (source.type != Scalar::F32)
    return {"`tl.dot`", concat("accumulates in ", nameOf(source.type)),
            "accumulate in f32, with `out_dtype=tl.float32`, and convert once at the end"};
  return {"`tl.dot`",
          source.name.empty() ? "accumulates in f32"
                              : "accumulates in f32 on a tensor core, where sums are truncated",
          "PyTorch's sums round too, in another order, and only shorter ones or f64 do better"};
}

} // namespace

Advice adviceFor(const Source &source) {
  std::string type(nameOf(source.type));
  bool isSingle = source.type == Scalar::F32;
  auto unlessSingle = [&](std::string cure) {
    return isSingle ? "that is usual in f32, and only f64 does better" : std::move(cure);
  };
  std::string function = source.name.empty() || source.name == "rtz" ? "the result"
                         : source.name == "division" ? "the division"
                                                     : concat("`", source.name, "`");
  std::string widen = "convert the operands with `.to(tl.float32)` first";
  auto scaling = [&](std::string_view direction) {
    bool isOnlyCure = isSingle || source.type == Scalar::BF16 || isFloat8(source.type);
    return concat(isOnlyCure ? "" : "compute it in f32, or ", "scale the values ", direction,
                  " first");
  };
  switch (source.loss) {
  case Loss::Arithmetic: return {"the arithmetic", "rounds to " + type, unlessSingle(widen)};
  case Loss::Function: return {function, "rounds to " + type, unlessSingle(widen)};
  case Loss::Approximation:
    return {function, "is an approximation", cureOfApproximation(source.name)};
  case Loss::Accumulator:
    return {"the accumulator", concat("is rounded to ", type, " in every iteration"),
            isSingle ? "add in blocks, with Kahan's compensation, or in f64"
                     : "keep it in f32, and convert once after the loop"};
  case Loss::Reduction:
    return {"the reduction or scan", "rounds each step to " + type,
            unlessSingle("convert its operand with `.to(tl.float32)` first")};
  case Loss::DotInputs:
    return {"`tl.dot`", "rounds its f32 inputs to " + source.name,
            "pass `input_precision=\"ieee\"`"};
  case Loss::DotAccumulator: return adviceForDot(source);
  case Loss::Atomic:
    return {"the atomic addition", concat("rounds to ", type, " each time"),
            isSingle ? "add more in each program first, or use an f64 buffer"
                     : "add into an f32 buffer, and convert that afterwards"};
  case Loss::Memory:
    return {"the value",
            concat("is rounded to ", type, " for a buffer that the kernel also loads from"),
            "keep it in f32 until the last store, in registers or in an f32 buffer"};
  case Loss::Cast:
    if (source.name == "rtz")
      return {"the conversion", "rounds toward zero in " + type,
              "pass `fp_downcast_rounding=\"rtne\"`"};
    return {"the conversion", "rounds to " + type,
            "keep the wider type until the store, if the speed allows"};
  case Loss::Constant:
    return {source.number ? concat("the number ", *source.number) : "the constant or argument",
            source.number
                ? concat("becomes ", roundedText(*source.number, source.type), " in ", type)
                : "is rounded to " + type,
            isSingle ? "compute what depends on it in Python, or in f64"
                     : "use it on f32 values, with `.to(tl.float32)` first"};
  case Loss::Integer:
    return {"the conversion", concat("rounds an integer that ", type, " cannot hold"),
            "subtract or reduce it as an integer first, or convert it to a wider type"};
  case Loss::Overflow:
    return {function, "overflows " + type,
            source.name.starts_with("exp") ? "subtract the maximum first" : scaling("down")};
  case Loss::Underflow:
    return {function, "underflows " + type,
            source.name.starts_with("exp") ? "subtract the maximum first, and keep it in f32"
                                           : scaling("up")};
  case Loss::Cancellation:
    return {source.name == "logarithm" ? "the logarithm near 1" : "the sum or difference",
            "cancels", cureOfCancellation(source)};
  }
  return {};
}

} // namespace tilecheck::accuracy
