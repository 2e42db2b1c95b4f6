// Makes programs by changing the kernels of a folder. docs/mutating.md says how.
#pragma once

#include "fuzz/generate/Generate.h"
#include "oracle/reference/OpenCase.h"

#include <memory>

namespace tilecheck::mutate {

class Mutator {
public:
  /// Finds the cases and IR files under `folder`. `notes` says which of them cannot be used.
  static Result<std::unique_ptr<Mutator>> open(const std::string &folder, Notes &notes);
  virtual ~Mutator() = default;

  /// As `generateProgram`. The same seed, settings and files give the same program.
  virtual Result<generate::Program> mutate(uint64_t seed,
                                           const generate::Settings &settings) const = 0;
  /// Changes if the folder's kernels do.
  virtual std::string fingerprint() const = 0;
};

} // namespace tilecheck::mutate
