// What the shared and tensor memories of all programs leave for their run.
#pragma once

#include "interp/onchip/Overwrites.h"

#include "llvm/ADT/UniqueVector.h"

namespace tilecheck {

class OnChipLog {
public:
  explicit OnChipLog(const Plan &plan) : plan(plan) {}

  /// A number to stand as a tile's `poisonSite`, where one site does not explain the poison.
  /// `cause` follows "depends on".
  uint32_t blame(const Phrase &cause) { return plan.sites.size() + causes.insert(cause); }
  /// Null if `poisonSite` is a site.
  const Phrase *causeOf(uint32_t poisonSite) const {
    return poisonSite > plan.sites.size() ? &causes[poisonSite - plan.sites.size()] : nullptr;
  }

  const Plan &plan;
  Overwrites overwrites;

private:
  llvm::UniqueVector<Phrase> causes;
};

} // namespace tilecheck
