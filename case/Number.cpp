#include "case/Number.h"

#include "support/FloatFormat.h"
#include "support/Text.h"

#include "llvm/ADT/StringRef.h"

#include <charconv>
#include <cmath>

namespace tilecheck {
namespace {

template <typename T, typename... Base>
std::optional<T> parseAll(llvm::StringRef text, Base... base) {
  T value{};
  auto [end, error] = std::from_chars(text.begin(), text.end(), value, base...);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

Result<uint64_t> encodeInteger(Number number, Scalar type) {
  unsigned width = bitWidth(type);
  int64_t lowest = signExtend(uint64_t{1} << (width - 1), width);
  uint64_t highest = zeroExtend(~uint64_t{0}, width);
  auto outOfRange = [&] {
    return badInput("", concat(spell(number), " is out of range for ", nameOf(type),
                               "; give a whole number from ", lowest, " to ", highest));
  };
  if (const double *real = std::get_if<double>(&number)) {
    if (!std::isfinite(*real) || *real != std::trunc(*real))
      return badInput("",
                      concat(spell(number), " is not a whole number, as ", nameOf(type), " needs"));
    // Beyond 2^53 the digits that were written may already be lost.
    if (std::abs(*real) > 0x1p53)
      return outOfRange();
    number = static_cast<int64_t>(*real);
  }
  if (const int64_t *value = std::get_if<int64_t>(&number)) {
    if (*value < lowest || (*value > 0 && static_cast<uint64_t>(*value) > highest))
      return outOfRange();
    return zeroExtend(*value, width);
  }
  if (std::get<uint64_t>(number) > highest)
    return outOfRange();
  return std::get<uint64_t>(number);
}

} // namespace

std::optional<Number> parseNumber(std::string_view text) {
  llvm::StringRef rest = llvm::StringRef(text).trim();
  if (rest.equals_insensitive("true") || rest.equals_insensitive("false"))
    return rest.equals_insensitive("true");
  bool isNegative = rest.consume_front("-");
  if (!isNegative)
    rest.consume_front("+");
  if (rest.starts_with("-"))
    return std::nullopt;
  llvm::StringRef digits = rest;
  int base = digits.consume_front_insensitive("0x") ? 16 : 10;
  if (std::optional<uint64_t> whole = parseAll<uint64_t>(digits, base)) {
    constexpr uint64_t signBit = uint64_t{1} << 63;
    if (!isNegative)
      return *whole < signBit ? Number(static_cast<int64_t>(*whole)) : Number(*whole);
    if (*whole != 0 && *whole <= signBit)
      return static_cast<int64_t>(-*whole);
  }
  if (std::optional<double> real = parseAll<double>(rest))
    return isNegative ? -*real : *real;
  return std::nullopt;
}

std::string spell(const Number &number) {
  if (const bool *truth = std::get_if<bool>(&number))
    return *truth ? "true" : "false";
  std::string text = std::visit([](auto value) { return concat(value); }, number);
  // Other JSON readers would take -0 for an integer and drop its sign.
  return text == "-0" ? "-0.0" : text;
}

double toDouble(const Number &number) {
  return std::visit([](auto value) { return static_cast<double>(value); }, number);
}

Result<uint64_t> encodeNumber(const Number &number, Scalar type) {
  if (const bool *truth = std::get_if<bool>(&number)) {
    if (type != Scalar::I1)
      return badInput(
          "", concat(spell(number), " is a value of i1, not of ", nameOf(type), "; give a number"));
    return uint64_t{*truth};
  }
  if (!isFloat(type))
    return encodeInteger(number, type);
  double value = toDouble(number), rounded = roundTo(value, type);
  if (std::isfinite(value) != std::isfinite(rounded) || std::isnan(value) != std::isnan(rounded))
    return badInput("", concat(spell(number), " is out of range for ", nameOf(type),
                               ", whose largest number is ", formatOf(type).max));
  return encodeFloat(rounded, type);
}

std::string floatText(double value, Scalar type) {
  return type == Scalar::F64 ? toText(value) : toText(static_cast<float>(value));
}

std::string valueText(uint64_t bits, Scalar type, bool isUnsigned) {
  if (isFloat(type))
    return floatText(decodeFloat(bits, type), type);
  unsigned width = byteWidth(type) * 8;
  return isUnsigned ? concat(zeroExtend(bits, width)) : concat(signExtend(bits, width));
}

} // namespace tilecheck
