// The one step that needs the reader.
#include "ir/module/Readable.h"
#include "ir/paste/Steps.h"

namespace tilecheck::paste {

std::optional<Position> firstFault(StringRef text, const Job &job) {
  Status status = checkReadable(text, job.fileName, job.target);
  if (status)
    return std::nullopt;
  return Position(status.failure().place.line, status.failure().place.column.value_or(0));
}

} // namespace tilecheck::paste
