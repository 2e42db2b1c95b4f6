// What the ELF file of an hsaco says of one kernel.
#pragma once

#include "support/Result.h"

#include "llvm/Support/AMDHSAKernelDescriptor.h"

#include <map>
#include <span>

namespace tilecheck::emulator::amdgcn {

struct CodeObject {
  struct Range {
    uint32_t offset = 0;
    uint32_t bytes = 0;
  };

  /// Such as "gfx942".
  std::string arch;
  std::string kernel;
  llvm::amdhsa::kernel_descriptor_t descriptor{};
  uint32_t threads = 0;
  /// Within the kernel's arguments: its own, and those that the runtime adds, by their kind.
  std::vector<Range> parameters;
  std::map<std::string, Range> hiddenParameters;

  /// Its segments as they are loaded. All addresses below are offsets in it.
  std::vector<std::byte> image;
  Range code;
  uint64_t entry = 0;
  std::map<uint64_t, std::string> functions;
  /// The `file:line:column` of the code from each address on.
  std::map<uint64_t, std::string> origins;
};

/// For an image at the address `base`. An empty `kernel` means the only one.
Result<CodeObject> readCodeObject(std::string_view bytes, const std::string &path,
                                  const std::string &kernel, uint64_t base);

} // namespace tilecheck::emulator::amdgcn
