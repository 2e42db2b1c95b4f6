#include "ir/dialect/Dialects.h"

#include "ir/dialect/Layout.h"
#include "ir/dialect/OpenDialect.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/IR/DialectImplementation.h"

using namespace mlir;

namespace tilecheck::tt {
namespace {

OpenDialect &tritonDialect(MLIRContext *context) {
  return *static_cast<OpenDialect *>(context->getLoadedDialect("tt"));
}

OptionalParseResult parseOwnAttribute(AsmParser &parser, StringRef dialect, StringRef name,
                                      Attribute &result) {
  bool isForTensorMemory = name.starts_with("tensor_memory");
  if (dialect == "ttg" && name == ttg::SharedMemoryAttr::getMnemonic()) {
    result = ttg::SharedMemoryAttr::get(parser.getContext());
  } else if (dialect == "ttng" && name == ttng::TensorMemoryAttr::getMnemonic()) {
    result = ttng::TensorMemoryAttr::get(parser.getContext());
  } else if (dialect == (isForTensorMemory ? "ttng" : "ttg")) {
    return ttg::parseLayout(parser, name, result);
  } else if (dialect == "rocdl" && name == "sched_group_mask") {
    IntegerAttr mask;
    if (parseInstructionKinds(parser, mask))
      return failure();
    result = mask;
  } else {
    return std::nullopt;
  }
  return success();
}

struct LayoutAliases : OpAsmDialectInterface {
  using OpAsmDialectInterface::getAlias;
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(Attribute attribute, raw_ostream &name) const override {
    StringRef alias = ttg::aliasOf(attribute);
    name << alias;
    return alias.empty() ? AliasResult::NoAlias : AliasResult::FinalAlias;
  }
};

} // namespace

OpenDialect::OpenDialect(StringRef name, MLIRContext *context, TypeID id)
    : Dialect(name, context, id) {
  allowUnknownOperations();
  if (name == "ttg")
    addInterfaces<LayoutAliases>();
}

Type OpenDialect::parseType(DialectAsmParser &parser) const {
  Type type;
  StringRef mnemonic;
  if (typeSyntax.first && typeSyntax.first(parser, &mnemonic, type).has_value())
    return type;
  return OpaqueType::get(StringAttr::get(getContext(), getNamespace()), parser.getFullSymbolSpec());
}

void OpenDialect::printType(Type type, DialectAsmPrinter &printer) const {
  (void)typeSyntax.second(type, printer);
}

Attribute OpenDialect::parseAttribute(DialectAsmParser &parser, Type type) const {
  StringRef name;
  if (succeeded(parser.parseOptionalKeyword(&name))) {
    Attribute attribute;
    if (OptionalParseResult known = parseOwnAttribute(parser, getNamespace(), name, attribute);
        known.has_value())
      return succeeded(*known) ? attribute : nullptr;
  }
  return OpaqueAttr::get(StringAttr::get(getContext(), getNamespace()), parser.getFullSymbolSpec(),
                         type ? type : NoneType::get(getContext()));
}

void OpenDialect::printAttribute(Attribute attribute, DialectAsmPrinter &printer) const {
  if (std::optional<ttg::Layout> layout = ttg::Layout::of(attribute))
    ttg::printLayout(printer, *layout);
  else
    printer << attribute.getAbstractAttribute().getName().split('.').second;
}

void loadDialects(MLIRContext &context) {
  context.allowUnregisteredDialects();
  context.loadDialect<arith::ArithDialect, cf::ControlFlowDialect, math::MathDialect,
                      scf::SCFDialect, ub::UBDialect>();
  constexpr std::array<StringLiteral, 9> names{"tt",   "ttg",   "ttng", "nvws", "gluon",
                                               "amdg", "rocdl", "gpu",  "llvm"};
  static const std::array<SelfOwningTypeID, names.size()> ids;
  for (size_t i = 0; i < names.size(); ++i) {
    context.getOrLoadDialect(names[i], ids[i], [&] {
      auto dialect = std::make_unique<OpenDialect>(names[i], &context, ids[i]);
      for (auto add :
           {addTritonOps, addForeignOps, addGpuOps, addNvidiaOps, addChannelOps, addAmdOps})
        add(*dialect);
      return dialect;
    });
  }
}

Release printedRelease(MLIRContext *context) { return tritonDialect(context).release; }

bool printsBefore(Operation *op, Release release) {
  return printedRelease(op->getContext()) < release;
}

void setPrintedRelease(MLIRContext *context, Release release) {
  tritonDialect(context).release = release;
}

} // namespace tilecheck::tt
