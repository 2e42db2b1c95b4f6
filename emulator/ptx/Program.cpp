#include "emulator/ptx/Program.h"

#include "emulator/core/Garbage.h"
#include "emulator/ptx/Block.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"

namespace tilecheck::emulator::ptx {

Program::Program(std::string_view text, const std::string &path) : text(text) {
  language = "PTX";
  this->path = path;
  // Hopper keeps the first KiB of a block's shared memory for itself.
  firstSharedAddress = 1024;
}

std::unique_ptr<emulator::Block> Program::makeBlock(Cluster &cluster, uint32_t rank) const {
  return std::make_unique<Block>(*this, cluster, rank);
}

uint64_t Program::bytesOfBlock(uint32_t threads) const {
  return uint64_t{threads} * code.registerCount() * sizeof(uint64_t) + sizeof(Block) +
         (hasTensorMemory() ? TensorMemory::bytes : 0);
}

CodeQuote Program::quote(uint32_t index, std::string lead) const {
  const Instruction &instruction = instructions[index];
  llvm::StringRef rest = text;
  for (unsigned line = 1; line < instruction.line; ++line)
    rest = rest.split('\n').second;
  std::string words;
  for (char c : rest.split('\n').first.split("//").first.trim())
    if (c != ' ' && c != '\t')
      words += c;
    else if (!words.ends_with(' '))
      words += ' ';
  constexpr size_t longest = 160;
  return {std::move(lead), instruction.line,
          printable(concat(words.substr(0, longest), words.size() > longest ? "..." : "")),
          printable(origins[instruction.origin])};
}

std::string_view Program::nameOf(Conflict::Lack lack) const {
  switch (lack) {
  case Conflict::Lack::Order: return "a barrier";
  case Conflict::Lack::AsyncFence: return "a `fence.proxy.async`";
  case Conflict::Lack::TensorMapRelease: return "a fence that releases the tensor map";
  case Conflict::Lack::TensorMapAcquire: return "a fence that acquires the tensor map";
  default: return "`ld.global.nc`";
  }
}

std::string Program::nameInTensorMemory(uint32_t offset) const {
  return TensorMemory::cellAt(offset).name();
}

const std::vector<Row> &Program::blankRows() const {
  std::call_once(isBlanked, [&] {
    blank.resize(2 * size_t{code.registerCount()});
    Registers registers(blank.data(), code.registerCount());
    for (auto [index, width] : llvm::enumerate(registerWidths))
      for (unsigned lane = 0; lane < rowLanes; ++lane) {
        uint64_t bits = garbageAt((index * rowLanes + lane) * sizeof bits);
        registers.low(index)[lane] = width == 1 ? allLanes : bits;
        registers.high(index)[lane] = bits >> 32;
      }
    code.setConstants(registers);
  });
  return blank;
}

} // namespace tilecheck::emulator::ptx
