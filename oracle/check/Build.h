// What Triton makes of one kernel for one target. Each part is made when it is first asked for, and
// then serves any number of launches. A failure is not kept, since it may pass.
#pragma once

#include "oracle/check/Emulation.h"

namespace tilecheck {

class Compiler;

/// The plans of a trace's steps, by index.
using StagePlans = std::map<size_t, Result<Plan>>;

class Build {
public:
  Build(Compiler &compiler, const Case &source, Target target);

  bool isOf(const Case &other, const Target &otherTarget) const;

  const Result<Trace> &trace();
  /// A crash names its pass as that of a trace does.
  Result<SharedKernel> binary();
  /// This one is made anew each time.
  Result<SharedKernel> binaryWith(Optimisation optimisation);
  /// These two only once there is a binary.
  Stage firstStage();
  const Emulation &emulation();

  const Target target;
  /// For each compilation that is still to come.
  Seconds timeLimit;
  StagePlans plans;

private:
  Compiler &compiler;
  Case source;
  Result<Trace> traced = Failure();
  SharedKernel compiled;
  std::optional<Emulation> decoded;
};

} // namespace tilecheck
