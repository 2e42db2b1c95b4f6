#include "fuzz/reduce/Measure.h"

#include "ir/dialect/GpuTypes.h"
#include "ir/dialect/Ops.h"
#include "support/Vectors.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace tilecheck::reduce {
namespace {

/// 0 and 1 are plainer than other constants, those than a splat, and that than any other op.
uint64_t detailOf(Operation *op) {
  uint64_t detail = op->getDiscardableAttrDictionary().size();
  if (op->hasTrait<OpTrait::ConstantLike>()) {
    bool isPlain = matchPattern(op, m_Zero()) || matchPattern(op, m_One()) ||
                   matchPattern(op, m_AnyZeroFloat()) || matchPattern(op, m_OneFloat());
    return detail + !isPlain;
  }
  if (auto function = dyn_cast<tt::FuncOp>(op)) {
    for (unsigned index = 0; index < function.getNumArguments(); ++index)
      detail += function_interface_impl::getArgAttrs(function, index).size();
    return detail + (function.getName() != plainKernelName);
  }
  return detail + (isa<tt::SplatOp, tt::MakeRangeOp>(op) ? 2 : 6) + op->getNumOperands();
}

uint64_t bitsOf(const CaseArgument &argument) {
  if (const auto *address = std::get_if<CaseArgument::Address>(&argument.value))
    return address->offset != 0;
  const auto *number = std::get_if<Number>(&argument.value);
  double value = number ? toDouble(*number) : 0;
  constexpr double largest = 1e12;
  if (!(std::abs(value) < largest))
    return static_cast<uint64_t>(2 * largest);
  return static_cast<uint64_t>(std::abs(value)) + (value == std::trunc(value) ? 0 : 2);
}

uint64_t countOnes(const Buffer &buffer) {
  return vectorised([&] {
    uint64_t count = 0, offset = 0, size = buffer.bytes.size();
    for (; offset + 8 <= size; offset += 8)
      count += llvm::popcount(buffer.bitsAt(offset, 8));
    return offset == size ? count : count + llvm::popcount(buffer.bitsAt(offset, size - offset));
  });
}

} // namespace

ArrayRef<int64_t> dimensionsOf(Type type) {
  if (auto buffer = dyn_cast<ttg::MemDescType>(type))
    return buffer.getShape();
  RankedTensorType block = tt::blockOf(type);
  return block ? block.getShape() : tt::shapeOf(type);
}

Type numbersOf(Type type) {
  if (auto buffer = dyn_cast<ttg::MemDescType>(type))
    return buffer.getElementType();
  RankedTensorType block = tt::blockOf(type);
  return tt::elementOf(block ? block : tt::pointeesOf(type));
}

void forEachValue(Operation *op, function_ref<void(Value)> visit) {
  op->walk([&](Operation *inner) { llvm::for_each(inner->getResults(), visit); });
  op->walk([&](Block *block) { llvm::for_each(block->getArguments(), visit); });
}

Size measure(ModuleOp module, const Case &launch) {
  Size size{.options = launch.options.size(),
            .programs = uint64_t{launch.grid[0]} * launch.grid[1] * launch.grid[2]};
  module.walk([&](Operation *op) {
    ++size.ops;
    size.detail += detailOf(op);
  });
  DenseSet<Attribute> layouts;
  forEachValue(module, [&](Value value) {
    Type numbers = numbersOf(value.getType());
    ArrayRef<int64_t> shape = dimensionsOf(value.getType());
    size.detail +=
        1 + shape.size() + !(numbers.isF32() || numbers.isInteger(32) || numbers.isInteger(1));
    size.lanes += llvm::product_of(shape);
    if (auto tensor = dyn_cast<RankedTensorType>(value.getType()))
      layouts.insert(tensor.getEncoding());
  });
  layouts.erase(Attribute());
  size.detail += layouts.size();

  for (const CaseArgument &argument : launch.arguments)
    size.bits += bitsOf(argument);
  for (const Buffer &buffer : launch.buffers) {
    size.bytes += buffer.bytes.size();
    size.bits += countOnes(buffer);
  }
  return size;
}

} // namespace tilecheck::reduce
