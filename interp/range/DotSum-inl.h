// Bounds on one element of a matrix product, for each kind of unit that may compute it.
#if defined(TILECHECK_DOT_SUM_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TILECHECK_DOT_SUM_INL
#undef TILECHECK_DOT_SUM_INL
#else
#define TILECHECK_DOT_SUM_INL
#endif

#include "interp/range/Interval-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilecheck::HWY_NAMESPACE {

/// The finite products along K, without the accumulator, in each lane.
struct DotSums {
  using R = Range<Doubles>;

  /// Bounds on their exact total.
  Doubles lo, hi;
  /// No partial sum, in any order, is above `positive` or below minus `negative`.
  Doubles positive, negative;
  /// Error that does not depend on the accumulator.
  Doubles extraError;
  /// How many products may differ from zero.
  Doubles count;
  /// Every product is a multiple of it.
  Doubles bit;
  /// How many instructions a tensor core may take. 0 for the scalar unit.
  Doubles instructions;
  /// What a Float8Core loses, relative to the accumulator. 0 for the other units.
  Doubles float8Error;
  /// 2 to the number of bits that the unit keeps of a sum, if that may be less than the format has.
  Doubles kept;

  static constexpr auto fields() {
    return std::array{&DotSums::lo,       &DotSums::hi,           &DotSums::positive,
                      &DotSums::negative, &DotSums::extraError,   &DotSums::count,
                      &DotSums::bit,      &DotSums::instructions, &DotSums::float8Error,
                      &DotSums::kept};
  }

  /// Ends that go straight to a plane of the format are rounded by that.
  enum class Ends : uint8_t { Rounded, AboutToBeRounded };

  /// Every result in the format when the products are added to `accumulator`.
  R accumulate(const R &accumulator, const Limits &limits, Ends ends = Ends::Rounded) const {
    R start = finitePart(accumulator, limits);
    Doubles reach = most(positive + most(start.hi, 0.0), negative + most(-start.lo, 0.0));
    Doubles error = errorOf(start, reach, limits);
    // Adding +0 makes a total of zero positive, as it is unless every addend is -0.
    R exact{lo + start.lo - error + 0.0, hi + start.hi + error + 0.0, accumulator.mayBeNaN};
    auto staysFinite = reach + error <= limits.max;
    if (all(staysFinite & accumulator.hasFiniteEnds() & ~start.mayBeMinusZero()))
      return ends == Ends::Rounded ? rounded(exact, limits) : exact;
    R result = rounded(exact, limits);
    result.lo = choose((result.lo == 0.0) & start.mayBeMinusZero(), -0.0, result.lo);
    result.include(accumulator.lo, abs(accumulator.lo) == infinity);
    result.include(accumulator.hi, abs(accumulator.hi) == infinity);
    return choose(staysFinite | (~start.hasNumbers() & (reach <= limits.max)), result,
                  R::anything());
  }

private:
  /// What the unit can lose when no exact partial sum is larger than `reach`.
  Doubles errorOf(const R &start, Doubles reach, const Limits &limits) const {
    // A tensor core loses an ulp of f32 on each addend, and may flush what is subnormal there. A
    // 16-bit accumulator is also rounded once for each instruction.
    bool hasOwnUlps = bitWidth(limits.type) < 32;
    Doubles singleUlps = count + 2.0, ownUlps = hasOwnUlps ? instructions * 0.5 : 0.0;
    Doubles fixed = singleUlps * 0x1p-126;
    if (auto isScalar = instructions == 0.0; any(isScalar | (float8Error > 0.0))) {
      hasOwnUlps = true;
      singleUlps = choose(isScalar, 0.0, singleUlps);
      ownUlps = choose(isScalar, (count + 1.0) * 0.5, ownUlps);
      fixed = choose(isScalar, (positive + negative) * (0.5 * limits.epsilon),
                     fixed + float8Error * most(start.magnitude(), limits.leastNormal));
    }
    fixed = fixed + extraError;
    auto errorAt = [&](Doubles size) HWY_ATTR {
      Doubles error = fixed + singleUlps * 0x1p-23 * most(binadeOf(size), 0x1p-126);
      return hasOwnUlps ? error + ownUlps * ulpOf(size, limits) : error;
    };
    // Earlier errors can lift a partial sum into the next binade.
    Doubles error = errorAt(reach + errorAt(reach));
    if (!any(bit > 0.0))
      return error;

    Doubles lowest = least(bit, lowestBit(start));
    return choose((lowest >= limits.leastNormal) &
                      (reach < lowest * least(kept, 2 / limits.epsilon)),
                  0.0, error);
  }
};

} // namespace tilecheck::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
