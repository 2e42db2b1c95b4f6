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

/// Marks more than the reference warns of, in one buffer. A layout may give two accesses of one
/// lane to different threads, and two values that are equal in the reference may be rounded
/// differently.
class RaceWatcher : public Observer {
public:
  RaceWatcher(uint32_t buffer, const Hazards &hazards) : buffer(buffer), hazards(hazards) {}

  Status before(Frame &frame, const Instruction &instruction) override {
    Opcode opcode = instruction.opcode;
    if (opcode == Opcode::Barrier || opcode == Opcode::Return)
      sinceBarrier.erase(frame.program);
    granules.clear();
    releasingLanes = 0;
    if (!accessesMemory(opcode) || opcode == Opcode::Spill)
      return {};
    bool releases = isAtomic(instruction) && writesMemory(opcode), mayTouch = false;
    frame.machine.forEachBuffer(frame.machine.executable.factsOf(instruction).roots,
                                [&](uint32_t each) { mayTouch |= each == buffer; });
    if (!releases && !mayTouch)
      return {};
    size_t maskIndex = opcode == Opcode::Load ? 1 : opcode == Opcode::AtomicCAS ? 3 : 2;
    Targets targets = TILECHECK_GET(Targets::resolve(frame, instruction, maskIndex));
    const Memory &memory = frame.machine.memory;
    for (size_t lane = 0; lane < targets.count(); ++lane) {
      if (!targets.isActive(lane))
        continue;
      releasingLanes = releases ? targets.count() : 0;
      if (Place place = targets.place(lane); place.buffer == buffer && memory.mayBeWritten(buffer))
        for (size_t part = 0; part < targets.size; part += memory.granule(buffer))
          granules.push_back({buffer, place.offset + part});
    }
    return {};
  }

  Status after(Frame &frame, const Instruction &instruction) override {
    if (granules.empty() && !releasingLanes)
      return {};
    const Memory &memory = frame.machine.memory;
    // A launch has no history if its programs never meet.
    const std::optional<History> &history = frame.machine.history;
    uint8_t ofOp = racesOf(hazards, instruction.site);
    bool writes = writesMemory(instruction.opcode);
    SinceBarrier &accesses = sinceBarrier[frame.program];
    if (!isAtomic(instruction))
      llvm::append_range(writes ? accesses.writes : accesses.reads, granules);
    else if (releasingLanes)
      handOver(accesses, memory);
    size_t size = memory.granule(buffer);
    for (Place place : granules) {
      uint8_t kinds = ofOp | accesses.uses[Memory::addressOf(place)].add(writes);
      if (history && !isAtomic(instruction)) {
        visitors.resize(memory.buffer(buffer).bytes.size() / size);
        bool meets = visitors[place.offset / size].add(frame.program, writes);
        if ((meets && frame.fences.lastPoll == 0) || history->isRacy(place, size, frame.program))
          kinds |= unordered;
      }
      mark(memory, place, kinds);
    }
    return {};
  }

  std::vector<uint8_t> races;

private:
  void mark(const Memory &memory, Place place, uint8_t kinds) {
    races.resize(memory.buffer(buffer).bytes.size());
    for (uint8_t &each : std::span(races).subspan(place.offset, memory.granule(buffer)))
      each |= kinds;
  }

  /// An atomic releases what its own thread has done. The thread that makes a scalar one has
  /// stored the scalars, but all have loaded them. The lanes of a tensor may be any thread's.
  void handOver(SinceBarrier &accesses, const Memory &memory) {
    for (Place place : std::exchange(accesses.reads, {}))
      mark(memory, place, bitOf(ReadThenHandover));
    for (Place place : std::exchange(accesses.writes, {}))
      mark(memory, place, releasingLanes > 1 ? bitOf(BetweenBlocks) : 0);
  }

  uint32_t buffer;
  /// The reference's, for the whole launch.
  const Hazards &hazards;
  /// Of the instruction in hand: its lanes if it is an atomic that writes to any buffer, and what
  /// it touches of this one.
  size_t releasingLanes = 0;
  std::vector<Place> granules;
  /// By program.
  llvm::DenseMap<uint32_t, SinceBarrier> sinceBarrier;
  std::vector<Visitors> visitors;
};

std::vector<uint8_t> findRaces(const Reference &reference, uint32_t buffer, RunSettings settings) {
  Launch launch = reference.subject.launch;
  RaceWatcher watcher(buffer, reference.legal.hazards);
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
  auto &[isFound, bytes] = kinds[race.allocation];
  std::call_once(isFound, [&] {
    RunSettings settings = reference.settings.run;
    if (std::this_thread::get_id() != caller)
      settings.progress = nullptr;
    bytes = findRaces(reference, race.allocation, std::move(settings));
  });
  return race.offset < bytes.size() && (bytes[race.offset] & bitOf(race.kind)) != 0;
}

} // namespace tilecheck
