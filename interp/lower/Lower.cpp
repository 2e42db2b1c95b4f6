#include "interp/lower/Lower.h"

#include "case/Case.h"
#include "interp/lower/Outliner.h"
#include "interp/lower/Window.h"
#include "interp/lower/onchip/Buffers.h"
#include "interp/lower/onchip/Im2Col.h"
#include "interp/plan/Opcode.h"
#include "ir/text/ChangedMeanings.h"
#include "ir/text/Limits.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace tilecheck::lower {
namespace {

/// Finds what inlining would make of a function, in time linear in the size of the text.
class InliningCheck {
public:
  explicit InliningCheck(const Module &module) : module(module) {}

  Status run(tt::FuncOp kernel) {
    Extent total;
    return addFunction(kernel, kernel, 0, total);
  }

private:
  static constexpr size_t maxOps = 500'000;

  struct Extent {
    size_t ops = 0;
    /// Of regions and calls.
    size_t depth = 0;
  };

  /// Every inlined copy of a constant holds its own lanes.
  static size_t weightOf(Operation &op) {
    constexpr size_t lanesPerOp = 64;
    auto lanes = dyn_cast_if_present<DenseElementsAttr>(op.getAttr("value"));
    return 1 + (lanes && !lanes.isSplat() ? lanes.size() / lanesPerOp : 0);
  }

  Failure refuse(Operation *op, std::string message) const {
    return module.failureAt(op, Failure::Kind::Inconclusive, std::move(message));
  }

  Status checkDepth(Operation *op, size_t depth) const {
    if (depth <= limits::irNesting)
      return {};
    return refuse(
        op, concat("calls and regions are nested deeper than the limit of ", limits::irNesting));
  }

  Status addFunction(Operation *user, tt::FuncOp function, size_t depth, Extent &total) {
    if (function.isExternal())
      return refuse(user, concat("the function `", function.getName().str(), "` has no body"));
    if (auto [known, isNew] = extents.try_emplace(function); isNew) {
      Extent own;
      TILECHECK_TRY(addRegion(function.getBody(), depth + 1, own));
      extents[function] = Extent{own.ops, own.depth - depth};
    } else if (!known->second) {
      return refuse(user, concat("unsupported recursion: `", function.getName().str(),
                                 "` is called while it runs"));
    }
    Extent extent = extents[function].value_or(Extent());
    total = {total.ops + extent.ops, std::max(total.depth, depth + extent.depth)};
    return checkDepth(user, total.depth);
  }

  Status addRegion(Region &region, size_t depth, Extent &total) {
    total.depth = std::max(total.depth, depth);
    TILECHECK_TRY(checkDepth(region.getParentOp(), depth));
    for (Operation &op : region.getOps()) {
      total.ops += weightOf(op);
      // Lowering stops at an unknown op.
      if (op.isRegistered())
        for (Region &inner : op.getRegions())
          TILECHECK_TRY(addRegion(inner, depth + 1, total));
      if (auto call = dyn_cast<tt::CallOp>(op))
        TILECHECK_TRY(addFunction(call, module.calleeOf(call), depth, total));
      if (total.ops > maxOps)
        return refuse(&op, concat("with its calls inlined, the kernel has more than the limit of ",
                                  maxOps, " ops"));
    }
    return {};
  }

  const Module &module;
  /// None while the function is being measured.
  llvm::DenseMap<Operation *, std::optional<Extent>> extents;
};

/// Python's names where they tell the parameters apart, else those of the text.
std::vector<std::string> parameterNames(const Module &module, tt::FuncOp kernel) {
  std::vector<std::string> names;
  llvm::StringMap<unsigned> uses;
  auto claim = [&](const std::string &name) {
    return !name.empty() && !llvm::isDigit(name.front()) && uses[name]++ == 0;
  };
  for (BlockArgument argument : kernel.getArguments()) {
    std::string name = originOf(argument.getLoc()).variable;
    if (!claim(name)) {
      name = module.spellingOf(argument);
      if (!claim(name))
        for (name = concat("arg", argument.getArgNumber()); !claim(name);)
          name += '_';
    }
    names.push_back(std::move(name));
  }
  return names;
}

/// Whether the sizes and strides of the descriptor at `index` follow it, as Triton passes them.
bool isDescribed(ArrayRef<Type> types, size_t index, size_t rank) {
  ArrayRef<Type> after = types.drop_front(index + 1);
  return after.size() >= 2 * rank &&
         llvm::all_of(after.take_front(rank), [](Type type) { return type.isInteger(32); }) &&
         llvm::all_of(after.slice(rank, rank), [](Type type) { return type.isInteger(64); });
}

/// Only the number of its sizes tells the rank of an im2col descriptor.
size_t im2colRankOf(ArrayRef<Type> types, size_t index) {
  size_t sizes =
      types.drop_front(index + 1).take_while([](Type type) { return type.isInteger(32); }).size();
  return std::clamp<size_t>(sizes, 3, 5);
}

Status declareParameter(Lowering &lowering, tt::FuncOp kernel, unsigned index, std::string name) {
  Type type = kernel.getArgumentTypes()[index];
  TILECHECK_TRY(lowering.checkType(kernel, type));
  Parameter parameter{.name = std::move(name)};
  ParameterRegisters registers;
  auto im2col = dyn_cast<ttng::Im2ColDescriptorType>(type);
  if (auto descriptor = im2col ? tt::DescriptorType::get(type.getContext(), im2col.getBlock())
                               : dyn_cast<tt::DescriptorType>(type)) {
    parameter.kind = Parameter::Kind::Descriptor;
    parameter.type = pointeeOf(descriptor);
    parameter.blockShape = descriptor.getBlock().getShape();
    parameter.im2colRank = im2col ? im2colRankOf(kernel.getArgumentTypes(), index) : 0;
    if (!isDescribed(kernel.getArgumentTypes(), index, parameter.rank()))
      return lowering.unsupported(kernel, concat("parameter `", parameter.name,
                                                 "`: a descriptor must be followed by its i32 "
                                                 "sizes and its i64 strides"));
    registers = {lowering.newRegister({.element = Scalar::I64, .isPointer = true}),
                 lowering.newRegister(numbers(Scalar::I1))};
  } else if (isa<ShapedType, ttg::MemDescType, ttg::AsyncTokenType>(type) || tt::blockOf(type) ||
             !findScalar(type)) {
    return lowering.unsupported(
        kernel, concat("parameter `", parameter.name,
                       "`: a launch passes only numbers, pointers and descriptors"));
  } else {
    parameter.kind = tt::isAddress(type) ? Parameter::Kind::Pointer : Parameter::Kind::Value;
    parameter.type = tt::isAddress(type) ? pointeeOf(type) : scalarOf(type);
    registers.value = lowering.newRegister(tileTypeOf(type));
  }
  std::vector<int64_t> hint = readHint(kernel.getArgAttrDict(index), "tt.divisibility", 1);
  if (!hint.empty() && !isa<FloatType>(type))
    parameter.divisibility = hint.front();
  lowering.plan.signature.parameters.push_back(std::move(parameter));
  lowering.plan.parameters.push_back(registers);
  return {};
}

/// The registers of the kernel's arguments, once its descriptors have been put together.
Registers receiveArguments(Lowering &lowering) {
  const Plan &plan = lowering.plan;
  Registers values;
  for (const ParameterRegisters &registers : plan.parameters)
    values.push_back(registers.value);
  Registers parts;
  for (auto [index, parameter] : llvm::enumerate(plan.signature.parameters)) {
    std::optional<Register> padsWithNaN = plan.parameters[index].padsWithNaN;
    if (!padsWithNaN) {
      parts.push_back(values[index]);
      continue;
    }
    size_t rank = parameter.rank();
    RegisterList after = RegisterList(values).drop_front(index + 1);
    Window window = makeDescriptor(lowering, values[index], after.take_front(rank),
                                   after.slice(rank, rank), *padsWithNaN, parameter.type);
    parts.append(parameter.im2colRank ? makeIm2Col(lowering, window, index) : window.parts());
  }
  return parts;
}

Result<Plan> lowerKernel(const Module &module, tt::FuncOp kernel, const KernelSource &source,
                         Outline *outline) {
  TILECHECK_TRY(InliningCheck(module).run(kernel));
  Lowering lowering(module);
  lowering.plan.signature.name = kernel.getName();
  std::string_view release = source.release;
  if (auto stated = module.root()->getAttrOfType<StringAttr>("tilecheck.release"))
    release = stated.strref();
  if (Result<Release> writer = parseRelease(release, ""))
    lowering.writer = *writer;
  lowering.waitsForTmaWrites = waitsForTmaWrites(lowering.writer, source.text);
  lowering.plan.threads = threadsOf(module);
  lowering.threads = lowering.plan.threads.value_or(1);
  lowering.hasTensorMaps = hasOp<ttng::ReinterpretDescriptorOp>(module);
  lowering.reinterprets = hasOp<ttg::MemDescReinterpretOp>(module);
  module.root()->walk([&](Operation *op) {
    lowering.pairsBlocks |= isa_and_present<UnitAttr>(op->getAttr("two_ctas"));
  });
  lowering.enter(kernel);
  std::optional<Outliner> outliner;
  if (outline) {
    lowering.outliner = &outliner.emplace(lowering, *outline);
    outliner->beginOp(kernel);
  }
  for (auto [index, name] : llvm::enumerate(parameterNames(module, kernel)))
    TILECHECK_TRY(declareParameter(lowering, kernel, index, name));
  for (Type type : kernel.getResultTypes())
    TILECHECK_TRY(lowering.checkType(kernel, type));
  Registers arguments = receiveArguments(lowering);
  TILECHECK_TRY(emitUnlessCancelled(lowering, [&]() -> Status {
    TILECHECK_TRY(lowering.lowerRegion(kernel.getBody(), arguments, kernel.getResultTypes()));
    return {};
  }));
  if (outliner)
    outliner->endOp(kernel);
  lowering.site = 0;
  finishTmaStores(lowering);
  lowering.emit(Opcode::Return, {}, {});
  return std::move(lowering.plan);
}

} // namespace
} // namespace tilecheck::lower

namespace tilecheck {

KernelSource kernelOf(const Case &source) {
  return {.text = source.kernelText,
          .path = source.kernelPath,
          .entry = source.entry,
          .target = source.target,
          .isGluon = source.isGluon()};
}

Result<Plan> planKernel(const KernelSource &source, Outline *outline) {
  Module module = TILECHECK_GET(Module::read(source.text, source.path, source.target));
  tt::FuncOp kernel = TILECHECK_GET(module.findKernel(source.entry));
  // The pass that makes a product wait for itself is not among those that Gluon runs.
  if (source.isGluon)
    module.root()->walk([](Operation *op) {
      llvm::TypeSwitch<Operation *>(op).Case<ttng::MmaOp, ttng::MmaScaledOp>(
          [](auto product) { product.setIsAsync(true); });
    });
  return lower::lowerKernel(module, kernel, source, outline);
}

} // namespace tilecheck
