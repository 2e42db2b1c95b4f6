// What the rewrites that replace a value share.
#pragma once

#include "fuzz/reduce/rewrites/Rewrites.h"
#include "ir/dialect/Rewriting.h"

namespace tilecheck::reduce {

/// Gives what is to take the place of a value of the snapshot, or null. The number counts the
/// alternatives.
using Replacement = std::function<mlir::Value(Draft &, mlir::Value, unsigned)>;

/// Edits for each value that is used: the results of ops, and the arguments of their regions.
void addReplacements(const Snapshot &base, Edits &edits, unsigned alternatives,
                     const Replacement &replacement);

/// Builds at the first place where the copy of `value` exists, or just before its op.
Rewriting buildAt(Draft &draft, mlir::Value value);
/// Builds right after `value`, a value of the copy, is made.
Rewriting buildAfter(mlir::Value value);

/// What `value` is computed from and could be replaced by, in the order of the text.
std::vector<mlir::Value> ancestorsOf(const Snapshot &base, mlir::Value value);

/// Whether `value` is made in the body of a reduce, scan or map.
bool isInBody(mlir::Value value);

/// Whether `type` is a number, a pointer or a tensor of them.
bool isPlain(mlir::Type type);

/// `value` cast, splat or reshaped to `type`. Null if `canConvert` is false.
mlir::Value convert(Rewriting &build, mlir::Value value, mlir::Type type);
bool canConvert(mlir::Type from, mlir::Type to);

/// Pointers to consecutive elements from `base`, in the shape of `like`. Null where its layout has
/// no such range.
mlir::Value consecutivePointers(Rewriting &build, mlir::Value base, mlir::Type like);
/// 0, 1, ... as i32 in the shape of `like`, or null.
mlir::Value laneNumbers(Rewriting &build, mlir::Type like);

/// 0 or 1, as integers or floats of any width.
mlir::Value smallNumber(Rewriting &build, mlir::Type type, unsigned number);

mlir::Type pointerTo(mlir::Type type);

/// Whether the programs along x store to the same elements, or each to its own part.
enum class Part : uint8_t { Shared, PerProgram };

/// Stores `value`, a value of the copy, to a new buffer of zeros right after it is made. False if
/// it has no type that memory holds.
bool storeToNewBuffer(Draft &draft, mlir::Value value, Part part);

} // namespace tilecheck::reduce
