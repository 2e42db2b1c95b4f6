#include "interp/ops/SharedValues.h"

namespace tilecheck {

void keepTotal(Shadow &shadow, Place place, const Tile &value, size_t lane) {
  if (auto packed = value.exprAt<PackedFloat>(lane))
    shadow.keepTotal(place, *packed);
  else if (auto sum = value.exprAt<Sum>(lane); sum && sum->isShared() && isFloat(value.type))
    shadow.keepTotal(place, {*sum, value.type});
}

void keepSharedValue(Frame &frame, uint32_t site, const Targets &targets, const Tile &value,
                     size_t lane) {
  Shadow &shadow = *frame.machine.shadow;
  Place place = targets.place(lane);
  keepTotal(shadow, place, value, lane);
  if ((targets.taintsAt(lane) | frame.controlTaints()) & taint::schedule)
    shadow.setItem(place, shadow.items.ofLane(site, frame.program, lane),
                   shadow.items.drawOf(frame.program, lane, targets.count()));
  else if (value.taintsAt(lane) & taint::schedule)
    shadow.setItem(place, shadow.items.ofTicket(frame.program, lane, targets.count()));
}

Expr totalIn(const Shadow &shadow, Place place, Scalar type) {
  if (!isFloat(type)) {
    std::optional<PackedFloat> packed = shadow.totalAt(place, type);
    return packed ? Expr(*packed) : Expr();
  }
  Sum sum = shadow.sumAt(place, type);
  sum.share();
  return sum;
}

Expr sharedTotal(const Machine &machine, const Targets &targets, size_t lane) {
  if (machine.perturbation || !targets.isActive(lane) || targets.hasRangeAt(lane) ||
      !machine.history->dependsOnSchedule(targets.place(lane), targets.size))
    return {};
  return totalIn(*machine.shadow, targets.place(lane), targets.type);
}

} // namespace tilecheck
