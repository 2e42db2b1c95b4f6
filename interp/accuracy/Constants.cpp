#include "interp/accuracy/Constants.h"

#include "support/FloatFormat.h"

#include "llvm/ADT/StringExtras.h"

#include <charconv>
#include <cmath>

namespace tilecheck::accuracy {

std::vector<double> floatsIn(std::string_view line) {
  line = line.substr(0, line.find('#'));
  std::vector<double> numbers;
  for (const char *at = line.begin(); at != line.end();) {
    const char *start = at;
    double number = 0;
    if (llvm::isAlpha(*at) || *at == '_')
      at = std::find_if(at, line.end(), [](char c) { return !llvm::isAlnum(c) && c != '_'; });
    else if (llvm::isDigit(*at) || *at == '.')
      at = std::from_chars(at, line.end(), number).ptr;
    if (at == start)
      ++at;
    else if (!llvm::isAlpha(*start) && *start != '_' && !std::all_of(start, at, llvm::isDigit))
      numbers.push_back(number);
  }
  return numbers;
}

std::optional<double> originalOf(double value, Scalar type, const std::vector<double> &written) {
  double magnitude = std::abs(value);
  std::optional<double> original;
  for (double number : written) {
    if (std::abs(number) == magnitude)
      return std::nullopt;
    if (!original && roundTo(std::abs(number), type) == magnitude)
      original = std::copysign(number, value);
  }
  int precision = formatOf(type).precision, exponent = 0;
  double leading = std::ldexp(std::frexp(magnitude, &exponent), precision - 3);
  if (original || !std::isnormal(value) || leading == std::trunc(leading) ||
      value == std::trunc(value))
    return original;
  std::array<char, 32> text{};
  int digits = type == Scalar::F32 ? 5 : precision / 4;
  char *end =
      std::to_chars(text.begin(), text.end(), value, std::chars_format::general, digits).ptr;
  double decimal = 0;
  std::from_chars(text.begin(), end, decimal);
  return decimal != value && roundTo(decimal, type) == value ? std::optional(decimal)
                                                             : std::nullopt;
}

} // namespace tilecheck::accuracy
