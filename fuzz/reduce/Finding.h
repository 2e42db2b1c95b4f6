// Which failure an input has.
#pragma once

#include "fuzz/reduce/Settings.h"
#include "oracle/check/Compiler.h"

namespace tilecheck::reduce {

struct Finding {
  /// Where it shows. None if the user's command accepts it.
  std::optional<Against> against;
  /// With the target, the first stage and the launch that show the failure.
  Case source;
  /// Every candidate must get one of this kind, with this `signature`.
  Verdict verdict;
  /// For a failure in a pass: the steps up to that one.
  std::vector<Trace::Step> steps;
  /// The kernel after the passes of the TTIR stage, which inline calls and remove dead code.
  std::vector<std::string> optimised;
  /// For a wrong result: whether the rest of the passes take the kernel.
  bool compiles = false;
  /// How long it took to show.
  Seconds duration{0};

  /// Whether the stack frames in a signature count. After damage to memory they differ by run.
  bool trustsFrames = true;

  bool isCommand() const { return !against; }
  /// Whether the compiler fails or hangs, so that it takes no launch to show.
  bool isCrash() const {
    return against == Against::Passes && verdict.kind == Verdict::Kind::Crash;
  }
  bool isHang() const { return verdict.signature.isHang(); }
  bool hasFrames() const { return verdict.failure && !verdict.failure->frames.empty(); }
  bool isShownBy(const Verdict &other) const;
};

/// Tries what `settings` leave open: the targets, the TTIR stage or none, made-up launches, and the
/// things to compare against. It is an error if nothing fails.
Result<Finding> findFailure(const Case &source, const Settings &settings, Compiler &compiler,
                            Notes &notes);

/// The steps of `trace` up to the pass that `verdict` blames, or none if it blames no pass.
std::vector<Trace::Step> stepsToBlame(const Trace &trace, const Verdict &verdict);

} // namespace tilecheck::reduce
