#include "interp/accuracy/Constants.h"

#include "support/FloatFormat.h"

#include "llvm/ADT/StringExtras.h"

#include <charconv>
#include <cmath>

namespace tilecheck::accuracy {
namespace {

/// bf16 holds every integer up to this.
constexpr double smallInteger = 256;

bool isInName(char letter) { return llvm::isAlnum(letter) || letter == '_'; }

std::optional<double> findAmong(const std::vector<double> &numbers, double value, Scalar type) {
  std::optional<double> original;
  for (double number : numbers) {
    if (std::abs(number) == std::abs(value))
      return value;
    if (!original && roundTo(std::abs(number), type) == std::abs(value))
      original = std::copysign(number, value);
  }
  return original;
}

} // namespace

std::vector<double> numbersIn(std::string_view line) {
  line = line.substr(0, line.find('#'));
  std::vector<double> numbers;
  const char *lastEnd = nullptr;
  double last = 0;
  for (const char *at = line.begin(); at != line.end();) {
    const char *start = at;
    double number = 0;
    if (llvm::isDigit(*at) || *at == '.')
      at = std::from_chars(at, line.end(), number).ptr;
    if (at == start) {
      at = isInName(*at) ? std::find_if_not(at, line.end(), isInName) : at + 1;
      continue;
    }
    if (number > smallInteger || !std::all_of(start, at, llvm::isDigit))
      numbers.push_back(number);
    if (lastEnd && llvm::StringRef(lastEnd, start - lastEnd).trim() == "/")
      numbers.push_back(last / number);
    lastEnd = at;
    last = number;
  }
  return numbers;
}

std::optional<double> originalOf(double value, Scalar type, const Candidates &candidates) {
  if (std::optional<double> original = findAmong(candidates.near, value, type))
    return original;
  // One rounded number in 16 ends in four zeros.
  int precision = formatOf(type).precision, exponent = 0;
  double leading = std::ldexp(std::frexp(value, &exponent), precision - 4);
  if (!std::isnormal(value) || leading == std::trunc(leading) || value == std::trunc(value))
    return value;
  if (std::optional<double> original = findAmong(candidates.far, value, type))
    return original;
  std::array<char, 32> text{};
  int digits = type == Scalar::F32 ? 5 : precision / 4;
  char *end =
      std::to_chars(text.begin(), text.end(), value, std::chars_format::general, digits).ptr;
  double decimal = 0;
  std::from_chars(text.begin(), end, decimal);
  return roundTo(decimal, type) == value ? std::optional(decimal) : std::nullopt;
}

} // namespace tilecheck::accuracy
