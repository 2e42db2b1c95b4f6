// A release of Triton, as far as the syntax of its IR goes.
#pragma once

#include "support/Result.h"

#include <compare>
#include <string_view>

namespace tilecheck {

struct Release {
  unsigned major = 0;
  unsigned minor = 0;

  auto operator<=>(const Release &) const = default;
  /// `3.6`.
  std::string name() const;
};

/// The release that tilecheck is tested against, and prints for unless it is told otherwise.
inline constexpr Release pinnedRelease{3, 6};
inline constexpr Release oldestPrintedRelease{2, 1};
inline constexpr Release newestRelease{3, 9};

/// `3.6`, `3.6.0` or `3.6.0+git1a2b`. Messages call the text `place`.
Result<Release> parseRelease(std::string_view text, std::string place);

} // namespace tilecheck
