// The elements of a launch's tensors, as users name them.
#pragma once

#include "case/Launch.h"
#include "case/Signature.h"
#include "interp/memory/Memory.h"
#include "support/Result.h"

#include "llvm/ADT/SmallBitVector.h"

namespace tilecheck::provenance {

struct Element {
  /// A parameter or a buffer.
  std::string tensor;
  std::vector<int64_t> index;
  /// If so, it lies outside the parameter's view, and `index` counts the elements of its buffer.
  bool isOutside = false;
  Place place;
  Scalar type = Scalar::I8;
  bool isUnsigned = false;

  /// `x[3, 17]`.
  std::string text() const;
};

/// Reads `out[3, 17]` or `out[401]`, where `out` is a parameter or a buffer.
Result<Element> readElement(std::string_view text, const Signature &signature,
                            const Launch &launch);

/// The element of `type` at `place`, in the view of one of the parameters in `roots` if it can be.
Element elementAt(Place place, Scalar type, const llvm::SmallBitVector &roots,
                  const Signature &signature, const Launch &launch);

} // namespace tilecheck::provenance
