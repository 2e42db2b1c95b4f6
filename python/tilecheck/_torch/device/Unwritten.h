// Follows memory that nothing has written, from `torch.empty` through copies and operators.
#pragma once

#include "Ledger.h"

#include <ATen/core/Tensor.h>

namespace tilecheck::device {

/// Fills a new allocation with garbage, and notes that nothing has written it. Its first `kept`
/// bytes are a copy of an allocation, which had the ledger `old` if that was open.
void leaveUnwritten(const c10::Storage &storage, c10::ScalarType type, size_t kept = 0,
                    const Ledger *old = nullptr);

// These take the device's tensors, or the host's aliases of them.

/// Where the first unwritten bytes among its elements were allocated, or null if there are none.
const char *findUnwritten(const at::Tensor &tensor);
void markWritten(const at::Tensor &tensor);
/// After `to.copy_(from)`.
void copyMarks(const at::Tensor &to, const at::Tensor &from);
/// Marks the elements of `to` as unwritten whose counterparts in `from` are.
void addMarks(const at::Tensor &to, const at::Tensor &from);

enum class Garbage : uint8_t { Low, High, One };
/// A copy of the tensor, with its strides, and other values where nothing has written it. Floats
/// are large and of either sign. A low integer is 0.
at::Tensor withOtherGarbage(const at::Tensor &tensor, Garbage garbage);
/// How many bytes that takes.
size_t extentOf(const at::Tensor &tensor);
/// Marks the elements in which `result` differs from `other` as unwritten.
void markDifferences(const at::Tensor &result, const at::Tensor &other, const char *site);

/// A tensor of zeros with the same strides, which takes memory only where it is touched.
at::Tensor untouchedLike(const at::Tensor &tensor);
/// After one operator has written the same elements of both, marks those of `tensor` as written.
void markAsTouched(const at::Tensor &tensor, const at::Tensor &untouched);

} // namespace tilecheck::device
