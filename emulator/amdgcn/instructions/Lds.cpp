// The `ds` instructions that touch LDS, which is the core's shared memory.
#include "emulator/amdgcn/Transfer.h"
#include "emulator/amdgcn/instructions/Instructions.h"

namespace tilecheck::emulator::amdgcn {
namespace {

using Kind = Operand::Kind;

Transfer transferAt(Step &step, const Operand &address, uint32_t offset) {
  Transfer transfer(
      step, Space::Shared,
      [=, &words = step.wave.vectors[address.index]](size_t lane) { return words[lane] + offset; });
  transfer.traffic = Traffic::Lds;
  return transfer;
}

/// In bytes. `read2` and `write2` have two, which count elements or, with `st64`, 64 of them.
llvm::SmallVector<uint32_t, 2> takeOffsets(Syntax &syntax, StringRef form, Width width) {
  if (form.empty())
    return {static_cast<uint32_t>(syntax.takeNumber("offset"))};
  syntax.require(form == "2" || form == "2st64");
  uint32_t unit = width.bytes * (form == "2" ? 1 : 64);
  return {static_cast<uint32_t>(syntax.takeNumber("offset0") * unit),
          static_cast<uint32_t>(syntax.takeNumber("offset1") * unit)};
}

Action decodeRead(Syntax &syntax, StringRef form, Width width) {
  auto offsets = takeOffsets(syntax, form, width);
  Operand target = syntax.loaded(Kind::Vector, offsets.size() * width.words());
  return [=, address = syntax.vectors(1)](Step &step) -> Result<Flow> {
    TILECHECK_TRY(step.issue(Traffic::Lds, target));
    Vector *words = &step.wave.vectors[target.index];
    // The first result may overwrite the address.
    Transfer last = transferAt(step, address, offsets.back());
    if (offsets.size() == 2)
      TILECHECK_TRY(transferAt(step, address, offsets[0]).load(width, words));
    TILECHECK_TRY(last.load(width, words + target.count - width.words()));
    return Flow::Next;
  };
}

Action decodeWrite(Syntax &syntax, StringRef form, Width width) {
  auto offsets = takeOffsets(syntax, form, width);
  Operand address = syntax.vectors(1);
  llvm::SmallVector<Operand, 2> sources;
  while (sources.size() < offsets.size())
    sources.push_back(syntax.vectors(width.words()));
  // With equal offsets, only the first is written.
  if (offsets.size() == 2 && offsets[0] == offsets[1])
    offsets.pop_back();
  return [=](Step &step) -> Result<Flow> {
    TILECHECK_TRY(step.issue(Traffic::Lds));
    for (auto [offset, source] : llvm::zip(offsets, sources))
      TILECHECK_TRY(
          transferAt(step, address, offset).store(width, &step.wave.vectors[source.index]));
    return Flow::Next;
  };
}

/// What 16 neighbouring lanes have read makes up rows of 16 elements, and each lane gets a column.
template <unsigned bits>
void transpose(const std::array<Vector, 2> &read, Vector *targets) {
  constexpr unsigned group = 16, perWord = 32 / bits, perLane = 2 * perWord;
  for (unsigned word = 0; word < 2; ++word)
    for (unsigned lane = 0; lane < waveSize; ++lane) {
      uint32_t gathered = 0;
#pragma GCC unroll 8
      for (unsigned part = 0; part < perWord; ++part) {
        unsigned element = (word * perWord + part) * group + lane % group;
        uint32_t from = read[element / perWord % 2][lane / group * group + element / perLane];
        gathered |= zeroExtend(from >> element % perWord * bits, bits) << part * bits;
      }
      targets[word][lane] = gathered;
    }
}

Action decodeTransposedRead(Syntax &syntax, StringRef element) {
  auto *rearrange = element == "b16"  ? transpose<16>
                    : element == "b8" ? transpose<8>
                                      : transpose<4>;
  Operand target = syntax.loaded(Kind::Vector, 2), address = syntax.vectors(1);
  return [=, offset = syntax.takeNumber("offset")](Step &step) -> Result<Flow> {
    if (step.wave.exec() != wholeWave && step.wave.exec() != 0)
      return step.whole().fault(Fault::IllegalOperand, "transposes while some lanes are inactive");
    TILECHECK_TRY(step.issue(Traffic::Lds, target));
    std::array<Vector, 2> read;
    Transfer transfer = transferAt(step, address, offset);
    transfer.alignment = 8;
    TILECHECK_TRY(transfer.load({8}, read.data()));
    if (transfer.lanes != 0)
      rearrange(read, &step.wave.vectors[target.index]);
    return Flow::Next;
  };
}

Action decodeAtomic(Syntax &syntax, StringRef name) {
  auto [before, after] = name.split("_rtn");
  std::string plain = (before + after).str();
  const Atomic *atomic = Atomic::find(plain == "add_f32" ? "lds_add_f32" : plain);
  if (!atomic)
    return {};
  unsigned words = atomic->bytes / 4;
  Operand result = after.empty() ? Operand() : syntax.loaded(Kind::Vector, words);
  Operand address = syntax.vectors(1);
  Operand expected = before.starts_with("cmpst") ? syntax.vectors(words) : Operand();
  Operand data = syntax.vectors(words);
  if (expected.isVector())
    syntax.program.swaps.emplace_back(syntax.index(), expected.span());
  return [=, offset = syntax.takeNumber("offset")](Step &step) -> Result<Flow> {
    auto wordsOf = [&](const Operand &each) {
      return each.isVector() ? &step.wave.vectors[each.index] : nullptr;
    };
    TILECHECK_TRY(step.issue(Traffic::Lds, result));
    Transfer transfer = transferAt(step, address, offset);
    transfer.ordering = {.isStrong = true, .scope = Scope::Block};
    TILECHECK_TRY(transfer.update(*atomic, wordsOf(data), wordsOf(expected), wordsOf(result)));
    return Flow::Next;
  };
}

} // namespace

Action decodeLds(Syntax &syntax) {
  StringRef name = syntax.mnemonic().drop_front(strlen("ds_"));
  if (name.consume_front("read_b64_tr_"))
    return decodeTransposedRead(syntax, name);
  auto [form, size] = name.split('_');
  std::optional<Width> width = Width::find(size);
  if (width && form.consume_front("read"))
    return decodeRead(syntax, form, *width);
  if (width && form.consume_front("write"))
    return decodeWrite(syntax, form, *width);
  return decodeAtomic(syntax, name);
}

} // namespace tilecheck::emulator::amdgcn
