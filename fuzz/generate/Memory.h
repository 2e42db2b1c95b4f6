// Buffers, and loads and stores through pointers.
#pragma once

#include "fuzz/generate/Ops.h"

namespace tilecheck::generate {

struct MaskedAccess {
  Value pointer;
  std::optional<Value> mask;
};

enum class Alignment : uint8_t { Any, Required };

/// A pointer parameter to a buffer of its own.
Value newBuffer(TextDraft &draft, Scalar type, Facts contents,
                Alignment alignment = Alignment::Any);
/// A buffer with random contents, to be written.
Value outputBuffer(TextDraft &draft, Scalar type, Alignment alignment = Alignment::Any);
/// A pointer parameter to a buffer that nothing writes, and whose elements need at most `bits`.
Value inputBuffer(TextDraft &draft, Scalar type, int bits, Alignment alignment = Alignment::Any);
/// Another parameter with the same address.
Value aliasOf(TextDraft &draft, const Value &base);
Facts contentsOf(const TextDraft &draft, const Value &pointer);

/// `other` is what masked lanes give; without it they give a constant.
Value load(TextDraft &draft, const MaskedAccess &access, std::optional<Value> other = {});
void store(TextDraft &draft, const MaskedAccess &access, const Value &value);

/// Loads from an input in any way that the program's features allow.
Value loadFresh(TextDraft &draft, const Type &type, int bits);
Value loadFrom(TextDraft &draft, const Value &base, const Type &type);
/// Stores to a buffer of its own.
void storeFresh(TextDraft &draft, const Value &value);

} // namespace tilecheck::generate
