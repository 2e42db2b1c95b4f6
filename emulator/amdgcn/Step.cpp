#include "emulator/amdgcn/Step.h"

#include "support/Text.h"

namespace tilecheck::emulator::amdgcn {

Status Step::issue(Traffic traffic, const Operand &loaded) {
  bool writes = traffic == Traffic::Scalar || wave.exec() != 0;
  if (auto early = wave.counters.issue(traffic, index, writes ? loaded.span() : RegisterSpan()))
    return describeEarlyUse(*early);
  // LDS takes a wave's own accesses in order. A barrier passes on only those that have ended.
  if (traffic == Traffic::Lds)
    wave.clock.see(wave.endOf(traffic));
  else
    noteFinished();
  return {};
}

void Step::wait(uint32_t vmcnt, uint32_t lgkmcnt) {
  wave.counters.wait(Traffic::Vector, vmcnt);
  noteFinished();
  wave.counters.wait(Traffic::Lds, lgkmcnt);
  wave.counters.wait(Traffic::Scalar, lgkmcnt);
  wave.seeFinished(Traffic::Scalar);
}

// Some releases of LLVM leave out the wait for it. Where that loses a store of the launch, a race
// shows. The host can miss one only if the block has stored something.
void Step::startWriteBack(Scope scope) {
  wave.writeBack = wave.counters.issued(Traffic::Vector);
  wave.writeBackScope = scope;
  wave.writtenBack.clear();
  wave.release(wave.writtenBack);
  wave.fenced.scope =
      std::max(wave.fenced.scope, block.hasStored ? std::min(scope, Scope::Device) : scope);
}

void Step::noteFinished() {
  wave.seeFinished(Traffic::Vector);
  if (wave.writeBack != 0 && wave.writeBack <= wave.counters.finished(Traffic::Vector)) {
    wave.writeBack = 0;
    // It releases what the wave knew when it began.
    std::swap(wave.clock, wave.writtenBack);
    whole().fence({.isStrong = true, .releases = true, .scope = wave.writeBackScope});
    std::swap(wave.clock, wave.writtenBack);
  }
}

Failure Step::describeEarlyUse(unsigned number) const {
  const Counters::Load &load = wave.counters.loadOf(number);
  return whole().fault(Fault::UnfinishedAsyncWork,
                       concat("uses ", block.program.nameOfRegister(number),
                              " before an `s_waitcnt` of ",
                              load.traffic == Traffic::Vector ? "vmcnt" : "lgkmcnt",
                              " covers the load that writes it"),
                       load.instruction);
}

Result<Flow> Step::jumpTo(uint64_t address) {
  std::optional<uint32_t> target = block.program.indexAt(address);
  if (!target)
    return whole().fault(Fault::IllegalOperand, "jumps to where no instruction starts");
  wave.next = *target;
  return Flow::Next;
}

} // namespace tilecheck::emulator::amdgcn
