// Where each op stood in the text, and what its values were called, kept through rewrites.
#pragma once

#include "ir/text/EditedText.h"

#include "mlir/IR/Operation.h"

#include <deque>

namespace mlir {
class AsmParserState;
} // namespace mlir

namespace tilecheck {

class Origins {
public:
  struct Origin {
    size_t offset = 0;
    /// Of an op's first result, or of an argument, without the `%`.
    llvm::StringRef name;
  };

  /// Takes the origins that the parser saw in `text`, which must outlast this object.
  void record(mlir::Operation *root, const mlir::AsmParserState &parsed, const EditedText &text);

  /// From `attach` to `detach` origins travel in the locations, so that ops may be replaced: a new
  /// op has the origin of the op whose location it was given.
  void attach(mlir::Operation *root);
  void detach(mlir::Operation *root);

  /// Null unless origins are attached.
  static const Origin *in(mlir::Location location);

  /// An op that the text leaves out, such as a loop's yield, stands where its parent does.
  size_t offsetOf(mlir::Operation *op) const;
  llvm::StringRef nameOf(mlir::Value value) const;

private:
  std::deque<Origin> origins;
  /// The keys are ops and block arguments.
  llvm::DenseMap<const void *, const Origin *> index;
};

} // namespace tilecheck
