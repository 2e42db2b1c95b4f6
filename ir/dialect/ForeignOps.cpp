#include "ir/dialect/ForeignOps.h"

#include "ir/dialect/GpuSyntax.h"
#include "ir/dialect/OpenDialect.h"

using namespace mlir;

namespace tilecheck::tt {
namespace {

constexpr uint32_t globalRead = 2;
constexpr uint32_t globalWrite = 4;
constexpr std::array<syntax::Flag, 7> spaces{{{"all", 31},
                                              {"local", 1},
                                              {"global_read", globalRead},
                                              {"global_write", globalWrite},
                                              {"tensor_read", 8},
                                              {"tensor_write", 16},
                                              {"none", 0}}};

ParseResult parseSpaces(OpAsmParser &parser, IntegerAttr &result) {
  return syntax::parseFlags(parser, result, spaces);
}

void printSpaces(OpAsmPrinter &printer, Operation *, IntegerAttr value) {
  syntax::printFlags(printer, value, spaces);
}

} // namespace

bool SpaceBarrierOp::ordersGlobalMemory() {
  return (getAddrSpace() & (globalRead | globalWrite)) != 0;
}

} // namespace tilecheck::tt

#define GET_OP_CLASSES
#include "ir/dialect/ForeignOps.cpp.inc"

void tilecheck::tt::addForeignOps(OpenDialect &dialect) {
  dialect.addOwnOperations<
#define GET_OP_LIST
#include "ir/dialect/ForeignOps.cpp.inc"
      >();
}
