#include "emulator/Device.h"

#include "emulator/Garbage.h"
#include "support/Assert.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::emulator {

void Record::add(const Record &other) {
  instructions += other.instructions;
  dependsOnSchedule |= other.dependsOnSchedule;
  hasRun.resize(other.hasRun.size());
  for (auto [own, others] : llvm::zip_equal(hasRun, other.hasRun))
    own |= others;
  for (const auto &[key, access] : other.strongAccesses) {
    StrongAccess &own = strongAccesses.try_emplace(key, access).first->second;
    own.acquires = std::max(own.acquires, access.acquires);
    own.releases = std::max(own.releases, access.releases);
  }
  aheadOfBarrier.insert_range(other.aheadOfBarrier);
}

Summary Record::summarize(const Program &program) const {
  Summary summary{.instructions = instructions, .dependsOnSchedule = dependsOnSchedule};
  for (const auto &[key, noted] : strongAccesses) {
    StrongAccess &access = summary.strongAccesses.emplace_back(noted);
    // A poll that times out goes round its fence.
    for (size_t index = key.first; !access.writes && index < hasRun.size(); ++index)
      if (hasRun[index] == 0)
        access.acquires =
            std::max(access.acquires, std::min(access.scope, program.instructions[index].acquires));
    access.followsBarrier = !aheadOfBarrier.contains(key.first);
    access.quote = program.quote(program.instructions[key.first]);
  }
  for (const auto &[index, name] : program.approximations)
    if (hasRun[index] != 0)
      summary.approximate.insert(name);
  return summary;
}

Device::Device(const Program &program, const Configuration &configuration, GlobalMemory &memory,
               Comparison comparison, Claims *claims)
    : program(program), configuration(configuration), memory(memory), comparison(comparison),
      claims(claims), history(AccessHistory::Memory::Global, comparison, claims),
      statics(program.statics), blankRows(2 * size_t{program.code.registerCount()}),
      blankBytes(std::max<size_t>(program.sharedBytesWith(configuration),
                                  size_t{program.localBytes} * warpSize)) {
  record.hasRun.resize(program.instructions.size());
  TILECHECK_ASSERT(program.parameterOffsets.size() == configuration.parameters.size());
  for (auto [value, offset] : llvm::zip(configuration.parameters, program.parameterOffsets))
    llvm::copy(value, statics.begin() + offset);

  fillWithGarbage(blankBytes);
  Registers blank(blankRows.data(), program.code.registerCount());
  for (auto [index, width] : llvm::enumerate(program.registerWidths)) {
    for (unsigned lane = 0; lane < warpSize; ++lane) {
      uint64_t bits = garbageAt((index * warpSize + lane) * sizeof bits);
      blank.low(index)[lane] = width == 1 ? allLanes : bits;
      blank.high(index)[lane] = bits >> 32;
    }
  }
  program.code.setConstants(blank);
}

Grid Device::positionOf(uint64_t block) const {
  Grid position;
  for (auto [place, size] : llvm::zip(position, configuration.blocks))
    place = std::exchange(block, block / size) % size;
  return position;
}

std::string Device::nameOfBlock(uint64_t block) const {
  Grid position = positionOf(block);
  return concat("block (", position[0], ", ", position[1], ", ", position[2], ")");
}

} // namespace tilecheck::emulator
