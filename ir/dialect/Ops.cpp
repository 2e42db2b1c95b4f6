// The dialects, and the syntax that ODS cannot state.
#include "ir/dialect/Ops.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/FunctionImplementation.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace tilecheck::tt {
namespace {

template <typename Property>
bool allValuesShare(Operation *op, Property property) {
  SmallVector<Type> types(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  return llvm::all_equal(llvm::map_range(types, property));
}

bool hasOneShape(Operation *op) { return allValuesShare(op, shapeOf); }
bool hasOneElementType(Operation *op) { return allValuesShare(op, elementOf); }

struct Space {
  StringLiteral keyword;
  uint32_t bits;
};

constexpr uint32_t globalRead = 2;
constexpr uint32_t globalWrite = 4;
constexpr std::array<Space, 7> spaces{{{"all", 31},
                                       {"local", 1},
                                       {"global_read", globalRead},
                                       {"global_write", globalWrite},
                                       {"tensor_read", 8},
                                       {"tensor_write", 16},
                                       {"none", 0}}};

ParseResult parseSpaces(OpAsmParser &parser, IntegerAttr &result) {
  uint32_t bits = 0;
  do {
    SMLoc start = parser.getCurrentLocation();
    StringRef keyword;
    if (parser.parseKeyword(&keyword))
      return failure();
    const auto *space = std::ranges::find(spaces, keyword, &Space::keyword);
    if (space == spaces.end())
      return parser.emitError(start, "unknown memory space '") << keyword << "'";
    bits |= space->bits;
  } while (succeeded(parser.parseOptionalVerticalBar()));
  result = parser.getBuilder().getI32IntegerAttr(static_cast<int32_t>(bits));
  return success();
}

void printSpaces(OpAsmPrinter &printer, Operation *, IntegerAttr attribute) {
  auto bits = static_cast<uint32_t>(attribute.getInt());
  llvm::ListSeparator bar("|");
  for (const Space &space : spaces) {
    if ((bits & space.bits) != space.bits)
      continue;
    printer << StringRef(bar) << space.keyword;
    bits &= ~space.bits;
    if (bits == 0)
      break;
  }
}

} // namespace

bool SpaceBarrierOp::ordersGlobalMemory() {
  return (getAddrSpace() & (globalRead | globalWrite)) != 0;
}

ParseResult FuncOp::parse(OpAsmParser &parser, OperationState &result) {
  auto makeType = [](Builder &builder, ArrayRef<Type> inputs, ArrayRef<Type> outputs,
                     function_interface_impl::VariadicFlag,
                     std::string &) { return builder.getFunctionType(inputs, outputs); };
  return function_interface_impl::parseFunctionOp(
      parser, result, /*allowVariadic=*/false, getFunctionTypeAttrName(result.name), makeType,
      getArgAttrsAttrName(result.name), getResAttrsAttrName(result.name));
}

void FuncOp::print(OpAsmPrinter &p) {
  function_interface_impl::printFunctionOp(p, *this, /*isVariadic=*/false,
                                           getFunctionTypeAttrName(), getArgAttrsAttrName(),
                                           getResAttrsAttrName());
}

} // namespace tilecheck::tt

#include "ir/dialect/Enums.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "ir/dialect/Types.cpp.inc"

#define GET_OP_CLASSES
#include "ir/dialect/Ops.cpp.inc"

namespace tilecheck::tt {
namespace {

/// A dialect that keeps the ops, types and attributes that it does not know as opaque ones.
class OpenDialect : public Dialect {
public:
  OpenDialect(StringRef name, MLIRContext *context, TypeID id) : Dialect(name, context, id) {
    allowUnknownOperations();
  }

  /// Adds those of `Ops` whose names start with this dialect's.
  template <typename... Ops>
  void addOwnOperations() {
    ((Ops::getOperationName().split('.').first == getNamespace() ? addOperations<Ops>() : void()),
     ...);
  }

  void addOwnTypes() { addTypes<PointerType, DescriptorType>(); }

  Type parseType(DialectAsmParser &parser) const override {
    Type type;
    StringRef mnemonic;
    if (getNamespace() == "tt" && generatedTypeParser(parser, &mnemonic, type).has_value())
      return type;
    return OpaqueType::get(StringAttr::get(getContext(), getNamespace()),
                           parser.getFullSymbolSpec());
  }

  void printType(Type type, DialectAsmPrinter &printer) const override {
    (void)generatedTypePrinter(type, printer);
  }

  Attribute parseAttribute(DialectAsmParser &parser, Type type) const override {
    return OpaqueAttr::get(StringAttr::get(getContext(), getNamespace()),
                           parser.getFullSymbolSpec(), type ? type : NoneType::get(getContext()));
  }
};

} // namespace

void loadDialects(MLIRContext &context) {
  context.allowUnregisteredDialects();
  context.loadDialect<arith::ArithDialect, cf::ControlFlowDialect, math::MathDialect,
                      scf::SCFDialect, ub::UBDialect>();
  static const std::array<SelfOwningTypeID, 4> ids;
  constexpr std::array<StringLiteral, 4> names{"tt", "ttg", "gpu", "llvm"};
  for (size_t i = 0; i < names.size(); ++i) {
    context.getOrLoadDialect(names[i], ids[i], [&] {
      auto dialect = std::make_unique<OpenDialect>(names[i], &context, ids[i]);
      if (names[i] == "tt")
        dialect->addOwnTypes();
      dialect->addOwnOperations<
#define GET_OP_LIST
#include "ir/dialect/Ops.cpp.inc"
          >();
      return dialect;
    });
  }
}

} // namespace tilecheck::tt
