#include "ir/dialect/ForeignOps.h"

#include "ir/dialect/OpenDialect.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace tilecheck::tt {
namespace {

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

} // namespace tilecheck::tt

#define GET_OP_CLASSES
#include "ir/dialect/ForeignOps.cpp.inc"

void tilecheck::tt::addForeignOps(OpenDialect &dialect) {
  dialect.addOwnOperations<
#define GET_OP_LIST
#include "ir/dialect/ForeignOps.cpp.inc"
      >();
}
