// Tiles of pointers and their masks.
#pragma once

#include "fuzz/generate/Memory.h"

namespace tilecheck::generate {

/// Any offsets, which may repeat. They broadcast to `type`.
Value readOffsets(TextDraft &draft, const Type &type);
MaskedAccess readAccess(TextDraft &draft, const Value &base, const Type &type);

/// A number from 0 that no other program has, nor another trip of the loops around. None if the
/// block runs only once in the whole launch.
std::optional<Value> slot(TextDraft &draft);
/// Addresses that no other lane, trip or program has.
MaskedAccess ownAccess(TextDraft &draft, const Value &base, const Type &type);
/// The lanes of `type`, numbered in row-major order.
Value laneNumbers(TextDraft &draft, const Type &type);

/// Turns off the last lanes along one axis, and more of them in later trips.
Value tailMask(TextDraft &draft, const Type &type);

} // namespace tilecheck::generate
