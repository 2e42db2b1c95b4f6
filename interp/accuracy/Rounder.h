// The rounding of one step, as far as an experiment has it switched on.
#pragma once

#include "interp/accuracy/WidePlan.h"

namespace tilecheck::accuracy {

/// A number that is too large or too small for the type belongs to another source than the rest.
class Rounder {
public:
  Rounder(const Step &step, const std::vector<bool> &rounds, std::vector<bool> &hasRounded)
      : step(step), hasRounded(hasRounded), format(formatOf(step.type)),
        least(smallestNormal(step.type)), dropped(53 - format.precision) {
    for (size_t slot = 0; slot < isOn.size(); ++slot)
      isOn[slot] = rounds[step.sources[slot]];
  }
  Rounder(const Rounder &) = delete;
  Rounder &operator=(const Rounder &) = delete;
  ~Rounder() {
    for (size_t slot = 0; slot < isOn.size(); ++slot)
      if (hasChanged[slot])
        hasRounded[step.sources[slot]] = true;
  }

  bool isIdle() const {
    return !isOn[Step::Precision] && !isOn[Step::Overflow] && !isOn[Step::Underflow];
  }

  /// `exact`, or `rounded` if the source of their difference is on.
  double choose(double exact, double rounded) {
    double magnitude = std::abs(exact);
    return choose(exact, rounded,
                  magnitude > format.max || !std::isfinite(rounded) ? Step::Overflow
                  : magnitude < least && exact != 0                 ? Step::Underflow
                                                                    : Step::Precision);
  }
  double choose(double exact, double rounded, Step::Slot slot) {
    if (!isOn[slot] || std::isnan(exact))
      return exact;
    hasChanged[slot] |= rounded != exact;
    return rounded;
  }

  double round(double exact) {
    auto [rounding, overflow] = step.conversion;
    double magnitude = std::abs(exact);
    if (rounding != Rounding::NearestEven || !(magnitude >= least && magnitude <= format.max))
      return exact == 0 ? exact : choose(exact, roundTo(exact, step.type, rounding, overflow));
    auto bits = std::bit_cast<uint64_t>(exact);
    bits += (uint64_t{1} << (dropped - 1)) - 1 + (bits >> dropped & 1);
    return choose(exact, std::bit_cast<double>(bits >> dropped << dropped), Step::Precision);
  }

  /// For an op that the target computes only on narrow operands, which give `onTarget` in place of
  /// `ofNarrow`. That error alone is added: how the operands were rounded is another's doing.
  double addError(double exact, double ofNarrow, double onTarget) {
    if (!std::isfinite(ofNarrow))
      return exact;
    return choose(exact, exact == ofNarrow ? onTarget : exact + (onTarget - ofNarrow));
  }

private:
  const Step &step;
  std::vector<bool> &hasRounded;
  const FloatFormat &format;
  double least;
  int dropped;
  std::array<bool, 4> isOn{}, hasChanged{};
};

} // namespace tilecheck::accuracy
