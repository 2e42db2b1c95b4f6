// The assignments that make no op, such as `y = x`, and so are known only from the source.
#pragma once

#include "interp/debug/Sources.h"

#include "llvm/ADT/STLFunctionalExtras.h"

#include <span>

namespace tilecheck::debug {

struct SilentStatement {
  const Statement *statement;
  /// False if it lies in an `if` that was decided at compile time, one way or the other.
  bool hasRun = true;
};

/// Those between two statements of `file` that made ops one after the other. `before` is null at
/// the start of a block, and `after` at its end.
std::vector<SilentStatement> findSilent(const SourceFile &file, const Statement *before,
                                        const Statement *after,
                                        llvm::function_ref<bool(const Statement &)> madeOps);

/// The statements inside a compound one, with its `elif` and `else`.
std::span<const Statement> bodyOf(const SourceFile &file, const Statement &header);

} // namespace tilecheck::debug
