// The one class behind all of our dialects, and the functions that fill them.
#pragma once

#include "ir/text/Release.h"

#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"

namespace tilecheck::tt {

/// A dialect that keeps the ops, types and attributes that it does not know as opaque ones.
class OpenDialect : public mlir::Dialect {
public:
  /// A parser returns nothing for a mnemonic that it does not know.
  using TypeParser = mlir::OptionalParseResult (*)(mlir::AsmParser &, llvm::StringRef *mnemonic,
                                                   mlir::Type &);
  using TypePrinter = mlir::LogicalResult (*)(mlir::Type, mlir::AsmPrinter &);

  OpenDialect(llvm::StringRef name, mlir::MLIRContext *context, mlir::TypeID id);

  /// These three add those of their arguments whose names start with this dialect's.
  template <typename... Ops>
  void addOwnOperations() {
    ((owns(Ops::getOperationName()) ? addOperations<Ops>() : void()), ...);
  }

  template <typename... Types>
  void addOwnTypes(TypeParser parser, TypePrinter printer) {
    ((owns(Types::name) ? addTypes<Types>() : void()), ...);
    if ((owns(Types::name) || ...))
      typeSyntax = {parser, printer};
  }

  template <typename... Attributes>
  void addOwnAttributes() {
    ((owns(Attributes::name) ? addAttributes<Attributes>() : void()), ...);
  }

  mlir::Type parseType(mlir::DialectAsmParser &parser) const override;
  void printType(mlir::Type type, mlir::DialectAsmPrinter &printer) const override;
  mlir::Attribute parseAttribute(mlir::DialectAsmParser &parser, mlir::Type type) const override;
  void printAttribute(mlir::Attribute attribute, mlir::DialectAsmPrinter &printer) const override;

  /// Only that of `tt` counts: see `printedRelease`.
  Release release = pinnedRelease;

private:
  bool owns(llvm::StringRef name) const { return name.split('.').first == getNamespace(); }

  std::pair<TypeParser, TypePrinter> typeSyntax;
};

// Each stands in the file with the generated code of what it adds.
void addTritonOps(OpenDialect &dialect);
void addForeignOps(OpenDialect &dialect);
void addGpuOps(OpenDialect &dialect);
void addNvidiaOps(OpenDialect &dialect);
void addChannelOps(OpenDialect &dialect);
void addAmdOps(OpenDialect &dialect);

/// The mask of a `rocdl.sched.barrier`: a number up to Triton 3.8, keywords after that.
mlir::ParseResult parseInstructionKinds(mlir::AsmParser &parser, mlir::IntegerAttr &mask);

} // namespace tilecheck::tt
