#include "emulator/core/Device.h"

#include "emulator/core/Garbage.h"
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
    access.acquires = std::max(access.acquires, program.impliedOrder);
    access.releases = std::max(access.releases, program.impliedOrder);
    // A poll that times out goes round its fence.
    for (auto [index, acquires] : program.fences)
      if (!access.writes && index > key.first && hasRun[index] == 0)
        access.acquires = std::max(access.acquires, std::min(access.scope, acquires));
    access.followsBarrier = !aheadOfBarrier.contains(key.first);
    access.quote = program.quote(key.first);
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
      statics(program.statics),
      blankBytes(std::max<size_t>(sharedBytes(), size_t{program.localBytes} * program.warpSize)) {
  record.hasRun.resize(program.instructionCount());
  TILECHECK_ASSERT(program.parameterOffsets.size() == configuration.parameters.size());
  for (auto [value, offset] : llvm::zip(configuration.parameters, program.parameterOffsets))
    llvm::copy(value, statics.begin() + offset);
  fillWithGarbage(blankBytes);
}

Grid positionIn(const Grid &grid, uint64_t number) {
  Grid position;
  for (auto [place, size] : llvm::zip(position, grid))
    place = std::exchange(number, number / size) % size;
  return position;
}

Grid Device::positionOf(uint32_t cluster, uint32_t rank) const {
  Grid position = positionIn(configuration.cluster, rank);
  for (auto [place, outer, size] :
       llvm::zip(position, positionIn(configuration.grid, cluster), configuration.cluster))
    place += outer * size;
  return position;
}

std::string Device::nameOfBlock(uint32_t cluster, uint32_t rank) const {
  Grid position = positionOf(cluster, rank);
  return concat("block (", position[0], ", ", position[1], ", ", position[2], ")");
}

} // namespace tilecheck::emulator
