#include "emulator/ptx/instructions/Instructions.h"

#include "support/Text.h"

#include "llvm/ADT/StringSwitch.h"

namespace tilecheck::emulator::ptx {
namespace {

Action ignore(Syntax &syntax) {
  syntax.takeAll();
  return doNothing;
}

Action decodeTrap(Syntax &) {
  return [](Step &step) {
    return step.active == 0 ? Result<Flow>(Flow::Next) : step.fault(Fault::Trap, "traps");
  };
}

} // namespace

Result<Flow> doNothing(Step &) { return Flow::Next; }

Status checkTarget(const Syntax &syntax) {
  struct Availability {
    /// A mnemonic or a modifier.
    StringRef word;
    unsigned first;
    unsigned last = ~0U;
  };
  static constexpr auto table = std::to_array<Availability>({
      {"e4m3", 89},
      {"e5m2", 89},
      {"e4m3x2", 89},
      {"e5m2x2", 89},
      {"wgmma", 90, 90},
      {"stmatrix", 90},
      {"elect", 90},
      {"tensormap", 90},
      {"setmaxnreg", 90},
      {"bulk", 90},
      {"try_wait", 90},
      {"expect_tx", 90},
      {"mapa", 90},
      {"cluster", 90},
      {"tcgen05", 100, 119},
      {"f32x2", 100},
      {"e2m1x2", 100},
      {"m16n16", 100},
      {"m16n8", 100},
      {"tile::gather4", 100},
      {"tile::scatter4", 100},
      {"cta_group::2", 100, 119},
      {"clusterlaunchcontrol", 100},
  });
  unsigned capability = syntax.capability;
  bool lacks = (capability < 90 && syntax.has("proxy") && !syntax.has("alias")) ||
               (capability < 100 && syntax.mnemonic() == "redux" && syntax.has("f32")) ||
               (capability < 120 && syntax.mnemonic() == "mma" && syntax.has("block_scale"));
  for (const Availability &each : table)
    lacks |= (capability < each.first || capability > each.last) &&
             (syntax.mnemonic() == each.word || syntax.has(each.word));
  return lacks ? inconclusive("", concat("sm_", capability, " does not have it")) : Status();
}

Action decodeInstruction(Syntax &syntax) {
  auto *decode = llvm::StringSwitch<Action (*)(Syntax &)>(syntax.mnemonic())
                     .Cases({"ld", "ldu"}, decodeLoad)
                     .Case("st", decodeStore)
                     .Case("cvta", decodeAddressConversion)
                     .Cases({"ldmatrix", "stmatrix"}, decodeMatrixMove)
                     .Cases({"atom", "red"}, decodeAtomic)
                     .Case("shfl", decodeShuffle)
                     .Case("vote", decodeVote)
                     .Case("redux", decodeWarpReduction)
                     .Case("match", decodeMatch)
                     .Case("elect", decodeElection)
                     .Case("activemask", decodeActiveMask)
                     .Case("movmatrix", decodeTransposition)
                     .Cases({"bar", "barrier"}, decodeBarrier)
                     .Case("mbarrier", decodeMBarrier)
                     .Case("cp", decodeCopy)
                     .Case("tensormap", decodeTensorMapEdit)
                     .Case("mma", decodeWarpProduct)
                     .Case("wgmma", decodeWarpGroupProduct)
                     .Case("tcgen05", decodeTcgen05)
                     .Case("mapa", decodeAddressMapping)
                     .Case("clusterlaunchcontrol", decodeLaunchControl)
                     .Case("trap", decodeTrap)
                     .Cases({"fence", "membar"}, decodeFence)
                     .Cases({"createpolicy", "prefetch", "prefetchu"}, ignore)
                     .Cases({"setmaxnreg", "griddepcontrol", "nanosleep", "pmevent"}, ignore)
                     .Default(nullptr);
  return decode ? decode(syntax) : nullptr;
}

} // namespace tilecheck::emulator::ptx
