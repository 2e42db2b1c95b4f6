// What a rule works with: the kernel as it stands, the places that may change, and dice.
#pragma once

#include "fuzz/generate/Random.h"
#include "fuzz/reduce/rewrites/Values.h"
#include "support/Target.h"

namespace tilecheck::mutate {

/// It describes the IR as it was when it was made, so it serves until a rule has succeeded.
class Edit {
public:
  Edit(reduce::Draft &draft, generate::Random &random);

  /// Null if there is none. Only ops that an effect depends on are drawn, and none that a combiner
  /// runs. Those that addresses, masks and trip counts depend on are drawn less often.
  mlir::Operation *pickOp(llvm::function_ref<bool(mlir::Operation *)> suits);
  /// A result of such an op. Those of dots, reductions and loops are drawn more often.
  mlir::Value pickValue(llvm::function_ref<bool(mlir::Value)> suits);
  /// A value of `type` other than `except` that `user` could use, or null.
  mlir::Value pickVisible(mlir::Operation *user, mlir::Type type, mlir::Value except = {});

  /// Builds on `value`, and gives the result to its uses: all, or now and then one. `make` must
  /// keep the type.
  void refine(mlir::Value value, llvm::function_ref<mlir::Value(Rewriting &)> make);

  /// An i32 that the compiler cannot know, for use at `build`: `value` in the kernel itself, where
  /// it becomes an argument, and 1 in other functions.
  mlir::Value opaque(Rewriting &build, int64_t value);

  Target target() const { return targetNamed(draft.launch().target).value(); }

  reduce::Draft &draft;
  generate::Random &random;

private:
  unsigned weightOf(mlir::Operation *op) const;

  std::vector<mlir::Operation *> ops;
  llvm::DenseSet<mlir::Operation *> steering;
};

/// Whether `type` holds integers wider than i1, or floats wider than fp8.
bool isArithmetic(mlir::Type type);
/// f32 or f64, the only floats that the frontend divides or gives to math functions.
bool isWideFloat(mlir::Type type);
bool holdsFloats(mlir::Type type);

/// `type` filled with `value`.
mlir::Value number(Rewriting &build, mlir::Type type, double value);
/// An op whose result has the type of its first operand.
mlir::Value apply(Rewriting &build, llvm::StringRef name, mlir::ValueRange operands);
mlir::Value isLess(Rewriting &build, mlir::Value left, mlir::Value right);
mlir::Value transpose(Rewriting &build, mlir::Value tile, llvm::ArrayRef<int32_t> order);
/// Gives a reduce or scan of one operand that body, in place of any that it has.
void setCombiner(mlir::Operation *op, llvm::StringRef combiner);
/// An op that is associative and commutative on `type`, and that the frontend emits for it.
llvm::StringRef pickCombiner(generate::Random &random, mlir::Type type);

} // namespace tilecheck::mutate
