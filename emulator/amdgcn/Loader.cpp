#include "emulator/amdgcn/Loader.h"

namespace tilecheck::emulator::amdgcn {

Result<Disassembly> load(std::string_view, const std::string &path, const std::string &) {
  return inconclusive(path, "code objects are not decoded");
}

} // namespace tilecheck::emulator::amdgcn
