// The rules over planes, with each set of vector instructions, against the scalar ones in judge/.
#include "interp/bounds/Combining.h"
#include "interp/bounds/Reductions.h"
#include "interp/mathlib/LaneFunction.h"
#include "interp/ops/dot/DotBounds.h"
#include "interp/plan/Opcode.h"
#include "interp/tile/Rearrange.h"
#include "support/Vectors.h"
#include "tests/unit/rules/judge/Loose.h"
#include "tests/unit/rules/judge/Ops.h"

#include "llvm/Support/SaveAndRestore.h"

#include <gtest/gtest.h>

#include <iomanip>
#include <random>

namespace tilecheck {
namespace {

using enum Scalar;

/// A tile, and what the judge says of its lanes.
struct Value {
  Tile tile;
  std::vector<judge::Lane> lanes;
};

Interval ours(const judge::Interval &x) { return {x.lo, x.hi, x.mayBeNaN}; }

std::string textOf(const Interval &x) {
  std::ostringstream text;
  text << std::hexfloat << x.lo << " to " << x.hi << (x.mayBeNaN ? " or NaN" : "");
  return text.str();
}

std::string textOf(const Tile &tile) {
  std::string text;
  for (size_t lane = 0; lane < tile.count; ++lane)
    text += textOf(tile.interval(lane)) + "\n";
  return text;
}

/// Ordinary numbers, small integers, all magnitudes, or ordinary ones among special values.
enum class Style : uint8_t { Normal, Whole, Scattered, Special };

class Rules : public testing::Test {
protected:
  size_t below(size_t limit) { return random() % limit; }
  template <typename T>
  T oneOf(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

  /// Calls `check` with that many seeds. `TILECHECK_EFFORT=50` tries fifty times as many.
  void forSeeds(uint64_t count, auto check) {
    const char *effort = std::getenv("TILECHECK_EFFORT");
    for (uint64_t seed = 0; seed < count * (effort ? std::stoul(effort) : 1) && !HasFailure();
         ++seed) {
      SCOPED_TRACE(seed);
      random.seed(seed);
      style = static_cast<Style>(below(4));
      check();
    }
  }

  double anyNumber(Scalar type) {
    double value = std::normal_distribution<>()(random), max = formatOf(type).max;
    if (style == Style::Whole)
      value = std::round(value * 2);
    else if (style == Style::Scattered)
      value = std::ldexp(value, int(below(2 * std::ilogb(max) + 20)) - std::ilogb(max) - 20);
    else if (style == Style::Special && below(6) == 0)
      value = oneOf<double>({0, 1, infinity, NAN, max, ulpOf(0, type), smallestNormal(type)}) *
              oneOf({1, -1});
    return roundTo(value, type);
  }

  static void setNumber(Tile &tile, size_t lane, double value) {
    tile.setBits(lane, encodeFloat(roundTo(value, tile.type), tile.type));
  }

  Value anyValue(Scalar type, size_t count) {
    Value value{Tile::row(type, count)};
    bool hasRanges = below(2);
    for (size_t lane = 0; lane < count; ++lane) {
      setNumber(value.tile, lane, anyNumber(type));
      auto range = judge::Interval::point(value.tile.number(lane));
      if (hasRanges && below(3) == 0)
        range = judge::widenedByUlps(range, type, int(below(5)));
      if (hasRanges && below(8) == 0)
        range.include(anyNumber(type));
      value.lanes.push_back({range});
    }
    value.tile.setRanges([&](size_t lane) { return ours(value.lanes[lane].range); });
    return value;
  }

  /// `blank` after `bound`, which must do the same with each set of instructions.
  static Tile withEachTarget(const Tile &blank, auto bound) {
    std::optional<Tile> first;
    for (Vectors vectors : {Vectors::Avx512, Vectors::Avx2, Vectors::Portable}) {
      llvm::SaveAndRestore lowered(hostVectors, std::min(hostVectors, vectors));
      Tile tile = blank;
      bound(tile);
      EXPECT_EQ(textOf(tile), textOf(first.value_or(tile)));
      first = first.value_or(tile);
    }
    return *first;
  }

  /// A tile whose values are some that the judge allows.
  static Tile blankFor(const std::vector<judge::Lane> &lanes, Scalar type) {
    Tile tile = Tile::row(type, lanes.size());
    for (size_t lane = 0; lane < lanes.size(); ++lane)
      setNumber(tile, lane, lanes[lane].range.hasNumbers() ? lanes[lane].range.lo : NAN);
    return tile;
  }

  static void expectEqual(const Value &value) {
    for (size_t lane = 0; lane < value.tile.count; ++lane)
      ASSERT_EQ(textOf(value.tile.interval(lane)), textOf(ours(value.lanes[lane].range)))
          << "lane " << lane;
  }

  /// For rules that add in another order than the judge's. A bound doubles where that lifts a sum
  /// into the next binade, which has to be rare.
  void expectClose(const Value &value) {
    for (size_t lane = 0; lane < value.tile.count; ++lane) {
      Interval x = value.tile.interval(lane), y = ours(value.lanes[lane].range);
      ++closeLanes;
      if (textOf(x) == textOf(y))
        continue;
      SCOPED_TRACE(testing::Message()
                   << "lane " << lane << ": " << textOf(x) << " for " << textOf(y));
      // In f64 the bound pays for its own roundings, which depend on that order.
      if (value.tile.type != F64) {
        EXPECT_EQ(hull(x, y), x);
      }
      EXPECT_FALSE(y.isPoint() && (style == Style::Whole || !y.isFinite()));
      if (y.isFinite()) {
        double width = y.hi - y.lo + 2 * ulpOf(y.magnitude(), value.tile.type);
        double excess = std::max(std::abs(x.lo - y.lo), std::abs(x.hi - y.hi)) / width;
        EXPECT_LE(excess, 0.51);
        totalExcess += excess;
      }
    }
  }

  void TearDown() override { EXPECT_LE(totalExcess, 0.001 * closeLanes); }

  Value apply(const Instruction &instruction, const std::vector<Value> &pool, Scalar type,
              bool isLoose) {
    llvm::SmallVector<Tile, 3> tiles;
    for (Register operand : instruction.operands)
      tiles.push_back(pool[operand].tile);
    bool isCoarse = below(2);
    Value result;
    for (size_t lane = 0; lane < tiles[0].count; ++lane) {
      llvm::SmallVector<judge::Lane, 3> in;
      for (Register operand : instruction.operands)
        in.push_back(pool[operand].lanes[lane]);
      result.lanes.push_back(
          judge::boundLane({instruction, tiles[0].type, type, isLoose, isCoarse}, in));
    }
    result.tile = withEachTarget(blankFor(result.lanes, type), [&](Tile &tile) {
      boundElementwise({instruction, tiles, isLoose, /*mayFuse=*/!isLoose, isCoarse}, tile);
    });
    return result;
  }

  /// With a condition that compares `a` and `b`.
  Value select(const Value &a, const Value &b, const Value &first, const Value &second) {
    FloatPredicate predicate{bool(below(2)), bool(below(2)), bool(below(2)), bool(below(2))};
    Instruction comparison{Opcode::CmpF, {0, &a == &b ? 0U : 1U}, {}, predicate};
    std::vector<IntRange> answers;
    Tile condition = Tile::row(I1, a.tile.count);
    Value result;
    for (size_t lane = 0; lane < condition.count; ++lane) {
      IntRange answer = answers.emplace_back(
          judge::boundComparison(a.lanes[lane].range, b.lanes[lane].range, predicate, &a == &b));
      condition.setBits(lane, below(2) ? answer.lo : answer.hi);
      result.lanes.push_back(judge::boundSelect(answer, first.lanes[lane], second.lanes[lane]));
    }
    boundElementwise({comparison, std::array{a.tile, b.tile}}, condition);
    for (size_t lane = 0; lane < condition.count; ++lane)
      EXPECT_EQ(condition.intRange(lane), answers[lane]);
    result.tile = withEachTarget(blankFor(result.lanes, first.tile.type), [&](Tile &tile) {
      boundElementwise(
          {{Opcode::Select, {0, 1, 2}}, std::array{condition, first.tile, second.tile}}, tile);
    });
    return result;
  }

  /// Adds the result of a random op on `pool` to it.
  void step(std::vector<Value> &pool, bool isLoose) {
    using enum Opcode;
    Register first = below(2) ? pool.size() - 1 : below(pool.size());
    Scalar type = pool[first].tile.type;
    auto alike = [&] {
      for (;;)
        if (Register other = below(pool.size()); pool[other].tile.type == type)
          return other;
    };
    Opcode opcode =
        oneOf({AddF,     AddF,        AddF,   SubF,   SubF,   MulF,     MulF,     MulF,
               DivF,     PreciseDivF, Fma,    NegF,   AbsF,   RemF,     MinNumF,  MaxNumF,
               MinimumF, MaximumF,    ClampF, Select, Select, ConvertF, ConvertF, ConvertF});
    Instruction instruction{opcode, {first}};
    for (int more = opcode == Fma || opcode == ClampF                        ? 2
                    : opcode == NegF || opcode == AbsF || opcode == ConvertF ? 0
                                                                             : 1;
         more > 0; --more)
      instruction.operands.push_back(alike());
    std::ranges::shuffle(instruction.operands, random);
    if (opcode == ClampF)
      instruction.attribute = Clamp{bool(below(2))};
    Scalar to = type;
    if (opcode == ConvertF) {
      to = oneOf({F16, BF16, F32, F32, F32, F64, F8E5M2, F8E4M3FN, F8E4M3FNUZ});
      instruction.attribute =
          Conversion{below(4) ? Rounding::NearestEven : Rounding::TowardZero,
                     isFloat8(to) && below(2) ? Overflow::Saturate : Overflow::Standard};
    }
    SCOPED_TRACE(testing::Message()
                 << "opcode " << int(opcode) << " of " << nameOf(type) << " to " << nameOf(to));
    Register second = alike(), third = alike(), fourth = alike();
    Value result = opcode == Select ? select(pool[second], pool[third], pool[first], pool[fourth])
                                    : apply(instruction, pool, to, isLoose);
    expectEqual(result);
    if (!isFloat8(to))
      pool.push_back(std::move(result));
  }

  Value sumOf(const Value &terms, const Sequences &layout, bool scans) {
    auto depth = oneOf<uint32_t>({5, 300});
    Scalar type = terms.tile.type;
    Value result{.lanes = std::vector<judge::Lane>(layout.outer * layout.inner *
                                                   (scans ? layout.length : 1))};
    for (size_t line = 0; line < layout.outer * layout.inner; ++line) {
      judge::Sum sum;
      for (size_t index = 0; index < layout.length; ++index) {
        size_t place = layout.isReverse ? layout.length - 1 - index : index;
        size_t lane =
            (line / layout.inner * layout.length + place) * layout.inner + line % layout.inner;
        sum.merge(judge::Sum(terms.lanes[lane].unrounded(), type));
        sum.limitDepth(depth);
        result.lanes[scans ? lane : line] = {sum.bound(type), scans ? judge::Expr() : sum};
      }
    }
    result.tile = withEachTarget(blankFor(result.lanes, type), [&](Tile &tile) {
      (scans ? boundPrefixSums : boundTotals)(terms.tile, layout, depth, tile);
    });
    return result;
  }

  Sequences anyLayout() {
    return {oneOf<size_t>({1, 1, 2, 3, 16}), oneOf<size_t>({2, 3, 8, 64}),
            oneOf<size_t>({1, 1, 2, 11})};
  }

  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must come again.
  std::mt19937_64 random{0};
  Style style = Style::Normal;
  double closeLanes = 0, totalExcess = 0;
};

TEST_F(Rules, GiveTheJudgesRangesThroughChainsOfOps) {
  forSeeds(600, [&] {
    size_t count = oneOf({1, 5, 16, 37});
    Scalar type = oneOf({F32, F32, F16, BF16, F64});
    bool isLoose = below(4) == 0;
    std::vector pool{anyValue(type, count), anyValue(type, count), anyValue(type, count)};
    for (int index = 0; index < 16 && !HasFailure(); ++index)
      step(pool, isLoose);
    Value &last = pool.back();
    last.tile = withEachTarget(last.tile, encloseRanges);
    for (judge::Lane &lane : last.lanes)
      lane.range = judge::loose::enclose(lane.range, last.tile.type);
    expectEqual(last);
  });
}

TEST_F(Rules, KeepRangesAndExpressionsWhenLanesMove) {
  forSeeds(200, [&] {
    std::vector pool{anyValue(F32, 9), anyValue(F32, 9)};
    pool.push_back(apply({Opcode::MulF, {0, 1}}, pool, F32, false));
    pool.push_back(sumOf(anyValue(F32, 18), {9, 2, 1}, false));
    const Value &a = pool[below(4)], &b = pool[below(4)];
    std::vector<uint32_t> positions(9);
    Value mixed;
    for (uint32_t &position : positions) {
      position = below(18);
      mixed.lanes.push_back((position < 9 ? a : b).lanes[position % 9]);
    }
    mixed.tile = pick(concatenate({a.tile, b.tile}), positions);
    pool.push_back(mixed);
    expectEqual(apply({Opcode::AddF, {4, Register(below(4))}}, pool, F32, false));
  });
}

TEST_F(Rules, BoundSumsAndScansAsTheJudgeDoes) {
  forSeeds(400, [&] {
    Sequences layout = anyLayout();
    bool scans = below(2);
    layout.isReverse = scans && below(2);
    Scalar type = oneOf({F32, F32, F16, BF16, F64});
    size_t count = layout.outer * layout.length * layout.inner;
    std::vector pool{anyValue(type, count), anyValue(type, count)};
    Value sums =
        sumOf(below(2) ? pool[0] : apply({Opcode::MulF, {0, 1}}, pool, type, false), layout, scans);
    expectClose(sums);
  });
}

TEST_F(Rules, RegroupSumsAsTheJudgeDoes) {
  forSeeds(300, [&] {
    Scalar type = oneOf({F32, F32, F16});
    std::vector pool{anyValue(type, 11), anyValue(type, 11)};
    for (judge::Lane &lane : pool[1].lanes)
      if (judge::Sum total(lane.range, type); below(3) == 0) {
        total.share();
        lane.expr = total;
      }
    pool[1].tile.setExprs([&](size_t lane) {
      Sum total(pool[1].tile.interval(lane), type);
      total.share();
      return pool[1].lanes[lane].expr.index() ? Expr(total) : Expr();
    });
    for (int index = 0; index < 2; ++index)
      pool.push_back(sumOf(anyValue(type, 88), {11, 8, 1}, false));
    for (int index = 0; index < 10 && !HasFailure(); ++index)
      step(pool, false);
  });
}

TEST_F(Rules, BoundExtremesAsTheJudgeDoes) {
  forSeeds(300, [&] {
    Sequences layout = anyLayout();
    Value terms = anyValue(oneOf({F32, F16, F64}), layout.outer * layout.length * layout.inner),
          result;
    Instruction op{oneOf({Opcode::MinNumF, Opcode::MaxNumF, Opcode::MinimumF, Opcode::MaximumF}),
                   {0, 1}};
    Scalar type = terms.tile.type;
    for (size_t line = 0; line < layout.outer * layout.inner; ++line) {
      const judge::Lane *first =
          &terms.lanes[line / layout.inner * layout.length * layout.inner + line % layout.inner];
      judge::Lane &lane = result.lanes.emplace_back(*first);
      for (size_t index = 1; index < layout.length; ++index)
        lane = judge::boundLane({op, type, type}, std::array{lane, first[index * layout.inner]});
    }
    result.tile = withEachTarget(blankFor(result.lanes, type), [&](Tile &tile) {
      EXPECT_TRUE(boundExtremes(terms.tile, layout, *floating::extremeKindOf(op.opcode), tile));
    });
    expectEqual(result);
  });
}

TEST_F(Rules, BoundDotsAsTheJudgeDoes) {
  forSeeds(400, [&] {
    using enum DotPrecision;
    ProductSize size{oneOf<size_t>({1, 16, 64}), oneOf<size_t>({3, 16, 29}),
                     oneOf<size_t>({1, 16, 64})};
    Scalar factor = oneOf({F16, F16, BF16, F32, F32, F32, F64, F8E5M2, F8E4M3FN});
    Scalar type = factor == F64 ? F64 : factor == F16 && below(2) ? F16 : F32;
    DotMethod method =
        methodOf({{factor, factor, type},
                  size,
                  {oneOf({IEEE, TF32, TF32, TF32x3, BF16x3, BF16x6}), oneOf({32U, 1000U})}},
                 oneOf({DotHardware::Unknown, DotHardware::Hopper, DotHardware::Ada}));
    Value a = anyValue(factor, size.m * size.k), b = anyValue(factor, size.k * size.n);
    std::vector pool{anyValue(type, size.m * size.n)};
    Value c = pool[0];
    if (below(2))
      c = {repeat(Tile::scalar(type, 0), c.tile.count),
           std::vector(c.tile.count, judge::Lane{{0, 0}})};
    Value &dot = pool.emplace_back(
        Value{.lanes = judge::boundDot(a.lanes, b.lanes, c.lanes, size, method, type)});
    dot.tile = withEachTarget(blankFor(dot.lanes, type), [&](Tile &tile) {
      boundDot(a.tile, b.tile, c.tile, size, method, tile);
    });
    expectClose(dot);
    expectClose(apply({Opcode::AddF, {0, 1}}, pool, type, false));
  });
}

TEST_F(Rules, BoundCommonFunctionsAsTheirScalarRulesDo) {
  for (const char *name :
       {"math.exp", "__nv_expf", "math.exp2", "math.log", "math.log2", "math.log1p", "math.sqrt",
        "tt.precise_sqrt", "math.rsqrt", "math.tanh", "math.erf", "math.sin", "math.cos"}) {
    SCOPED_TRACE(name);
    std::shared_ptr<const LaneFunction> function = *findLibraryFunction(name, std::array{F32}, F32);
    size_t usual = 0, all = 0;
    forSeeds(24, [&] {
      constexpr size_t count = 203;
      Tile x = anyValue(F32, count).tile;
      std::vector<float> lo(count), hi(count), low(count), high(count);
      float scale = oneOf({1.F, 1.F, 40.F});
      for (size_t lane = 0; lane < count; ++lane) {
        Interval range = x.interval(lane);
        lo[lane] = range.hasNumbers() ? float(range.lo) * scale : NAN;
        hi[lane] = range.hasNumbers() ? float(range.hi) * scale : NAN;
      }
      llvm::SaveAndRestore lowered(hostVectors,
                                   std::min(hostVectors, static_cast<Vectors>(below(3))));
      ASSERT_TRUE(function->boundFloats({lo.data(), hi.data()}, {low.data(), high.data()}, count));
      for (size_t lane = 0; lane < count; ++lane, ++all) {
        if (std::isnan(low[lane]))
          continue;
        ++usual;
        Legal from = Interval{lo[lane], hi[lane]}, to;
        function->bound({&from, 1}, {&to, 1});
        ASSERT_EQ(textOf({low[lane], high[lane]}), textOf(std::get<Interval>(to)))
            << textOf(std::get<Interval>(from));
      }
    });
    EXPECT_GT(4 * usual, all);
  }
}

} // namespace
} // namespace tilecheck
