#include "fuzz/report/View.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Mustache.h"

#include <cmath>

namespace tilecheck::report {

Field::Field(const char *name, std::string_view text) : name(name), value(nullptr) {
  std::string shown;
  while (!text.empty()) {
    size_t end = std::min(text.find_first_of("\n\t"), text.size());
    shown += concat(printable(text.substr(0, end)), text.substr(end, 1));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  if (!shown.empty())
    value = std::move(shown);
}

json::Value view(std::initializer_list<Field> fields) {
  json::Object object;
  for (const Field &field : fields) {
    if (const json::Array *list = field.value.getAsArray())
      object[concat(field.name, "?")] = !list->empty();
    object[field.name] = std::move(field.value);
  }
  return object;
}

std::string render(std::string_view source, const json::Value &view) {
  std::string joined, text;
  for (llvm::StringRef line : llvm::split(source, '\n'))
    joined += line.empty() ? "\n" : line.ltrim();
  llvm::BumpPtrAllocator allocator;
  llvm::StringSaver saver(allocator);
  llvm::mustache::MustacheContext context(allocator, saver);
  llvm::raw_string_ostream out(text);
  llvm::mustache::Template(joined, context).render(view, out);
  return text;
}

std::string grouped(uint64_t number) {
  std::string digits = concat(number);
  for (size_t end = digits.size(); end > 3; end -= 3)
    digits.insert(end - 3, ",");
  return digits;
}

std::string counted(uint64_t number, std::string_view noun) {
  const char *ending = number == 1 ? "" : noun.ends_with('s') || noun.ends_with('h') ? "es" : "s";
  return concat(grouped(number), " ", noun, ending);
}

std::string durationText(double seconds) {
  auto whole = static_cast<uint64_t>(std::round(std::clamp(seconds, 0.0, 1e15)));
  auto both = [](uint64_t count, const char *large, const char *small) {
    return concat(grouped(count / 60), large, count % 60 ? concat(" ", count % 60, small) : "");
  };
  if (whole < 60)
    return concat(whole, " s");
  return whole < 3600 ? both(whole, " min", " s") : both(whole / 60, " h", " min");
}

std::string percent(double part, double whole) {
  return llvm::formatv("{0:p2}", whole > 0 ? std::clamp(part / whole, 0.0, 1.0) : 0);
}

} // namespace tilecheck::report
