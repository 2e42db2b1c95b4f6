// The probes of a plan, and the calls that lead to each.
#pragma once

#include "interp/plan/Outline.h"

namespace tilecheck::debug {

struct Probes {
  /// A probe in a function is there once for each call.
  struct Probe {
    /// In the name of the function that it calls.
    uint64_t number = 0;
    /// Into `outline.ops`.
    uint32_t op = 0;
    /// The probe of the statement that has called its function.
    std::optional<uint32_t> caller;
  };

  /// It leaves out those in the bodies of reductions, scans and maps, which no observer sees.
  Probes(const Plan &plan, Outline outline);

  const Outline outline;
  std::vector<Probe> list;
  /// For each instruction, the probe of the innermost statement that it belongs to.
  std::vector<std::optional<uint32_t>> statements;

  Label labelOf(uint32_t probe) const { return outline.ops[list[probe].op].begin; }

private:
  void find(const Plan &plan, uint32_t block, std::optional<uint32_t> &current,
            std::optional<uint32_t> caller);
};

} // namespace tilecheck::debug
