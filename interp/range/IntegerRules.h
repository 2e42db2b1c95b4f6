// Each binary integer op: its meaning on two numbers, and beside it its rule for two ranges.
//
// Numbers are sign-extended from `width` bits, and the caller wraps what `apply` gives. `apply` is
// not called where `isPoison`. `bound` is the fall-back for ranges too wide to try value by value,
// and an op without one gives anything there.
#pragma once

#include "interp/plan/Attributes.h"
#include "interp/plan/Opcode.h"
#include "interp/range/IntRules.h"

#include <algorithm>

namespace tilecheck::integer {

using Range = const IntRange &;

struct Add {
  static Int128 exact(Int128 a, Int128 b) { return a + b; }
  static uint64_t apply(uint64_t a, uint64_t b, unsigned) { return a + b; }
  static IntRange bound(Range a, Range b, unsigned width) {
    IntRange sum = wrapped(exact(a.lo, b.lo), exact(a.hi, b.hi), width);
    // Without a carry, as when fields are packed or an atomic polls with 0, known bits stay known.
    if ((a.bits | a.unknown) & (b.bits | b.unknown))
      return sum;
    return {sum.lo, sum.hi, a.bits | b.bits, a.unknown | b.unknown};
  }
};

struct Sub {
  static Int128 exact(Int128 a, Int128 b) { return a - b; }
  static uint64_t apply(uint64_t a, uint64_t b, unsigned) { return a - b; }
  static IntRange bound(Range a, Range b, unsigned width) {
    return wrapped(exact(a.lo, b.hi), exact(a.hi, b.lo), width);
  }
};

struct Mul {
  static constexpr int64_t absorbing = 0;
  static Int128 exact(Int128 a, Int128 b) {
    Int128 product = 0;
    return __builtin_mul_overflow(a, b, &product) ? Int128{1} << 126 : product;
  }
  static uint64_t apply(uint64_t a, uint64_t b, unsigned) { return a * b; }
  static IntRange bound(Range a, Range b, unsigned width) {
    auto [lo, hi] =
        std::minmax({exact(a.lo, b.lo), exact(a.lo, b.hi), exact(a.hi, b.lo), exact(a.hi, b.hi)});
    return wrapped(lo, hi, width);
  }
};

struct Shift {
  static bool isPoison(int64_t, int64_t b, unsigned width) { return b < 0 || b >= width; }
  static bool isKnown(Range b, unsigned width) { return b.isPoint() && !isPoison(0, b.lo, width); }
};

struct Shl : Shift {
  static Int128 exact(Int128 a, Int128 b) { return a * (Int128{1} << (b & 63)); }
  static uint64_t apply(uint64_t a, uint64_t b, unsigned) { return a << b; }
  static IntRange bound(Range a, Range b, unsigned width) {
    if (!isKnown(b, width))
      return IntRange::anything(width);
    IntRange pattern = withKnownBits(a.bits << b.lo, a.unknown << b.lo, width);
    return withEnds(pattern, exact(a.lo, b.lo), exact(a.hi, b.lo), width);
  }
};

struct ShrS : Shift {
  static int64_t apply(int64_t a, int64_t b, unsigned) { return a >> b; }
  static IntRange bound(Range a, Range b, unsigned width) {
    if (!isKnown(b, width))
      return IntRange::anything(width);
    return {a.lo >> b.lo, a.hi >> b.lo, uint64_t(int64_t(a.bits) >> b.lo),
            uint64_t(int64_t(a.unknown) >> b.lo)};
  }
};

struct ShrU : Shift {
  static uint64_t apply(uint64_t a, uint64_t b, unsigned width) {
    return zeroExtend(a, width) >> b;
  }
  static IntRange bound(Range a, Range b, unsigned width) {
    if (!isKnown(b, width))
      return IntRange::anything(width);
    IntRange pattern =
        withKnownBits(apply(a.bits, b.lo, width), apply(a.unknown, b.lo, width), width);
    if (a.lo < 0 && a.hi >= 0)
      return pattern;
    return withEnds(pattern, apply(a.lo, b.lo, width), apply(a.hi, b.lo, width), width);
  }
};

struct SignedDivision {
  static bool isPoison(int64_t a, int64_t b, unsigned width) {
    return b == 0 || (b == -1 && a == IntRange::anything(width).lo);
  }
};

struct UnsignedDivision {
  static bool isPoison(int64_t, int64_t b, unsigned) { return b == 0; }
};

struct DivS : SignedDivision {
  static int64_t apply(int64_t a, int64_t b, unsigned) { return a / b; }
  static IntRange bound(Range a, Range b, unsigned width) {
    return b.isPoint() && b.lo > 0 ? IntRange::between(a.lo / b.lo, a.hi / b.lo)
                                   : IntRange::anything(width);
  }
};

struct RemS : SignedDivision {
  static int64_t apply(int64_t a, int64_t b, unsigned) { return a % b; }
};

struct CeilDivS : SignedDivision {
  static int64_t apply(int64_t a, int64_t b, unsigned) {
    return a / b + (a % b != 0 && (a < 0) == (b < 0));
  }
};

struct FloorDivS : SignedDivision {
  static int64_t apply(int64_t a, int64_t b, unsigned) {
    return a / b - (a % b != 0 && (a < 0) != (b < 0));
  }
};

struct DivU : UnsignedDivision {
  static uint64_t apply(uint64_t a, uint64_t b, unsigned width) {
    return zeroExtend(a, width) / zeroExtend(b, width);
  }
};

struct RemU : UnsignedDivision {
  static uint64_t apply(uint64_t a, uint64_t b, unsigned width) {
    return zeroExtend(a, width) % zeroExtend(b, width);
  }
};

struct CeilDivU : UnsignedDivision {
  static uint64_t apply(uint64_t a, uint64_t b, unsigned width) {
    return DivU::apply(a, b, width) + (RemU::apply(a, b, width) != 0);
  }
};

struct MulHiS {
  static uint64_t apply(int64_t a, int64_t b, unsigned width) { return Int128{a} * b >> width; }
};

struct MulHiU {
  static uint64_t apply(uint64_t a, uint64_t b, unsigned width) {
    __extension__ using UInt128 = unsigned __int128;
    return UInt128{zeroExtend(a, width)} * zeroExtend(b, width) >> width;
  }
};

/// The rule of a bitwise op whose result is unknown in `unknown`. A constant that leaves the other
/// operand's unknown bits alone, as `neutral` would, only moves its range.
template <typename Op>
IntRange bitwiseBound(Range a, Range b, unsigned width, uint64_t unknown, uint64_t neutral) {
  IntRange pattern = withKnownBits(Op::apply(a.bits, b.bits, width), unknown, width);
  auto [x, constant] = a.isPoint() ? std::pair(b, a) : std::pair(a, b);
  if (!constant.isPoint() || ((constant.bits ^ neutral) & x.unknown))
    return pattern;
  return narrowed(pattern, Op::apply(x.lo, constant.lo, width),
                  Op::apply(x.hi, constant.lo, width));
}

struct And {
  static constexpr int64_t absorbing = 0;
  static int64_t apply(int64_t a, int64_t b, unsigned) { return a & b; }
  static IntRange bound(Range a, Range b, unsigned width) {
    uint64_t mayBeSet = (a.bits | a.unknown) & (b.bits | b.unknown);
    return bitwiseBound<And>(a, b, width, (a.unknown | b.unknown) & mayBeSet, ~uint64_t{0});
  }
};

struct Or {
  static constexpr int64_t absorbing = -1;
  static int64_t apply(int64_t a, int64_t b, unsigned) { return a | b; }
  static IntRange bound(Range a, Range b, unsigned width) {
    return bitwiseBound<Or>(a, b, width, (a.unknown | b.unknown) & ~(a.bits | b.bits), 0);
  }
};

struct Xor {
  static int64_t apply(int64_t a, int64_t b, unsigned) { return a ^ b; }
  static IntRange bound(Range a, Range b, unsigned width) {
    return bitwiseBound<Xor>(a, b, width, a.unknown | b.unknown, 0);
  }
};

/// Sign extension keeps unsigned order too.
template <typename Number, bool isMax>
struct Extreme {
  static int64_t apply(Number a, Number b, unsigned) {
    return static_cast<int64_t>(isMax ? std::max(a, b) : std::min(a, b));
  }
  static IntRange bound(Range a, Range b, unsigned width) {
    if (Number(a.lo) > Number(a.hi) || Number(b.lo) > Number(b.hi))
      return hull(a, b);
    return IntRange::between(apply(a.lo, b.lo, width), apply(a.hi, b.hi, width));
  }
};

template <typename Op>
bool isPoison(int64_t a, int64_t b, unsigned width) {
  if constexpr (requires { Op::isPoison(a, b, width); })
    return Op::isPoison(a, b, width);
  else
    return false;
}

/// Every result of `Op` on the two ranges.
template <typename Op>
IntRange boundOf(Range a, Range b, unsigned width) {
  if (a.span() <= smallSpan && b.span() <= smallSpan) {
    std::optional<IntRange> all;
    forEachValue(a, [&](int64_t x) {
      forEachValue(b, [&](int64_t y) {
        IntRange one = isPoison<Op>(x, y, width)
                           ? IntRange::anything(width)
                           : IntRange::point(signExtend(Op::apply(x, y, width), width));
        all = hull(all.value_or(one), one);
      });
    });
    return all.value_or(IntRange::anything(width));
  }
  if constexpr (requires { Op::bound(a, b, width); })
    return Op::bound(a, b, width);
  else
    return IntRange::anything(width);
}

/// Calls `body.operator()<Op>()` with the op of `opcode`. Gives a default value if there is none.
template <typename Body>
auto withOp(Opcode opcode, Body body) -> decltype(body.template operator()<Add>()) {
  switch (opcode) {
  case Opcode::AddI: return body.template operator()<Add>();
  case Opcode::SubI: return body.template operator()<Sub>();
  case Opcode::MulI: return body.template operator()<Mul>();
  case Opcode::ShlI: return body.template operator()<Shl>();
  case Opcode::ShrSI: return body.template operator()<ShrS>();
  case Opcode::ShrUI: return body.template operator()<ShrU>();
  case Opcode::DivSI: return body.template operator()<DivS>();
  case Opcode::DivUI: return body.template operator()<DivU>();
  case Opcode::RemSI: return body.template operator()<RemS>();
  case Opcode::RemUI: return body.template operator()<RemU>();
  case Opcode::CeilDivSI: return body.template operator()<CeilDivS>();
  case Opcode::CeilDivUI: return body.template operator()<CeilDivU>();
  case Opcode::FloorDivSI: return body.template operator()<FloorDivS>();
  case Opcode::MulHiSI: return body.template operator()<MulHiS>();
  case Opcode::MulHiUI: return body.template operator()<MulHiU>();
  case Opcode::AndI: return body.template operator()<And>();
  case Opcode::OrI: return body.template operator()<Or>();
  case Opcode::XorI: return body.template operator()<Xor>();
  case Opcode::MinSI: return body.template operator()<Extreme<int64_t, false>>();
  case Opcode::MaxSI: return body.template operator()<Extreme<int64_t, true>>();
  case Opcode::MinUI: return body.template operator()<Extreme<uint64_t, false>>();
  case Opcode::MaxUI: return body.template operator()<Extreme<uint64_t, true>>();
  default: return {};
  }
}

} // namespace tilecheck::integer
