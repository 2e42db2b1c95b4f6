#include "oracle/check/SourceRaces.h"

#include "interp/engine/Observer.h"
#include "interp/ops/Targets.h"
#include "interp/plan/Opcode.h"

namespace tilecheck {
namespace {

using emulator::Race;
using enum Race::Kind;

constexpr uint8_t bitOf(Race::Kind kind) { return 1 << static_cast<unsigned>(kind); }
constexpr uint8_t unordered = bitOf(BetweenBlocks) | bitOf(WithoutHandover);

struct Use {
  bool wasRead = false;
  bool wasWritten = false;

  /// Gives the kinds of race that one more access makes.
  uint8_t add(bool writes) {
    uint8_t kinds = (wasRead && writes ? bitOf(ReadThenWrite) : 0) |
                    (wasWritten ? bitOf(writes ? TwoWrites : WriteThenRead) : 0);
    (writes ? wasWritten : wasRead) = true;
    return kinds;
  }
};

/// What a program has done since its last barrier.
struct SinceBarrier {
  /// By the address of a granule.
  llvm::DenseMap<int64_t, Use> uses;
  /// The plain accesses since its last atomic write.
  std::vector<Place> reads;
  std::vector<Place> writes;
};

/// The programs that have made plain accesses to a granule.
class Visitors {
public:
  /// Says whether the access conflicts with that of another program.
  bool add(uint32_t program, bool writes) {
    auto isOther = [&](uint32_t known) { return known != nobody && known != program; };
    bool conflicts = isOther(writer) || (writes && isOther(reader));
    uint32_t &known = writes ? writer : reader;
    known = isOther(known) ? several : program;
    return conflicts;
  }

private:
  static constexpr uint32_t nobody = ~uint32_t{0}, several = nobody - 1;

  uint32_t reader = nobody;
  uint32_t writer = nobody;
};

/// The races that the reference's hazards at the op `site` allow.
uint8_t racesOf(const Hazards &hazards, uint32_t site) {
  uint8_t kinds = 0;
  for (const auto &[lapse, hazard] : hazards.found)
    if (lapse.flaw == Flaw::FalseDivisibility)
      return 0xff;
    // Under another schedule, other ops come after the access that lacks the barrier.
    else if (lapse.flaw == Flaw::NoBarrierAtAtomic)
      kinds |= lapse.site == site || lapse.otherSite == site ? bitOf(BetweenBlocks) : 0;
    else if (lapse.site == site && isOfOrder(lapse.flaw) && !lacksBarrier(lapse.flaw) &&
             lapse.flaw != Flaw::UnorderedAtomics)
      kinds |= unordered;
  return kinds;
}

/// Marks more than the reference warns of. A layout may give two accesses of one lane to different
/// threads, and two values that are equal in the reference may be rounded differently.
class RaceWatcher : public Observer {
public:
  RaceWatcher(size_t bufferCount, const Hazards &hazards)
      : races(bufferCount), hazards(hazards), visitors(bufferCount) {}

  Status before(Frame &frame, const Instruction &instruction) override {
    Opcode opcode = instruction.opcode;
    if (opcode == Opcode::Barrier || opcode == Opcode::Return)
      sinceBarrier.erase(frame.program);
    granules.clear();
    if (!accessesMemory(opcode) || opcode == Opcode::Spill)
      return {};
    size_t maskIndex = opcode == Opcode::Load ? 1 : opcode == Opcode::AtomicCAS ? 3 : 2;
    Targets targets = TILECHECK_GET(Targets::resolve(frame, instruction, maskIndex));
    lanes = targets.count();
    const Memory &memory = frame.machine.memory;
    for (size_t lane = 0; lane < targets.count(); ++lane) {
      if (!targets.isActive(lane) || !memory.mayBeWritten(targets.place(lane).buffer))
        continue;
      Place place = targets.place(lane);
      for (size_t part = 0; part < targets.size; part += memory.granule(place.buffer))
        granules.push_back({place.buffer, place.offset + part});
    }
    return {};
  }

  Status after(Frame &frame, const Instruction &instruction) override {
    if (granules.empty())
      return {};
    const Memory &memory = frame.machine.memory;
    // A launch has no history if its programs never meet.
    const std::optional<History> &history = frame.machine.history;
    uint8_t ofOp = racesOf(hazards, instruction.site);
    bool writes = writesMemory(instruction.opcode);
    SinceBarrier &accesses = sinceBarrier[frame.program];
    if (!isAtomic(instruction))
      llvm::append_range(writes ? accesses.writes : accesses.reads, granules);
    else if (writes)
      handOver(accesses, memory);
    for (Place place : granules) {
      size_t size = memory.granule(place.buffer);
      size_t total = memory.buffer(place.buffer).bytes.size();
      uint8_t kinds = ofOp | accesses.uses[Memory::addressOf(place)].add(writes);
      if (history && !isAtomic(instruction)) {
        visitors[place.buffer].resize(total / size);
        bool meets = visitors[place.buffer][place.offset / size].add(frame.program, writes);
        if ((meets && frame.fences.lastPoll == 0) || history->isRacy(place, size, frame.program))
          kinds |= unordered;
      }
      mark(memory, place, kinds);
    }
    return {};
  }

  std::vector<std::vector<uint8_t>> races;

private:
  void mark(const Memory &memory, Place place, uint8_t kinds) {
    std::vector<uint8_t> &bytes = races[place.buffer];
    bytes.resize(memory.buffer(place.buffer).bytes.size());
    for (uint8_t &each : std::span(bytes).subspan(place.offset, memory.granule(place.buffer)))
      each |= kinds;
  }

  /// An atomic releases what its own thread has done. The thread that makes a scalar one has
  /// stored the scalars, but all have loaded them. The lanes of a tensor may be any thread's.
  void handOver(SinceBarrier &accesses, const Memory &memory) {
    for (Place place : std::exchange(accesses.reads, {}))
      mark(memory, place, bitOf(ReadThenHandover));
    for (Place place : std::exchange(accesses.writes, {}))
      mark(memory, place, lanes > 1 ? bitOf(BetweenBlocks) : 0);
  }

  /// The reference's, for the whole launch.
  const Hazards &hazards;
  /// Of the instruction in hand: its lanes, and what it touches of buffers that may be written.
  size_t lanes = 0;
  std::vector<Place> granules;
  /// By program.
  llvm::DenseMap<uint32_t, SinceBarrier> sinceBarrier;
  std::vector<std::vector<Visitors>> visitors;
};

std::vector<std::vector<uint8_t>> findRaces(const Reference &reference, RunSettings settings) {
  Launch launch = reference.subject.launch;
  RaceWatcher watcher(launch.buffers.size(), reference.legal.hazards);
  settings.observer = &watcher;
  settings.checksRaces = true;
  settings.print = nullptr;
  // The reference has made this run before, so only an interrupt ends it early.
  std::ignore = interpret(reference.subject.plan, launch, settings);
  return std::move(watcher.races);
}

} // namespace

bool SourceRaces::has(const Race &race) {
  const std::vector<Buffer> &buffers = reference.subject.launch.buffers;
  if (race.allocation >= buffers.size())
    return false;
  if (race.mayBeWidened && byteWidth(buffers[race.allocation].type) < sizeof(uint32_t))
    return true;
  std::call_once(isFound, [&] {
    RunSettings settings = reference.settings.run;
    if (std::this_thread::get_id() != caller)
      settings.progress = nullptr;
    kinds = findRaces(reference, std::move(settings));
  });
  const std::vector<uint8_t> &bytes = kinds[race.allocation];
  return race.offset < bytes.size() && (bytes[race.offset] & bitOf(race.kind)) != 0;
}

} // namespace tilecheck
