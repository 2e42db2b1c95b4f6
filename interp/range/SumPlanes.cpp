#include "interp/range/SumPlanes.h"

#include "interp/range/Limits.h"
#include "support/Vectors.h"

#define HWY_TARGET_INCLUDE "interp/range/SumPlanes.cpp"
#include <hwy/foreach_target.h>

#include "interp/range/Sum-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tilecheck::HWY_NAMESPACE {
namespace {

HWY_INLINE Sums readSums(const SumPlanes &planes, size_t lane, size_t left) {
  Sums sums;
  constexpr auto fields = Sums::fields();
  HWY_UNROLL(16)
  for (size_t index = 0; index < fields.size(); ++index)
    sums.*fields[index] = Doubles::read(planes[index] + lane, left);
  return sums;
}

HWY_INLINE void writeSums(const Sums &sums, const SumPlanes &planes, size_t lane, size_t left) {
  constexpr auto fields = Sums::fields();
  HWY_UNROLL(16)
  for (size_t index = 0; index < fields.size(); ++index)
    (sums.*fields[index]).write(planes[index] + lane, left);
}

HWY_INLINE Sums::R readTerms(FloatEnds terms, size_t lane, size_t left) {
  return Sums::R::of(Doubles::read(terms.lo + lane, left), Doubles::read(terms.hi + lane, left));
}

[[gnu::flatten]] void start(SumPlanes planes, FloatEnds terms, size_t count, const Limits &limits) {
  for (size_t lane = 0; lane < count; lane += Doubles::width)
    writeSums(Sums::of(readTerms(terms, lane, count - lane), limits), planes, lane, count - lane);
}

[[gnu::flatten]] bool addTerms(SumPlanes planes, FloatEnds terms, size_t count,
                               const Limits &limits) {
  bool areFinite = true;
  for (size_t lane = 0; lane < count; lane += Doubles::width) {
    Sums::R term = readTerms(terms, lane, count - lane);
    Sums sums = readSums(planes, lane, count - lane);
    sums.merge(Sums::of(term, limits));
    writeSums(sums, planes, lane, count - lane);
    areFinite &= all(term.isFinite());
  }
  return areFinite;
}

[[gnu::flatten]] bool boundAtomics(SumPlanes planes, float *lo, float *hi, size_t count,
                                   Scalar type) {
  const Limits &limits = Limits::of(type);
  for (size_t lane = 0; lane < count; lane += Doubles::width) {
    Sums::R range = readSums(planes, lane, count - lane).ofAtomics(type, limits);
    if (any(range.mayBeNaN | ~range.hasNumbers()))
      return false;
    range.lo.write(lo + lane, count - lane);
    range.hi.write(hi + lane, count - lane);
  }
  return true;
}

} // namespace
} // namespace tilecheck::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tilecheck {

void startSums(const SumPlanes &sums, FloatEnds terms, size_t count, Scalar type) {
  TILECHECK_DISPATCH(start)(sums, terms, count, Limits::of(type));
}

bool addToSums(const SumPlanes &sums, FloatEnds terms, size_t count, Scalar type) {
  return (count == 1 ? N_SCALAR::addTerms : TILECHECK_DISPATCH(addTerms))(sums, terms, count,
                                                                          Limits::of(type));
}

bool boundAtomicSums(const SumPlanes &sums, float *lo, float *hi, size_t count, Scalar type) {
  return TILECHECK_DISPATCH(boundAtomics)(sums, lo, hi, count, type);
}

} // namespace tilecheck
#endif
