// Whole kernels: a result computed here, under a random legal order, lies in its interval.
#include "interp/LegalResults.h"
#include "interp/lower/Lower.h"
#include "support/Text.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <numeric>
#include <random>
#include <span>

namespace tilecheck {
namespace {

using Floats = std::vector<float>;
using Random = std::mt19937_64;

/// IR that sets `%pNAME` to the pointers to the first `count` elements of `%NAME`.
std::string pointers(const std::string &name, size_t count) {
  std::string offsets = concat("tensor<", count, "xi32>");
  std::string type = concat("tensor<", count, "x!tt.ptr<f32>>");
  return concat("%i", name, " = tt.make_range {start = 0 : i32, end = ", count,
                " : i32} : ", offsets, "\n%s", name, " = tt.splat %", name, " : !tt.ptr<f32> -> ",
                type, "\n%p", name, " = tt.addptr %s", name, ", %i", name, " : ", type, ", ",
                offsets, "\n");
}

/// The intervals of `%r`, which `body` computes from the rank-1 tiles `%a` and `%b`.
std::vector<Interval> legalResults(std::string body, const Floats &a, const Floats &b,
                                   size_t resultCount) {
  for (size_t at = 0; (at = body.find("TILE", at)) != std::string::npos;)
    body.replace(at, 4, concat("tensor<", a.size(), "xf32>"));
  auto access = [](size_t count) { return concat(" : tensor<", count, "x!tt.ptr<f32>>\n"); };
  Result<Plan> plan = planKernel(
      {.text = concat("tt.func public @k(%x: !tt.ptr<f32>, %y: !tt.ptr<f32>, %z: !tt.ptr<f32>) {\n",
                      pointers("x", a.size()), pointers("y", b.size()), pointers("z", resultCount),
                      "%a = tt.load %px", access(a.size()), "%b = tt.load %py", access(b.size()),
                      body, "\ntt.store %pz, %r", access(resultCount), "tt.return\n}"),
       .path = "test"});
  if (!plan)
    RC_FAIL(plan.failure().summary());

  Launch launch;
  for (const Floats &values : {a, b, Floats(resultCount)}) {
    launch.arguments.push_back({.buffer = launch.buffers.size()});
    auto bytes = std::as_bytes(std::span(values));
    launch.buffers.push_back({.type = Scalar::F32, .bytes = Bytes(bytes)});
  }
  Result<LegalResults> legal = findLegalResults(*plan, launch, {.isThorough = true});
  if (!legal)
    RC_FAIL(legal.failure().summary());
  std::vector<Interval> intervals;
  for (const StoredValue &value : legal->buffers[2].stored) {
    RC_ASSERT(value.taints == 0);
    intervals.push_back(std::get<Interval>(value.legal));
  }
  RC_ASSERT(intervals.size() == resultCount);
  return intervals;
}

Floats normal(size_t count, float mean, float deviation, Random &random) {
  Floats values(count);
  for (float &value : values)
    value = std::normal_distribution<float>(mean, deviation)(random);
  return values;
}

/// Combines neighbours in a random tree; half of the trees are one chain.
template <typename T, typename Combine>
T combineAtRandom(std::vector<T> items, Random &random, Combine combine) {
  bool isChain = random() % 2;
  while (items.size() > 1) {
    size_t left = isChain ? 0 : random() % (items.size() - 1);
    items[left] = combine(items[left], items[left + 1]);
    items.erase(items.begin() + static_cast<ptrdiff_t>(left) + 1);
  }
  return items[0];
}

float multiplyAdd(float a, float b, float c, Random &random) {
  return random() % 2 ? std::fma(a, b, c) : a * b + c;
}

double relativeWidth(const Interval &x) { return (x.hi - x.lo) / x.magnitude(); }

RC_GTEST_PROP(Orders, OfWelfordLieInTheInterval, (uint64_t seed)) {
  Random random(seed);
  float mean = std::array{0.F, 3.F, 1000.F}[random() % 3];
  Floats data = normal(size_t{4} << random() % 9, mean, 1, random);
  std::vector<Interval> legal = legalResults(R"(
    %zero = arith.constant dense<0.0> : TILE
    %one = arith.constant dense<1.0> : TILE
    %w:3 = "tt.reduce"(%a, %zero, %one) <{axis = 0 : i32}> ({
    ^bb0(%m1: f32, %q1: f32, %n1: f32, %m2: f32, %q2: f32, %n2: f32):
      %d = arith.subf %m2, %m1 : f32
      %n = arith.addf %n1, %n2 : f32
      %share = arith.divf %n2, %n : f32
      %step = arith.mulf %d, %share : f32
      %m = arith.addf %m1, %step : f32
      %dd = arith.mulf %d, %d : f32
      %ddn = arith.mulf %dd, %n1 : f32
      %cross = arith.mulf %ddn, %share : f32
      %qq = arith.addf %q1, %q2 : f32
      %q = arith.addf %qq, %cross : f32
      tt.reduce.return %m, %q, %n : f32, f32, f32
    }) : (TILE, TILE, TILE) -> (f32, f32, f32)
    %mean = tt.splat %w#0 : f32 -> tensor<1xf32>
    %squares = tt.splat %w#1 : f32 -> tensor<1xf32>
    %both = tt.join %mean, %squares : tensor<1xf32> -> tensor<1x2xf32>
    %r = tt.reshape %both : tensor<1x2xf32> -> tensor<2xf32>)",
                                             data, {0}, 2);
  if (mean == 0)
    RC_ASSERT(relativeWidth(legal[1]) < 0x1p-12);

  using Moments = std::array<float, 3>;
  for (int round = 0; round < 20; ++round) {
    std::ranges::shuffle(data, random);
    std::vector<Moments> items;
    for (float value : data)
      items.push_back({value, 0, 1});
    Moments result = combineAtRandom(items, random, [&](Moments a, Moments b) -> Moments {
      float delta = b[0] - a[0];
      float count = a[2] + b[2];
      float share = random() % 2 ? b[2] / count : b[2] * (1 / count);
      return {multiplyAdd(delta, share, a[0], random),
              multiplyAdd(delta * delta * a[2], share, a[1] + b[1], random), count};
    });
    RC_ASSERT(legal[0].contains(result[0]));
    RC_ASSERT(legal[1].contains(result[1]));
  }
}

RC_GTEST_PROP(Orders, OfAnAffineRecurrenceLieInTheInterval, (uint64_t seed)) {
  Random random(seed);
  size_t count = size_t{4} << random() % 6;
  Floats gates = normal(count, 0.9F, 0.1F, random);
  Floats inputs = normal(count, 0, 1, random);
  std::vector<Interval> legal = legalResults(R"(
    %g, %r = "tt.scan"(%a, %b) <{axis = 0 : i32, reverse = false}> ({
    ^bb0(%g1: f32, %h1: f32, %g2: f32, %h2: f32):
      %gg = arith.mulf %g1, %g2 : f32
      %kept = arith.mulf %h1, %g2 : f32
      %h = arith.addf %kept, %h2 : f32
      tt.scan.return %gg, %h : f32, f32
    }) : (TILE, TILE) -> (TILE, TILE))",
                                             gates, inputs, count);

  using Step = std::pair<float, float>;
  std::vector<Step> prefix;
  for (size_t index = 0; index < count; ++index) {
    prefix.emplace_back(gates[index], inputs[index]);
    Step result = combineAtRandom(prefix, random, [&](Step a, Step b) -> Step {
      return {a.first * b.first, multiplyAdd(a.second, b.first, b.second, random)};
    });
    RC_ASSERT(legal[index].contains(result.second));
    RC_ASSERT(legal[index].hi - legal[index].lo < 0x1p-12);
  }
}

RC_GTEST_PROP(Orders, OfASumOfProductsLieInTheInterval, (uint64_t seed)) {
  Random random(seed);
  size_t count = size_t{2} << random() % 7;
  Floats a = normal(count, 0, 1, random);
  Floats b = normal(count, 0, 1, random);
  std::vector<Interval> legal = legalResults(R"(
    %p = arith.mulf %a, %b : TILE
    %s = "tt.reduce"(%p) <{axis = 0 : i32}> ({
    ^bb0(%u: f32, %v: f32):
      %w = arith.addf %u, %v : f32
      tt.reduce.return %w : f32
    }) : (TILE) -> f32
    %r = tt.splat %s : f32 -> tensor<1xf32>)",
                                             a, b, 1);

  using Term = std::pair<float, float>;
  std::vector<Term> terms;
  terms.reserve(count);
  for (size_t index = 0; index < count; ++index)
    terms.emplace_back(a[index], b[index]);
  for (int round = 0; round < 20; ++round) {
    std::ranges::shuffle(terms, random);
    Term sum = combineAtRandom(terms, random, [&](Term x, Term y) -> Term {
      return {multiplyAdd(x.first, x.second, y.first * y.second, random), 1};
    });
    RC_ASSERT(legal[0].contains(sum.first));
  }
}

RC_GTEST_PROP(Orders, OfADotLieInTheInterval, (uint64_t seed, bool isTF32)) {
  constexpr size_t size = 16;
  Random random(seed);
  Floats a = normal(size * size, 0, 1, random);
  Floats b = normal(size * size, static_cast<float>(random() % 3), 1, random);
  std::vector<Interval> legal = legalResults(concat(R"(
    %ma = tt.reshape %a : TILE -> tensor<16x16xf32>
    %mb = tt.reshape %b : TILE -> tensor<16x16xf32>
    %d = tt.dot %ma, %mb, %ma, inputPrecision = )",
                                                    isTF32 ? "tf32" : "ieee", R"(
      : tensor<16x16xf32> * tensor<16x16xf32> -> tensor<16x16xf32>
    %r = tt.reshape %d : tensor<16x16xf32> -> TILE)"),
                                             a, b, size * size);

  auto resultsInside = [&](uint32_t keptBits) {
    auto cut = [=](float x) { return std::bit_cast<float>(std::bit_cast<uint32_t>(x) & keptBits); };
    size_t inside = 0;
    std::array<size_t, size> order{};
    std::iota(order.begin(), order.end(), 0);
    for (size_t lane = 0; lane < size * size; ++lane) {
      std::ranges::shuffle(order, random);
      float sum = a[lane];
      for (size_t k : order)
        sum = multiplyAdd(cut(a[lane / size * size + k]), cut(b[k * size + lane % size]), sum,
                          random);
      inside += legal[lane].contains(sum);
    }
    return inside;
  };
  RC_ASSERT(resultsInside(~0U) == size * size);
  // Truncating the operands is legal only in tf32, and going on to bf16 is legal in neither.
  size_t truncated = resultsInside(~0x1fffU);
  RC_ASSERT((isTF32 ? truncated == size * size : truncated < size));
  RC_ASSERT(resultsInside(~0xffffU) < size * size / 2);
}

} // namespace
} // namespace tilecheck
