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
      for (auto [word, bytes] : hazard.addresses().allWords())
        if (isOfOrder(lapse.flaw))
          words[lapse.flaw][word] |= widened(bytes);
  }

  /// A bit for each of 64 bytes.
  uint64_t bytesWith(Flaw flaw, uint64_t word) const {
    auto found = words.find(flaw);
    return found == words.end() ? 0 : found->second.lookup(word);
  }

private:
  /// To whole groups of 8 bytes, the widest access.
  static uint64_t widened(uint64_t bytes) {
    for (unsigned shift = 0; shift < 64; shift += 8)
      bytes |= bytes >> shift & 0xff ? uint64_t{0xff} << shift : 0;
    return bytes;
  }

  std::map<Flaw, llvm::DenseMap<uint64_t, uint64_t>> words;
};

std::optional<Warning> findNewFlaw(const Hazards &original, const Hazards &variant) {
  FlawMap before(original), after(variant);
  auto bytesThatHad = [&](Flaw flaw, uint64_t word) {
    // A pass may swap a load and a store that have no barrier between them.
    Flaw swapped = flaw == Flaw::ReadAfterWrite   ? Flaw::WriteAfterRead
                   : flaw == Flaw::WriteAfterRead ? Flaw::ReadAfterWrite
                                                  : flaw;
    return before.bytesWith(flaw, word) |
           (before.bytesWith(swapped, word) & ~after.bytesWith(swapped, word));
  };
  for (const auto &[lapse, hazard] : variant.found)
    for (auto [word, bytes] : hazard.addresses().allWords())
      if (isOfOrder(lapse.flaw) && (bytes & ~bytesThatHad(lapse.flaw, word)))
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
