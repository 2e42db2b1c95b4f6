// A tile's ranges and expressions, lane by lane.
#include "interp/range/Arithmetic.h"
#include "interp/tile/Tile.h"
#include "support/Vectors.h"

namespace tilecheck {
namespace {

Storage zeros(size_t bytes) {
  Storage plane(bytes);
  std::fill_n(plane.as<std::byte>(), bytes, std::byte{0});
  return plane;
}

template <typename End, typename Value>
bool areValues(const Ranges &ends, const Value *values, size_t count) {
  using Bits = std::conditional_t<sizeof(End) == 4, uint32_t, uint64_t>;
  auto isValue = [=, lo = ends.lows.as<End>(), hi = ends.highs.as<End>()](size_t i) {
    auto bits = std::bit_cast<Bits>(static_cast<End>(values[i]));
    return ((std::bit_cast<Bits>(lo[i]) == bits) & (std::bit_cast<Bits>(hi[i]) == bits)) |
           (std::isnan(lo[i]) & std::isnan(values[i]));
  };
  return isValue(0) && isValue(count / 2) && allLanes<Vectors::Avx512>(count, isValue);
}

/// False if some end is not a `T`.
template <typename T>
bool spellEnds(const Interval *intervals, size_t count, Ranges &ends) {
  ends.areWide = std::is_same_v<T, double>;
  T *lo = (ends.lows = Storage(count * sizeof(T))).template as<T>();
  T *hi = (ends.highs = Storage(count * sizeof(T))).template as<T>();
  for (size_t lane = 0; lane < count; ++lane) {
    const Interval &x = intervals[lane];
    lo[lane] = static_cast<T>(x.lo);
    hi[lane] = static_cast<T>(x.hi);
    if (!x.hasNumbers()) {
      lo[lane] = hi[lane] = std::numeric_limits<T>::quiet_NaN();
    } else if (lo[lane] != x.lo || hi[lane] != x.hi) {
      return false;
    } else if (x.mayBeNaN) {
      if (!ends.nans)
        ends.nans = zeros(count * sizeof(float));
      ends.nans.as<float>()[lane] = 1;
    }
  }
  return true;
}

std::array<double, 4> factorsAt(const Tile &tile, size_t lane) {
  std::array<double, 4> factors{};
  for (size_t index = 0; index < factors.size(); ++index) {
    const Storage &plane = tile.exprs->factors[index];
    factors[index] = laneBytes(tile.type) == 8 ? plane.as<double>()[lane] : plane.as<float>()[lane];
  }
  return factors;
}

/// Where a packed float has its type and its shift, in the last field of its sum.
constexpr unsigned typeBit = 8, shiftBit = 16;

/// Gives `own` the lanes of `other` at which `kinds` is not 0.
template <typename Bits>
void blend(Storage &own, const Storage &other, const float *kinds, size_t count) {
  if (!own || !other) {
    own = own ? own : other;
    return;
  }
  Storage both(count * sizeof(Bits));
  forLanes(count, [=, to = both.as<Bits>(), a = other.as<Bits>(), b = own.as<Bits>()](size_t i) {
    Bits taken = a[i], kept = b[i];
    to[i] = kinds[i] != 0 ? taken : kept;
  });
  own = std::move(both);
}

} // namespace

std::optional<Bounds> Tile::bounds() const {
  if (!ranges)
    return Bounds{values, values};
  if (ranges->nans || ranges->areWide != (type == Scalar::F64))
    return std::nullopt;
  return Bounds{ranges->lows, ranges->highs};
}

void Tile::setBounds(Bounds bounds) {
  setEnds({std::move(bounds.low), std::move(bounds.high), {}, type == Scalar::F64});
}

void Tile::setEnds(Ranges ends) {
  bool addsNothing =
      !ends.nans && (type == Scalar::F64 ? areValues<double>(ends, lanes<double>(), count)
                     : ends.areWide      ? areValues<double>(ends, lanes<float>(), count)
                                         : areValues<float>(ends, lanes<float>(), count));
  ranges = addsNothing ? Shared<Ranges>() : Shared(std::move(ends));
}

void Tile::setIntervals(const Interval *intervals) {
  Ranges ends;
  if (type == Scalar::F64 || !spellEnds<float>(intervals, count, ends))
    spellEnds<double>(intervals, count, ends);
  setEnds(std::move(ends));
}

Interval Tile::unrounded(size_t lane) const {
  return setOf(exprKindAt(lane)) & productKinds
             ? tilecheck::unrounded(interval(lane), factorsAt(*this, lane), type)
             : interval(lane);
}

ExprKind Tile::exprKindAt(size_t lane) const {
  if (!exprs)
    return ExprKind::None;
  auto kind =
      exprs->kinds ? static_cast<ExprKinds>(exprs->kinds.as<float>()[lane]) : exprs->present;
  if (kind & productKinds)
    if (auto factors = factorsAt(*this, lane);
        !std::isfinite(factors[0]) || !std::isfinite(factors[1]))
      return ExprKind::None;
  return static_cast<ExprKind>(kind);
}

template <typename T>
std::optional<T> Tile::exprAt(size_t lane) const {
  constexpr bool isSum = std::is_same_v<T, Sum>;
  if (exprKindAt(lane) != (isSum ? ExprKind::Sum : ExprKind::PackedFloat))
    return std::nullopt;
  Sum::Fields fields;
  for (size_t index = 0; index < fields.size(); ++index)
    fields[index] = exprs->fields[index].as<double>()[lane];
  if constexpr (isSum) {
    return Sum(fields);
  } else {
    auto bits = std::bit_cast<uint64_t>(fields.back());
    return PackedFloat{Sum(fields), static_cast<Scalar>(bits >> typeBit & 0xff),
                       static_cast<uint8_t>(bits >> shiftBit)};
  }
}

template std::optional<Sum> Tile::exprAt(size_t) const;
template std::optional<PackedFloat> Tile::exprAt(size_t) const;

void Tile::setExprs(llvm::function_ref<Expr(size_t)> rule) {
  Exprs made;
  for (size_t lane = 0; lane < count; ++lane) {
    Expr expr = rule(lane);
    if (std::holds_alternative<std::monostate>(expr))
      continue;
    if (!made.kinds) {
      made.kinds = zeros(count * sizeof(float));
      for (Storage &plane : made.fields)
        plane = zeros(count * sizeof(double));
    }
    const auto *packed = std::get_if<PackedFloat>(&expr);
    ExprKinds kind = setOf(packed ? ExprKind::PackedFloat : ExprKind::Sum);
    made.present |= kind;
    made.kinds.as<float>()[lane] = kind;
    Sum::Fields fields = (packed ? packed->total : std::get<Sum>(expr)).fields();
    if (packed)
      fields.back() = std::bit_cast<double>(std::bit_cast<uint64_t>(fields.back()) |
                                            static_cast<uint64_t>(packed->type) << typeBit |
                                            uint64_t{packed->shift} << shiftBit);
    for (size_t index = 0; index < fields.size(); ++index)
      made.fields[index].as<double>()[lane] = fields[index];
  }
  if (made.kinds)
    takeExprs(std::move(made));
}

void Tile::dropExprs(ExprKinds gone) {
  if (!mayHave(~gone))
    exprs = {};
  if (!mayHave(gone))
    return;
  Exprs &own = exprs.edit();
  own.present &= ~gone;
  Storage kinds(count * sizeof(float));
  forLanes(count, [gone, to = kinds.as<float>(), from = own.kinds.as<float>()](size_t i) {
    float kind = from[i];
    to[i] = static_cast<int32_t>(kind) & gone ? 0 : kind;
  });
  own.kinds = std::move(kinds);
  if (!mayHave(productKinds))
    own.factors = {};
  if (!mayHave(sumKinds))
    own.fields = {};
}

void Tile::takeExprs(Exprs others) {
  if (!exprs || !others.kinds) {
    exprs = Shared(std::move(others));
    return;
  }
  Exprs &own = exprs.edit();
  if (!own.kinds)
    std::fill_n((own.kinds = Storage(count * sizeof(float))).as<float>(), count, own.present);
  own.present |= others.present;
  const float *kinds = others.kinds.as<float>();
  blend<uint32_t>(own.kinds, others.kinds, kinds, count);
  for (size_t index = 0; index < own.factors.size(); ++index)
    (laneBytes(type) == 8 ? blend<uint64_t> : blend<uint32_t>)(own.factors[index],
                                                               others.factors[index], kinds, count);
  for (size_t index = 0; index < own.fields.size(); ++index)
    blend<uint64_t>(own.fields[index], others.fields[index], kinds, count);
}

} // namespace tilecheck
