#include "interp/mathlib/Edges.h"

#include "interp/mathlib/Call.h"
#include "interp/range/FloatRules.h"

namespace tilecheck {
namespace {

void writeFloatLane(void *lanes, Scalar type, size_t lane, double value) {
  if (type == Scalar::F64)
    static_cast<double *>(lanes)[lane] = value;
  else
    static_cast<float *>(lanes)[lane] = static_cast<float>(value);
}

class FunctionAtEdge final : public LaneFunction {
public:
  FunctionAtEdge(LaneFunctionPtr function, std::vector<Scalar> operandTypes,
                 std::vector<Scalar> resultTypes, Edge edge)
      : function(std::move(function)), operandTypes(std::move(operandTypes)),
        resultTypes(std::move(resultTypes)), edge(edge) {}

  unsigned pack() const override { return function->pack(); }

  bool evaluate(std::span<const void *const> operands, std::span<void *const> results,
                size_t lanes) const override {
    if (!function->evaluate(operands, results, lanes))
      return false;
    size_t group = pack();
    std::vector<Legal> points(operands.size() * group), legal(results.size() * group);
    for (size_t first = 0; first < lanes; first += group) {
      for (size_t index = 0; index < points.size(); ++index) {
        const void *array = operands[index / group];
        Scalar type = operandTypes[index / group];
        size_t lane = first + index % group;
        points[index] = isFloat(type) ? Legal(Interval::point(readLane<double>(array, type, lane)))
                                      : IntRange::point(readLane<int64_t>(array, type, lane));
      }
      function->bound(points, legal);
      for (size_t index = 0; index < legal.size(); ++index) {
        void *array = results[index / group];
        Scalar type = resultTypes[index / group];
        size_t lane = first + index % group;
        if (const auto *range = std::get_if<Interval>(&legal[index]))
          writeFloatLane(array, type, lane,
                         atEdge(*range, readLane<double>(array, type, lane), edge));
      }
    }
    return true;
  }

  void bound(std::span<const Legal> operands, std::span<Legal> results) const override {
    function->bound(operands, results);
  }

private:
  LaneFunctionPtr function;
  std::vector<Scalar> operandTypes, resultTypes;
  Edge edge;
};

class Division final : public LaneFunction {
public:
  explicit Division(Scalar type) : type(type) {}

  bool evaluate(std::span<const void *const> operands, std::span<void *const> results,
                size_t lanes) const override {
    for (size_t lane = 0; lane < lanes; ++lane) {
      double quotient = floating::Divide::apply(readLane<double>(operands[0], type, lane),
                                                readLane<double>(operands[1], type, lane));
      writeFloatLane(results[0], type, lane, roundTo(quotient, type));
    }
    return true;
  }

  void bound(std::span<const Legal> operands, std::span<Legal> results) const override {
    results[0] = floating::Divide::bound(std::get<Interval>(operands[0]),
                                         std::get<Interval>(operands[1]), type);
  }

private:
  Scalar type;
};

} // namespace

double atEdge(const Interval &legal, double value, Edge edge) {
  if (!legal.hasNumbers() || std::isnan(value))
    return value;
  // Equal lanes go the same way, as they do on a GPU. The factor spreads all bits to the top one.
  bool isHigh = edge == Edge::Mixed ? std::bit_cast<uint64_t>(value) * 0x9e3779b97f4a7c15 >> 63
                                    : edge == Edge::High;
  return isHigh ? legal.hi : legal.lo;
}

LaneFunctionPtr functionAtEdge(LaneFunctionPtr function, std::vector<Scalar> operands,
                               std::vector<Scalar> results, Edge edge) {
  return std::make_shared<FunctionAtEdge>(std::move(function), std::move(operands),
                                          std::move(results), edge);
}

LaneFunctionPtr approximateDivision(Scalar type) { return std::make_shared<Division>(type); }

} // namespace tilecheck
