#include "interp/accuracy/Errors.h"

#include <algorithm>
#include <cmath>

namespace tilecheck::accuracy {
namespace {

/// The norm hides an element whose relative error is `factor` times larger. Any sum with terms of
/// either sign has such elements near zero, about one in `factor`. Far more are a loss.
struct Hidden {
  double factor, fraction, count;
};
constexpr std::array<Hidden, 4> mostHidden{
    {{8, 0.3, 16}, {100, 0.05, 0}, {3000, 0.003, 16}, {1e6, 0.003, 2}}};

class Meter {
public:
  Meter(Scalar type, Measure measure)
      : type(type), measure(measure), least(isFloat(type) ? smallestNormal(type) : 1) {}

  double rounded(double exact) const {
    if (!isFloat(type) || !std::isfinite(exact))
      return exact;
    return type == Scalar::F32 ? static_cast<float>(exact)
                               : roundTo(exact, type, Rounding::NearestEven,
                                         isFloat8(type) ? Overflow::Saturate : Overflow::Standard);
  }
  double relative(double value, double exact) const {
    return std::min(1.0, std::abs(value - exact) / std::max(std::abs(exact), least));
  }
  /// `best` is `rounded(exact)`.
  double square(double value, double exact, double best) const {
    if (!std::isfinite(best))
      return 0;
    if (measure == Measure::Unequal)
      return value != exact;
    if (measure == Measure::NonFinite || !std::isfinite(value))
      return measure == Measure::NonFinite && !std::isfinite(value);
    double error = measure == Measure::Norm ? value - exact : relative(value, exact);
    return error * error;
  }

private:
  Scalar type;
  Measure measure;
  double least;
};

/// Calls `visit(index, cell, exact)` for the elements that both runs have stored.
void forEachPair(const WideBuffer &found, const WideBuffer &exact, auto visit) {
  found.forEach([&](uint64_t index, const WideBuffer::Cell &cell) {
    if (const WideBuffer::Cell *other = exact.find(index))
      visit(index, cell, other->value);
  });
}

} // namespace

double usualError(Scalar type) {
  return isFloat(type) ? std::ldexp(0.42, -formatOf(type).precision) : 0;
}

Squares squaresOf(const WideBuffer &found, const WideBuffer &exact, const OutputError &output,
                  const ByGroup &weights) {
  Meter meter(output.type, output.measure);
  Squares sums;
  forEachPair(found, exact, [&](uint64_t, const WideBuffer::Cell &cell, double right) {
    auto entry = weights.find(cell.group);
    double weight = entry == weights.end() ? 1 : entry->second, best = meter.rounded(right);
    double square = weight * meter.square(cell.value, right, best);
    sums.all += square;
    sums.avoidable += cell.value == best ? 0 : square;
    sums.unavoidable += weight * meter.square(best, right, best);
  });
  return sums;
}

OutputError measure(const Output &which, const WideBuffer &found, const WideBuffer &exact,
                    ByGroup &squares) {
  OutputError output{which};
  Meter plain(output.type, Measure::Norm);
  double norm = 0, distance = 0;
  bool hasNonFinite = false;
  forEachPair(found, exact, [&](uint64_t, const WideBuffer::Cell &cell, double right) {
    double best = plain.rounded(right);
    ++output.elements;
    output.nans += std::isnan(right) || (std::isinf(right) && std::isnan(cell.value));
    output.tooLarge += isFloat(output.type) && std::isfinite(right) &&
                       std::abs(right) > formatOf(output.type).max &&
                       !std::isfinite(roundTo(right, output.type));
    hasNonFinite |= std::isfinite(best) && !std::isfinite(cell.value);
    norm += std::isfinite(best) ? right * right : 0;
    distance += plain.square(cell.value, right, best);
  });
  for (const WideBuffer *buffer : {&found, &exact})
    buffer->forEach([&](uint64_t, const WideBuffer::Cell &) { ++output.unmatched; });
  output.unmatched -= 2 * output.elements;

  if (!isFloat(output.type)) {
    output.measure = Measure::Unequal;
  } else if (hasNonFinite) {
    output.measure = Measure::NonFinite;
  } else if (distance > 0) {
    double overall = std::max(std::sqrt(distance / norm), usualError(output.type) / 4);
    auto hidesTooMany = [&](const Hidden &most) {
      double hidden = 0;
      forEachPair(found, exact, [&](uint64_t, const WideBuffer::Cell &cell, double right) {
        hidden += std::isfinite(cell.value) && std::isfinite(right) &&
                  plain.relative(cell.value, right) > most.factor * overall;
      });
      return hidden > std::max(most.count, most.fraction * static_cast<double>(output.elements));
    };
    if (norm == 0 || std::ranges::any_of(mostHidden, hidesTooMany))
      output.measure = Measure::Elementwise;
  }

  Meter meter(output.type, output.measure);
  double all = 0, unavoidable = 0, worst = -1;
  forEachPair(found, exact, [&](uint64_t index, const WideBuffer::Cell &cell, double right) {
    double best = meter.rounded(right), square = meter.square(cell.value, right, best);
    all += square;
    unavoidable += meter.square(best, right, best);
    if (square > 0)
      squares[cell.group] += square;
    if (square > worst)
      std::tie(worst, output.worst) =
          std::pair(square, OutputError::Worst{index, cell.value, right});
  });
  double whole = output.measure == Measure::Norm ? norm : static_cast<double>(output.elements);
  bool isCount = output.measure == Measure::NonFinite || output.measure == Measure::Unequal;
  if (all > 0) {
    output.error = isCount ? all / whole : std::sqrt(all / whole);
    output.unavoidable = std::sqrt(unavoidable / whole);
    output.unavoidableShare = unavoidable / all;
  }
  return output;
}

} // namespace tilecheck::accuracy
