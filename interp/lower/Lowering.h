// The state of lowering one kernel, and the table that says how each op is lowered.
#pragma once

#include "interp/lower/BodyTiles.h"
#include "interp/lower/Sites.h"
#include "ir/module/Module.h"
#include "ir/text/Release.h"

#include <functional>

namespace tilecheck::lower {

class Lowering;
class Outliner;

class Rules {
public:
  using Rule = std::function<Status(Lowering &, mlir::Operation *)>;

  template <typename Op>
  void add(Status (*rule)(Lowering &, Op)) {
    byName[Op::getOperationName()] = [rule](Lowering &lowering, mlir::Operation *op) {
      return rule(lowering, mlir::cast<Op>(op));
    };
  }

  /// `Ops` become one instruction, with their own operands and results.
  template <typename... Ops>
  void addDirect(Opcode opcode) {
    (addDirect(Ops::getOperationName(), opcode), ...);
  }

  /// For the ops of `dialect` that have no rule of their own.
  void addFallback(llvm::StringRef dialect, Rule rule) { byName[dialect] = std::move(rule); }

  /// Null if there is none.
  const Rule *find(mlir::Operation *op) const;

private:
  void addDirect(llvm::StringRef name, Opcode opcode);

  llvm::StringMap<Rule> byName;
};

void addElementwiseRules(Rules &rules);
void addTileRules(Rules &rules);
void addMemoryRules(Rules &rules);
void addDescriptorRules(Rules &rules);
void addAmdRules(Rules &rules);
void addUpcastRules(Rules &rules);
void addControlRules(Rules &rules);
void addBufferRules(Rules &rules);
void addViewRules(Rules &rules);
void addIndexedRules(Rules &rules);
void addLaunchControlRules(Rules &rules);
void addPackedRules(Rules &rules);
void addThreadRules(Rules &rules);
void addCopyRules(Rules &rules);
void addBarrierRules(Rules &rules);
void addTmaRules(Rules &rules);
void addProductRules(Rules &rules);
void addPartitionRules(Rules &rules);
void addChannelRules(Rules &rules);

/// The lane type of a number or a tensor of numbers, and I64 for pointers. None if the interpreter
/// has no such type.
std::optional<Scalar> findScalar(mlir::Type type);

// These take only types that `Lowering::checkType` has passed.
Scalar scalarOf(mlir::Type type);
TileType tileTypeOf(mlir::Type type);
/// The elements that pointers, a block pointer or a descriptor lead to.
Scalar pointeeOf(mlir::Type type);

/// Rules may rely on this: the op has passed its verifier, and all its types `checkType`.
class Lowering : public Builder {
public:
  explicit Lowering(const Module &module);

  const Module &module;
  /// The Triton that wrote the module, if that is known.
  std::optional<Release> writer;
  /// Whether a wait for TMA stores is for their writes, unless it says otherwise.
  bool waitsForTmaWrites = false;
  /// The sites of the calls that are being inlined, outermost first.
  std::vector<uint32_t> calls;
  /// Whether this is the body of a reduce, scan or map, where every value is a scalar.
  bool isInBody = false;
  /// Whether this is a partition of a program, the default one included.
  bool isInPartition = false;
  /// The threads of that partition, or of the program.
  unsigned threads = 1;
  /// Whether a descriptor may stand for a tensor map in memory.
  bool hasTensorMaps = false;
  /// Whether a buffer may be laid over the bytes of another.
  bool reinterprets = false;
  /// Whether the dots of tensor memory take the blocks of a cluster in pairs.
  bool pairsBlocks = false;
  /// Null unless an outline is wanted.
  Outliner *outliner = nullptr;

  /// Lowers all of `block` but its terminator.
  Status lowerBlock(mlir::Block &block);
  /// Lowers a region in place, and gives the registers of what it returns.
  Result<Registers> lowerRegion(mlir::Region &region, RegisterList arguments,
                                mlir::TypeRange resultTypes);

  /// Makes `op` the site of the instructions to come.
  void enter(mlir::Operation *op);
  Status checkType(mlir::Operation *op, mlir::Type type) const;
  Failure unsupported(mlir::Operation *op, std::string_view what) const;
  /// An error unless `holds`. `what` follows the op's name, as in "needs a matrix".
  Status expect(bool holds, mlir::Operation *op, std::string_view what) const;

  bool isBound(mlir::Value value) const { return bound.contains(value); }
  /// The register of a number, a pointer or a tensor.
  Register operator[](mlir::Value value) const { return bound.at(value).front(); }
  /// The registers of any values, in a row: a block pointer or a descriptor has several.
  Registers partsOf(mlir::ValueRange values) const;
  Registers newRegisters(mlir::TypeRange types);
  /// From now on, `values` are in `parts`.
  void bind(mlir::ValueRange values, RegisterList parts);
  /// Gives `values` new registers.
  Registers define(mlir::ValueRange values);

  /// Lowers `op` to one instruction, with its own operands and results.
  Status direct(mlir::Operation *op, Opcode opcode, Attribute attribute = {});

private:
  Status lowerOp(mlir::Operation *op);
  Status lowerTileInBody(const Rules::Rule &rule, mlir::Operation *op);
  Status checkFitsBody(mlir::Operation *op) const;
  void lowerHints(mlir::Operation *op);

  Rules rules;
  BodyTiles bodyTiles;
  /// No function is inlined into itself, so a later call can overwrite what an earlier one bound.
  llvm::DenseMap<mlir::Value, Registers> bound;
  llvm::DenseMap<mlir::Location, Origin> origins;
};

/// What the hint `name` among `attributes` says of each of `count` dimensions. Empty if there is no
/// such hint, or if a pass has left it on a value of another rank.
std::vector<int64_t> readHint(mlir::DictionaryAttr attributes, llvm::StringRef name, size_t count);

} // namespace tilecheck::lower
