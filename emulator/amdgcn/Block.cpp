#include "emulator/amdgcn/Block.h"

#include "emulator/amdgcn/Dispatch.h"
#include "emulator/amdgcn/Step.h"

namespace tilecheck::emulator::amdgcn {

Block::Block(const Program &program, Cluster &cluster, uint32_t rank)
    : emulator::Block(cluster, rank), program(program),
      waves(llvm::divideCeil(device.configuration.threads, waveSize)) {
  for (Wave &wave : waves)
    warps.push_back(&wave);
  describeLaunch(program, device);
}

void Block::reset() {
  hasStored = false;
  for (Wave &wave : waves) {
    startWave(program, device, cluster.number, wave);
    wave.counters.reset();
    wave.firstAgent = cluster.addAgent();
    for (size_t more = 1; more < trafficCount; ++more)
      cluster.addAgent();
    wave.writeBack = wave.lastStrongRead = 0;
  }
}

llvm::SmallVector<uint32_t> Block::positionsOf(const Warp &warp) const {
  if (warp.hasExited)
    return {};
  return {waves[warp.index].next - (warp.barrier ? 1 : 0)};
}

Result<bool> Block::takeTurn(Warp &warp) {
  constexpr uint64_t turnInstructions = 1 << 14;
  Wave &wave = waves[warp.index];
  Record &record = device.record;
  for (uint64_t end = record.instructions + turnInstructions; record.instructions < end;) {
    uint32_t index = wave.next++;
    const Instruction &instruction = program.instructions[index];
    ++record.instructions;
    record.hasRun[index] = 1;
    if (std::optional<unsigned> early = wave.counters.findPending(instruction.registers))
      return Step(*this, wave, index).describeEarlyUse(*early);
    if (instruction.action.compute) {
      instruction.action.compute(wave);
      continue;
    }
    Step step(*this, wave, index);
    if (TILECHECK_GET(instruction.action.run(step)) == Flow::Yield)
      break;
  }
  return true;
}

llvm::hash_code Block::hashOfState() {
  llvm::hash_code hash = 0;
  for (const Wave &wave : waves)
    hash = llvm::hash_combine(hash, wave.next, wave.scc, wave.mode.bits,
                              hashOfBytes(std::span<const uint32_t>(wave.scalars)),
                              hashOfBytes(std::span(wave.vectors)));
  return hash;
}

} // namespace tilecheck::emulator::amdgcn
