// Small helpers for the wording of messages.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

namespace tilecheck {

/// The shortest decimal text that reads back as `value`.
std::string toText(double value);
std::string toText(float value);

/// Joins strings, numbers and places: `concat("lane ", 3, " of ", name)`.
template <typename... Parts>
std::string concat(const Parts &...parts) {
  std::string text;
  auto append = [&text]<typename Part>(const Part &part) {
    if constexpr (std::is_floating_point_v<Part>)
      text += toText(part);
    else if constexpr (std::is_integral_v<Part> && !std::is_same_v<Part, char>)
      text += std::to_string(part);
    else if constexpr (requires { part.text(); })
      text += part.text();
    else
      text += part;
  };
  (append(parts), ...);
  return text;
}

/// "1 element", "2 elements".
std::string plural(uint64_t count, std::string_view noun);

/// `text` with control characters and broken UTF-8 written as escapes, so that it stays one
/// harmless line on a terminal.
std::string printable(std::string_view text);

} // namespace tilecheck
