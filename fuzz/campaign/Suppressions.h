// The findings that the user knows already.
#pragma once

#include "support/Result.h"

#include <vector>

namespace tilecheck::campaign {

class Suppressions {
public:
  Suppressions() = default;
  /// Each line is a signature or a finding's name, in which `*` and `?` are wildcards.
  explicit Suppressions(std::string_view text);
  static Result<Suppressions> read(const std::string &path);

  /// The first line that matches either.
  std::optional<std::string> match(const std::string &signature, const std::string &name) const;

private:
  std::vector<std::string> lines;
};

} // namespace tilecheck::campaign
