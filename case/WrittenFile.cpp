#include "case/WrittenFile.h"

#include "case/TensorFile.h"
#include "support/File.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {

Result<std::vector<Buffer>> attachWrittenBits(const Case &source, Launch &launch) {
  std::string path = joinPath(source.folder, writtenFileName);
  if (source.folder.empty() || source.launchIsChanged || !exists(path))
    return std::vector<Buffer>();
  std::vector<Buffer> tensors = TILECHECK_GET(readSafetensors(path));
  for (Buffer &tensor : tensors) {
    llvm::StringRef name = tensor.name;
    bool isSite = name.consume_back(":allocated_at");
    auto buffer =
        llvm::find_if(launch.buffers, [&](const Buffer &one) { return one.name == name; });
    if (buffer == launch.buffers.end() ||
        (!isSite && tensor.bytes.size() != WrittenBits::sizeFor(buffer->bytes.size())))
      return badInput(path,
                      concat("\"", printable(tensor.name),
                             "\" does not have one bit for each byte of a buffer of the case"));
    if (isSite)
      buffer->allocatedAt.assign(reinterpret_cast<char *>(tensor.bytes.data()),
                                 tensor.bytes.size());
    else
      buffer->written = {reinterpret_cast<uint8_t *>(tensor.bytes.data())};
  }
  return tensors;
}

} // namespace tilecheck
