// Pieces of custom syntax that the ops of several dialects have.
#pragma once

#include "mlir/IR/OpImplementation.h"

namespace tilecheck::syntax {

using Operand = mlir::OpAsmParser::UnresolvedOperand;

/// These take a type with or without its name, and print the name. A buffer is a `!ttg.memdesc`,
/// and a handle is a `!tt.ptr` unless it has another name.
mlir::ParseResult parseBuffer(mlir::OpAsmParser &parser, mlir::Type &type);
void printBuffer(mlir::OpAsmPrinter &printer, mlir::Operation *op, mlir::Type type);
mlir::ParseResult parseHandle(mlir::OpAsmParser &parser, mlir::Type &type);
void printHandle(mlir::OpAsmPrinter &printer, mlir::Operation *op, mlir::Type type);

/// One of `keywords`, which spaces separate, as its index in an integer of `bits` bits.
mlir::ParseResult parseChoice(mlir::OpAsmParser &parser, mlir::IntegerAttr &index,
                              llvm::StringRef keywords, unsigned bits = 32);
void printChoice(mlir::OpAsmPrinter &printer, mlir::Operation *op, mlir::IntegerAttr index,
                 llvm::StringRef keywords, unsigned bits = 32);

struct Flag {
  llvm::StringLiteral keyword;
  uint32_t bits;
};

/// Keywords with vertical bars between them, as an i32. The last of `flags` is that for no bits.
mlir::ParseResult parseFlags(mlir::AsmParser &parser, mlir::IntegerAttr &result,
                             llvm::ArrayRef<Flag> flags);
void printFlags(mlir::AsmPrinter &printer, mlir::IntegerAttr value, llvm::ArrayRef<Flag> flags);

/// `partition0 ... num_warps(4) {...} partition1 ...`, as further regions of `state`.
mlir::ParseResult parsePartitions(mlir::OpAsmParser &parser, mlir::OperationState &state,
                                  llvm::StringRef warpsName);
void printPartitions(mlir::OpAsmPrinter &printer, llvm::MutableArrayRef<mlir::Region> partitions,
                     llvm::ArrayRef<int32_t> warps, bool listsArguments);

/// Checks that each op called `exit` that ends a block of `region` hands on the results of the
/// region's op.
mlir::LogicalResult verifyYields(mlir::Region &region, llvm::StringRef exit);

} // namespace tilecheck::syntax
