#include "emulator/amdgcn/Program.h"

#include "emulator/amdgcn/Block.h"
#include "emulator/amdgcn/Dispatch.h"
#include "emulator/core/Garbage.h"
#include "support/Text.h"

namespace tilecheck::emulator::amdgcn {

Program::Program(CodeObject read, const std::string &path) : object(std::move(read)) {
  language = "AMDGCN";
  warpSize = waveSize;
  // The waves of a block share a cache, which takes their accesses in order.
  impliedOrder = Scope::Block;
  this->path = path;
  interface = {.name = object.kernel, .target = "hip:" + object.arch, .threads = object.threads};
  layOutDispatch(*this);
  blankVectors.resize(vectorRegisters);
  fillWithGarbage(std::as_writable_bytes(std::span(blankVectors)));
}

std::unique_ptr<emulator::Block> Program::makeBlock(Cluster &cluster, uint32_t rank) const {
  return std::make_unique<Block>(*this, cluster, rank);
}

uint64_t Program::bytesOfBlock(uint32_t threads) const {
  return llvm::divideCeil(threads, waveSize) * (sizeof(Wave) + vectorRegisters * sizeof(Vector));
}

CodeQuote Program::quote(uint32_t index, std::string lead) const {
  const Instruction &instruction = instructions[index];
  auto origin = object.origins.upper_bound(instruction.offset);
  return {std::move(lead), instruction.line, textOf(index).str(),
          origin == object.origins.begin() ? "" : printable(std::prev(origin)->second)};
}

std::string_view Program::nameOf(Conflict::Lack lack) const {
  return lack == Conflict::Lack::Order ? "an `s_waitcnt` and a barrier" : "a scalar load";
}

std::optional<uint32_t> Program::indexAt(uint64_t address) const {
  uint64_t offset = address - window::statics;
  auto found = std::ranges::lower_bound(instructions, offset, {}, &Instruction::offset);
  if (found == instructions.end() || found->offset != offset)
    return std::nullopt;
  return found - instructions.begin();
}

std::string Program::nameOfRegister(unsigned number) const {
  if (number < scalarRegisters)
    return number / 2 == vccRegister / 2 ? "vcc" : concat("s", number);
  number -= scalarRegisters;
  return number < firstAccumulator ? concat("v", number) : concat("a", number - firstAccumulator);
}

} // namespace tilecheck::emulator::amdgcn
