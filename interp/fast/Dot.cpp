// The ranges of a dot of finite numbers into f32, as ops/dot/DotBounds.cpp and DotSum find them.
#include "interp/engine/LazyRanges.h"
#include "interp/fast/FastPath.h"
#include "interp/ops/dot/DotBounds.h"
#include "interp/plan/Opcode.h"
#include "support/Vectors.h"

namespace tilecheck {
namespace {

constexpr Vectors widest = Vectors::Avx512;
/// Stands for the lowest bit of a zero. It is above any sum, and its square is still finite.
constexpr double noBit = 0x1p400;

/// The value of the lowest set bit of a point, and 0 for a wider interval.
double lowestBit(float lo, float hi) {
  auto bits = std::bit_cast<uint32_t>(std::abs(lo));
  // Clearing the lowest bit of the fraction takes just that much away.
  float cleared = std::bit_cast<float>((bits & 0x7fffff) != 0 ? bits & (bits - 1) : 0);
  double bit = lo == hi ? std::abs(lo) - cleared : 0.0F;
  return (lo == 0) & (hi == 0) ? noBit : bit;
}

/// For a magnitude of at most the largest float.
double ulpOfFloat(double magnitude) {
  double binade = std::bit_cast<double>(std::bit_cast<uint64_t>(magnitude) & 0x7ffULL << 52);
  return std::max(binade, 0x1p-126) * 0x1p-23;
}

class Matrix {
public:
  Matrix() = default;
  explicit Matrix(size_t count) : storage(count * sizeof(double)) {}

  double *data() const { return storage.as<double>(); }

private:
  Storage storage;
};

struct Factor {
  /// Nothing if a lane is not finite.
  static std::optional<Factor> of(const float *lo, const float *hi, size_t rows, size_t columns,
                                  DotOperand which, Scalar format) {
    bool linesAreRows = which == DotOperand::A;
    size_t count = rows * columns;
    Factor factor{Matrix(count), Matrix(count), Matrix(count),
                  Matrix(linesAreRows ? rows : columns), count};
    double *middle = factor.middle.data(), *radius = factor.radius.data();
    double *magnitude = factor.magnitude.data(), *lines = factor.lineBits.data();
    if (!allLanes(count, [=](size_t i) { return isFinite(lo[i]) & isFinite(hi[i]); }))
      return std::nullopt;
    factor.hasRadius = lo != hi && !allLanes(count, [=](size_t i) { return lo[i] == hi[i]; });
    factor.hasZero = !allLanes(count, [=](size_t i) { return (lo[i] != 0) | (hi[i] != 0); });
    if (factor.hasRadius)
      forLanes<widest>(count, [=](size_t i) {
        double low = lo[i], high = hi[i];
        middle[i] = low / 2 + high / 2 + 0.0;
        radius[i] = std::max(high - middle[i], middle[i] - low);
        magnitude[i] = std::max(std::abs(low), std::abs(high));
      });
    else
      forLanes<widest>(count, [=](size_t i) {
        middle[i] = lo[i] + 0.0F;
        magnitude[i] = std::abs(middle[i]);
      });
    double least = leastNormal(format);
    factor.hasSubnormal =
        !allLanes(count, [=](size_t i) { return (magnitude[i] >= least) | (magnitude[i] == 0); });
    findLineBits(lo, hi, rows, columns, linesAreRows, lines);
    return factor;
  }

  /// The lowest bit of any lane in each row, or in each column.
  static void findLineBits(const float *lo, const float *hi, size_t rows, size_t columns,
                           bool linesAreRows, double *lines) {
    size_t lineCount = linesAreRows ? rows : columns;
    Storage storage((rows * columns + lineCount) * sizeof(int32_t));
    // Positive floats are ordered as their bits are, and integers have a minimum that vectorises.
    int32_t *bits = storage.as<int32_t>(), *least = bits + rows * columns;
    constexpr int32_t none = 0x7f800000;
    forLanes(rows * columns, [=](size_t i) {
      bits[i] = std::bit_cast<int32_t>(static_cast<float>(lowestBit(lo[i], hi[i])));
    });
    vectorised([=] {
      std::fill_n(least, lineCount, none);
      for (size_t row = 0; row < rows; ++row) {
        const int32_t *lanes = bits + row * columns;
        if (linesAreRows)
          least[row] = std::accumulate(lanes, lanes + columns, none,
                                       [](int32_t a, int32_t b) { return std::min(a, b); });
        else
          std::transform(lanes, lanes + columns, least, least,
                         [](int32_t a, int32_t b) { return std::min(a, b); });
      }
    });
    forLanes(lineCount,
             [=](size_t i) { lines[i] = std::min<double>(std::bit_cast<float>(least[i]), noBit); });
  }

  Matrix nonZero() const {
    Matrix ones(count);
    forLanes(count, [to = ones.data(), from = magnitude.data()](size_t i) {
      to[i] = from[i] != 0 ? 1.0 : 0.0;
    });
    return ones;
  }

  Matrix middle, radius, magnitude, lineBits;
  size_t count = 0;
  bool hasRadius = false, hasZero = false, hasSubnormal = false;
};

/// The fields of DotSum for each element, with the value of the lowest bit for its quantum.
struct Sums {
  explicit Sums(size_t area)
      : lo(area), hi(area), positive(area), negative(area), extraError(area), count(area),
        bit(area) {}

  Matrix lo, hi, positive, negative, extraError, count, bit;
};

Sums sumProducts(const Factor &a, const Factor &b, ProductSize size, const DotMethod &method) {
  size_t area = size.m * size.n;
  Sums sums(area);
  double *lo = sums.lo.data(), *hi = sums.hi.data(), *positive = sums.positive.data();
  double *negative = sums.negative.data(), *extra = sums.extraError.data();
  double *count = sums.count.data(), *bit = sums.bit.data();
  // For a start, `lo` holds the middle, `hi` the radius, and `positive` the magnitude.
  multiplyAdd(a.middle.data(), b.middle.data(), nullptr, lo, size);
  multiplyAdd(a.magnitude.data(), b.magnitude.data(), nullptr, positive, size);
  if (a.hasRadius)
    multiplyAdd(a.radius.data(), b.magnitude.data(), nullptr, hi, size);
  else
    std::fill_n(hi, area, 0.0);
  if (b.hasRadius)
    multiplyAdd(a.magnitude.data(), b.radius.data(), hi, hi, size);
  if (a.hasZero || b.hasZero)
    multiplyAdd(a.nonZero().data(), b.nonZero().data(), nullptr, count, size);
  else
    forLanes(area, [=](size_t i) { count[i] = static_cast<int32_t>(size.k); });
  vectorised<widest>([=, rows = a.lineBits.data(), columns = b.lineBits.data()] {
    for (size_t row = 0; row < size.m; ++row) {
      TILECHECK_INDEPENDENT
      for (size_t column = 0; column < size.n; ++column) {
        size_t i = row * size.n + column;
        double middle = lo[i], radius = hi[i], magnitude = positive[i];
        lo[i] = middle - radius;
        hi[i] = middle + radius;
        positive[i] = std::max(0.0, (magnitude + (middle + radius)) / 2);
        negative[i] = std::max(0.0, (magnitude - (middle - radius)) / 2);
        extra[i] = magnitude * (count[i] + 2) * 0x1p-53;
        double product = rows[row] * columns[column];
        bit[i] = count[i] == 0 ? noBit : product;
      }
    }
  });
  if (a.hasSubnormal || b.hasSubnormal)
    includeSubnormalFactors(a.magnitude.data(), b.magnitude.data(), size, method, positive);
  return sums;
}

void includeOtherMethod(const Sums &sums, const Sums &other, size_t area) {
  auto planes = [](const Sums &x) {
    return std::array{x.lo.data(), x.hi.data(), x.positive.data(), x.negative.data(), x.bit.data()};
  };
  forLanes(area, [x = planes(sums), y = planes(other)](size_t i) {
    double bit = std::min(x[4][i], y[4][i]);
    x[4][i] = (x[0][i] == y[0][i]) & (x[1][i] == y[1][i]) ? bit : 0.0;
    x[0][i] = std::min(x[0][i], y[0][i]);
    for (size_t plane : {1, 2, 3})
      x[plane][i] = std::max(x[plane][i], y[plane][i]);
  });
}

template <DotUnit unit>
bool accumulate(const Sums &sums, const float *startLo, const float *startHi, float *lo, float *hi,
                size_t area) {
  return allLanes<widest>(area, [=, sumLo = sums.lo.data(), sumHi = sums.hi.data(),
                                 positive = sums.positive.data(), negative = sums.negative.data(),
                                 extra = sums.extraError.data(), count = sums.count.data(),
                                 bit = sums.bit.data()](size_t i) {
    double low = startLo[i], high = startHi[i];
    double reach = std::max(positive[i] + std::max(0.0, high), negative[i] + std::max(0.0, -low));
    auto errorAt = [&](double size) {
      if constexpr (unit == DotUnit::Scalar)
        return extra[i] + ((count[i] + 1) * 0.5 * ulpOfFloat(size) +
                           (positive[i] + negative[i]) * 0.5 * 0x1p-23);
      else
        return extra[i] + (count[i] + 2) * (ulpOfFloat(size) + 0x1p-126);
    };
    double lowest = std::min(bit[i], lowestBit(startLo[i], startHi[i]));
    double inexact = errorAt(reach + errorAt(reach));
    double error = (lowest >= 0x1p-126) & (reach < lowest * 0x1p24) ? 0.0 : inexact;
    auto least = static_cast<float>(sumLo[i] + low - error + 0.0);
    auto most = static_cast<float>(sumHi[i] + high + error + 0.0);
    bool keepsMinusZero =
        (least == 0) & (std::bit_cast<int32_t>(startLo[i]) < 0) & (startHi[i] >= 0);
    lo[i] = keepsMinusZero ? -0.0F : least;
    hi[i] = most;
    return (reach + error <= std::numeric_limits<float>::max()) & isFinite(low) & isFinite(high);
  });
}

Bounds truncated(const Bounds &bounds, size_t count) {
  auto cut = [&](const Storage &from) {
    Storage to(count * sizeof(float));
    forLanes(count, [to = to.as<float>(), from = from.as<float>()](size_t i) {
      to[i] = truncateToTF32(from[i]);
    });
    return to;
  };
  Storage low = cut(bounds.low);
  return {low, bounds.arePoints() ? low : cut(bounds.high)};
}

/// With the zeros that numbers below `limit` may be read as.
Bounds flushed(const Bounds &bounds, size_t count, float limit) {
  const float *lo = bounds.lo(), *hi = bounds.hi();
  auto keepsLow = [=](size_t i) { return !((lo[i] > 0) & (lo[i] < limit)); };
  auto keepsHigh = [=](size_t i) { return !((hi[i] < 0) & (hi[i] > -limit)); };
  if (limit == 0 || allLanes(count, [=](size_t i) { return keepsLow(i) & keepsHigh(i); }))
    return bounds;
  Bounds wider = Bounds::blank(count);
  forLanes(count, [=, low = wider.low.as<float>(), high = wider.high.as<float>()](size_t i) {
    low[i] = keepsLow(i) ? lo[i] : 0.0F;
    high[i] = keepsHigh(i) ? hi[i] : -0.0F;
  });
  return wider;
}

std::optional<Sums> sumsOf(const Bounds &a, const Bounds &b, ProductSize size,
                           const DotMethod &method) {
  std::optional<Factor> left =
      Factor::of(a.lo(), a.hi(), size.m, size.k, DotOperand::A, method.formats[0]);
  std::optional<Factor> right =
      Factor::of(b.lo(), b.hi(), size.k, size.n, DotOperand::B, method.formats[1]);
  return left && right ? std::optional(sumProducts(*left, *right, size, method)) : std::nullopt;
}

bool dot(Frame &frame, const Instruction &instruction) {
  if (frame.domain != Domain::Bounded || frame.isInBody())
    return false;
  std::array<Bounds, 3> in;
  for (size_t index = 0; index < in.size(); ++index) {
    std::optional<Bounds> bounds = LaneSpace::dense(frame.operandType(instruction, index).shape)
                                       .boundsOf(frame.asHeld(instruction.operands[index]));
    if (!bounds)
      return false;
    in[index] = std::move(*bounds);
  }
  const TileType &a = frame.operandType(instruction, 0), &c = frame.resultType(instruction);
  ProductSize size = sizeOf(a.shape, c.shape);
  DotMethod method = methodOf(frame, instruction);
  if (method.precision > DotPrecision::TF32)
    return false;
  size_t area = size.m * size.n;
  in[0] = flushed(in[0], size.m * size.k, static_cast<float>(method.flushLimit(DotOperand::A)));
  in[1] = flushed(in[1], size.k * size.n, static_cast<float>(method.flushLimit(DotOperand::B)));
  std::optional<Sums> sums = sumsOf(in[0], in[1], size, method);
  if (!sums)
    return false;
  if (method.precision == DotPrecision::TF32)
    includeOtherMethod(
        *sums,
        sumsOf(truncated(in[0], size.m * size.k), truncated(in[1], size.k * size.n), size, method)
            .value(),
        area);

  LazyRanges lazy{Bounds::blank(area)};
  const float *startLo = in[2].lo(), *startHi = in[2].hi();
  auto *add = method.unit == DotUnit::Scalar ? accumulate<DotUnit::Scalar>
                                             : accumulate<DotUnit::TensorCore>;
  if (!add(*sums, startLo, startHi, lazy.bounds.low.as<float>(), lazy.bounds.high.as<float>(),
           area))
    return false;
  if (!allLanes(area, [=](size_t i) { return (startLo[i] != 0) | (startHi[i] != 0); }))
    lazy.producer = &instruction;
  std::optional<llvm::SmallVector<Tile, 3>> results = valuesOf(frame, instruction);
  return results && setLazy(frame, instruction, std::move(results->front()), std::move(lazy));
}

} // namespace

FastPath fastDot(const Plan &plan, const Instruction &instruction) {
  if (instruction.opcode != Opcode::Dot)
    return nullptr;
  auto typeOf = [&](size_t index) { return plan.registers[instruction.operands[index]]; };
  bool fits = canBeLazy(typeOf(0).element) && canBeLazy(typeOf(1).element) &&
              typeOf(2).element == Scalar::F32 && typeOf(2).shape.size() == 2;
  return fits ? dot : nullptr;
}

} // namespace tilecheck
