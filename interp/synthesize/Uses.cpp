#include "interp/synthesize/Uses.h"

#include "interp/plan/Opcode.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>
#include <deque>

namespace tilecheck::inputs {
namespace {

/// A larger constant guards against overflow, and is no size.
constexpr double maxTellingConstant = 1 << 24;

constexpr int64_t minBlock = 16;
/// How far back a product is searched for its factors.
constexpr unsigned maxDepth = 8;

/// A register that holds the number, times `scale`, perhaps with something added.
struct Step {
  Register value = 0;
  /// The load that it came from.
  Label origin = 0;
  double scale = 1;
  /// It has been multiplied by something that is not a constant.
  bool isMultiplied = false;
  /// That was another parameter.
  bool isInProduct = false;
};

bool isEquality(const Instruction &comparison) {
  return llvm::is_contained({IntPredicate::EQ, IntPredicate::NE}, comparison.get<IntPredicate>());
}

bool passesFactors(const Instruction &instruction) {
  return instruction.opcode == Opcode::MulI ||
         (keepsNumbers(instruction.opcode) && instruction.operands.size() == 1);
}

/// Whether two pointers to tensor maps are not seen to come from different allocations.
bool mayBeSameMap(const DataFlow &flow, Register a, Register b) {
  auto allocation = [&](Register pointer) -> std::optional<Label> {
    std::optional<Label> writer = flow[pointer].writer;
    while (writer && flow.plan.code[*writer].opcode == Opcode::AddPtr)
      writer = flow[flow.plan.code[*writer].operands[0]].writer;
    return writer && flow.plan.code[*writer].opcode == Opcode::Scratch ? writer : std::nullopt;
  };
  std::optional<Label> first = allocation(a), second = allocation(b);
  return !first || !second || first == second;
}

/// Follows one parameter forward for as long as registers hold a multiple of it.
class Walk {
public:
  Walk(const DataFlow &flow, size_t position) : flow(flow), plan(flow.plan), position(position) {}

  Uses run() {
    if (plan.signature.parameters[position].kind == Parameter::Kind::Value)
      follow({plan.parameters[position].value});
    for (Label label = 0; label < plan.code.size(); ++label)
      if (accessesMemory(plan.code[label].opcode) && flow.facts[label].roots.test(position))
        noteAccess(label);
    for (; !pending.empty(); pending.pop_front())
      for (Use use : flow[pending.front().value].uses)
        visit(pending.front(), plan.code[use.label], use);
    uses.holdsBoundaries =
        flow.steering.test(position) &&
        llvm::any_of(meetings, [&](const Instruction *one) { return meetsTwoLoads(*one); });
    // A count of blocks that only tells a program where it is still ends the grid.
    if (!uses.limited.varies() && block > 1 && flow.steering.test(position))
      uses.limited = {.width = block, .byProgram = true};
    return uses;
  }

private:
  void noteAccess(Label label) {
    const Instruction &access = plan.code[label];
    const auto *kind = std::get_if<AccessMode>(&access.attribute);
    uses.isWritten |= writesMemory(access.opcode);
    if (access.results.empty())
      return;
    uses.isRead = true;
    // A pointer that was loaded or cast may point anywhere, which says nothing of this buffer.
    if (flow.facts[label].roots.all() && plan.parameters.size() > 1 &&
        flow[access.operands[0]].sources.test(position))
      return;
    bool isAtomic = !kind || kind->isAtomic;
    Scalar type = accessType(plan, access);
    uses.isSignal |= isAtomic && flow.steering.test(position);
    if (isFloat(type))
      uses.floatBits = type;
    else
      follow({access.results[0], label});
  }

  void follow(const Step &step) {
    if (flow[step.value].isCounter)
      uses.startedLoop = flow[step.value].index.width;
    // The least positive scale decides a stride or a limit.
    auto [known, isNew] =
        seen.try_emplace({step.value, step.isMultiplied, step.isInProduct}, step.scale);
    bool isBetter =
        known->second < 0 ? step.scale > 0 : step.scale >= 1 && 2 * step.scale <= known->second;
    if (!isNew && !isBetter)
      return;
    known->second = step.scale;
    origins.emplace(step.value, step.origin);
    if (!flow[step.value].isCounter)
      pending.push_back(step);
  }

  void pass(Step step, const Instruction &instruction, double factor = 1) {
    step.scale *= factor;
    for (Register result : instruction.results)
      passTo(step, result);
  }

  void passTo(Step step, Register value) {
    step.value = value;
    follow(step);
  }

  /// A pipeline keeps loaded tiles in shared memory. Any read of such a tile may give this one.
  void passThroughOnChip(const Step &step) {
    const TileType &written = plan.registers[step.value];
    for (const Instruction &read : plan.code) {
      if (read.opcode != Opcode::ReadOnChip)
        continue;
      const TileType &type = plan.registers[read.results[0]];
      if (type.element == written.element && laneCount(type.shape) == laneCount(written.shape))
        passTo(step, read.results[0]);
    }
  }

  /// To the same part of each tensor map that may be the one written.
  void passThroughMaps(const Step &step, const Instruction &write, size_t part) {
    for (const Instruction &read : plan.code)
      if (read.opcode == Opcode::ReadTensorMap &&
          read.results.size() + 1 == write.operands.size() &&
          mayBeSameMap(flow, write.operands[0], read.operands[0]))
        passTo(step, read.results[part]);
  }

  void visit(Step step, const Instruction &instruction, Use use) {
    using enum Opcode;
    bool isFirst = use.operand == 0;
    switch (instruction.opcode) {
    case Move: return passTo(step, instruction.results[use.operand]);
    case AddI:
      step.isMultiplied |= advancesInLoop(otherOperand(instruction, use));
      return pass(step, instruction);
    case SubI: meetings.push_back(&instruction); return pass(step, instruction, isFirst ? 1 : -1);
    case MinSI:
    case MaxSI:
    case MinUI:
    case MaxUI:
    case AbsI: return pass(step, instruction);
    case Select: return isFirst ? void() : pass(step, instruction);
    case MulI: return multiply(step, instruction, otherOperand(instruction, use));
    case DivSI:
    case DivUI:
    case CeilDivSI:
    case CeilDivUI:
    case FloorDivSI: return divide(step, instruction, isFirst);
    case RemSI:
    case RemUI: return takeRemainder(step, instruction, isFirst);
    case ShlI:
    case ShrSI:
    case ShrUI: (isFirst ? uses.isPacked : uses.isShiftAmount) = true; return;
    case AndI:
    case OrI:
    case XorI: return mask(otherOperand(instruction, use));
    case CmpI: return compare(step, instruction, otherOperand(instruction, use));
    case AddPtr: return noteOffset(step, instruction);
    default: return visitOther(step, instruction, use);
    }
  }

  void visitOther(const Step &step, const Instruction &instruction, Use use) {
    using enum Opcode;
    auto resultType = [&] { return plan.registers[instruction.results[0]]; };
    switch (instruction.opcode) {
    case SIToFP:
    case UIToFP: uses.isConvertedToFloat = true; return;
    case IntToPtr: uses.isAddress = true; return;
    case Bitcast:
      if (!isFloat(resultType().element))
        return pass(step, instruction);
      uses.floatBits = resultType().element;
      return;
    case Gather:
      if (use.operand == 0)
        return pass(step, instruction);
      return noteIndexed(
          plan.registers[instruction.operands[0]].shape[instruction.get<Axis>().index]);
    case Histogram: return use.operand == 0 ? noteIndexed(resultType().shape[0]) : void();
    case WriteOnChip: return use.operand == 1 ? passThroughOnChip(step) : void();
    case WriteTensorMap:
      return use.operand > 1 ? passThroughMaps(step, instruction, use.operand - 1) : void();
    case ReadTensorMap: return passTo(step, instruction.results[use.operand]);
    case DotScaled: return noteScaledOperand(instruction.get<Scaling>(), use.operand);
    default:
      if (keepsNumbers(instruction.opcode))
        pass(step, instruction);
    }
  }

  static Register otherOperand(const Instruction &instruction, Use use) {
    return instruction.operands[1 - use.operand];
  }

  /// Whether what is added to `value` is added again on each trip.
  bool advancesInLoop(Register value) const {
    if (!flow[value].isCarried || flow[value].isCounter)
      return false;
    const Instruction &yield = plan.code[*flow[value].writer];
    auto place = llvm::find(yield.results, value) - yield.results.begin();
    std::optional<Label> next = flow[yield.operands[place]].writer;
    return next && llvm::is_contained(plan.code[*next].operands, value);
  }

  /// Whether the register is a product with some integer parameter among its factors.
  bool hasParameterFactor(Register value, unsigned depth = 0) const {
    if (!flow[value].writer)
      return true;
    const Instruction &writer = plan.code[*flow[value].writer];
    return depth < maxDepth && passesFactors(writer) &&
           llvm::any_of(
               writer.operands,
               [&](Register factor) { return hasParameterFactor(factor, depth + 1); });
  }

  /// A constant that the register is a multiple of.
  double constantFactor(Register value, unsigned depth = 0) const {
    if (flow[value].constant)
      return std::max(std::abs(double(*flow[value].constant)), 1.0);
    const Instruction *writer = flow[value].writer ? &plan.code[*flow[value].writer] : nullptr;
    double factor = 1;
    if (writer && depth < maxDepth && passesFactors(*writer))
      for (Register operand : writer->operands)
        factor *= constantFactor(operand, depth + 1);
    return factor;
  }

  void multiply(Step step, const Instruction &instruction, Register other) {
    if (std::optional<int64_t> factor = flow[other].constant)
      return *factor ? pass(step, instruction, double(*factor)) : void();
    // Only the first factor is the stride. What a stride multiplies is an index.
    bool isIndex = flow[step.value].index.varies() || step.origin != 0;
    if (hasParameterFactor(other) && (step.isMultiplied || !isIndex))
      step.isInProduct = true;
    if (!isIndex || step.origin != 0)
      step.isMultiplied |= !hasParameterFactor(other);
    uses.isFactor |= !isIndex && flow[other].index.varies();
    pass(step, instruction, isIndex ? 1 : constantFactor(other));
  }

  void divide(const Step &step, const Instruction &instruction, bool isDividend) {
    int64_t divisor = flow[instruction.operands[1]].constant.value_or(1);
    if (isDividend && step.origin == 0 && !step.isMultiplied && step.scale == 1 &&
        !flow[step.value].index.varies() && divisor >= minBlock &&
        double(divisor) < maxTellingConstant)
      block = std::max(block, divisor);
    if (!isDividend)
      uses.isDivisor = true;
    else if (divisor != 0)
      pass(step, instruction, 1 / double(divisor));
  }

  void takeRemainder(const Step &step, const Instruction &instruction, bool isDividend) {
    if (isDividend) {
      if (std::optional<int64_t> modulus = flow[instruction.operands[1]].constant)
        uses.moduli.insert(*modulus);
      return;
    }
    uses.isDivisor = true;
    // A block that wraps round is a matrix's edge. A flat index that is split has an inner size.
    const RegisterFlow &dividend = flow[instruction.operands[0]];
    bool isSplit = llvm::any_of(dividend.uses, [&](Use use) {
      return llvm::is_contained({Opcode::DivSI, Opcode::DivUI}, plan.code[use.label].opcode);
    });
    if (dividend.index.byLane && !isSplit)
      noteLimit(step, dividend.index);
  }

  void mask(Register other) {
    uses.isPacked = true;
    if (std::optional<int64_t> bits = flow[other].constant;
        bits && *bits > 0 && llvm::isMask_64(*bits) && double(*bits) < maxTellingConstant)
      uses.moduli.insert(*bits + 1);
  }

  void compare(const Step &step, const Instruction &instruction, Register other) {
    meetings.push_back(&instruction);
    uses.isTestedForEquality |= isEquality(instruction);
    const Index &own = flow[step.value].index;
    const Index &against = flow[other].index;
    if (isEquality(instruction) && against.byLane && step.origin != 0)
      return noteIndexed(against.width);
    if (!isEquality(instruction) && against.varies() && !own.byLane) {
      for (unsigned axis = 0; axis < axisCount; ++axis)
        if (against.byProgram && flow[other].sources.test(flow.bit(programAlong(axis))))
          uses.limitedAxis = axis;
      // What is subtracted from the number counts towards its end too: `range < n - trip * block`.
      return noteLimit(step, {std::max(own.width, against.width), against.byLane,
                              own.byProgram || against.byProgram, own.byTrip || against.byTrip});
    }
    std::optional<int64_t> constant = flow[other].constant;
    if (!constant || step.isMultiplied ||
        !(std::abs(double(*constant) / step.scale) < maxTellingConstant))
      return;
    uses.compared.insert(std::llround(double(*constant) / step.scale));
    bool isAsserted = llvm::any_of(flow[instruction.results[0]].uses, [&](Use use) {
      return plan.code[use.label].opcode == Opcode::Require;
    });
    if (isAsserted && instruction.get<IntPredicate>() == IntPredicate::EQ &&
        step.value == plan.parameters[position].value)
      uses.required = constant;
  }

  void noteLimit(const Step &step, const Index &index) {
    double width = double(index.width) / step.scale;
    if (step.isMultiplied || step.isInProduct || !(width > 0 && width < maxTellingConstant))
      return;
    Index &limited = uses.limited;
    limited = {std::max<int64_t>({limited.width, std::llround(width), 1}),
               limited.byLane || index.byLane, limited.byProgram || index.byProgram,
               limited.byTrip || index.byTrip};
  }

  bool meetsTwoLoads(const Instruction &instruction) const {
    auto first = origins.find(instruction.operands[0]);
    auto second = origins.find(instruction.operands[1]);
    return first != origins.end() && second != origins.end() && first->second != second->second;
  }

  void noteIndexed(int64_t length) {
    uses.indexed = std::min(uses.indexed.value_or(length), length);
  }

  void noteScaledOperand(const Scaling &scaling, unsigned operand) {
    constexpr unsigned firstScale = 3;
    Scalar format = (operand == 0 ? scaling.a : scaling.b).format;
    if (operand >= firstScale)
      uses.isScale = true;
    else if (isFloat8(format))
      uses.floatBits = format;
    else
      uses.isPacked = true;
  }

  /// Follows the pointer to the accesses that it reaches.
  void noteOffset(const Step &step, const Instruction &instruction) {
    uses.isOffset = true;
    bool isStride =
        (step.isMultiplied || advancesInLoop(instruction.operands[0])) && !step.isInProduct;
    auto scale = static_cast<uint64_t>(std::clamp(std::abs(step.scale), 1.0, maxTellingConstant));
    std::vector<Register> pointers = instruction.results;
    while (!pointers.empty()) {
      Register pointer = pointers.back();
      pointers.pop_back();
      if (!plan.registers[pointer].isPointer ||
          !seenPointers.emplace(pointer, isStride ? scale : 0).second)
        continue;
      for (Use use : flow[pointer].uses) {
        const Instruction &user = plan.code[use.label];
        if (user.opcode == Opcode::Move)
          pointers.push_back(user.results[use.operand]);
        else
          llvm::append_range(pointers, user.results);
        uses.isStoreOffset |= user.opcode == Opcode::Store;
        if (!isStride || !accessesMemory(user.opcode))
          continue;
        for (unsigned root : flow.facts[use.label].roots.set_bits()) {
          uint64_t &least = uses.strideIn.try_emplace(root, scale).first->second;
          least = std::min(least, scale);
        }
      }
    }
  }

  const DataFlow &flow;
  const Plan &plan;
  size_t position;
  Uses uses;
  /// The largest constant by which a scalar is divided before anything multiplies it.
  int64_t block = 0;
  std::deque<Step> pending;
  std::map<std::tuple<Register, bool, bool>, double> seen;
  std::set<std::pair<Register, uint64_t>> seenPointers;
  std::map<Register, Label> origins;
  /// The subtractions and comparisons that it reaches.
  std::vector<const Instruction *> meetings;
};

} // namespace

std::vector<Uses> findUses(const DataFlow &flow) {
  std::vector<Uses> all;
  all.reserve(flow.plan.parameters.size());
  for (size_t position = 0; position < flow.plan.parameters.size(); ++position)
    all.push_back(Walk(flow, position).run());
  return all;
}

} // namespace tilecheck::inputs
