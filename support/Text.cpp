#include "support/Text.h"

#include "llvm/Support/ConvertUTF.h"

#include <array>
#include <charconv>
#include <cmath>

namespace tilecheck {
namespace {

template <typename Float>
std::string shortest(Float value) {
  if (std::isnan(value))
    return "nan";
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
}

} // namespace

std::string toText(double value) { return shortest(value); }
std::string toText(float value) { return shortest(value); }

std::string plural(uint64_t count, std::string_view noun) {
  return concat(count, " ", noun, count == 1 ? "" : "s");
}

std::string printable(std::string_view text) {
  constexpr std::string_view hex = "0123456789abcdef";
  std::string result;
  const auto *at = reinterpret_cast<const llvm::UTF8 *>(text.data());
  const llvm::UTF8 *end = at + text.size();
  while (at != end) {
    bool isControl = *at < 0x20 || *at == 0x7f || (*at == 0xc2 && end - at > 1 && at[1] < 0xa0);
    if (isControl || !llvm::isLegalUTF8Sequence(at, end)) {
      result += concat("\\x", hex[*at >> 4], hex[*at & 15]);
      ++at;
    } else {
      const llvm::UTF8 *next = at + llvm::getNumBytesForUTF8(*at);
      result.append(at, next);
      at = next;
    }
  }
  return result;
}

} // namespace tilecheck
