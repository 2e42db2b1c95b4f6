#include "oracle/check/Decoding.h"

#include "emulator/amdgcn/Loader.h"
#include "emulator/ptx/Loader.h"
#include "oracle/reference/Reference.h"

namespace tilecheck {

DecodedKernel decode(const CompiledKernel &kernel, const std::string &path) {
  if (kernel.target.isCuda())
    return {emulator::ptx::load(kernel.ptx, path, kernel.name, allowsFusion(kernel.options)),
            kernel.ptx};
  Result<emulator::amdgcn::Disassembly> loaded =
      emulator::amdgcn::load(kernel.binary, path, kernel.name);
  if (!loaded)
    return {loaded.failure()};
  return {std::move(loaded->program), std::move(loaded->listing)};
}

} // namespace tilecheck
