#include "fuzz/report/Html.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <algorithm>
#include <cmath>

namespace tilecheck::report {

Html::Html(std::string_view text) {
  llvm::raw_string_ostream out(content);
  while (!text.empty()) {
    size_t end = std::min(text.find_first_of("\n\t"), text.size());
    llvm::printHTMLEscaped(printable(text.substr(0, end)), out);
    out << text.substr(end, 1);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

Html Html::trusted(std::string_view markup) {
  Html html;
  html.content = markup;
  return html;
}

Html tag(std::string_view name, std::initializer_list<HtmlAttribute> attributes,
         const Html &content) {
  auto [element, classes] = llvm::StringRef(name).split('.');
  std::string markup = concat("<", element);
  if (!classes.empty())
    markup += concat(" class=\"", llvm::join(llvm::split(classes, '.'), " "), "\"");
  for (const HtmlAttribute &attribute : attributes)
    markup += concat(" ", attribute.name, "=\"", Html(attribute.value).markup(), "\"");
  markup += '>';
  if (element != "meta")
    markup += concat(content.markup(), "</", element, ">");
  return Html::trusted(markup);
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

} // namespace tilecheck::report
