#include "ir/dialect/GpuSyntax.h"

#include "ir/dialect/GpuTypes.h"

#include "mlir/IR/Builders.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace tilecheck::syntax {
namespace {

template <typename Unnamed>
ParseResult parseTypeOr(OpAsmParser &parser, Type &type) {
  if (*parser.getCurrentLocation().getPointer() != '<')
    return parser.parseType(type);
  type = Unnamed::parse(parser);
  return success(static_cast<bool>(type));
}

} // namespace

ParseResult parseBuffer(OpAsmParser &parser, Type &type) {
  return parseTypeOr<ttg::MemDescType>(parser, type);
}

void printBuffer(OpAsmPrinter &printer, Operation *, Type type) { printer << type; }

ParseResult parseHandle(OpAsmParser &parser, Type &type) {
  return parseTypeOr<tt::PointerType>(parser, type);
}

void printHandle(OpAsmPrinter &printer, Operation *, Type type) { printer << type; }

ParseResult parseChoice(OpAsmParser &parser, IntegerAttr &index, StringRef keywords,
                        unsigned bits) {
  int64_t position = 0;
  for (StringRef keyword : llvm::split(keywords, ' ')) {
    if (succeeded(parser.parseOptionalKeyword(keyword))) {
      index = IntegerAttr::get(parser.getBuilder().getIntegerType(bits), position);
      return success();
    }
    ++position;
  }
  return parser.emitError(parser.getCurrentLocation(), "expected one of: ") << keywords;
}

void printChoice(OpAsmPrinter &printer, Operation *, IntegerAttr index, StringRef keywords,
                 unsigned) {
  SmallVector<StringRef> choices(llvm::split(keywords, ' '));
  uint64_t position = index.getValue().getZExtValue();
  if (position < choices.size())
    printer << choices[position];
  else
    printer << position;
}

ParseResult parseFlags(AsmParser &parser, IntegerAttr &result, ArrayRef<Flag> flags) {
  uint32_t bits = 0;
  do {
    SMLoc start = parser.getCurrentLocation();
    StringRef keyword;
    if (parser.parseKeyword(&keyword))
      return failure();
    const Flag *flag = std::ranges::find(flags, keyword, &Flag::keyword);
    if (flag == flags.end()) {
      InFlightDiagnostic error = parser.emitError(start, "unknown flag '");
      error << keyword << "'; expected one of:";
      for (const Flag &known : flags)
        error << " " << known.keyword;
      return error;
    }
    bits |= flag->bits;
  } while (succeeded(parser.parseOptionalVerticalBar()));
  result = parser.getBuilder().getI32IntegerAttr(static_cast<int32_t>(bits));
  return success();
}

void printFlags(AsmPrinter &printer, IntegerAttr value, ArrayRef<Flag> flags) {
  auto bits = static_cast<uint32_t>(value.getInt());
  llvm::ListSeparator bar("|");
  for (const Flag &flag : flags) {
    if ((bits & flag.bits) != flag.bits)
      continue;
    printer << StringRef(bar) << flag.keyword;
    bits &= ~flag.bits;
    if (bits == 0)
      break;
  }
}

ParseResult parsePartitions(OpAsmParser &parser, OperationState &state, StringRef warpsName) {
  SmallVector<int32_t> warps;
  while (succeeded(parser.parseOptionalKeyword("partition" + std::to_string(warps.size())))) {
    SmallVector<OpAsmParser::Argument> arguments;
    if (parser.parseArgumentList(arguments, AsmParser::Delimiter::OptionalParen,
                                 /*allowType=*/true) ||
        parser.parseKeyword("num_warps") || parser.parseLParen() ||
        parser.parseInteger(warps.emplace_back()) || parser.parseRParen() ||
        parser.parseRegion(*state.addRegion(), arguments))
      return failure();
  }
  state.attributes.set(warpsName, parser.getBuilder().getDenseI32ArrayAttr(warps));
  return success();
}

void printPartitions(OpAsmPrinter &printer, MutableArrayRef<Region> partitions,
                     ArrayRef<int32_t> warps, bool listsArguments) {
  for (auto [index, partition] : llvm::enumerate(partitions)) {
    printer.printNewline();
    printer << "partition" << index;
    if (listsArguments) {
      printer << '(';
      llvm::interleaveComma(partition.getArguments(), printer,
                            [&](BlockArgument argument) { printer.printRegionArgument(argument); });
      printer << ')';
    }
    printer << " num_warps(" << warps[index] << ") ";
    printer.printRegion(partition, /*printEntryBlockArgs=*/false);
  }
}

LogicalResult verifyYields(Region &region, StringRef exit) {
  Operation *parent = region.getParentOp();
  for (Block &block : region) {
    Operation &last = block.back();
    if (last.getName().getStringRef() == exit && last.getOperandTypes() != parent->getResultTypes())
      return last.emitOpError("must have the types of the results of ") << parent->getName();
  }
  return success();
}

} // namespace tilecheck::syntax
