#include "oracle/check/LessOptimised.h"

#include "oracle/verdict/Render.h"

namespace tilecheck {

LlvmTrial tryLessOptimised(const Verdict &wrong, Reference &reference, Build &build) {
  TILECHECK_ASSERT(wrong.isBug() && !build.target.isCuda());
  auto emulate = [&](Optimisation optimisation) {
    Result<SharedKernel> kernel = build.binaryWith(optimisation);
    // Such code is many times longer, so a tight limit would cut it short.
    return kernel ? Emulation(*kernel).judge(reference, {}) : Verdict::of(kernel.failure());
  };
  // Another failure may be one of the little-used paths that LLVM takes without optimisation.
  auto failsAlike = [&](const Verdict &other) {
    return other.isBug() && other.signature == wrong.signature;
  };

  using enum LlvmTrial::Suspect;
  Verdict plain = emulate(Optimisation::None);
  if (plain.kind != Verdict::Kind::Agree)
    return {failsAlike(plain) ? Lowering : Unknown, reasonOf(plain)};
  Verdict halfway = emulate(Optimisation::OnlyOfIr);
  return {halfway.kind == Verdict::Kind::Agree ? CodeGenerator
          : failsAlike(halfway)                ? Optimizer
                                               : Llvm};
}

} // namespace tilecheck
