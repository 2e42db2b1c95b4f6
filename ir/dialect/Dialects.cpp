#include "ir/dialect/Dialects.h"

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

} // namespace

OpenDialect::OpenDialect(StringRef name, MLIRContext *context, TypeID id)
    : Dialect(name, context, id) {
  allowUnknownOperations();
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
  Attribute attribute;
  StringRef mnemonic;
  if (attributeSyntax.first &&
      attributeSyntax.first(parser, &mnemonic, type, attribute).has_value())
    return attribute;
  return OpaqueAttr::get(StringAttr::get(getContext(), getNamespace()), parser.getFullSymbolSpec(),
                         type ? type : NoneType::get(getContext()));
}

void OpenDialect::printAttribute(Attribute attribute, DialectAsmPrinter &printer) const {
  (void)attributeSyntax.second(attribute, printer);
}

void loadDialects(MLIRContext &context) {
  context.allowUnregisteredDialects();
  context.loadDialect<arith::ArithDialect, cf::ControlFlowDialect, math::MathDialect,
                      scf::SCFDialect, ub::UBDialect>();
  constexpr std::array<StringLiteral, 4> names{"tt", "ttg", "gpu", "llvm"};
  static const std::array<SelfOwningTypeID, names.size()> ids;
  for (size_t i = 0; i < names.size(); ++i) {
    context.getOrLoadDialect(names[i], ids[i], [&] {
      auto dialect = std::make_unique<OpenDialect>(names[i], &context, ids[i]);
      for (auto add : {addTritonOps, addForeignOps})
        add(*dialect);
      return dialect;
    });
  }
}

Release printedRelease(MLIRContext *context) { return tritonDialect(context).release; }

void setPrintedRelease(MLIRContext *context, Release release) {
  tritonDialect(context).release = release;
}

} // namespace tilecheck::tt
