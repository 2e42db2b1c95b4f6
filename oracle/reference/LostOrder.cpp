#include "oracle/reference/LostOrder.h"

#include "interp/plan/Mention.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

/// The flaws of a launch by their places. Two kernels need not make accesses of one width.
class FlawMap {
public:
  explicit FlawMap(const Hazards &hazards) {
    for (const auto &[lapse, hazard] : hazards.found)
      for (int64_t address : hazard.addresses())
        if (isOfOrder(lapse.flaw))
          flaws[address / widest] |= 1U << static_cast<unsigned>(lapse.flaw);
  }

  bool has(Flaw flaw, int64_t address) const {
    return flaws.lookup(address / widest) >> static_cast<unsigned>(flaw) & 1;
  }

private:
  static constexpr int64_t widest = 8;
  llvm::DenseMap<int64_t, unsigned> flaws;
};

std::optional<Warning> findNewFlaw(const Hazards &original, const Hazards &variant) {
  FlawMap before(original), after(variant);
  auto wasThere = [&](Flaw flaw, int64_t address) {
    // A pass may swap a load and a store that have no barrier between them.
    Flaw swapped = flaw == Flaw::ReadAfterWrite   ? Flaw::WriteAfterRead
                   : flaw == Flaw::WriteAfterRead ? Flaw::ReadAfterWrite
                                                  : flaw;
    return before.has(flaw, address) ||
           (before.has(swapped, address) && !after.has(swapped, address));
  };
  for (const auto &[lapse, hazard] : variant.found)
    for (int64_t address : hazard.addresses())
      if (isOfOrder(lapse.flaw) && !wasThere(lapse.flaw, address))
        return hazard.warning;
  return std::nullopt;
}

bool isAsStrong(const AtomicUse &use, const AtomicUse &other) {
  return use.buffer == other.buffer && use.scope >= other.scope && use.writes >= other.writes &&
         use.acquires >= other.acquires && use.releases >= other.releases &&
         use.releasesAll >= other.releasesAll;
}

/// The host or another GPU may rely on all that an atomic of scope `sys` promises.
std::optional<Warning> findWeakerAtomic(const Hazards &original, const Hazards &variant,
                                        const Plan &plan, const Launch &launch) {
  auto before = llvm::make_first_range(original.atomics);
  auto after = llvm::make_first_range(variant.atomics);
  for (const AtomicUse &wanted : before) {
    if (wanted.scope != Ordering::Scope::System)
      continue;
    std::string buffer = printable(launch.buffers[wanted.buffer].name);
    for (const auto &[use, site] : variant.atomics)
      if (use.buffer == wanted.buffer &&
          llvm::none_of(before, [&](const AtomicUse &each) { return isAsStrong(use, each); }))
        return Warning{plan.sites[site].place(),
                       concat(opName(plan.sites[site]),
                              " orders less than the original's atomic of "
                              "scope `sys` on ",
                              buffer)};
    if (llvm::none_of(after, [&](const AtomicUse &each) { return isAsStrong(each, wanted); }))
      return Warning{
          concat("@", plan.signature.name),
          concat("nothing orders as much as the original's atomic of scope `sys` on ", buffer)};
  }
  return std::nullopt;
}

} // namespace

std::optional<Warning> findLostOrder(const Hazards &original, const Hazards &variant,
                                     const Plan &plan, const Launch &launch) {
  std::optional<Warning> flaw = findNewFlaw(original, variant);
  return flaw ? flaw : findWeakerAtomic(original, variant, plan, launch);
}

} // namespace tilecheck
