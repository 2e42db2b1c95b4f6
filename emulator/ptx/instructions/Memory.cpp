// Loads and stores by a lane.
#include "emulator/ptx/instructions/Instructions.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Endian.h"

namespace tilecheck::emulator::ptx {
namespace {

/// What `ld` and `st` say with their modifiers.
struct Transfer {
  Space space;
  Ordering ordering;
  bool hasPolicy;
  unsigned count;
  PackedType type;
  /// Whether it is one of those at which warps keep in step.
  bool yields;

  explicit Transfer(Syntax &syntax) {
    bool isParameter =
        syntax.has("param") || syntax.has("param::entry") || syntax.has("param::func");
    space = syntax.takeSpace();
    ordering = syntax.takeOrdering();
    hasPolicy = syntax.takeCacheHints();
    count = syntax.takeVectorSize();
    type = syntax.takeType();
    yields = !isParameter && (space == Space::Global || space == Space::Generic);
    syntax.require(type.width() >= 8, "its type is not known");
  }

  unsigned bytes() const { return count * type.width() / 8; }
  Flow flow() const { return yields ? Flow::Yield : Flow::Next; }
};

/// Hopper stores 128 bytes at a time, and among the lanes of one such pass the lowest wins. So a
/// lane's turn is its number with these bits flipped.
unsigned flippedInTurn(unsigned bytes) { return std::min<unsigned>(128 / bytes, warpSize) - 1; }

Status storeInTurn(Step &step, const Places &places, const LaneBytes &values, Ordering ordering) {
  for (unsigned turn = 0; turn < warpSize; ++turn) {
    unsigned lane = turn ^ flippedInTurn(places.size);
    if (!hasLane(places.lanes, lane))
      continue;
    TILECHECK_TRY(step.store(places[lane], {values.data() + lane * places.size, places.size}));
    if (ordering.isStrong)
      step.release(places[lane], places.size, ordering, /*isAtomic=*/false);
  }
  return {};
}

/// Gives element `index` of each lane to its register. `wordIn(word, lane)` has the lane's bytes.
template <typename WordIn>
void writeElement(Registers registers, const Operand &target, PackedType type, unsigned index,
                  uint32_t lanes, WordIn wordIn) {
  unsigned width = type.width();
  unsigned word = index * width / 32;
  bool isSigned = type.element.isSigned;
  Row &low = registers.low(target.index);
  if (width >= 32) {
    setLanes(low, lanes, [&](unsigned lane) { return wordIn(word, lane); });
  } else {
    uint32_t mask = (1U << width) - 1;
    setLanes(low, lanes,
             [&, shift = index * width % 32, sign = isSigned ? mask / 2 + 1 : 0](unsigned lane) {
               return ((wordIn(word, lane) >> shift & mask) ^ sign) - sign;
             });
  }
  if (width == 64)
    setLanes(registers.high(target.index), lanes,
             [&](unsigned lane) { return wordIn(word + 1, lane); });
  else if (target.type.width() == 64)
    setLanes(registers.high(target.index), lanes,
             [&](unsigned lane) { return -(low[lane] >> 31 & isSigned); });
}

/// As `writeLanes`, where all lanes have the same `size` bytes.
void writeUniform(Step &step, const Operands &targets, PackedType type, const Places &places) {
  const std::byte *bytes = places[*Lanes(places.lanes)].bytes;
  inVectors([&] {
    std::array<uint32_t, LaneBytes::maxPerLane / sizeof(uint32_t)> words;
    for (size_t word = 0; word < words.size() && 4 * word + 4 <= places.size; ++word)
      words[word] = llvm::support::endian::read32le(bytes + 4 * word);
    if (places.size < 4)
      words[0] = places.size == 2 ? llvm::support::endian::read16le(bytes)
                                  : std::to_integer<uint32_t>(*bytes);
    for (auto [index, target] : llvm::enumerate(targets))
      writeElement(step.warp.registers, target, type, index, places.lanes,
                   [&](unsigned word, unsigned) { return words[word]; });
  });
}

} // namespace

void readLanes(const Step &step, const Operands &sources, PackedType type, LaneBytes &bytes) {
  if (step.active == 0)
    return;
  LaneBytes words;
  inVectors([&, width = type.width()] {
    for (auto [index, source] : llvm::enumerate(sources)) {
      Row &word = words.rows[index * width / 32];
      Row low = step.readWords(source);
      if (unsigned shift = index * width % 32; shift == 0)
        word = low;
      else
        forEachLane(
            [&](unsigned lane) { word[lane] = word[lane] % (1U << shift) | low[lane] << shift; });
      if (width == 64 && source.isRegister())
        (&word)[1] = step.warp.registers.high(source.index);
      else if (width == 64)
        (&word)[1].fill(source.constant >> 32);
    }
  });
  joinWords(words.rows.data(), sources.size() * type.width() / 8, bytes);
}

void writeLanes(Step &step, const Operands &targets, PackedType type, const std::byte *bytes,
                uint32_t lanes) {
  LaneBytes words;
  splitIntoWords(bytes, targets.size() * type.width() / 8, words.rows.data());
  inVectors([&] {
    for (auto [index, target] : llvm::enumerate(targets))
      writeElement(step.warp.registers, target, type, index, lanes,
                   [&](unsigned word, unsigned lane) { return words.rows[word][lane]; });
  });
}

Action decodeLoad(Syntax &syntax) {
  bool isNonCoherent = syntax.has("nc") || syntax.mnemonic() == "ldu";
  Transfer transfer(syntax);
  Operands targets = syntax.destinations(transfer.type, transfer.count);
  Address address = syntax.address(transfer.space);
  if (transfer.hasPolicy)
    syntax.skipOperand();
  return [=](Step &step) -> Result<Flow> {
    Addresses addresses = step.read(address);
    bool isStrong = transfer.ordering.isStrong;
    step.beginAccess({.kind = isStrong ? Access::Kind::Poll : Access::Kind::Read,
                      .scope = transfer.ordering.scope,
                      .mayBeWidened = isStrong && transfer.bytes() == 4,
                      .isNonCoherent = isNonCoherent});
    Request request{addresses, step.active, transfer.bytes(), "reads"};
    request.widenedLanes = isStrong ? allLanes : 0;
    TILECHECK_TRY(step.locateEach(request, [&](const Places &places) -> Status {
      TILECHECK_TRY(isStrong ? step.touchStrongly(places, transfer.ordering, Step::Strength::Load)
                             : step.touch(places));
      LaneBytes spare;
      if (places.isUniform)
        writeUniform(step, targets, transfer.type, places);
      else
        writeLanes(step, targets, transfer.type, places.view(spare), places.lanes);
      return {};
    }));
    TILECHECK_TRY(step.orderLanes(addresses, transfer.bytes()));
    if (!transfer.yields)
      return Flow::Next;
    if (isStrong) {
      step.noteStrongAccess(addresses, transfer.ordering, {.hasResult = true});
      step.notePoll(addresses);
    }
    ++step.device.reads;
    return Flow::Yield;
  };
}

Action decodeStore(Syntax &syntax) {
  if (syntax.take("async"))
    return decodeAsyncStore(syntax);
  Transfer transfer(syntax);
  Address address = syntax.address(transfer.space);
  Operands sources = syntax.sources(transfer.type, transfer.count);
  if (transfer.hasPolicy)
    syntax.skipOperand();
  return [=](Step &step) -> Result<Flow> {
    Addresses addresses = step.read(address);
    LaneBytes values;
    readLanes(step, sources, transfer.type, values);
    step.beginAccess(
        {.kind = transfer.ordering.isStrong ? Access::Kind::Update : Access::Kind::Write,
         .scope = transfer.ordering.scope});
    TILECHECK_TRY(
        step.locateEach({addresses, step.active, transfer.bytes(), "writes"}, [&](Places &places) {
          uint32_t winners = places.lastAtEachPlace(flippedInTurn(places.size));
          // Lanes that hold one result may have rounded it differently, so only the winner's is
          // compared with another warp's.
          if (isShared(address.space))
            places.keep(winners);
          return winners == places.lanes && !transfer.ordering.isStrong
                     ? step.store(places, values.data())
                     : storeInTurn(step, places, values, transfer.ordering);
        }));
    TILECHECK_TRY(step.orderLanes(addresses, transfer.bytes()));
    if (transfer.yields && transfer.ordering.isStrong)
      step.noteStrongAccess(addresses, transfer.ordering, {.overwrites = true});
    else if (transfer.yields)
      step.noteStore(addresses);
    return transfer.flow();
  };
}

Action decodeAddressConversion(Syntax &syntax) {
  bool leavesGeneric = syntax.take("to");
  // The address of such a symbol may have come through a register of 32 bits.
  bool isStatic = syntax.has("param") || syntax.has("param::entry") || syntax.has("const");
  Space space = syntax.takeSpace();
  PackedType type = syntax.takeType();
  Operand target = syntax.destination(type);
  Operand source = syntax.source(type);
  uint64_t base = isShared(space) ? window::shared : 0;
  if (space == Space::Local)
    base = window::local;
  return [=](Step &step) {
    WarpRegister values = step.read(source);
    for (uint64_t &value : values)
      value += isStatic && value < window::size ? window::statics : leavesGeneric ? -base : base;
    step.write(target, values);
    return Flow::Next;
  };
}

} // namespace tilecheck::emulator::ptx
