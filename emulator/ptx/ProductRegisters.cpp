#include "emulator/ptx/ProductRegisters.h"

#include "emulator/ptx/Step.h"

namespace tilecheck::emulator::ptx {

void ProductRegisters::fence(size_t registerCount) {
  registers.resize(registerCount);
  ++fences;
  isInFencedGroup = true;
}

// LLVM moves the instructions that make an operand past the fence, and `ptxas` then moves the fence
// after them. So it may stand anywhere in the group of the `wgmma`.
Status ProductRegisters::issue(const Step &step, uint32_t time, std::span<const uint32_t> factors,
                               std::span<const uint32_t> accumulators) {
  if (!isActive())
    return step.fault(Fault::MissingFence, "starts its first `wgmma` without a `wgmma.fence`");
  Product product{time, step.instructionIndex};
  for (std::span<const uint32_t> operands : {factors, accumulators})
    for (uint32_t index : operands) {
      Register &each = registers[index];
      if (!isInFencedGroup && each.fencesBefore == fences)
        return step.fault(Fault::MissingFence,
                          "gives a `wgmma` a register that it has used since the last "
                          "`wgmma.fence`",
                          each.toucher);
      each.user = product;
    }
  for (uint32_t index : accumulators)
    registers[index].producer = product;
  return {};
}

// A result may be moved before it is finished, since `ptxas` gives both one register. Triton also
// adds up fp8 results before it commits them, and relies on `ptxas` to wait there.
Status ProductRegisters::follow(const Step &step) {
  const Instruction &instruction = step.instruction();
  const Queue &queue = step.warp.queue(Work::Products);
  auto isRunning = [&](Product product) {
    return !step.warp.clock.hasSeen({queue.last().agent, product.time});
  };
  Product latest;
  for (uint32_t index : instruction.reads)
    if (registers[index].producer.time > latest.time)
      latest = registers[index].producer;
  if (!instruction.copies && queue.hasCommitted(latest.time) && isRunning(latest))
    return step.fault(Fault::UnfinishedAsyncWork,
                      "reads the result of a `wgmma` that it has not waited for",
                      latest.instruction);
  if (instruction.isProduct)
    return {};

  bool movesResult = instruction.copies && latest.time != 0;
  auto touch = [&](Register &each) {
    each.toucher = step.instructionIndex;
    each.fencesBefore = movesResult ? 0 : fences;
  };
  for (uint32_t index : instruction.reads) {
    Register &each = registers[index];
    if (each.user.time == each.producer.time)
      each.user = {};
    touch(each);
  }
  for (uint32_t index : instruction.writes) {
    Register &each = registers[index];
    if (isRunning(each.user) && !movesResult)
      return step.fault(Fault::UnfinishedAsyncWork,
                        "overwrites a register of a `wgmma` that it has not waited for",
                        each.user.instruction);
    each.producer = instruction.copies ? latest : Product();
    each.user = {};
    touch(each);
  }
  return {};
}

} // namespace tilecheck::emulator::ptx
