// `tilecheck run --origin`.
#pragma once

#include "interp/provenance/Provenance.h"
#include "tools/cli/Checks.h"

namespace tilecheck {

class Origins {
public:
  /// Call it before the launch runs. It fails only for an element that does not exist.
  static Result<Origins> find(const RunOptions &options, const Subject &subject,
                              const RunSettings &settings);
  /// `finished` is the launch after its run. An element that cannot be explained makes the answer
  /// inconclusive.
  void addTo(Answer &answer, const Launch &finished) const;

private:
  std::vector<Result<provenance::Provenance>> found;
};

} // namespace tilecheck
