// What the rewrites between releases have in common.
#pragma once

#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace tilecheck {

/// Builds before an op, and gives what it builds that op's location.
class Rewriting : public mlir::ImplicitLocOpBuilder {
public:
  explicit Rewriting(mlir::Operation *op) : ImplicitLocOpBuilder(op->getLoc(), op), op(op) {}

  /// An op by name, for those whose class is not worth including or does not exist.
  mlir::Operation *make(llvm::StringRef name, mlir::ValueRange operands, mlir::TypeRange results,
                        llvm::ArrayRef<mlir::NamedAttribute> attributes = {});
  mlir::Value makeValue(llvm::StringRef name, mlir::ValueRange operands, mlir::Type result,
                        llvm::ArrayRef<mlir::NamedAttribute> attributes = {});

  /// The attribute for an enum of the `tt` dialect.
  template <typename Enum>
  mlir::Attribute keyword(Enum value) {
    return getI32IntegerAttr(static_cast<int32_t>(value));
  }

  /// A number, or a tensor that is filled with it.
  mlir::Value zero(mlir::Type type);
  mlir::Value integer(mlir::Type type, int64_t value);
  mlir::Value constant(mlir::Type type, mlir::TypedAttr lane);
  /// `scalar` in the shape and layout of `like`.
  mlir::Value splat(mlir::Value scalar, mlir::Type like);
  /// A tensor of rank 1, laid along `axis` of a tensor of `shape`.
  mlir::Value spread(mlir::Value line, llvm::ArrayRef<int64_t> shape, size_t axis);
  /// 0, 1, ..., `count` - 1.
  mlir::Value range(int64_t count);
  /// Two tensors of one type, side by side in a new dimension `axis`.
  mlir::Value stack(mlir::Value first, mlir::Value second, size_t axis);
  /// `mask` and `other` may be null.
  mlir::Value load(mlir::Value pointers, mlir::Value mask, mlir::Value other);
  /// `combine` builds the body from the two sides' elements, and gives what it returns.
  using Combiner =
      llvm::function_ref<llvm::SmallVector<mlir::Value>(mlir::ValueRange, mlir::ValueRange)>;
  mlir::Operation *reduce(mlir::ValueRange tiles, mlir::TypeRange results, size_t axis,
                          Combiner combine);

  /// These two erase the op, unless it would replace itself.
  void replace(mlir::ValueRange values);
  /// With one of another name that has its operands, results and attributes.
  mlir::Operation *rename(llvm::StringRef name);

private:
  mlir::Operation *op;
};

mlir::Value expandDims(Rewriting &build, mlir::Value tile, size_t axis);
/// Combines the lanes along `axis` with the op named `combiner`.
mlir::Value reduceWith(Rewriting &build, mlir::Value tile, size_t axis, llvm::StringRef combiner);

inline llvm::StringRef nameOf(mlir::Operation *op) { return op->getName().getStringRef(); }

/// Sets an attribute, unless the op has it.
inline void setDefault(mlir::Operation *op, llvm::StringRef name, mlir::Attribute value) {
  if (!op->getAttr(name))
    op->setAttr(name, value);
}

/// Whether an operand or a result is a tensor with a layout.
bool hasLayouts(mlir::Operation *op);

} // namespace tilecheck
