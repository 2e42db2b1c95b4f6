// The memory of the mock HIP runtime, and the emulator that runs real code objects on it.
#pragma once

#include "emulator/amdgcn/Loader.h"
#include "emulator/core/Launch.h"

#include "llvm/BinaryFormat/ELF.h"

#include <cstring>

namespace tilecheck {

class EmulatedGpu {
public:
  uint64_t allocate(size_t size) {
    return memory.allocate("an allocation", contents.emplace_back(size).share());
  }

  char *onHost(uint64_t address) {
    Bytes &bytes = contents.at(emulator::GlobalMemory::indexOf(address));
    return reinterpret_cast<char *>(bytes.data()) + emulator::GlobalMemory::offsetOf(address);
  }

  /// HIP is not told the size. A linker puts the table of sections last.
  void setImage(const void *start) {
    llvm::ELF::Elf64_Ehdr header{};
    std::memcpy(&header, start, sizeof header);
    image.assign(static_cast<const char *>(start),
                 header.e_shoff + size_t{header.e_shnum} * header.e_shentsize);
  }
  bool hasImage() const { return !image.empty(); }

  Status choose(const std::string &kernel) {
    program = TILECHECK_GET(emulator::amdgcn::load(image, "the code object", kernel)).program;
    return {};
  }

  /// Like HIP, it takes the sizes of the parameters from the code object.
  Status run(emulator::Configuration configuration, void **parameters) {
    for (uint32_t size : program->interface.parameterBytes) {
      const auto *value = static_cast<const std::byte *>(*parameters++);
      configuration.parameters.emplace_back(value, value + size);
    }
    // A GPU does not report these.
    configuration.isSourceRace = [](const emulator::Race &) { return true; };
    TILECHECK_TRY(emulator::launch(*program, configuration, memory));
    for (size_t index = 0; index < contents.size(); ++index) {
      Bytes after = memory.share(index);
      std::memmove(contents[index].data(), after.data(), after.size());
    }
    return {};
  }

private:
  /// What `memory` starts each launch from.
  std::vector<Bytes> contents;
  emulator::GlobalMemory memory;
  std::string image;
  emulator::SharedProgram program;
};

} // namespace tilecheck
