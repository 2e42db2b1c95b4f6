// What the shared and tensor memories of all programs leave for their run.
#pragma once

#include "interp/onchip/AddressMap.h"
#include "interp/onchip/Overwrites.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/UniqueVector.h"

namespace tilecheck {

class OnChipLog {
public:
  explicit OnChipLog(const Plan &plan) : plan(plan) {}

  /// A number to stand as a tile's `poisonSite`, where one site does not explain the poison.
  /// `cause` follows "depends on".
  uint32_t blame(const Phrase &cause) { return plan.sites.size() + causes.insert(cause); }
  /// The same, for the one cause that a site has in a partition. It is worded only once.
  uint32_t blame(uint32_t site, unsigned partition, llvm::function_ref<Phrase()> cause) {
    auto [entry, isNew] = bySite.try_emplace({site, partition});
    return isNew ? entry->second = blame(cause()) : entry->second;
  }
  /// Null if `poisonSite` is a site.
  const Phrase *causeOf(uint32_t poisonSite) const {
    return poisonSite > plan.sites.size() ? &causes[poisonSite - plan.sites.size()] : nullptr;
  }

  /// That of the buffer of an Allocate or a Reinterpret, whose placement is known.
  const AddressMap &addressMap(Label label) {
    return addressMaps.try_emplace(label, plan.code[label].get<Extent>()).first->second;
  }

  const Plan &plan;
  Overwrites overwrites;

private:
  llvm::UniqueVector<Phrase> causes;
  llvm::DenseMap<std::pair<uint32_t, unsigned>, uint32_t> bySite;
  std::map<Label, AddressMap> addressMaps;
};

} // namespace tilecheck
