// `global`, `flat` and `buffer` instructions.
#include "emulator/amdgcn/Dispatch.h"
#include "emulator/amdgcn/Transfer.h"
#include "emulator/amdgcn/instructions/Instructions.h"

namespace tilecheck::emulator::amdgcn {
namespace {

using Kind = Operand::Kind;

constexpr uint32_t mostLdsBytes = 160 << 10;

/// Where a direct load writes.
uint32_t ldsAddressOf(const Wave &wave) { return zeroExtend(wave.scalars[m0Register], 18); }

class MemoryInstruction {
public:
  static Action decode(Syntax &syntax) {
    MemoryInstruction made;
    auto [family, rest] = syntax.mnemonic().split('_');
    auto [verb, name] = rest.split('_');
    made.isBuffer = family == "buffer";
    made.isFlat = family == "flat";
    made.isLoad = verb == "load";
    made.isDirect = name.consume_front("lds_") || syntax.take("lds");
    made.atomic = verb == "atomic" ? Atomic::find(name) : nullptr;
    std::optional<Width> width = made.atomic ? Width{made.atomic->bytes} : Width::find(name);
    if (!width || (made.isLoad ? width->shift != 0 : !made.atomic && verb != "store"))
      return {};
    made.width = *width;
    made.compares = name.starts_with("cmpswap");
    made.takeOperands(syntax, made.takeScope(syntax));
    return [made](Step &step) { return made.run(step); };
  }

private:
  /// Says whether it has a result. For an atomic, that is what `sc0` means.
  bool takeScope(Syntax &syntax) {
    bool sc0 = syntax.take("sc0"), sc1 = syntax.take("sc1"), isStreaming = syntax.take("nt");
    if (atomic) {
      syntax.program.synchronizes = true;
      ordering = {.isStrong = true, .scope = sc1 ? Scope::System : Scope::Device};
      return sc0;
    }
    // The same bits stand for cache modifiers, which mostly come with `nt`.
    if (isLoad ? sc1 || (sc0 && !isStreaming) : (sc0 || sc1) && !isStreaming)
      ordering = {.isStrong = true, .scope = scopeOf(sc0, sc1)};
    return isLoad && !isDirect;
  }

  void takeOperands(Syntax &syntax, bool hasResult) {
    unsigned words = width.words(), dataWords = compares ? 2 * words : words;
    offset = syntax.takeNumber("offset");
    if (isDirect)
      syntax.implied(m0Register, 1);
    if (hasResult && (isLoad || !isBuffer))
      result = syntax.loaded(Kind::Vector, words);
    if (isBuffer) {
      if (!isLoad)
        data = syntax.vectors(dataWords);
      if (hasResult && !isLoad) {
        result = data;
        result.count = words;
      }
      address = syntax.optional(Kind::Vector, 1);
      syntax.require(syntax.take("offen") == address.isVector());
      base = syntax.scalars(4);
      scalarOffset = syntax.uniform(Scalar::I32);
    } else {
      address = syntax.any();
      if (!isLoad)
        data = syntax.vectors(dataWords);
      if (!isFlat)
        base = syntax.optional(Kind::Scalar, 2);
      syntax.require(address.isVector() && address.count == (base.isScalar() ? 1 : 2));
    }
    if (compares) {
      RegisterSpan expected = data.span();
      expected.first += expected.count = words;
      syntax.program.swaps.emplace_back(syntax.index(), expected);
    }
  }

  Result<Flow> run(Step &step) const {
    Wave &wave = step.wave;
    // Triton switches a direct load off with an address that no LDS reaches.
    if (isDirect && ldsAddressOf(wave) >= mostLdsBytes) {
      TILECHECK_TRY(step.issue(Traffic::Vector));
      return Flow::Next;
    }
    std::array<Vector, 4> staged;
    Vector *targets = isDirect            ? staged.data()
                      : result.isVector() ? &wave.vectors[result.index]
                                          : nullptr;
    TILECHECK_TRY(isBuffer ? runInBuffer(step, targets) : runAtAddresses(step, targets));
    if (ordering.isStrong && result.isVector())
      wave.lastStrongRead = wave.counters.issued(Traffic::Vector);
    if (isDirect)
      TILECHECK_TRY(storeInLds(step, staged.data()));
    step.block.device.reads += isLoad || atomic ? 1 : 0;
    return Flow::Yield;
  }

  Status runAtAddresses(Step &step, Vector *targets) const {
    Wave &wave = step.wave;
    const Vector *words = &wave.vectors[address.index];
    uint64_t start = wave.read(base) + offset;
    Space space = isFlat ? Space::Generic : Space::Global;
    Transfer transfer =
        address.count == 1
            ? Transfer(step, space, [=](size_t lane) { return start + words[0][lane]; })
            : Transfer(step, space, [=](size_t lane) {
                return start + (uint64_t{words[1][lane]} << 32 | words[0][lane]);
              });
    uint64_t first = transfer.lanes == 0 ? 0 : transfer.addressOf(std::countr_zero(transfer.lanes));
    if (isFlat) {
      auto isInWindow = [&](uint64_t window) {
        return transfer.lanes & maskWhere([&](unsigned lane) {
                 return transfer.addressOf(lane) - window < window::size;
               });
      };
      uint64_t inLds = isInWindow(window::shared);
      if (isInWindow(window::local) != 0 || (inLds != 0 && inLds != transfer.lanes))
        return step.whole().unsupported("a flat access to scratch, or to two memories at once");
      if (inLds != 0)
        transfer.traffic = Traffic::Lds;
    }
    Traffic traffic = transfer.traffic.value_or(Traffic::Vector);
    TILECHECK_TRY(step.issue(traffic, result));
    if (isFlat)
      wave.counters.loseOrder(traffic);
    if (!hostcall::contains(first))
      return move(step, transfer, width, 0, targets);
    for (unsigned word = 0; targets && word < width.words(); ++word)
      setLanes(targets[word], transfer.lanes, [&](unsigned lane) {
        return hostcall::wordAt(transfer.addressOf(lane) + 4 * word);
      });
    return {};
  }

  // A lane past the buffer's end reads zeros and writes nothing. That is how Triton masks it.
  Status runInBuffer(Step &step, Vector *targets) const {
    constexpr uint32_t swizzles = 1U << 31, addsLane = 1U << 23, type = 3U << 30,
                       format = 15U << 15;
    Wave &wave = step.wave;
    const uint32_t *resource = &wave.scalars[base.index];
    if (wave.exec() != 0 &&
        ((resource[1] & swizzles) != 0 || (resource[3] & (addsLane | type)) != 0))
      return step.whole().unsupported("an access to anything but a raw buffer");
    TILECHECK_TRY(step.issue(Traffic::Vector, result));
    Vector offsets;
    uint64_t whole = 0, begun = 0;
    // A resource with no format is not bound.
    uint32_t end = (resource[3] & format) == 0 ? 0 : resource[2];
    inVectors([&] {
      offsets = address.isVector() ? wave.vectors[address.index] : Vector();
      forWave([&, more = static_cast<uint32_t>(offset)](unsigned lane) { offsets[lane] += more; });
      begun = wave.exec() & maskWhere([&](unsigned lane) { return offsets[lane] < end; });
      whole = begun & maskWhere([&, bytes = width.bytes](unsigned lane) {
                return end - offsets[lane] >= bytes;
              });
    });
    uint64_t start = zeroExtend(wave.pair(base.index), 48) + wave.read(scalarOffset);
    Transfer transfer(step, Space::Global, [&](size_t lane) { return start + offsets[lane]; });
    transfer.lanes = whole;
    TILECHECK_TRY(move(step, transfer, width, 0, targets));
    uint64_t outside = wave.exec() & ~whole;
    for (unsigned word = 0; outside != 0 && word < width.words(); ++word) {
      if (targets)
        inVectors([&] { setLanes(targets[word], outside, [](unsigned) { return 0; }); });
      // But for atomics, the range is checked word by word.
      if (begun == whole || atomic || width.bytes < 4)
        continue;
      Transfer rest = transfer + 4 * word;
      rest.lanes = begun & outside &
                   maskWhere([&](unsigned lane) { return end - offsets[lane] >= 4 * word + 4; });
      TILECHECK_TRY(move(step, rest, Width(), word, targets));
    }
    return {};
  }

  /// The registers from number `word` on.
  Status move(Step &step, Transfer &transfer, Width moved, unsigned word, Vector *targets) const {
    transfer.ordering = ordering;
    if (isLoad)
      return transfer.load(moved, targets + word);
    const Vector *sources = &step.wave.vectors[data.index + word];
    if (atomic)
      return transfer.update(*atomic, sources, compares ? sources + moved.words() : nullptr,
                             targets);
    transfer.ordering.isStrong &= !transfer.mayBePlain() || step.block.program.synchronizes;
    step.wave.hasStoredSinceBarrier |=
        !transfer.ordering.isStrong && std::popcount(transfer.lanes) > 1;
    step.block.hasStored |= transfer.lanes != 0;
    return transfer.store(moved, sources);
  }

  /// The lanes' words go one after the other, from where M0 says.
  Status storeInLds(Step &step, const Vector *words) const {
    Wave &wave = step.wave;
    uint32_t start = ldsAddressOf(wave) + offset;
    Transfer transfer(step, Space::Shared, [=, stride = width.bytes > 4 ? 16U : 4U](uint32_t lane) {
      return start + lane * stride;
    });
    transfer.traffic = Traffic::Vector;
    // It comes after the wave's earlier ones, though the wave has not waited for those.
    wave.clock.see(wave.endOf(Traffic::Vector));
    Status status = transfer.store({4 * width.words()}, words);
    wave.seeFinished(Traffic::Vector);
    return status;
  }

  bool isBuffer = false;
  bool isFlat = false;
  bool isLoad = false;
  /// Whether it loads into LDS.
  bool isDirect = false;
  bool compares = false;
  const Atomic *atomic = nullptr;
  Width width;
  Ordering ordering;
  Operand result, data, address, base, scalarOffset;
  int64_t offset = 0;
};

} // namespace

Action decodeMemory(Syntax &syntax) { return MemoryInstruction::decode(syntax); }

} // namespace tilecheck::emulator::amdgcn
