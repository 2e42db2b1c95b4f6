// Branches, calls, waits, barriers, fences and the MODE register.
#include "emulator/amdgcn/instructions/Instructions.h"

#include "llvm/ADT/StringSwitch.h"

namespace tilecheck::emulator::amdgcn {
namespace {

using Condition = bool (*)(const Wave &);

uint64_t takeTarget(Syntax &syntax) {
  syntax.any();
  return syntax.nextAddress + 4 * signExtend(syntax.encoding, 16);
}

Action decodeBranch(Syntax &syntax) {
  Condition condition =
      llvm::StringSwitch<Condition>(syntax.mnemonic())
          .Case("s_branch", [](const Wave &) { return true; })
          .Case("s_cbranch_scc0", [](const Wave &wave) { return !wave.scc; })
          .Case("s_cbranch_scc1", [](const Wave &wave) { return wave.scc; })
          .Case("s_cbranch_vccz", [](const Wave &wave) { return wave.pair(vccRegister) == 0; })
          .Case("s_cbranch_vccnz", [](const Wave &wave) { return wave.pair(vccRegister) != 0; })
          .Case("s_cbranch_execz", [](const Wave &wave) { return wave.exec() == 0; })
          .Case("s_cbranch_execnz", [](const Wave &wave) { return wave.exec() != 0; })
          .Default(nullptr);
  if (!condition)
    return {};
  if (syntax.mnemonic().contains("vcc"))
    syntax.implied(vccRegister, 2);
  return [=, target = takeTarget(syntax)](Step &step) {
    return condition(step.wave) ? step.jumpTo(target) : Flow::Next;
  };
}

Action decodeCall(Syntax &syntax) {
  StringRef name = syntax.mnemonic();
  Operand link = name == "s_setpc_b64" ? Operand() : syntax.scalars(2);
  Operand target{.kind = Operand::Kind::Integer, .bits = syntax.nextAddress};
  if (name == "s_call_b64")
    target.bits = takeTarget(syntax);
  else if (name != "s_getpc_b64")
    target = syntax.scalars(2);
  return [=, back = syntax.nextAddress](Step &step) {
    uint64_t address = step.wave.read(target);
    if (link.isScalar())
      step.wave.write(link, back);
    return step.jumpTo(address);
  };
}

Action decodeWait(Syntax &syntax) {
  uint32_t counts = syntax.takeImmediate();
  return [vector = (counts & 0xf) | counts >> 14 << 4, other = counts >> 8 & 0xf](Step &step) {
    step.wait(vector, other);
    return Flow::Next;
  };
}

/// It waits for no access, so the others learn only of those in LDS that have ended.
Result<Flow> arriveAtBarrier(Step &step) {
  Wave &wave = step.wave;
  wave.seeFinished(Traffic::Lds);
  step.block.arrive(wave, 0, std::nullopt, /*waits=*/true);
  wave.clock.see(wave.endOf(Traffic::Lds));
  return Flow::Yield;
}

/// Without `sc1` they concern only the block, which needs neither.
Action decodeFence(Syntax &syntax) {
  Scope scope = scopeOf(syntax.take("sc0"), syntax.take("sc1"));
  bool acquires = syntax.mnemonic() == "buffer_inv";
  Program &program = syntax.program;
  program.synchronizes = true;
  program.fences.emplace_back(syntax.index(), acquires ? scope : Scope::None);
  return [=](Step &step) -> Result<Flow> {
    Wave &wave = step.wave;
    bool hasRead = wave.lastStrongRead <= wave.counters.finished(Traffic::Vector);
    TILECHECK_TRY(step.issue(Traffic::Vector));
    if (!acquires)
      step.startWriteBack(scope);
    else if (hasRead)
      step.whole().fence({.isStrong = true, .acquires = true, .scope = scope});
    return Flow::Next;
  };
}

Action decodeModeAccess(Syntax &syntax) {
  constexpr unsigned modeRegister = 1;
  uint32_t field = syntax.takeImmediate();
  unsigned offset = field >> 6 & 31;
  uint32_t mask = zeroExtend(~uint64_t{0}, (field >> 11) + 1) << offset;
  syntax.require((field & 63) == modeRegister, "only the MODE register is emulated");
  if (syntax.mnemonic() == "s_getreg_b32")
    return [=, target = syntax.scalars(1)](Wave &wave) {
      wave.write(target, (wave.mode.bits & mask) >> offset);
    };
  return [=, source = syntax.uniform(Scalar::I32)](Step &step) -> Result<Flow> {
    uint32_t &bits = step.wave.mode.bits;
    bits = (bits & ~mask) | (step.wave.read(source) << offset & mask);
    if (!step.wave.mode.isEmulated())
      return step.whole().unsupported("a wave with these bits in its MODE register");
    return Flow::Next;
  };
}

Result<Flow> endProgram(Step &step) {
  step.wave.hasExited = true;
  return Flow::Yield;
}

/// These change only how fast it runs.
Action decodeHint(Syntax &syntax) {
  if (syntax.operandsLeft() != 0)
    syntax.any();
  return [](Wave &) {};
}

Action decodeTrap(Syntax &syntax) {
  constexpr uint64_t abort = 2;
  syntax.require(syntax.any().bits == abort);
  return [](Step &step) -> Result<Flow> { return step.whole().fault(Fault::Trap, "traps"); };
}

} // namespace

Action decodeControl(Syntax &syntax) {
  using Decoder = Action (*)(Syntax &);
  return llvm::StringSwitch<Decoder>(syntax.mnemonic())
      .Case("s_waitcnt", decodeWait)
      .Cases({"s_nop", "s_sleep", "s_setprio", "s_wakeup", "s_icache_inv"}, decodeHint)
      .Case("s_barrier", [](Syntax &) { return Action(arriveAtBarrier); })
      .Case("s_endpgm", [](Syntax &) { return Action(endProgram); })
      .Case("s_trap", decodeTrap)
      .Cases({"s_getpc_b64", "s_setpc_b64", "s_swappc_b64", "s_call_b64"}, decodeCall)
      .Cases({"s_getreg_b32", "s_setreg_b32", "s_setreg_imm32_b32"}, decodeModeAccess)
      .Cases({"buffer_wbl2", "buffer_inv"}, decodeFence)
      .Default(decodeBranch)(syntax);
}

} // namespace tilecheck::emulator::amdgcn
