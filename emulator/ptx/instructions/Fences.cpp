// `fence` and `membar`.
#include "emulator/ptx/TensorMap.h"
#include "emulator/ptx/instructions/Instructions.h"

namespace tilecheck::emulator::ptx {
namespace {

Action passOn(Agent fence) {
  return [=](Step &step) {
    if (step.active != 0)
      step.warp.fenceProxy(fence, step.cluster.warpCount());
    return Flow::Next;
  };
}

Action decodeTensorMapFence(Syntax &syntax) {
  if (!syntax.takeOrdering().acquires)
    return passOn(Agent::TensorMapFence);
  Address address = syntax.address(Space::Generic);
  syntax.skipOperand();
  return [=](Step &step) -> Result<Flow> {
    Addresses addresses = step.read(address);
    step.beginAccess({.kind = Access::Kind::Read, .proxy = Proxy::TensorMapFence});
    for (unsigned lane : step.lanes()) {
      Place place = TILECHECK_GET(step.locate(address.space, addresses[lane], sizeof(TensorMap), 1,
                                              lane, "acquires a tensor map of"));
      TILECHECK_TRY(step.touch(place, sizeof(TensorMap)));
    }
    return Flow::Next;
  };
}

} // namespace

Action decodeFence(Syntax &syntax) {
  if (syntax.take("proxy")) {
    if (syntax.take("tensormap::generic"))
      return decodeTensorMapFence(syntax);
    bool isAsync = syntax.has("async") || syntax.has("async::generic");
    bool isForShared = isAsync && !syntax.has("global");
    syntax.takeAll();
    return isForShared ? passOn(Agent::AsyncFence) : doNothing;
  }
  if (syntax.has("mbarrier_init")) {
    syntax.takeAll();
    return doNothing;
  }
  syntax.takeAny({"gl", "sync_restrict::shared::cta", "sync_restrict::shared::cluster"});
  Ordering ordering = syntax.takeOrdering();
  if (!ordering.isStrong)
    ordering.acquires = ordering.releases = true;
  syntax.noteFence(ordering.acquires ? ordering.scope : Scope::None);
  return [=](Step &step) {
    if (step.active != 0)
      step.fence(ordering);
    return Flow::Next;
  };
}

} // namespace tilecheck::emulator::ptx
