// A list of names or numbers for a message.
#pragma once

#include "support/Text.h"

#include <algorithm>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace tilecheck {

/// "a, b, c", cut short if there are many, or "none".
inline std::string listOf(std::span<const std::string> names) {
  constexpr size_t most = 24;
  std::string text = names.empty() ? "none" : "";
  for (size_t i = 0; i < std::min(names.size(), most); ++i)
    text += concat(i ? ", " : "", printable(names[i]));
  return names.size() > most ? concat(text, " and ", names.size() - most, " more") : text;
}

/// "[3, 17]".
inline std::string indexText(std::span<const int64_t> numbers) {
  std::string text;
  for (int64_t number : numbers)
    text += concat(text.empty() ? "" : ", ", number);
  return concat("[", text, "]");
}

/// A list of the name that `nameOf` gives for each of `items`.
template <typename Items, typename NameOf>
std::string listOf(const Items &items, NameOf nameOf) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const auto &item : items)
    names.push_back(std::invoke(nameOf, item));
  return listOf(names);
}

} // namespace tilecheck
