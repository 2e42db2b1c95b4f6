// Buffers that are written on the command line: `[1,2,3]`, `zeros(64)`, `uniform(64,-1,1)`.
#pragma once

#include "case/Launch.h"
#include "support/Result.h"

#include <optional>
#include <string_view>

namespace tilecheck {

struct InlineBufferContext {
  Scalar type = Scalar::F32;
  bool isUnsigned = false;
  /// The count of elements if the text gives none.
  std::optional<uint64_t> defaultSize;
  /// The seed if the text gives none. A seed gives the same values on every machine.
  uint64_t defaultSeed = 0;
};

/// The buffer that `text` describes, with no name. A failure has no place.
Result<Buffer> makeInlineBuffer(std::string_view text, const InlineBufferContext &context);

} // namespace tilecheck
