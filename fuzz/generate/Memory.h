// Buffers, and loads and stores through pointers.
#pragma once

#include "fuzz/generate/Ops.h"

namespace tilecheck::generate {

struct Access {
  Value pointer;
  std::optional<Value> mask;
};

/// A pointer parameter to a buffer of its own.
Value newBuffer(Draft &draft, Scalar type, Facts contents, bool mustBeAligned = false);
/// A buffer with random contents, to be written.
Value outputBuffer(Draft &draft, Scalar type, bool mustBeAligned = false);
/// A pointer parameter to a buffer that nothing writes, and whose elements need at most `bits`.
Value inputBuffer(Draft &draft, Scalar type, int bits, bool mustBeAligned = false);
/// Another parameter with the same address.
Value aliasOf(Draft &draft, const Value &base);
Facts contentsOf(const Draft &draft, const Value &pointer);

/// `other` is what masked lanes give; without it they give a constant.
Value load(Draft &draft, const Access &access, std::optional<Value> other = {});
void store(Draft &draft, const Access &access, const Value &value);

/// Loads from an input in any way that the program's features allow.
Value loadFresh(Draft &draft, const Type &type, int bits);
Value loadFrom(Draft &draft, const Value &base, const Type &type);
/// Stores to a buffer of its own.
void storeFresh(Draft &draft, const Value &value);

} // namespace tilecheck::generate
