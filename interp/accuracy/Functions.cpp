#include "interp/accuracy/Functions.h"

#include "emulator/ptx/Estimates.h"
#include "interp/mathlib/RealFunction.h"
#include "interp/plan/Opcode.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <numbers>

namespace tilecheck::accuracy {

/// `after * instruction(before * x)`.
struct Estimate {
  std::string_view name;
  ptx::Opcode opcode;
  /// The op that NVIDIA's backend lowers to it, if there is one.
  std::string_view op;
  float before = 1, after = 1;
};

namespace {

using namespace std::numbers;

constexpr auto estimates = std::to_array<Estimate>({
    {"exp", ptx::Opcode::Exp2, "math.exp", log2e_v<float>},
    {"exp2", ptx::Opcode::Exp2, "math.exp2"},
    {"sqrt", ptx::Opcode::SquareRoot, "math.sqrt"},
    {"rsqrt", ptx::Opcode::ReciprocalRoot, "math.rsqrt"},
    {"division", ptx::Opcode::Divide, "arith.divf"},
    {"reciprocal", ptx::Opcode::Reciprocal},
    {"sin", ptx::Opcode::Sine},
    {"cos", ptx::Opcode::Cosine},
    {"tanh", ptx::Opcode::Tanh},
    {"log2", ptx::Opcode::Log2},
    {"log", ptx::Opcode::Log2, "", 1, ln2_v<float>},
    {"log10", ptx::Opcode::Log2, "", 1, static_cast<float>(ln2 / ln10)},
});

/// They tell the reference's functions apart, and show a clamp around one.
constexpr auto probes = std::to_array<double>({0.3, -0.7, 1.001, 2.5, -1.5, 0.002, 0.5, 7.3, -9.6,
                                               0.93, 41.7, -63.2, 3001.5, -2500.5, 1.7, 0.11});

double quotient(const double *x) { return x[0] / x[1]; }
double reciprocal(const double *x) { return 1 / x[0]; }

std::vector<float> evaluate(const LaneFunction &function,
                            llvm::ArrayRef<std::vector<float>> operands) {
  std::vector<float> results(operands[0].size(), NAN);
  llvm::SmallVector<const void *, 3> in;
  for (const std::vector<float> &operand : operands)
    in.push_back(operand.data());
  void *out = results.data();
  function.evaluate(in, {&out, 1}, results.size());
  return results;
}

/// A function at the probes. The plan keeps no names, and assembly has none.
struct Sample {
  Sample(const LaneFunction &function, Scalar type, size_t arity) : type(type), operands(arity) {
    for (auto [index, operand] : llvm::enumerate(operands))
      for (size_t lane = 0; lane < probes.size(); ++lane)
        operand.push_back(
            static_cast<float>(roundTo(probes[(lane + 5 * index) % probes.size()], type)));
    results = evaluate(function, operands);
    for (auto [lane, result] : llvm::enumerate(results)) {
      llvm::SmallVector<Legal, Function::maxOperands> in;
      for (const std::vector<float> &operand : operands)
        in.emplace_back(Interval::point(operand[lane]));
      Legal out;
      function.bound(in, {&out, 1});
      const auto &range = std::get<Interval>(out);
      isExact &= !(range.lo < range.hi) || !std::isnormal(result);
      isCoarse |= std::isnormal(result) && range.hi - range.lo > 64 * ulpOf(std::abs(result), type);
    }
  }

  bool fits(double (*exact)(const double *)) const {
    double ulps = type == Scalar::F32 ? 256 : 1;
    return llvm::all_of(llvm::seq(results.size()), [&](size_t lane) {
      std::array<double, maxArity> point{};
      for (auto [index, operand] : llvm::enumerate(operands))
        point[index] = operand[lane];
      double wanted = roundTo(exact(point.data()), type), found = results[lane];
      if (!std::isfinite(wanted))
        return wanted == found || (std::isnan(wanted) && std::isnan(found));
      return std::abs(found - wanted) <= ulps * ulpOf(std::abs(wanted), type);
    });
  }

  Scalar type;
  std::vector<std::vector<float>> operands;
  std::vector<float> results;
  /// Whether it may err by far more than a function of libdevice, as `fast_sinf` may.
  bool isCoarse = false;
  bool isExact = true;
};

bool identify(const Sample &sample, Function &function) {
  auto takes = [&](llvm::StringRef name, size_t arity, double (*exact)(const double *)) {
    if (arity != sample.operands.size() || !sample.fits(exact))
      return false;
    function.name = name;
    function.exact = exact;
    return true;
  };
  return takes("division", 2, quotient) || takes("reciprocal", 1, reciprocal) ||
         llvm::any_of(realFunctions(), [&](const RealFunction &real) {
           llvm::StringRef name = real.names.split(' ').first;
           name = name == "precise_sqrt" ? "sqrt" : name == "frsqrt_rn" ? "rsqrt" : name;
           // The next number depends on the type.
           return name != "nextafter" && real.meaning.signature.find('i') == std::string::npos &&
                  takes(name, real.meaning.signature.size(), real.meaning.inDouble);
         });
}

} // namespace

bool Function::isStepwise() const {
  return llvm::is_contained({"floor", "ceil", "trunc", "round", "rint"}, name);
}

bool Function::isExponential() const {
  return llvm::is_contained({"exp", "exp2", "exp10", "expm1", "sinh", "cosh"}, name);
}

std::vector<float> Function::onTarget(llvm::ArrayRef<std::vector<float>> operands) const {
  if (!estimate)
    return evaluate(*reference, operands);
  ptx::Operation operation{.opcode = estimate->opcode,
                           .flags = reference ? ptx::Approximate : ptx::FullRange,
                           .type = {Scalar::F32}};
  std::vector<float> results(operands[0].size());
  for (size_t first = 0; first < results.size(); first += ptx::warpSize) {
    size_t count = std::min(ptx::warpSize, results.size() - first);
    std::array<emulator::Row, 2> registers{};
    for (auto [index, operand] : llvm::enumerate(operands))
      for (size_t lane = 0; lane < count; ++lane)
        registers[index][lane] = std::bit_cast<uint32_t>(operand[first + lane] * estimate->before);
    ptx::estimateSingles(operation, registers[0], registers[1], registers[0]);
    for (size_t lane = 0; lane < count; ++lane)
      results[first + lane] = std::bit_cast<float>(registers[0][lane]) * estimate->after;
  }
  if (type != Scalar::F32)
    roundFloats(results.data(), results.size(), type);
  return results;
}

std::optional<Function> functionOf(const Plan &plan, const Instruction &instruction,
                                   const Target &target) {
  Function function{"division", quotient, plan.registers[instruction.results[0]].element};
  const std::string &op = plan.sites[instruction.site].op;
  bool isEstimated = false;
  if (instruction.opcode == Opcode::Apply) {
    function.reference = instruction.get<Callee>().function;
    size_t arity = instruction.operands.size();
    auto hasType = [&](Register value) { return plan.registers[value].element == function.type; };
    if (!isFloat(function.type) || instruction.results.size() != 1 || arity == 0 ||
        arity > Function::maxOperands || function.reference->pack() != 1 ||
        !llvm::all_of(instruction.operands, hasType))
      return std::nullopt;
    Sample sample(*function.reference, function.type, arity);
    if (!identify(sample, function))
      return std::nullopt;
    // libdevice's own division is correctly rounded.
    isEstimated =
        sample.isCoarse ||
        (!sample.isExact && (op == "tt.elementwise_inline_asm" || function.exact == quotient));
  }
  for (const Estimate &estimate : estimates)
    if (target.isCuda() && estimate.name == function.name && (isEstimated || estimate.op == op))
      function.estimate = &estimate;
  return function.reference || function.estimate ? std::optional(function) : std::nullopt;
}

} // namespace tilecheck::accuracy
