// Loads and stores through descriptors and block pointers: windows on a tensor in memory.
#pragma once

#include "fuzz/generate/Memory.h"

namespace tilecheck::generate {

bool fitsDescriptor(const Type &type);

/// A descriptor of a row-major tensor at `base`, which must be aligned. A row of `extent` must be
/// a multiple of 16 bytes.
Value makeDescriptor(TextDraft &draft, const Value &base, const Shape &extent, const Shape &block);
Value loadByDescriptor(TextDraft &draft, const Value &base, const Type &type);
/// To a buffer of its own. `update` is the kind of a `tt.descriptor_reduce`, or empty to store.
void writeByDescriptor(TextDraft &draft, const Value &value, const std::string &update = {});

Value loadByBlockPointer(TextDraft &draft, const Value &base, const Type &type);
void storeByBlockPointer(TextDraft &draft, const Value &value);

} // namespace tilecheck::generate
