// A layout of either dialect, as a kind and fields that can be read and changed.
#pragma once

#include "ir/dialect/GpuTypes.h"

#include "mlir/IR/Builders.h"

namespace tilecheck::ttg {

class Layout {
public:
  using Integers = llvm::SmallVector<int64_t>;

  Layout(mlir::MLIRContext *context, llvm::StringRef kind, mlir::NamedAttrList fields = {})
      : kind(kind), fields(std::move(fields)), build(context) {}

  /// Nothing if `attribute` is null or no layout.
  static std::optional<Layout> of(mlir::Attribute attribute);
  mlir::Attribute attribute();

  bool isForSharedMemory() const { return kind.contains("shared"); }
  bool isForTensorMemory() const { return kind.starts_with("tensor_memory"); }

  // Layouts are not verified, so a field may be missing or of another sort. Both give nothing.
  std::optional<int64_t> integer(llvm::StringRef name) const;
  Integers integers(llvm::StringRef name) const;
  llvm::SmallVector<Integers> rows(llvm::StringRef name) const;
  bool flag(llvm::StringRef name) const;
  bool has(llvm::StringRef name) const { return static_cast<bool>(fields.get(name)); }

  void setInteger(llvm::StringRef name, int64_t value);
  void setIntegers(llvm::StringRef name, llvm::ArrayRef<int64_t> values);
  void setRows(llvm::StringRef name, llvm::ArrayRef<Integers> rows);
  void setFlag(llvm::StringRef name, bool value);
  void erase(std::initializer_list<llvm::StringRef> names);

  llvm::StringRef kind;
  mlir::NamedAttrList fields;

private:
  mlir::Builder build;
};

/// Gives a layout that was just read the kind and fields that the newest release has for it, and
/// drops fields with their default values, so that two spellings of a layout are one attribute.
void upgradeLayout(Layout &layout);

/// The part of that upgrade which depends on the elements of the buffer that has the layout.
mlir::Attribute upgradeLayoutFor(mlir::Attribute layout, mlir::Type element);

/// What follows the dialect's name. The parser gives nothing for text in no layout's shape.
mlir::OptionalParseResult parseLayout(mlir::AsmParser &parser, llvm::StringRef kind,
                                      mlir::Attribute &result);
void printLayout(mlir::AsmPrinter &printer, Layout layout);

/// The name of the alias that Triton prints an attribute through; empty if there is none.
llvm::StringRef aliasOf(mlir::Attribute attribute);

} // namespace tilecheck::ttg
