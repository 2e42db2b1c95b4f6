// The legal results of a case, which any number of actual results can be held against.
#pragma once

#include "interp/LegalResults.h"
#include "oracle/Subject.h"
#include "oracle/Verdict.h"

#include <span>

namespace tilecheck {

/// How a kernel was compiled, as far as that changes what is legal.
struct Compilation {
  CompileOptions options;
  /// Empty if it is not known.
  std::string target;
};

class Reference {
public:
  /// Fails as `findLegalResults` does. `subject` must outlive the reference.
  static Result<Reference> find(const Subject &subject, Compilation compilation,
                                const RunSettings &settings);

  /// Says whether `buffers`, one for each of the launch's, hold a legal result.
  Result<Verdict> examine(std::span<const Buffer> buffers);

  /// The compiler is blamed only where nothing else can explain the result. Otherwise this makes
  /// `verdict` inconclusive.
  void withholdBlame(Verdict &verdict) const;

  const Subject &subject;
  const Compilation compilation;
  BoundSettings settings;
  LegalResults legal;

private:
  Reference(const Subject &subject, Compilation compilation)
      : subject(subject), compilation(std::move(compilation)) {}
};

/// Makes `verdict` inconclusive. `reason` follows "the result is not the expected one, but".
void downgrade(Verdict &verdict, const std::string &reason);

/// The threads that a program has under these options, on a GPU with 32-lane warps.
unsigned threadsPerProgram(const CompileOptions &options);

} // namespace tilecheck
