#include "interp/accuracy/WidePlan.h"

#include "interp/accuracy/Constants.h"
#include "interp/accuracy/Uses.h"
#include "interp/debug/Sources.h"
#include "interp/plan/BodyFacts.h"
#include "interp/plan/Opcode.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::accuracy {
namespace {

using Role = Step::Role;
using Hazard = Step::Hazard;

bool isNarrow(Scalar type) { return isFloat(type) && type != Scalar::F64; }
SourceLoc lineAt(const Site &site) { return {site.place().file, site.place().line}; }

class Widener {
public:
  Widener(const Plan &plan, const Settings &settings)
      : plan(plan), settings(settings), uses(plan), wide{plan, {}, {{}}} {
    wide.plan.code.clear();
    for (TileType &type : wide.plan.registers)
      type.element = isFloat(type.element) ? Scalar::F64 : type.element;
  }

  WidePlan run(const Launch &launch) {
    for (auto [parameter, argument] : llvm::zip_equal(wide.plan.parameters, launch.arguments))
      if (Register value = parameter.value; isNarrow(typeOf(value))) {
        parameter.value = narrowTwin(value);
        restore(parameter.value, value, argument.bits, nullptr);
      }
    std::vector<Label> labels;
    for (const Instruction &instruction : plan.code) {
      labels.push_back(wide.plan.code.size());
      site = instruction.site;
      if (instruction.opcode == Opcode::Reduce || instruction.opcode == Opcode::Scan)
        combinerEnd = std::max(combinerEnd, instruction.get<Body>().end);
      rewrite(instruction);
    }
    labels.push_back(wide.plan.code.size());
    for (Instruction &instruction : wide.plan.code)
      if (auto *jump = std::get_if<Destination>(&instruction.attribute))
        jump->label = labels[jump->label];
      else if (auto *body = std::get_if<Body>(&instruction.attribute))
        body->end = labels[body->end];
      else if (auto *fork = std::get_if<Fork>(&instruction.attribute))
        *fork = {labels[fork->ifTrue], labels[fork->ifFalse], labels[fork->begin],
                 labels[fork->merge]};
    return std::move(wide);
  }

private:
  Scalar typeOf(Register value) const { return plan.registers[value].element; }
  Label labelOf(const Instruction &instruction) const { return &instruction - plan.code.data(); }

  void emit(Instruction instruction, Step step = {}) {
    instruction.site = site;
    wide.plan.code.push_back(std::move(instruction));
    wide.steps.push_back(std::move(step));
  }
  void convert(Register from, Register to, Step step = {}) {
    emit({Opcode::ConvertF, {from}, {to}, Conversion()}, std::move(step));
  }
  Register newRegister(const TileType &type) {
    wide.plan.registers.push_back(type);
    return wide.plan.registers.size() - 1;
  }
  Register narrowTwin(Register value) { return newRegister(plan.registers[value]); }
  Register narrowed(Register value) {
    if (!isNarrow(typeOf(value)))
      return value;
    Register twin = narrowTwin(value);
    convert(value, twin);
    return twin;
  }

  uint32_t sourceOf(Source source) {
    source.line = lineAt(plan.sites[site]);
    auto [entry, isNew] = indexes.try_emplace(source, wide.sources.size());
    if (isNew)
      wide.sources.push_back(std::move(source));
    return entry->second;
  }
  Step rounding(Role role, Loss loss, Scalar type, const std::string &name = {}) {
    Step step{.role = role, .type = type};
    if (type != Scalar::F64)
      step.sources = {sourceOf({loss, {}, type, name}), sourceOf({Loss::Overflow, {}, type, name}),
                      sourceOf({Loss::Underflow, {}, type, name})};
    return step;
  }

  void restore(Register narrow, Register value, uint64_t bits, const Instruction *constant) {
    const Instruction *use = uses.firstUseOf(value);
    // A pass leaves a constant with no line of its own.
    if (use && (!constant || plan.sites[site].source.empty()))
      site = use->site;
    double number = decodeFloat(bits, typeOf(value));
    const SourceLoc &place = plan.sites[site].source;
    Candidates candidates;
    // Zeros and infinities are everywhere. Only one that is computed with can have been an epsilon.
    using enum Opcode;
    if (std::isnormal(number) ||
        (use && llvm::is_contained({AddF, SubF, MulF, DivF, MaxNumF, MaximumF}, use->opcode)))
      candidates.near = numbersIn(files.textOf(debug::Line::of(place)));
    if (std::isnormal(number) || (use && use->opcode == AddF && typeOf(value) == Scalar::F16))
      llvm::append_range(candidates.near, settings.numbers);
    auto [inFile, isNew] = numbersByFile.try_emplace(place.file);
    for (size_t index = 0; isNew && index < files[place.file].lines.size(); ++index)
      llvm::append_range(inFile->second, numbersIn(files[place.file].lines[index]));
    candidates.far = inFile->second;
    std::optional<double> original = originalOf(number, typeOf(value), candidates);
    if (!original || *original == number || std::isnan(number))
      return convert(narrow, value, {.isDoubtful = !original && typeOf(value) != Scalar::F32});
    convert(narrow, value,
            {.role = Role::Restore,
             .sources = {sourceOf({Loss::Constant, {}, typeOf(value), {}, original})},
             .original = *original});
  }

  /// What a rounding of the result is, from where that goes. Otherwise it is `plain`.
  Loss lossOf(const Instruction &instruction, Loss plain) const {
    Register result = instruction.results[0];
    const Instruction *use = uses.firstUseOf(result);
    if (labelOf(instruction) < combinerEnd)
      return plain == Loss::Cast ? plain : Loss::Reduction;
    // A state that is narrowed for a dot is itself kept in the wider type.
    if (uses.isCarried(instruction) && !(plain == Loss::Cast && use && use->opcode == Opcode::Dot))
      return Loss::Accumulator;
    if (typeOf(result) != Scalar::F32 && uses.isKeptInMemory(result))
      return Loss::Memory;
    return plain == Loss::Cast && use && use->opcode == Opcode::AtomicRMW ? Loss::Atomic : plain;
  }

  /// Whether it is a constant or an argument.
  bool isFixed(Register value) const {
    const Instruction *origin = uses.originOf(value);
    return !origin || origin->opcode == Opcode::Constant;
  }

  std::string cancelledBy(const Instruction &sum) const {
    if (llvm::all_of(sum.operands, [&](Register value) { return isFixed(value); }))
      return "constant";
    for (Register operand : sum.operands) {
      const Instruction *origin = uses.originOf(operand);
      if (origin && origin->opcode == Opcode::MulF && origin->operands[0] == origin->operands[1])
        return "square";
      if (origin && origin->opcode == Opcode::Apply && isNarrow(typeOf(origin->results[0])))
        if (std::optional<Function> function = functionOf(plan, *origin, settings.target))
          return function->name;
    }
    return {};
  }

  void arithmetic(const Instruction &instruction) {
    Scalar type = typeOf(instruction.results[0]);
    if (const Instruction *merged = uses.mergedDotOf(instruction)) {
      Instruction both = *merged;
      both.operands[2] = instruction.operands[instruction.operands[0] == merged->results[0]];
      both.results = instruction.results;
      site = merged->site;
      return dot(both);
    }
    Step step = rounding(Role::Round, lossOf(instruction, Loss::Arithmetic), type);
    if (llvm::is_contained({Opcode::AddF, Opcode::SubF, Opcode::Fma}, instruction.opcode) &&
        labelOf(instruction) >= combinerEnd) {
      step.hazard = Hazard::Cancels;
      step.cancelled = cancelledBy(instruction);
    }
    emit(instruction, std::move(step));
  }

  void conversion(Instruction instruction, Loss loss) {
    auto *mode = std::get_if<Conversion>(&instruction.attribute);
    Step step = rounding(Role::Round, loss, typeOf(instruction.results[0]),
                         loss == Loss::Cast && mode->rounding == Rounding::TowardZero ? "rtz" : "");
    if (mode)
      step.conversion = std::exchange(*mode, {});
    emit(std::move(instruction), std::move(step));
  }

  void cast(const Instruction &instruction) {
    const FloatFormat &from = formatOf(typeOf(instruction.operands[0]));
    const FloatFormat &to = formatOf(typeOf(instruction.results[0]));
    if (to.precision >= from.precision && to.max >= from.max)
      return convert(instruction.operands[0], instruction.results[0]);

    Loss loss = lossOf(instruction, Loss::Cast);
    conversion(instruction,
               isFixed(instruction.operands[0]) && loss == Loss::Cast ? Loss::Constant : loss);
  }

  void call(const Instruction &instruction) {
    Scalar type = typeOf(instruction.results[0]);
    std::optional<Function> function =
        isNarrow(type) ? functionOf(plan, instruction, settings.target) : std::nullopt;
    if (!function)
      return instruction.opcode == Opcode::DivF ? arithmetic(instruction) : inOwnTypes(instruction);
    bool isEstimated = function->estimate && type == Scalar::F32;
    Step step = rounding(Role::Function, isEstimated ? Loss::Approximation : Loss::Function, type,
                         function->name);
    if (function->isStepwise())
      step.hazard = Hazard::Decides;
    else if (llvm::is_contained({"log", "log2", "log10"}, function->name))
      std::tie(step.hazard, step.cancelled) = std::pair(Hazard::Cancels, "logarithm");
    step.function = std::move(function);
    emit(instruction, std::move(step));
  }

  void dot(const Instruction &instruction) {
    const TileType &a = plan.registers[instruction.operands[0]];
    const TileType &c = plan.registers[instruction.results[0]];
    if (!isNarrow(c.element))
      return emit(instruction);
    constexpr unsigned warpGroup = 128;
    DotModel model({{a.element, typeOf(instruction.operands[1]), c.element},
                    sizeOf(a.shape, c.shape),
                    instruction.get<Accuracy>(),
                    c.shape.size() == 2 &&
                        plan.threads.value_or(settings.run.threadsPerProgram) % warpGroup == 0},
                   settings.target);
    Step step = rounding(Role::Dot, Loss::DotAccumulator, c.element);
    if (model.usesTensorCores())
      step.sources[Step::Precision] =
          sourceOf({Loss::DotAccumulator,
                    {},
                    model.hasShortSums() && c.element == Scalar::F32 ? a.element : c.element,
                    "tensor core"});
    if (std::string name(model.inputPrecision()); !name.empty())
      step.sources[Step::Inputs] = sourceOf({Loss::DotInputs, {}, a.element, name});
    step.dot.emplace(model);
    emit(instruction, std::move(step));
  }

  /// Its factors are bits, so only its sum can be wide.
  void scaledDot(Instruction instruction) {
    Step step = rounding(Role::Round, Loss::DotAccumulator, typeOf(instruction.results[0]));
    for (auto [index, operand] : llvm::enumerate(instruction.operands)) {
      if (index == 2)
        continue;
      const Instruction *origin = uses.originOf(operand);
      step.isOpaque |= isFloat(typeOf(operand)) && !(origin && origin->opcode == Opcode::Load);
      operand = narrowed(operand);
    }
    emit(std::move(instruction), std::move(step));
  }

  void inOwnTypes(const Instruction &original) {
    auto isNarrowValue = [&](Register value) { return isNarrow(typeOf(value)); };
    bool takesFloats = llvm::any_of(original.operands, isNarrowValue);
    bool givesFloats = llvm::any_of(original.results, isNarrowValue);
    // Such as `isnan`.
    bool isTest = original.opcode == Opcode::Apply && !givesFloats &&
                  plan.sites[site].op != "tt.elementwise_inline_asm";
    Instruction instruction = original;
    for (Register &operand : instruction.operands)
      operand = narrowed(operand);
    for (Register &result : instruction.results)
      result = isNarrowValue(result) ? narrowTwin(result) : result;
    emit(instruction, {.hazard = takesFloats && isTest ? Hazard::Decides : Hazard::None,
                       .isOpaque = takesFloats && !isTest && !uses.endsInAtomics(original)});
    for (auto [twin, result] : llvm::zip_equal(instruction.results, original.results))
      if (twin != result)
        convert(twin, result);
  }

  /// The access itself is made in its own type, with all its checks. A step after it has the rest.
  void access(const Instruction &original) {
    Scalar type = accessType(plan, original);
    if (isAtomic(original))
      wide.coupling = std::max(wide.coupling, original.opcode == Opcode::AtomicRMW &&
                                                      !uses.facts[labelOf(original)].isResultUsed
                                                  ? Coupling::Updates
                                                  : Coupling::Any);
    bool isLoad = original.opcode == Opcode::Load, isCompare = original.opcode == Opcode::AtomicCAS;
    if (plan.registers[isLoad ? original.results[0] : original.operands[1]].isPointer ||
        (isLoad && !isNarrow(type)))
      return emit(original);
    Instruction instruction = original;
    for (Register &operand : instruction.operands)
      operand = narrowed(operand);
    if (isFloat(type) && !original.results.empty())
      instruction.results = {narrowTwin(original.results[0])};
    emit(instruction);

    Register pointer = original.operands[0];
    size_t maskIndex = isLoad ? 1 : 2;
    bool hasMask = !isCompare && original.operands.size() > maskIndex;
    Register mask = hasMask ? original.operands[maskIndex]
                            : newRegister({Scalar::I1, false, plan.registers[pointer].shape});
    if (!hasMask)
      emit({Opcode::Constant, {}, {mask}, ConstantBits{{1}}});
    const llvm::SmallBitVector &roots = uses.facts[labelOf(original)].roots;
    // The opcodes only say whether a step may be dropped when its result is not used.
    if (isLoad) {
      emit({Opcode::Select, {pointer, mask, instruction.results[0]}, original.results},
           {.role = Role::Recall, .type = type});
    } else if (!isFloat(type) || isCompare) {
      emit({Opcode::Require, {pointer, mask}},
           {.role = Role::Refresh, .type = type, .roots = roots});
      if (isFloat(type))
        convert(instruction.results[0], original.results[0]);
    } else if (original.opcode == Opcode::Store) {
      emit({Opcode::Require, {pointer, mask, original.operands[1]}},
           {.role = Role::Keep, .type = type, .roots = roots});
    } else {
      emit({Opcode::Hint,
            {pointer, mask, original.operands[1], instruction.results[0]},
            original.results,
            original.attribute},
           rounding(Role::Update, Loss::Atomic, type));
      wide.steps.back().roots = roots;
    }
  }

  void rewrite(const Instruction &instruction) {
    using enum Opcode;
    if (uses.facts[labelOf(instruction)].isDead)
      return emit(instruction);
    switch (instruction.opcode) {
    case Constant: {
      Register value = instruction.results[0];
      const std::vector<uint64_t> &lanes = instruction.get<ConstantBits>().lanes;
      if (!isNarrow(typeOf(value)) || lanes.size() != 1)
        return inOwnTypes(instruction);
      Register twin = narrowTwin(value);
      emit({Constant, {}, {twin}, instruction.attribute});
      return restore(twin, value, lanes[0], &instruction);
    }
    case AddF:
    case SubF:
    case MulF:
    case PreciseDivF:
    case RemF:
    case Fma: return arithmetic(instruction);
    case DivF:
    case Apply: return call(instruction);
    case SIToFP:
    case UIToFP: return conversion(instruction, Loss::Integer);
    case ConvertF: return cast(instruction);
    case CmpF:
    case FPToSI:
    case FPToUI: return emit(instruction, {.hazard = Hazard::Decides});
    case Bitcast:
    case Spill: return inOwnTypes(instruction);
    case Load:
    case Store:
    case AtomicRMW:
    case AtomicCAS: return access(instruction);
    case Dot: return dot(instruction);
    case DotScaled: return scaledDot(instruction);
    case Reduce: {
      bool isSum =
          instruction.results.size() == 1 && BodyFacts(plan, labelOf(instruction)).isFloatSum;
      return emit(instruction, {.hazard = isSum ? Hazard::Cancels : Hazard::None});
    }
    default: return emit(instruction);
    }
  }

  const Plan &plan;
  const Settings &settings;
  Uses uses;
  WidePlan wide;
  debug::Sources files;
  std::map<std::string, std::vector<double>> numbersByFile;
  std::map<Source, uint32_t> indexes;
  /// Of what is emitted next.
  uint32_t site = 0;
  Label combinerEnd = 0;
};

} // namespace

SourceLoc WidePlan::lineOf(Label label) const { return lineAt(plan.sites[plan.code[label].site]); }

Result<WidePlan> widen(const Plan &plan, const Launch &launch, const Settings &settings) {
  for (const Instruction &instruction : plan.code)
    if (instruction.opcode == Opcode::Allocate || instruction.opcode == Opcode::Spawn)
      return inconclusive(plan.sites[instruction.site].place(),
                          "shared memory, tensor memory and partitions cannot be evaluated in "
                          "f64; give the kernel's TTIR");
  return Widener(plan, settings).run(launch);
}

} // namespace tilecheck::accuracy
