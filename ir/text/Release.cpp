#include "ir/text/Release.h"

#include "support/Text.h"

#include "llvm/ADT/StringRef.h"

namespace tilecheck {

std::string Release::name() const { return concat(major, ".", minor); }

Result<Release> parseRelease(std::string_view text, std::string place) {
  llvm::StringRef rest = llvm::StringRef(text).trim();
  rest.consume_front("v");
  Release release;
  if (rest.consumeInteger(10, release.major) || !rest.consume_front(".") ||
      rest.consumeInteger(10, release.minor) || !(rest.empty() || rest.starts_with('.')))
    return badInput(std::move(place),
                    concat("`", printable(text), "` is not a Triton release such as 3.6"));
  return release;
}

} // namespace tilecheck
