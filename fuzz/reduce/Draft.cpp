#include "fuzz/reduce/Draft.h"

#include "fuzz/reduce/Measure.h"
#include "ir/module/Print.h"
#include "support/Text.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;

namespace tilecheck::reduce {
namespace {

CaseArgument placeholderFor(Type type) {
  if (type.isIntOrIndexOrFloat())
    return {Number(int64_t{0})};
  return {CaseArgument::Null()};
}

bool isPassed(const Case &launch, const std::string &buffer) {
  return llvm::any_of(launch.arguments, [&](const CaseArgument &argument) {
    const auto *address = std::get_if<CaseArgument::Address>(&argument.value);
    return address && address->buffer == buffer;
  });
}

/// Whether `count` elements of a descriptor fill whole groups of 16 bytes, in which TMA works.
bool isAligned(tt::DescriptorType type, uint64_t count) {
  Type element = type.getBlock().getElementType();
  return !element.isIntOrFloat() || count * element.getIntOrFloatBitWidth() % 128 == 0;
}

bool hasShortRows(tt::DescriptorType type) {
  return !isAligned(type, type.getBlock().getShape().back());
}

/// In how many ways a descriptor is not as Triton's frontend makes them.
size_t countFlaws(tt::MakeDescriptorOp op) {
  size_t count = hasShortRows(op.getType()) + !matchPattern(op.getStrides().back(), m_One());
  for (Value size : op.getShape())
    if (APInt value; matchPattern(size, m_ConstantInt(&value)))
      count += !value.isStrictlyPositive();
  for (Value stride : op.getStrides().drop_back())
    if (APInt value; matchPattern(stride, m_ConstantInt(&value)))
      count += !isAligned(op.getType(), value.getZExtValue());
  return count;
}

/// The same for the descriptors among the parameters, which their sizes and strides follow.
size_t countFlaws(tt::FuncOp function) {
  size_t count = 0;
  ArrayRef<Type> types = function.getArgumentTypes();
  for (auto [index, type] : llvm::enumerate(types)) {
    auto descriptor = dyn_cast<tt::DescriptorType>(type);
    if (!descriptor)
      continue;
    count += hasShortRows(descriptor);
    size_t rank = descriptor.getBlock().getRank();
    for (size_t part = 0, next = index + 1; part < 2 * rank; ++part, ++next)
      count += next >= types.size() || !types[next].isInteger(part < rank ? 32 : 64);
  }
  return count;
}

/// Counts the loops with a constant step that is not positive, the divisions by a constant 0, and
/// the flaws of descriptors. A compiler may do anything with those, so a report that had one could
/// be dismissed.
size_t countUndefined(ModuleOp module) {
  size_t count = 0;
  module.walk([&](Operation *op) {
    APInt step;
    if (auto loop = dyn_cast<scf::ForOp>(op))
      count += matchPattern(loop.getStep(), m_ConstantInt(&step)) && !step.isStrictlyPositive();
    else if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp, arith::CeilDivSIOp,
                 arith::CeilDivUIOp, arith::FloorDivSIOp>(op))
      count += matchPattern(op->getOperand(1), m_Zero());
    else if (auto maker = dyn_cast<tt::MakeDescriptorOp>(op))
      count += countFlaws(maker);
    else if (auto function = dyn_cast<tt::FuncOp>(op); function && function.isPublic())
      count += countFlaws(function);
  });
  return count;
}

} // namespace

Result<std::shared_ptr<const Snapshot>> Snapshot::of(Case source, Constraints constraints) {
  Module module = TILECHECK_GET(Module::read(source.kernelText, source.kernelPath, source.target));
  tt::FuncOp kernel = TILECHECK_GET(module.findKernel(source.entry));
  if (constraints.needs == Needs::Kernel) {
    source.grid = {1, 1, 1};
    source.buffers.clear();
    source.arguments.clear();
    for (Type type : kernel.getArgumentTypes())
      source.arguments.push_back(placeholderFor(type));
  }
  if (kernel.isExternal() || source.arguments.size() != kernel.getNumArguments())
    return badInput(source.kernelPath,
                    "the kernel needs a body, and an argument for each parameter");
  return std::make_shared<const Snapshot>(std::move(source), constraints, std::move(module),
                                          kernel);
}

Snapshot::Snapshot(Case source, Constraints constraints, Module module, tt::FuncOp kernel)
    : source(std::move(source)), constraints(constraints), module(std::move(module)),
      kernel(kernel) {
  ModuleOp root = this->module.root();
  Liveness liveness(root, kernel);
  auto noteIfDead = [&](Value value) {
    if (!liveness.contains(value))
      dead.insert(value.getAsOpaquePointer());
  };
  root.getBodyRegion().walk([&](Operation *op) {
    ops.push_back(op);
    if (!liveness.contains(op) && !isTerminator(op))
      dead.insert(op);
    if (op->getNumRegions() > 0)
      llvm::for_each(op->getResults(), noteIfDead);
  });
  llvm::for_each(kernel.getArguments(), noteIfDead);
  std::ranges::reverse(ops);
  for (auto [rank, op] : llvm::enumerate(ops))
    ranks[op] = rank;
  size = measure(root, this->source);
}

uint64_t Snapshot::rankOf(Value value) const {
  if (Operation *op = value.getDefiningOp())
    return rankOf(op);
  return rankOf(&value.getParentBlock()->front());
}

Draft::Copy &Draft::copy() {
  if (!made) {
    made = std::make_unique<Copy>();
    made->module = cast<ModuleOp>(base.module.root()->clone(made->mapping));
    made->launch = base.source.share();
  }
  return *made;
}

Value Draft::addArgument(Type type, const std::optional<CaseArgument> &given) {
  tt::FuncOp function = kernel();
  std::ignore = function.insertArgument(function.getNumArguments(), type, {}, function.getLoc());
  launch().arguments.push_back(given.value_or(placeholderFor(type)));
  return function.getArguments().back();
}

Value Draft::addBuffer(Type element, Buffer buffer) {
  for (size_t number = 0; buffer.name.empty() || launch().findBuffer(buffer.name); ++number)
    buffer.name = concat("added", number);
  CaseArgument address{CaseArgument::Address{buffer.name}};
  launch().buffers.push_back(std::move(buffer));
  return addArgument(tt::PointerType::get(element.getContext(), element, 1), address);
}

void Draft::discard(Operation *op) {
  op->dropAllReferences();
  op->moveBefore(&copy().discarded, copy().discarded.end());
}

Liveness::Set Draft::pinned() {
  Liveness::Set kept;
  auto isKept = [&](const void *old) {
    return base.dead.contains(old) && !copy().released.contains(old);
  };
  for (auto [old, value] : copy().mapping.getValueMap())
    if (isKept(old.getAsOpaquePointer()))
      kept.insert(value.getAsOpaquePointer());
  for (auto [old, op] : copy().mapping.getOperationMap())
    if (isKept(old))
      kept.insert(op);
  return kept;
}

void Draft::removeArguments(const Liveness &liveness) {
  tt::FuncOp function = kernel();
  BitVector unused(function.getNumArguments());
  std::vector<CaseArgument> arguments;
  // A launch describes a descriptor by the sizes and strides that follow it.
  size_t describing = 0;
  for (BlockArgument argument : function.getArguments()) {
    if (!liveness.contains(argument) && describing == 0) {
      unused.set(argument.getArgNumber());
      continue;
    }
    arguments.push_back(launch().arguments[argument.getArgNumber()]);
    describing -= describing > 0;
    if (auto descriptor = dyn_cast<tt::DescriptorType>(argument.getType()))
      describing = 2 * descriptor.getBlock().getRank();
  }
  std::ignore = function.eraseArguments(unused);
  launch().arguments = std::move(arguments);
  std::erase_if(launch().buffers,
                [&](const Buffer &buffer) { return !isPassed(launch(), buffer.name); });
}

std::optional<Case> Draft::finish() {
  ScopedDiagnosticHandler silence(module().getContext(), [](Diagnostic &) {});
  if (failed(verify(module())))
    return std::nullopt;
  Liveness liveness(module(), kernel(), pinned());
  liveness.sweep(module());
  removeArguments(liveness);
  if (!dropsLayouts && measure(module(), launch()) >= base.size)
    return std::nullopt;
  if (countUndefined(module()) > countUndefined(base.module.root()))
    return std::nullopt;
  Result<Case> written = write();
  return written ? std::optional(std::move(*written)) : std::nullopt;
}

Result<Case> Draft::write() {
  std::string text;
  llvm::raw_string_ostream stream(text);
  module()->print(stream, OpPrintingFlags().assumeVerified());
  Case result = launch().share();
  result.kernelText = TILECHECK_GET(printModule(text, result.kernelPath,
                                                {.release = base.constraints.release,
                                                 .dropsLayouts = dropsLayouts,
                                                 .target = result.target,
                                                 .keepsUnknownOps = true}));
  return result;
}

} // namespace tilecheck::reduce
