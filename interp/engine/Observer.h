// What a debugger, a trace or a check sees of a run.
#pragma once

#include "interp/plan/Plan.h"
#include "support/Result.h"

namespace tilecheck {

class Frame;

/// It is called around every instruction outside the bodies of reductions, scans and maps. A
/// failure that it returns ends the run.
class Observer {
public:
  virtual ~Observer() = default;

  /// Asked whenever a program starts or goes on. If not, it runs unobserved, but for `fail`.
  virtual bool follows(const Frame &) { return true; }
  /// Whether registers keep their values after the last use, and computations run that nothing
  /// depends on.
  virtual bool needsEveryValue() const { return false; }
  virtual Status before(Frame &, const Instruction &) { return {}; }
  /// The operands are still there, unless a Move has replaced them. Not called for a Return, nor
  /// for an instruction that may switch to another partition.
  virtual Status after(Frame &, const Instruction &) { return {}; }
  /// The run is about to end, through a failure of this frame.
  virtual void fail(Frame &, const Failure &) {}
};

} // namespace tilecheck
