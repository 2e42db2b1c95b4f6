// `s_load`, which reads arguments, constants, and global memory that is the same for all lanes.
#include "emulator/amdgcn/Dispatch.h"
#include "emulator/amdgcn/instructions/Instructions.h"

namespace tilecheck::emulator::amdgcn {
namespace {

Result<Flow> load(Step &step, uint64_t address, std::span<std::byte> target) {
  RowStep whole = step.whole();
  // LLVM widens a load to a word, or to a power of two, where its alignment makes that harmless.
  size_t size = target.size(), left = whole.device.memory.from(address).size();
  if (left != 0 && left < size && address % size == 0 && (size == 4 || 2 * left > size)) {
    fillWithGarbage(target);
    size = left;
  }
  Place place = TILECHECK_GET(whole.locate(Space::Global, address, size, 1, 0, "reads"));
  if (place.history) {
    bool isGuess = step.block.program.instructions[step.index].isGuess;
    whole.beginAccess({.kind = isGuess ? Access::Kind::Poll : Access::Kind::Read,
                       .proxy = isGuess ? Proxy::Generic : Proxy::Scalar,
                       .mayBeWidened = target.size() == 4});
    whole.endAccessAt(step.wave.endOf(Traffic::Scalar));
    TILECHECK_TRY(whole.touch(place, size));
  }
  std::memcpy(target.data(), place.bytes, size);
  ++whole.device.reads;
  return place.history ? Flow::Yield : Flow::Next;
}

} // namespace

Action decodeScalarLoad(Syntax &syntax) {
  StringRef name = syntax.mnemonic();
  unsigned words = 1;
  if (!name.consume_front("s_load_dword") ||
      (name.consume_front("x") && name.getAsInteger(10, words)))
    return {};
  Operand target = syntax.loaded(Operand::Kind::Scalar, words), base = syntax.scalars(2);
  Operand offset = syntax.any();
  syntax.require(!offset.isVector());
  return [=, more = syntax.takeNumber("offset")](Step &step) -> Result<Flow> {
    Wave &wave = step.wave;
    uint64_t address = (wave.read(base) + wave.read(offset) + more) & -uint64_t{4};
    TILECHECK_TRY(step.issue(Traffic::Scalar, target));
    std::span registers(&wave.scalars[target.index], words);
    if (!hostcall::contains(address))
      return load(step, address, std::as_writable_bytes(registers));
    for (auto [index, word] : llvm::enumerate(registers))
      word = hostcall::wordAt(address + 4 * index);
    return Flow::Next;
  };
}

} // namespace tilecheck::emulator::amdgcn
