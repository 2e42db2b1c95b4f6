// The lanes that the rules for floats are written over: one of Highway's vectors, with operators.
// On the portable target it has one lane, and serves the rules' scalar forms too. Each function
// gives the same bits on every target, but for the payloads of NaNs.
#if defined(TILECHECK_VECTOR_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TILECHECK_VECTOR_INL
#undef TILECHECK_VECTOR_INL
#else
#define TILECHECK_VECTOR_INL
#endif

#include "support/Vectors.h"

#include <hwy/highway.h>

#include <cmath>
#include <limits>
#include <type_traits>

HWY_BEFORE_NAMESPACE();
namespace tilecheck::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
using Tag = hn::ScalableTag<T>;

template <typename T>
struct LaneMask {
  hn::Mask<Tag<T>> raw;

  static LaneMask of(bool value) {
    return {hn::FirstN(Tag<T>(), value ? hn::MaxLanes(Tag<T>()) : 0)};
  }

  LaneMask operator&(LaneMask other) const { return {hn::And(raw, other.raw)}; }
  LaneMask operator|(LaneMask other) const { return {hn::Or(raw, other.raw)}; }
  LaneMask operator~() const { return {hn::Not(raw)}; }
  void operator|=(LaneMask other) { raw = hn::Or(raw, other.raw); }
};

template <typename T>
bool any(LaneMask<T> mask) {
  return !hn::AllFalse(Tag<T>(), mask.raw);
}
template <typename T>
bool all(LaneMask<T> mask) {
  return hn::AllTrue(Tag<T>(), mask.raw);
}

/// A number on the right of an operator stands for itself in every lane.
template <typename T>
struct Vector {
  using Lane = T;
  using Mask = LaneMask<T>;
  using Integer = hwy::MakeSigned<T>;
  using Integers = hn::Vec<Tag<Integer>>;
  static constexpr size_t width = hn::MaxLanes(Tag<T>());

  hn::Vec<Tag<T>> raw;

  Vector() = default;
  Vector(hn::Vec<Tag<T>> raw) : raw(raw) {}
  Vector(double value) : raw(hn::Set(Tag<T>(), static_cast<T>(value))) {}

  static Vector nan() { return std::numeric_limits<double>::quiet_NaN(); }
  static Vector ofBits(Integers bits) { return hn::BitCast(Tag<T>(), bits); }
  static Vector ofBits(Integer bits) { return ofBits(hn::Set(Tag<Integer>(), bits)); }
  static Vector load(const T *lanes) { return hn::LoadU(Tag<T>(), lanes); }

  void store(T *lanes) const { hn::StoreU(raw, Tag<T>(), lanes); }

  /// From an array that has only `left` more entries. It reads the first of them in place of those
  /// that are missing, so what holds for any or all of its lanes holds for real ones.
  template <typename Entry>
  static Vector read(const Entry *entries, size_t left) {
    hn::Rebind<Entry, Tag<T>> tag;
    hn::Vec<decltype(tag)> lanes;
    if (width == 1 || left >= width) [[likely]] {
      lanes = hn::LoadU(tag, entries);
    } else {
      auto exists = hn::FirstN(tag, left);
      lanes = hn::IfThenElse(exists, hn::MaskedLoad(exists, tag, entries), hn::Set(tag, *entries));
    }
    if constexpr (std::is_same_v<Entry, T>)
      return lanes;
    else
      return hn::PromoteTo(Tag<T>(), lanes);
  }

  template <typename Entry>
  void write(Entry *entries, size_t left) const {
    hn::Rebind<Entry, Tag<T>> tag;
    hn::Vec<decltype(tag)> lanes;
    if constexpr (std::is_same_v<Entry, T>)
      lanes = raw;
    else if constexpr (width == 1)
      lanes = hn::Set(tag, static_cast<Entry>((*this)[0]));
    else
      lanes = hn::DemoteTo(tag, raw);
    if (width == 1 || left >= width) [[likely]]
      hn::StoreU(lanes, tag, entries);
    else
      hn::BlendedStore(lanes, hn::FirstN(tag, left), tag, entries);
  }

  Integers bits() const { return hn::BitCast(Tag<Integer>(), raw); }
  T operator[](size_t lane) const {
    if constexpr (width == 1)
      return hn::GetLane(raw);
    T lanes[width];
    store(lanes);
    return lanes[lane];
  }

  Vector operator-() const { return hn::Neg(raw); }
  Vector operator+(Vector other) const { return hn::Add(raw, other.raw); }
  Vector operator-(Vector other) const { return hn::Sub(raw, other.raw); }
  Vector operator*(Vector other) const { return hn::Mul(raw, other.raw); }
  Vector operator/(Vector other) const { return hn::Div(raw, other.raw); }
  /// These two work on the bits.
  Vector operator&(Vector other) const { return hn::And(raw, other.raw); }
  Vector operator|(Vector other) const { return hn::Or(raw, other.raw); }

  Mask operator==(Vector other) const { return {hn::Eq(raw, other.raw)}; }
  Mask operator!=(Vector other) const { return {hn::Not(hn::Eq(raw, other.raw))}; }
  Mask operator<(Vector other) const { return {hn::Lt(raw, other.raw)}; }
  Mask operator>(Vector other) const { return {hn::Gt(raw, other.raw)}; }
  Mask operator<=(Vector other) const { return {hn::Le(raw, other.raw)}; }
  Mask operator>=(Vector other) const { return {hn::Ge(raw, other.raw)}; }
};

using Floats = Vector<float>;
using Doubles = Vector<double>;

/// A vector, or a number for all its lanes.
template <typename T>
using Operand = std::type_identity_t<Vector<T>>;

template <typename T>
Vector<T> choose(LaneMask<T> mask, Operand<T> yes, Operand<T> no) {
  return hn::IfThenElse(mask.raw, yes.raw, no.raw);
}

template <typename T>
Vector<T> abs(Vector<T> x) {
  return hn::Abs(x.raw);
}
template <typename T>
Vector<T> withSignOf(Vector<T> sign, Operand<T> magnitude) {
  return hn::CopySign(magnitude.raw, sign.raw);
}
template <typename T>
Vector<T> trunc(Vector<T> x) {
  return hn::Trunc(x.raw);
}

template <typename T>
LaneMask<T> isNaN(Vector<T> x) {
  return {hn::IsNaN(x.raw)};
}
template <typename T>
LaneMask<T> isFinite(Vector<T> x) {
  return abs(x) <= std::numeric_limits<T>::max();
}
template <typename T>
LaneMask<T> hasSignBit(Vector<T> x) {
  return {hn::RebindMask(Tag<T>(), hn::Lt(x.bits(), Vector<T>(0.0).bits()))};
}
template <typename T>
LaneMask<T> areIdentical(Vector<T> a, Operand<T> b) {
  return {hn::RebindMask(Tag<T>(), hn::Eq(a.bits(), b.bits()))};
}

/// The sum of the two patterns as integers.
template <typename T>
Vector<T> addToBits(Vector<T> x, Operand<T> steps) {
  return Vector<T>::ofBits(hn::Add(x.bits(), steps.bits()));
}

/// `b` where the two are equal, or either is NaN.
template <typename T>
Vector<T> least(Vector<T> a, Operand<T> b) {
  if constexpr (Vector<T>::width == 1)
    return a[0] < b[0] ? a[0] : b[0];
  else
    return hn::Min(a.raw, b.raw);
}
template <typename T>
Vector<T> most(Vector<T> a, Operand<T> b) {
  if constexpr (Vector<T>::width == 1)
    return a[0] > b[0] ? a[0] : b[0];
  else
    return hn::Max(a.raw, b.raw);
}

/// With -0 before +0. Neither may be NaN.
template <typename T>
Vector<T> lower(Vector<T> a, Operand<T> b) {
  return least(a, b) | least(b, a);
}
template <typename T>
Vector<T> higher(Vector<T> a, Operand<T> b) {
  return most(a, b) & most(b, a);
}
template <typename T>
LaneMask<T> precedes(Vector<T> a, Operand<T> b) {
  return (a < b) | ((a == b) & hasSignBit(a) & ~hasSignBit(b));
}

/// `a * b + c`, rounded once.
template <typename T>
Vector<T> fma(Vector<T> a, Operand<T> b, Operand<T> c) {
  if constexpr (Vector<T>::width == 1)
    return std::fma(a[0], b[0], c[0]);
  else
    return hn::MulAdd(a.raw, b.raw, c.raw);
}

/// The power of two at or below a normal magnitude. It is 0 below those, and keeps an infinity.
template <typename T>
Vector<T> binadeOf(Vector<T> x) {
  return x & std::numeric_limits<double>::infinity();
}

/// The value of the lowest set bit of a finite number.
template <typename T>
Vector<T> lowestBit(Vector<T> x) {
  // Clearing the lowest bit of the fraction takes just that much away.
  Vector<T> size = abs(x), cleared = size & addToBits(size, Vector<T>::ofBits(-1));
  return choose(size == binadeOf(size), size, size - cleared);
}

/// For what is too rare to have a vector form.
template <typename Function, typename T, typename... More>
[[gnu::noinline]] Vector<T> eachLane(Function function, Vector<T> first, More... more) {
  T lanes[Vector<T>::width];
  for (size_t lane = 0; lane < Vector<T>::width; ++lane)
    lanes[lane] = static_cast<T>(function(first[lane], more[lane]...));
  return Vector<T>::load(lanes);
}

} // namespace tilecheck::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
