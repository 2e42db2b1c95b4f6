// Bounds on a floating-point sum whose terms may be added in any order.
#if defined(TILECHECK_SUM_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TILECHECK_SUM_INL
#undef TILECHECK_SUM_INL
#else
#define TILECHECK_SUM_INL
#endif

#include "interp/range/Arithmetic-inl.h"
#include "interp/range/Sum.h"

HWY_BEFORE_NAMESPACE();
namespace tilecheck::HWY_NAMESPACE {

/// What the error bound needs to know of the terms, in each lane.
struct Sums {
  using Mask = Doubles::Mask;
  using R = Range<Doubles>;

  /// The totals of the terms' ends, and what computing them lost.
  Doubles lo, hi, slack;
  /// No partial sum, in any order, is above `positive` or below minus `negative`.
  Doubles positive, negative;
  /// How much of the two is due to start values.
  Doubles starts;
  /// The lowest bit of any term.
  Doubles bit;
  /// How many terms may differ from zero.
  Doubles count;
  /// One more than the additions that a term can pass through.
  Doubles depth;
  /// The additions outside reductions.
  Doubles links;
  /// The bits of a set of `Sum::Trait`.
  Doubles traits;

  static constexpr auto fields() {
    return std::array{&Sums::lo,       &Sums::hi,     &Sums::slack, &Sums::positive,
                      &Sums::negative, &Sums::starts, &Sums::bit,   &Sums::count,
                      &Sums::depth,    &Sums::links,  &Sums::traits};
  }

  /// Adding to -0 changes nothing.
  static Sums empty() { return {-0.0, -0.0, 0.0, 0.0, 0.0, 0.0, infinity, 0.0, 0.0, 0.0, 0.0}; }

  static Sums of(const R &term, const Limits &limits) {
    Sums sum = empty();
    sum.note(Sum::IsNotMinusZero, ~term.mayBeMinusZero());
    R finite = term;
    if (!all(term.isFinite())) [[unlikely]] {
      sum.note(Sum::MayBeNaN, term.mayBeNaN);
      sum.note(Sum::MayBePlusInfinity, term.hi == infinity);
      sum.note(Sum::MayBeMinusInfinity, term.lo == -infinity);
      sum.note(Sum::IsPlusInfinity, ~(term.lo < infinity));
      sum.note(Sum::IsMinusInfinity, ~(term.hi > -infinity));
      finite = finitePart(term, limits);
      finite = choose(finite.hasNumbers(), finite, R::numbers(-0.0, -0.0));
    }
    sum.lo = finite.lo;
    sum.hi = finite.hi;
    sum.positive = most(finite.hi, 0.0);
    sum.negative = most(-finite.lo, 0.0);
    sum.bit = lowestBit(finite);
    sum.count = choose(finite.isZero(), 0.0, 1.0);
    sum.depth = 1.0;
    return sum;
  }

  Mask has(Sum::Traits some) const { return ~areIdentical(traits & Doubles::ofBits(some), 0.0); }
  void note(Sum::Traits trait, Mask where) {
    traits = traits | choose(where, Doubles::ofBits(trait), 0.0);
  }

  /// Takes in the terms of `other`, all to be added in any order.
  void merge(const Sums &other) {
    Doubles newLo = lo + other.lo, newHi = hi + other.hi;
    slack = slack + (other.slack + most(abs(additionError(lo, other.lo, newLo)),
                                        abs(additionError(hi, other.hi, newHi))));
    lo = newLo;
    hi = newHi;
    positive = positive + other.positive;
    negative = negative + other.negative;
    bit = least(bit, other.bit);
    count = count + other.count;
    depth = depth + other.depth;
    traits = traits | other.traits;
  }

  /// `a + b` for two sums of reductions, which the compiler may regroup. It leaves no term passing
  /// through more additions than it did.
  static Sums regrouped(const Sums &a, const Sums &b) {
    Sums sum = a;
    sum.merge(b);
    sum.depth = most(a.depth, b.depth) + 1.0;
    sum.starts = a.starts + b.starts;
    sum.links = a.links + b.links + 1.0;
    return sum;
  }

  /// This sum added to the one term `start`, which regrouping keeps apart from the other terms.
  Sums addedTo(const Sums &start) const {
    Sums sum = regrouped(*this, start);
    sum.starts = sum.starts + (start.positive + start.negative);
    return sum;
  }

  Mask isOneReduction() const { return links == 0.0; }
  /// Notes that no term passes through more additions than this.
  void limitDepth(uint32_t additions) { depth = least(depth, additions + 1.0); }

  /// Every result that adding the terms in the format, with rounding to nearest, can give.
  R bound(const Limits &limits) const {
    R finite = finiteBound(limits);
    constexpr Sum::Traits special =
        Sum::MayBeNaN | Sum::MayBePlusInfinity | Sum::MayBeMinusInfinity;
    if (!any(has(special) | ~finite.hasFiniteEnds()))
      return finite;
    Mask mayRise = has(Sum::MayBePlusInfinity) | (finite.hi == infinity);
    Mask mayFall = has(Sum::MayBeMinusInfinity) | (finite.lo == -infinity);
    R result = choose(has(Sum::IsPlusInfinity | Sum::IsMinusInfinity), R::nothing(), finite);
    result.mayBeNaN |= has(Sum::MayBeNaN) | (mayRise & mayFall);
    result.include(infinity, has(Sum::MayBePlusInfinity) & ~has(Sum::IsMinusInfinity));
    result.include(-infinity, has(Sum::MayBeMinusInfinity) & ~has(Sum::IsPlusInfinity));
    return result;
  }

  /// The same for atomic additions. Those of f32 flush subnormal numbers to zero on NVIDIA.
  R ofAtomics(Scalar type, const Limits &limits) const {
    R result = bound(limits);
    if (type != Scalar::F32)
      return result;
    // Each term, and each partial sum, can lose all that it has below the smallest normal number.
    Doubles lost = count * (2 * limits.leastNormal);
    return choose(bit >= limits.leastNormal, result,
                  rounded(R{result.lo - lost, result.hi + lost, result.mayBeNaN}, limits));
  }

private:
  /// `e^x - 1`, or a little more.
  static Doubles growthOf(Doubles x) {
    Doubles series = x * (x * (x * (x * (x * (1. / 96) + 1. / 24) + 1. / 6) + 0.5) + 1.0);
    Mask isSmall = x <= 0x1p-6;
    return all(isSmall)
               ? series
               : choose(isSmall, series, eachLane([](double y) { return std::expm1(y); }, x));
  }

  /// What all additions but the last can lose. Each loses half an ulp of a partial sum, and the
  /// partial sums on one level of the tree add up to no more than the terms do.
  Doubles roundingError(const Limits &limits) const {
    Doubles reach = most(positive, negative);
    Mask isExact =
        (bit >= limits.leastNormal * limits.epsilon) & (reach < bit * (2 / limits.epsilon));
    // Earlier errors can lift a partial sum into the next binade.
    Doubles byCount = 0.0;
    for (int round = 0; round < 3; ++round)
      byCount = (count - 2.0) * 0.5 * ulpOf(reach + byCount, limits);
    Doubles byDepth =
        growthOf((depth - 1.0) * (0.5 * limits.epsilon)) * most(positive + negative - starts, 0.0);
    byDepth = byDepth + choose(starts > 0.0, links * 0.5 * ulpOf(reach + byCount, limits), 0.0);
    return choose(isExact | (count <= 2.0), 0.0, least(byDepth, byCount));
  }

  R finiteBound(const Limits &limits) const {
    Doubles error = roundingError(limits), margin = error + slack;
    Doubles low = choose(negative == 0.0, most(lo - margin, 0.0), lo - margin);
    Doubles high = choose(positive == 0.0, least(hi + margin, 0.0), hi + margin);
    R total = rounded(choose(margin > 0.0, R::numbers(low, high), R::numbers(lo, hi)), limits);
    if (any((most(positive, negative) + error > limits.max) | ~has(Sum::IsNotMinusZero))) {
      total.include(infinity, (count > 2.0) & (positive + error > limits.max));
      total.include(-infinity, (count > 2.0) & (negative + error > limits.max));
      total.include(-0.0, total.mayBeZero() & ~has(Sum::IsNotMinusZero));
      total = choose(most(positive, negative) < infinity, total, R::numbers(-infinity, infinity));
    }
    return total;
  }
};

/// For a struct of vectors that lists its `fields()`.
template <typename Record>
  requires requires { Record::fields(); }
Record choose(Doubles::Mask mask, const Record &yes, Record no) {
  constexpr auto fields = Record::fields();
#pragma GCC unroll 16
  for (size_t index = 0; index < fields.size(); ++index)
    no.*fields[index] = choose(mask, yes.*fields[index], no.*fields[index]);
  return no;
}

} // namespace tilecheck::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
