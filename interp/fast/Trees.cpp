#include "interp/fast/Trees.h"

#include "interp/plan/Opcode.h"
#include "interp/range/FloatRules.h"
#include "support/Vectors.h"

namespace tilecheck {
namespace {

/// Each level has the results for the pairs of neighbours in the one before it.
template <typename T, auto apply>
struct Tree {
  static void combinePairs(const T *__restrict from, T *__restrict to, size_t count) {
    for (size_t i = 0; i < count; ++i)
      to[i] = apply(from[2 * i], from[2 * i + 1]);
  }

  /// Lays the levels above `lanes` one after the other in `space`, and the last in `top`.
  static void climb(const T *lanes, T *space, T *top, size_t rows, size_t length) {
    for (size_t count = rows * length / 2; count > rows; count /= 2) {
      combinePairs(lanes, space, count);
      lanes = std::exchange(space, space + count);
    }
    combinePairs(lanes, top, rows);
  }

  /// The scan of a level with `pairs` pairs in each row, from that of the level `above`. The lane
  /// before `above` is read, but not used.
  static void descend(const T *level, const T *above, T *to, size_t count, uint32_t pairs) {
    TILECHECK_INDEPENDENT
    for (size_t i = 0; i < count; ++i) {
      T first = level[2 * i], continued = apply(above[static_cast<ptrdiff_t>(i) - 1], first);
      to[2 * i] = static_cast<uint32_t>(i) & (pairs - 1) ? continued : first;
      to[2 * i + 1] = above[i];
    }
  }

  static Storage combine(Opcode opcode, const Storage &operand, size_t rows, size_t length) {
    constexpr size_t margin = 16;
    bool scans = opcode == Opcode::Scan;
    Storage space((margin + rows * length - rows) * sizeof(T));
    Storage result((scans ? rows * length : rows) * sizeof(T));
    T *levels = space.as<T>() + margin, *top = levels + rows * length - 2 * rows;
    levels[-1] = 0;
    vectorised<Vectors::Avx512>([=, lanes = operand.as<const T>(), out = result.as<T>()] {
      climb(lanes, levels, scans ? top : out, rows, length);
      T *above = top;
      for (uint32_t pairs = 1; scans && pairs < length; pairs *= 2) {
        size_t count = rows * pairs;
        bool isLast = above == levels;
        T *to = isLast ? out : above - 2 * count;
        descend(isLast ? lanes : to, above, to, count, pairs);
        above = to;
      }
    });
    return result;
  }
};

/// The extreme of each row, which no order changes. Integers rank floats in fewer instructions.
template <bool isMax>
Storage extremesOf(const Storage &operand, size_t rows, size_t length) {
  Storage result(rows * sizeof(float));
  vectorised<Vectors::Avx512>([=, lanes = operand.as<const float>(), out = result.as<float>()] {
    // It is its own inverse.
    auto flip = [](int32_t bits) { return bits ^ (bits >> 31 & INT32_MAX); };
    constexpr int32_t sign = isMax ? 0 : INT32_MIN;
    for (size_t row = 0; row < rows; ++row) {
      int32_t best = INT32_MIN;
      for (size_t i = 0; i < length; ++i) {
        auto bits = std::bit_cast<int32_t>(lanes[row * length + i]);
        int32_t isNaN = (0x7f800000 - (bits & INT32_MAX)) >> 31;
        best = std::max(best, (flip(bits ^ sign) & ~isNaN) | (INT32_MIN & isNaN));
      }
      out[row] = best == INT32_MIN ? lanes[row * length] : std::bit_cast<float>(flip(best) ^ sign);
    }
  });
  return result;
}

template <typename T>
T add(T a, T b) {
  return a + b;
}

} // namespace

Storage combineRows(const RowCode &code, Opcode opcode, const Storage &lanes, size_t rows,
                    size_t length) {
  if (code.steps.size() != 1 || code.valueCount != 3 || code.results.size() != 1 ||
      code.results[0] != 2 || !std::ranges::equal(code.steps[0].operands, std::array{0U, 1U}))
    return {};
  auto with = [&]<typename T, auto apply>() {
    return Tree<T, apply>::combine(opcode, lanes, rows, length);
  };
  Scalar type = code.steps[0].type;
  bool isLong = opcode == Opcode::Reduce && length >= 64;
  switch (code.steps[0].instruction->opcode) {
  case Opcode::AddI:
    return type == Scalar::I32 ? with.operator()<uint32_t, add<uint32_t>>() : Storage();
  case Opcode::AddF: return type == Scalar::F32 ? with.operator()<float, add<float>>() : Storage();
  // These two give one of their operands, and so need no rounding.
  case Opcode::MinNumF:
    return isLong ? extremesOf<false>(lanes, rows, length)
                  : with.operator()<float, floating::MinNum::apply<float>>();
  case Opcode::MaxNumF:
    return isLong ? extremesOf<true>(lanes, rows, length)
                  : with.operator()<float, floating::MaxNum::apply<float>>();
  default: return {};
  }
}

} // namespace tilecheck
