// The legal results of a case, which any number of actual results can be held against.
#pragma once

#include "interp/LegalResults.h"
#include "oracle/reference/Comparison.h"
#include "oracle/reference/Subject.h"
#include "oracle/verdict/Verdict.h"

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
  /// What has given a result: compiled code, or other IR in the interpreter.
  enum class Origin : uint8_t { Machine, Interpreter };

  /// Fails as `findLegalResults` does. `subject` must outlive the reference.
  static Result<Reference> find(const Subject &subject, Compilation compilation,
                                const RunSettings &settings);
  /// One that has only a witness, until some result differs from that. An agreement with the
  /// witness counts no elements. Nothing where `findWitness` gives nothing.
  static std::optional<Reference> findLazily(const Subject &subject, Compilation compilation,
                                             const RunSettings &settings);

  /// Finds the ranges of a lazy one.
  Status requireRanges();
  bool mayStoreTo(size_t buffer) const;

  /// Says whether `buffers`, one for each of the launch's, hold a legal result. That agrees even if
  /// nothing could be compared, which is for `requireChecked` to refuse.
  Result<Verdict> examine(std::span<const Buffer> buffers, Origin origin = Origin::Machine);

  /// The compiler is blamed for a fault only where nothing else can explain it. Otherwise this
  /// makes `verdict` inconclusive.
  void withholdBlame(Verdict &verdict, Origin origin = Origin::Machine);

  /// Makes anything legal in the scratch buffers.
  void freeScratch(LegalResults &results) const;

  const Subject &subject;
  const Compilation compilation;
  BoundSettings settings;
  LegalResults legal;

private:
  Reference(const Subject &subject, Compilation given, const RunSettings &run);

  Status findLegal();
  Comparison compareWithLegal(std::span<const Buffer> buffers);

  bool isLazy = false;
  /// How the search for the ranges of a lazy one has ended.
  Status lateSearch;
  /// Every result that lies plainly in `legal` has this comparison.
  std::optional<Comparison> plainAgreement;
};

/// Whether a product and a sum may become one operation under these options.
bool allowsFusion(const CompileOptions &options);

/// Whether any f32 operation may flush subnormal numbers.
bool allowsFlushing(const Compilation &compilation);

/// The threads that a program has. Without a target, a warp has the lanes of the default one.
unsigned threadsPerProgram(const Compilation &compilation);

} // namespace tilecheck
