#include "interp/range/Sum-inl.h"

namespace tilecheck {
namespace {

using HWY_NAMESPACE::Sums;

Sums inLane(const Sum &sum) {
  Sum::Fields x = sum.fields();
  return {x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8], x[9], x[10]};
}

Sum ofLane(const Sums &x) {
  return Sum({x.lo[0], x.hi[0], x.slack[0], x.positive[0], x.negative[0], x.starts[0], x.bit[0],
              x.count[0], x.depth[0], x.links[0], x.traits[0]});
}

uint32_t countOf(double field) {
  return static_cast<uint32_t>(std::min<double>(field, UINT32_MAX));
}

} // namespace

[[gnu::flatten]] Sum::Sum(const Interval &term, Scalar type)
    : Sum(ofLane(Sums::of(Sums::R::of(term), Limits::of(type)))) {}

Sum::Sum(const Fields &fields)
    : lo(fields[0]), hi(fields[1]), slack(fields[2]), positive(fields[3]), negative(fields[4]),
      starts(fields[5]), bit(fields[6]), count(countOf(fields[7])), depth(countOf(fields[8])),
      links(countOf(fields[9])), traits(static_cast<Traits>(std::bit_cast<uint64_t>(fields[10]))) {}

Sum::Fields Sum::fields() const {
  return {lo,
          hi,
          slack,
          positive,
          negative,
          starts,
          bit,
          double(count),
          double(depth),
          double(links),
          std::bit_cast<double>(uint64_t{traits})};
}

[[gnu::flatten]] void Sum::merge(const Sum &other) {
  Sums sum = inLane(*this);
  sum.merge(inLane(other));
  *this = ofLane(sum);
}

[[gnu::flatten]] Interval Sum::bound(Scalar type) const {
  return inLane(*this).bound(Limits::of(type)).front();
}

[[gnu::flatten]] Interval Sum::ofAtomics(Scalar type) const {
  return inLane(*this).ofAtomics(type, Limits::of(type)).front();
}

Interval Sum::roundedOnce(Scalar type) const {
  Sum exact = *this;
  exact.count = std::min(count, 2U);
  return exact.ofAtomics(type);
}

} // namespace tilecheck
