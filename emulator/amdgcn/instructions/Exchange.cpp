// Moves between lanes, and between lanes and scalar registers.
#include "emulator/amdgcn/alu/Dpp.h"
#include "emulator/amdgcn/instructions/Instructions.h"

#include "llvm/ADT/StringSwitch.h"

namespace tilecheck::emulator::amdgcn {
namespace {

uint32_t wordIn(const Wave &wave, const Operand &operand, unsigned lane) {
  return operand.isVector() ? wave.vectors[operand.index][lane] : wave.read(operand);
}

Action decodeReadFirstLane(Syntax &syntax) {
  Operand target = syntax.scalars(1), source = syntax.vectors(1);
  return [=](Wave &wave) {
    wave.write(target, wordIn(wave, source, std::countr_zero(wave.exec()) % waveSize));
  };
}

// These two ignore EXEC.
Action decodeReadLane(Syntax &syntax) {
  Operand target = syntax.scalars(1), source = syntax.vectors(1),
          lane = syntax.uniform(Scalar::I32);
  return [=](Wave &wave) { wave.write(target, wordIn(wave, source, wave.read(lane) % waveSize)); };
}

Action decodeWriteLane(Syntax &syntax) {
  Operand target = syntax.vectors(1), source = syntax.uniform(Scalar::I32),
          lane = syntax.uniform(Scalar::I32);
  return [=](Wave &wave) {
    wave.vectors[target.index][wave.read(lane) % waveSize] = wave.read(source);
  };
}

/// Counts the bits of one half of a mask that belong to lower lanes.
Action decodeCountBelow(Syntax &syntax) {
  Operand target = syntax.vectors(1), mask = syntax.source(Scalar::I32),
          base = syntax.source(Scalar::I32);
  syntax.require(!mask.isModified() && !base.isModified());
  return [=, row = syntax.mnemonic().contains("_hi_")](Wave &wave) {
    setLanes(wave.vectors[target.index], wave.exec(), [&](unsigned lane) {
      return wordIn(wave, base, lane) +
             std::popcount(wordIn(wave, mask, lane) & lanesOfRow((uint64_t{1} << lane) - 1, row));
    });
  };
}

/// Swaps the lanes of the destination that have the bit `distance` with the source's lanes that lie
/// so far below them.
template <unsigned distance>
Action decodeSwap(Syntax &syntax) {
  Operand first = syntax.vectors(1), second = syntax.vectors(1);
  return [=](Step &step) -> Result<Flow> {
    uint64_t exec = step.wave.exec();
    Vector &upper = step.wave.vectors[first.index], &lower = step.wave.vectors[second.index];
    for (unsigned lane = 0; lane < waveSize; ++lane) {
      if ((lane & distance) != 0)
        continue;
      if (isIn(exec, lane) != isIn(exec, lane + distance))
        return step.whole().unsupported("a swap between an active lane and an inactive one");
      if (isIn(exec, lane))
        std::swap(lower[lane], upper[lane + distance]);
    }
    return Flow::Next;
  };
}

/// These go through the crossbar of LDS, so they are counted as its accesses are. `move` is given
/// the data with zeros in the inactive lanes.
template <typename Move>
Action throughCrossbar(Operand target, Operand data, Move move) {
  return [=](Step &step) -> Result<Flow> {
    TILECHECK_TRY(step.issue(Traffic::Lds, target));
    inVectors([&, &wave = step.wave] {
      Vector active{}, moved;
      setLanes(active, wave.exec(), [&](unsigned lane) { return wave.vectors[data.index][lane]; });
      move(wave, active, moved);
      setLanes(wave.vectors[target.index], wave.exec(), [&](unsigned lane) { return moved[lane]; });
    });
    return Flow::Next;
  };
}

/// Each lane names the one to take from or, if it `pushes`, the one to give to.
template <bool pushes>
Action decodePermute(Syntax &syntax) {
  Operand target = syntax.loaded(Operand::Kind::Vector, 1), address = syntax.vectors(1),
          data = syntax.vectors(1);
  uint32_t offset = syntax.takeNumber("offset");
  return throughCrossbar(target, data, [=](const Wave &wave, const Vector &from, Vector &to) {
    Vector others;
    forWave([&](unsigned lane) {
      others[lane] = (wave.vectors[address.index][lane] + offset) / 4 % waveSize;
    });
    if (!pushes)
      return gather(from, others, to);
    to.fill(0);
    for (unsigned lane = 0; lane < waveSize; ++lane)
      if (isIn(wave.exec(), lane))
        to[others[lane]] = from[lane];
  });
}

Action decodeSwizzle(Syntax &syntax) {
  constexpr uint32_t quads = 0x8000, rotation = 0xc000;
  Operand target = syntax.loaded(Operand::Kind::Vector, 1), data = syntax.vectors(1);
  uint32_t pattern = syntax.takeImmediate();
  syntax.take("offset");
  syntax.require(pattern < rotation);
  auto origins = std::make_shared<Vector>();
  for (unsigned lane = 0; lane < waveSize; ++lane)
    (*origins)[lane] = pattern >= quads
                           ? (lane & ~3) | (pattern >> lane % 4 * 2 & 3)
                           : (lane & 32) | (((lane & pattern) | pattern >> 5) ^ pattern >> 10) % 32;
  return throughCrossbar(target, data, [=](const Wave &, const Vector &from, Vector &to) {
    gather(from, *origins, to);
  });
}

} // namespace

Action decodeExchange(Syntax &syntax) {
  return llvm::StringSwitch<Action (*)(Syntax &)>(syntax.mnemonic())
      .Case("v_readfirstlane_b32", decodeReadFirstLane)
      .Case("v_readlane_b32", decodeReadLane)
      .Case("v_writelane_b32", decodeWriteLane)
      .Cases({"v_mbcnt_lo_u32_b32", "v_mbcnt_hi_u32_b32"}, decodeCountBelow)
      .Case("v_swap_b32", decodeSwap<0>)
      .Case("v_permlane16_swap_b32", decodeSwap<16>)
      .Case("v_permlane32_swap_b32", decodeSwap<32>)
      .Case("ds_bpermute_b32", decodePermute<false>)
      .Case("ds_permute_b32", decodePermute<true>)
      .Case("ds_swizzle_b32", decodeSwizzle)
      .Case("v_nop", [](Syntax &) { return Action([](Wave &) {}); })
      .Default([](Syntax &) { return Action(); })(syntax);
}

} // namespace tilecheck::emulator::amdgcn
