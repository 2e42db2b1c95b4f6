// The case that is being reduced, and the copies of it that rewrites change.
#pragma once

#include "fuzz/reduce/Liveness.h"
#include "fuzz/reduce/Reducible.h"
#include "ir/module/Module.h"

#include "mlir/IR/Dominance.h"
#include "mlir/IR/IRMapping.h"

namespace tilecheck::reduce {

class Snapshot {
public:
  static Result<std::shared_ptr<const Snapshot>> of(Case source, Constraints constraints);
  Snapshot(Case source, Constraints constraints, Module module, tt::FuncOp kernel);

  /// Counts from the end, and an op comes before those in it: the order of the largest cuts.
  uint64_t rankOf(mlir::Operation *op) const { return ranks.lookup(op); }
  uint64_t rankOf(mlir::Value value) const;

  Case source;
  const Constraints constraints;
  const Module module;
  const tt::FuncOp kernel;
  /// By rank.
  std::vector<mlir::Operation *> ops;
  /// The ops and values that no effect depends on. They may be what fails, so only an edit that
  /// asks for it removes them.
  Liveness::Set dead;
  mlir::DominanceInfo dominance;
  Size size;

private:
  llvm::DenseMap<mlir::Operation *, uint64_t> ranks;
};

/// The copy is made when it is first needed, since many edits find that they do not apply.
class Draft {
public:
  explicit Draft(const Snapshot &base) : base(base) {}

  /// The copy of something in the snapshot.
  mlir::Value operator[](mlir::Value value) { return copy().mapping.lookup(value); }
  mlir::Operation *operator[](mlir::Operation *op) { return copy().mapping.lookup(op); }
  mlir::ModuleOp module() { return *copy().module; }
  tt::FuncOp kernel() { return mlir::cast<tt::FuncOp>((*this)[tt::FuncOp(base.kernel)]); }
  /// All but its kernel's text. It shares the snapshot's buffers, and so does what `write` gives.
  Case &launch() { return copy().launch; }

  /// A new parameter. Without `given`, it is passed a placeholder.
  mlir::Value addArgument(mlir::Type type, const std::optional<CaseArgument> &given = std::nullopt);
  /// A new parameter that points to `buffer`, which is given a name.
  mlir::Value addBuffer(mlir::Type element, Buffer buffer);
  /// Lets an op or a value of the snapshot's `dead` go.
  void release(const void *dead) { copy().released.insert(dead); }
  /// Takes an op of the copy out of it. The op lives on, so that the edit may still refer to it.
  void discard(mlir::Operation *op);
  /// Whether the text is to be written as TTIR.
  bool dropsLayouts = false;

  /// Removes what the edit has left unused. None unless the result is valid, and smaller.
  std::optional<Case> finish();
  /// The case as it stands.
  Result<Case> write();

  const Snapshot &base;

private:
  struct Copy {
    mlir::IRMapping mapping;
    mlir::Block discarded;
    mlir::OwningOpRef<mlir::ModuleOp> module;
    Case launch;
    Liveness::Set released;
  };

  Copy &copy();
  Liveness::Set pinned();
  void removeArguments(const Liveness &liveness);

  std::unique_ptr<Copy> made;
};

} // namespace tilecheck::reduce
