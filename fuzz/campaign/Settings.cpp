#include "fuzz/campaign/Settings.h"

#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"

namespace tilecheck::campaign {

Result<Seconds> parseTime(std::string_view text) {
  static const std::map<llvm::StringRef, double> units{
      {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}};
  constexpr double year = 365 * 86400;
  llvm::StringRef rest = text;
  double total = 0;
  while (!rest.empty()) {
    llvm::StringRef digits = rest.take_while([](char c) { return llvm::isDigit(c) || c == '.'; });
    llvm::StringRef name = rest.substr(digits.size()).take_while(llvm::isAlpha);
    // `1h30` could mean minutes or seconds.
    auto unit = units.find(digits.size() == text.size() ? "s" : name);
    double number = 0;
    if (unit == units.end() || digits.empty() || digits.getAsDouble(number))
      break;
    total += number * unit->second;
    rest = rest.substr(digits.size() + name.size());
  }
  if (!rest.empty() || total <= 0 || total > year)
    return badInput("--time", concat("`", text,
                                     "` is not a positive time up to a year, such as "
                                     "90s, 10m or 1h30m"));
  return Seconds(total);
}

Result<Shard> parseShard(std::string_view text) {
  constexpr uint64_t most = 1'000'000;
  auto [index, count] = llvm::StringRef(text).split('/');
  Shard shard;
  if (index.getAsInteger(10, shard.index) || count.getAsInteger(10, shard.count) ||
      shard.index >= shard.count || shard.count > most)
    return badInput("--shard",
                    concat("`", text, "` is not I/N, with I from 0 to N-1 and N up to ", most));
  return shard;
}

} // namespace tilecheck::campaign
