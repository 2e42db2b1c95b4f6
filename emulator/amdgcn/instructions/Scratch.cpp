// `scratch` instructions, for spills and the stack. As in hardware, the lanes' words are
// interleaved, so that a spill copies a whole vector.
#include "emulator/amdgcn/Transfer.h"
#include "emulator/amdgcn/instructions/Instructions.h"
#include "support/Text.h"

namespace tilecheck::emulator::amdgcn {
namespace {

std::byte &byteAt(Wave &wave, unsigned lane, uint32_t offset) {
  return wave.local[offset / 4 * sizeof(Vector) + 4 * lane + offset % 4];
}

void moveLane(Wave &wave, unsigned lane, uint32_t offset, Width width, Vector *words, bool isLoad) {
  for (unsigned word = 0; word < width.words(); ++word) {
    uint32_t loaded = 0;
    for (unsigned byte = 0; byte < std::min(width.bytes, 4U); ++byte) {
      std::byte &stored = byteAt(wave, lane, offset + 4 * word + byte);
      if (!isLoad)
        stored = static_cast<std::byte>(words[word][lane] >> (width.shift + 8 * byte));
      loaded |= std::to_integer<uint32_t>(stored) << 8 * byte;
    }
    if (isLoad)
      words[word][lane] = width.extend(loaded);
  }
}

void moveVectors(Wave &wave, uint32_t offset, unsigned count, Vector *words, bool isLoad) {
  inVectors([&] {
    for (unsigned word = 0; word < count; ++word) {
      std::byte *place = &byteAt(wave, 0, offset + 4 * word);
      Vector stored;
      std::memcpy(&stored, place, sizeof stored);
      const Vector &from = isLoad ? stored : words[word];
      setLanes(isLoad ? words[word] : stored, wave.exec(),
               [&](unsigned lane) { return from[lane]; });
      std::memcpy(place, &stored, sizeof stored);
    }
  });
}

} // namespace

Action decodeScratch(Syntax &syntax) {
  StringRef name = syntax.mnemonic();
  bool isLoad = name.consume_front("scratch_load_");
  std::optional<Width> found = Width::find(name.substr(isLoad ? 0 : strlen("scratch_store_")));
  if (!found || (isLoad && found->shift != 0))
    return {};
  Width width = *found;
  Operand data = isLoad ? syntax.loaded(Operand::Kind::Vector, width.words()) : Operand();
  Operand address = syntax.optional(Operand::Kind::Vector, 1);
  if (!isLoad)
    data = syntax.vectors(width.words());
  Operand base = syntax.optional(Operand::Kind::Scalar, 1);
  for (StringRef hint : {"sc0", "sc1", "nt"})
    syntax.take(hint);
  return [=, more = syntax.takeNumber("offset")](Step &step) -> Result<Flow> {
    Wave &wave = step.wave;
    TILECHECK_TRY(step.issue(Traffic::Vector, isLoad ? data : Operand()));
    uint32_t start = wave.read(base) + more, size = step.block.program.localBytes;
    auto fits = [&](uint32_t offset) { return uint64_t{offset} + width.bytes <= size; };
    Vector *words = &wave.vectors[data.index];
    if (!address.isVector() && (start | width.bytes) % 4 == 0 && fits(start)) {
      moveVectors(wave, start, width.words(), words, isLoad);
      return Flow::Next;
    }
    for (unsigned lane = 0; lane < waveSize; ++lane) {
      if (!isIn(wave.exec(), lane))
        continue;
      uint32_t offset = start + (address.isVector() ? wave.vectors[address.index][lane] : 0);
      if (!fits(offset))
        return step.whole().fault(Fault::OutOfBounds,
                                  concat(isLoad ? "reads " : "writes ", plural(width.bytes, "byte"),
                                         " in lane ", lane, " out of bounds, at byte ",
                                         static_cast<int32_t>(offset),
                                         " of scratch memory, which has ", plural(size, "byte")));
      moveLane(wave, lane, offset, width, words, isLoad);
    }
    return Flow::Next;
  };
}

} // namespace tilecheck::emulator::amdgcn
