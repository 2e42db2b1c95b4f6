// Tells wrong results of one pass apart, and names findings.
#pragma once

#include "support/Result.h"

#include <set>
#include <string_view>

namespace tilecheck::campaign {

/// What a kernel is made of.
struct Census {
  /// As the reducer counts them.
  uint64_t size = 0;
  std::set<std::string> ops;
  /// The ops by kind, without those that any kernel has. Like ops, such as all casts, are one kind.
  std::set<std::string> traits;
};

Result<Census> takeCensus(std::string_view text, std::string_view target);

/// The traits that matter in a reduced kernel, with spaces between them. It is never empty.
std::string fingerprintOf(const Census &census);

/// Whether `traits` has all that `fingerprint` lists.
bool covers(const std::set<std::string> &traits, std::string_view fingerprint);

/// A folder's name that can be read, and that differs whenever one of these does.
std::string findingName(const BugSignature &signature, std::string_view fingerprint = {});

} // namespace tilecheck::campaign
