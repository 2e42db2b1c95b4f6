// Tests whether a candidate still shows the failure.
#pragma once

#include "fuzz/reduce/Finding.h"
#include "oracle/verdict/Render.h"

namespace tilecheck::reduce {

struct Trial {
  Case source;
  /// For a failure in a pass.
  PassChoice passes;
  /// For the compiler or the command.
  Seconds limit;
  /// Whether a command that does not accept the case is an error, with its output.
  bool mustShow = false;
  /// Whether code that fails is built in other ways too, which takes seconds.
  bool provesBlame = false;
};

/// The failure, as one candidate shows it.
struct Reproduction {
  Verdict verdict;
  /// For a failure in a pass: the steps up to that one.
  std::vector<Trace::Step> steps;
  /// What the user's command printed.
  std::string output;
  /// The candidate's, with those that took effect unasked.
  std::optional<CompileOptions> options;

  /// What happens, in one line and in further ones.
  std::string message() const {
    return verdict.isBug() ? messageOf(verdict) : "the command accepts it";
  }
  std::string detail() const { return verdict.isBug() ? detailOf(verdict) : output; }
};

/// None if the candidate does anything else. A failure means that no test can be made.
using Outcome = Result<std::optional<Reproduction>>;

/// One thread may use a probe at a time.
class Probe {
public:
  virtual ~Probe() = default;
  virtual Outcome test(const Trial &trial) = 0;

  /// How many tests have run past their limit, and so said nothing.
  size_t lateTests = 0;
};

/// For all but the user's command. It keeps `finding`.
std::unique_ptr<Probe> makeProbe(const Finding &finding, const Settings &settings);

/// It fails if the shell cannot run the command. It keeps `settings`.
std::unique_ptr<Probe> makeCommandProbe(const Settings &settings);

} // namespace tilecheck::reduce
