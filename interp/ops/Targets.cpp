#include "interp/ops/Targets.h"

#include "interp/arguments/ViewCheck.h"
#include "interp/explain/Origin.h"
#include "interp/ops/Ordering.h"
#include "interp/plan/Mention.h"
#include "interp/plan/Opcode.h"
#include "interp/range/IntRules.h"

namespace tilecheck {
namespace {

/// An address with a range is followed to this many places.
constexpr uint64_t maxCandidates = 64;
/// With its range, each record of the history can cost about 150 bytes.
constexpr size_t maxRecords = size_t{1} << 25;

/// "3 elements past the end", for an access of `size` bytes that is not inside `buffer`.
std::string distanceFrom(const Buffer &buffer, int64_t offset, size_t size) {
  uint64_t bytes =
      offset < 0 ? -static_cast<uint64_t>(offset) : offset + size - buffer.bytes.size();
  size_t width = byteWidth(buffer.type);
  return concat(bytes % width ? plural(bytes, "byte") : plural(bytes / width, "element"),
                offset < 0 ? " before the start" : " past the end");
}

/// A line that ties a buffer to the kernel's parameters, where its name does not.
std::string describeArguments(const Machine &machine, const llvm::SmallBitVector &roots,
                              uint32_t index) {
  std::string lines;
  const Buffer &buffer = machine.memory.buffer(index);
  for (unsigned root : roots.set_bits()) {
    const Argument &argument = machine.launch.arguments[root];
    const std::string &name = machine.plan.signature.parameters[root].name;
    if (argument.buffer == index && (name != buffer.name || argument.offset != 0))
      lines += concat("`", name, "` points to ", elementName(buffer, argument.offset), "\n");
  }
  return lines;
}

} // namespace

Targets::Targets(Frame &frame, const Instruction &instruction)
    : type(std::max(accessType(frame.machine.plan, instruction), Scalar::I8)),
      size(byteWidth(type)), frame(&frame), instruction(&instruction),
      shuffle(frame.commonShuffle(instruction)) {}

Result<Targets> Targets::resolve(Frame &frame, const Instruction &instruction, size_t maskIndex) {
  if (const Claims *claims = frame.machine.claims; claims && claims->isVoid)
    return frame.machine.giveUpBatches();
  Targets targets(frame, instruction);
  targets.pointer = targets.operand(0);
  targets.mask = maskIndex < instruction.operands.size()
                     ? targets.operand(maskIndex)
                     : repeat(Tile::scalar(Scalar::I1, 1), targets.count());

  // A load only passes other taints on, and they may never reach memory.
  Taints watched =
      writesMemory(instruction.opcode) ? ~0 : taint::poison | taint::maskedOff | taint::unwritten;
  for (size_t lane = 0; (targets.pointer.taints || targets.mask.taints) && lane < targets.count();
       ++lane) {
    if (targets.mask.taintsAt(lane) & watched)
      TILECHECK_TRY(targets.observe(maskIndex, lane));
    if (targets.isActive(lane) && (targets.pointer.taintsAt(lane) & watched))
      TILECHECK_TRY(targets.observe(0, lane));
  }
  TILECHECK_TRY(targets.checkBounds());

  Machine &machine = frame.machine;
  if (machine.views)
    targets.forEachFootprint([&](const Footprint &footprint) {
      machine.views->check(frame, instruction, footprint, targets.pointer.varying);
    });
  const Ordering &ordering = machine.plan.sites[instruction.site].ordering;
  if ((isAtomic(instruction) || machine.settings.original.mayPollWithAnyLoad) &&
      machine.executable.factsOf(instruction).isResultUsed)
    frame.notePoll(instruction);
  if (machine.claims && !targets.claim())
    return machine.giveUpBatches();
  if (!machine.keepsTime())
    return targets;

  if (machine.shadow && machine.history && machine.history->recordCount() > maxRecords)
    return frame.fail(
        Failure::Kind::Inconclusive, instruction,
        concat("goes past the limit of ", maxRecords,
               " scattered elements that can be tracked in buffers that are written"));
  targets.touch = beginAccess(frame, instruction, targets.count());
  for (size_t lane = 0; ordering.scope != Ordering::Scope::None && lane < targets.count(); ++lane)
    if (targets.isActive(lane)) {
      noteAtomicUse(frame, targets.touch, targets.place(lane).buffer);
      break;
    }
  commitAccess(frame, targets.touch, targets.count());
  return targets;
}

bool Targets::claim() const {
  const Machine &machine = frame->machine;
  bool mayMeet = false, isClaimed = true;
  machine.forEachBuffer(machine.executable.factsOf(*instruction).roots,
                        [&](uint32_t buffer) { mayMeet |= machine.claimsIn(buffer); });
  if (!mayMeet)
    return true;
  // An address with a range stands for places that this run does not go to.
  if (isAtomic(*instruction) || (machine.shadow && !areCertain()))
    return false;
  forEachFootprint([&](const Footprint &footprint) {
    isClaimed &= claimAccess(*frame, *instruction, footprint, count());
  });
  return isClaimed;
}

Tile Targets::operand(size_t index) const {
  Register value = instruction->operands[index];
  Tile tile = expand(shuffle ? frame->withValues(value) : frame->inOrder(value),
                     frame->operandType(*instruction, 0).shape);
  tile.shuffle = 0;
  return tile;
}

Tile Targets::blankResult() const {
  Tile tile =
      Tile::uninitialized(frame->resultType(*instruction).element, pointer.varying, count());
  tile.shuffle = shuffle;
  return tile;
}

void Targets::forEachFootprint(llvm::function_ref<void(const Footprint &)> visit) const {
  std::map<uint32_t, std::vector<Stretch>> stretches;
  for (uint32_t lane = 0; lane < count(); ++lane) {
    if (!isActive(lane))
      continue;
    std::vector<Stretch> &own = stretches[place(lane).buffer];
    if (!own.empty() && own.back().lane + own.back().length == lane &&
        own.back().offsetOf(own.back().length) == place(lane).offset)
      ++own.back().length;
    else
      own.push_back({place(lane).offset, static_cast<int64_t>(size), lane, 1});
  }
  for (const auto &[buffer, own] : stretches)
    visit({buffer, type, own});
}

std::optional<uint32_t> Targets::bufferOf(size_t lane) const {
  if (pointer.origin != Tile::anyBuffer)
    return pointer.origin;
  std::optional<uint32_t> found;
  frame->machine.forEachBuffer(frame->machine.executable.factsOf(*instruction).roots,
                               [&](uint32_t buffer) {
                                 if (buffer == Memory::windowOf(pointer.integer(lane)))
                                   found = buffer;
                               });
  return found;
}

Status Targets::observe(size_t index, size_t lane) const {
  const Tile &tile = index ? mask : pointer;
  std::optional<uint32_t> buffer = bufferOf(lane);
  std::optional<Place> at;
  if (buffer && frame->machine.memory.holds(*buffer, pointer.integer(lane), size))
    at = place(lane);
  std::string_view role = index ? "its mask" : "its address";
  // Coordinates go into both the address and the mask, and sizes only into the mask.
  if (frame->machine.plan.sites[instruction->site].hasCoordinates && mask.taintsAt(lane))
    role = pointer.taintsAt(lane) & mask.taintsAt(lane) ? "its coordinates" : "its bounds";
  return frame->observe(*instruction, index, tile, lane, role, at);
}

Status Targets::checkBounds() {
  const Memory &memory = frame->machine.memory;
  const auto *addresses = pointer.lanes<int64_t>();
  for (size_t lane = 0; lane < count(); ++lane) {
    if (!isActive(lane))
      continue;
    std::optional<uint32_t> buffer = bufferOf(lane);
    if (buffer && memory.holds(*buffer, addresses[lane], size))
      continue;
    // A GPU can get away only with an aligned access near its buffer.
    if (!buffer || *buffer != Memory::windowOf(addresses[lane]) || addresses[lane] % size != 0)
      return describeStray(lane);
    if (!frame->isWaived(Check::OutOfBounds, *instruction))
      return frame->waivableAs(Check::OutOfBounds, describeStray(lane));
    strays.push_back(lane);
  }
  if (strays.empty())
    return {};
  Storage active(count() * sizeof(int32_t));
  std::copy_n(mask.lanes<int32_t>(), count(), active.as<int32_t>());
  for (size_t lane : strays)
    active.as<int32_t>()[lane] = 0;
  mask.values = std::move(active);
  mask.affine = {};
  return {};
}

Failure Targets::describeStray(size_t lane) const {
  auto fail = [&](Failure::Kind kind, const std::string &what) {
    return frame->fail(kind, *instruction, what, describe(lane));
  };
  std::optional<uint32_t> index = bufferOf(lane);
  int64_t address = pointer.integer(lane);
  if (!index) {
    constexpr int64_t nearNull = int64_t{1} << 36;
    if (address > -nearNull && address < nearNull)
      return fail(Failure::Kind::Undefined, "goes through a null pointer");
    if (address >= Memory::baseOf(0) / 3 * 2 &&
        Memory::windowOf(address) < static_cast<int64_t>(frame->machine.memory.bufferCount()) &&
        !frame->machine.executable.factsOf(*instruction).roots.all())
      return fail(Failure::Kind::Undefined, "is far outside the buffer that its pointer came from");
    return fail(Failure::Kind::Inconclusive,
                "goes to an address outside every buffer; a case cannot hold addresses as data");
  }

  const Buffer &buffer = frame->machine.memory.buffer(*index);
  auto offset = static_cast<int64_t>(static_cast<uint64_t>(address) - Memory::baseOf(*index));
  std::string verb = instruction->opcode == Opcode::Load ? "reads " : "writes ";
  if (offset >= 0 && offset + size <= buffer.bytes.size())
    return fail(Failure::Kind::Undefined,
                concat("is misaligned: it ", verb, plural(size, "byte"), " at byte ", offset,
                       " of ", printable(buffer.name)));
  const Machine &machine = frame->machine;
  Failure failure = fail(Failure::Kind::Undefined,
                         concat("is out of bounds: it ", verb, elementName(buffer, offset), ", ",
                                distanceFrom(buffer, offset, size), " of the ",
                                buffer.elementCount(), " that ", printable(buffer.name), " has"));
  if (std::optional<LaneOrigin> wrap = findWrap(*frame, *instruction, lane)) {
    const Site &site = machine.plan.sites[wrap->site];
    failure.message +=
        concat("; its offset wrapped in the ", mention(site).words, ", where ", wrap->detail);
    failure.related.push_back(site.place());
  }
  failure.detail +=
      describeArguments(machine, machine.executable.factsOf(*instruction).roots, *index);
  return failure;
}

Taints Targets::taintsAt(size_t lane) const {
  Taints ofPointer = mayBeActive(lane) ? pointer.taintsAt(lane) : 0;
  // Poison in an active lane has been reported. In one that only may be active, it proves nothing.
  if (ofPointer & taint::poison)
    ofPointer = (ofPointer & ~taint::poison) | taint::open;
  return taint::mixed((ofPointer | mask.taintsAt(lane)) & taint::undetermined);
}

llvm::SmallVector<Place, 2> Targets::candidates(size_t lane) const {
  IntRange range = pointer.intRange(lane);
  std::optional<uint32_t> buffer = bufferOf(lane);
  const Memory &memory = frame->machine.memory;
  if ((pointer.taintsAt(lane) & taint::undetermined) || range.span() / size >= maxCandidates ||
      !buffer || !memory.holds(*buffer, range.lo, size) || !memory.holds(*buffer, range.hi, size))
    return {};
  llvm::SmallVector<Place, 2> places;
  for (int64_t address = range.lo; address <= range.hi; address += static_cast<int64_t>(size))
    if (range.contains(address))
      places.push_back(Memory::placeOf(address));
  return places;
}

void Targets::taintBuffers(size_t lane) const {
  Machine &machine = frame->machine;
  Taints taints = taintsAt(lane);
  if (!taints || hasRangeAt(lane))
    taints |= taint::open;
  machine.forEachBuffer(machine.executable.factsOf(*instruction).roots, [&](uint32_t buffer) {
    if (pointer.origin == Tile::anyBuffer || pointer.origin == buffer)
      machine.taintBuffer(buffer, taints);
  });
}

Status Targets::report(const Conflict &conflict, Place granule) {
  Machine &machine = frame->machine;
  size_t lane = touch.lane;
  auto what = [&] {
    return concat(touch.isWrite ? "writes " : "reads ",
                  elementName(machine.memory.buffer(granule.buffer),
                              static_cast<int64_t>(place(lane).offset)));
  };
  for (const auto &[lapse, otherProgram] : conflict.lapses)
    noteHazard(*frame, *instruction, lapse, Memory::addressOf(granule), [&] {
      return std::pair(Phrase(what(), describeLapse(machine, lapse, otherProgram)), describe(lane));
    });

  uint32_t readSite = touch.isWrite ? conflict.other.site : touch.site;
  if (conflict.kind < Conflict::ReadRace || frame->isWaived(Check::Race, *instruction))
    return {};
  if (conflict.kind == Conflict::ReadRace) {
    machine.history->poisonReads(granule, touch, conflict);
    if (machine.history->raceAt(readSite))
      return {};
  }
  Failure race = frame->waivableAs(
      Check::Race,
      frame->fail(Failure::Kind::Undefined, *instruction,
                  Phrase(what(), " in a race with the ",
                         mention(machine.plan.sites[conflict.other.site]), " of program ",
                         programName(conflict.other.program, machine.launch.grid)),
                  describe(lane)));
  race.cause = Cause::Race;
  race.detail +=
      describeArguments(machine, machine.executable.factsOf(*instruction).roots, granule.buffer);
  if (conflict.kind == Conflict::WriteRace)
    return race;
  machine.history->noteRace(readSite, race);
  return {};
}

Result<Conflict::Kind> Targets::note(size_t lane, bool changesValue) {
  if (!frame->machine.history)
    return Conflict::None;
  History &history = *frame->machine.history;
  touch.lane = static_cast<int32_t>(lane);
  Place first = place(lane);
  Conflict::Kind worst = Conflict::None;
  for (size_t part = 0; part < size; part += frame->machine.memory.granule(first.buffer)) {
    Place granule{first.buffer, first.offset + part};
    const Conflict &conflict = history.conflictOf(granule, touch, changesValue);
    if (history.isExhausted())
      return frame->fail(Failure::Kind::Inconclusive, *instruction,
                         "goes past the limit of the search for races; a run with "
                         "--no-check-races has none");
    if (conflict.kind >= Conflict::ReadRace || !conflict.lapses.empty())
      TILECHECK_TRY(report(conflict, granule));
    worst = std::max(worst, history.enter(granule, touch, changesValue));
  }
  if (touch.isWrite ? touch.isAtomic : touch.isPoll)
    history.link(first, touch);
  return worst;
}

Result<Taints> Targets::noteRead(size_t lane) {
  const History &history = *frame->machine.history;
  touch.isWrite = false;
  TILECHECK_TRY(note(lane, /*changesValue=*/false));
  bool isRacy = !touch.isAtomic && history.isRacy(place(lane), size, frame->program);
  return Taints((history.dependsOnSchedule(place(lane), size) ? taint::schedule : 0) |
                (isRacy ? taint::poison : 0));
}

Result<Conflict::Kind> Targets::noteWrite(size_t lane, AtomicKind kind, bool changesValue) {
  touch.isWrite = true;
  touch.kind = kind;
  return note(lane, changesValue);
}

Held heldAt(const Tile &tile, size_t lane) {
  Held held{tile.legal(lane), Taints(tile.taintsAt(lane) & taint::undetermined)};
  if (tile.type == Scalar::I1)
    held.legal = zeroExtended(tile.intRange(lane), 1);
  if (held.taints & taint::poison)
    held.taints = (held.taints & ~taint::poison) | taint::open;
  return held;
}

void setHeld(Tile &tile, const std::vector<Held> &lanes, uint32_t site) {
  tile.setRanges([&](size_t lane) -> Legal {
    if (tile.type != Scalar::I1)
      return lanes[lane].legal;
    const auto &byte = std::get<IntRange>(lanes[lane].legal);
    return truthRange(byte.lo != 0 || byte.hi != 0, byte.contains(0));
  });
  for (size_t lane = 0; lane < tile.count; ++lane) {
    tile.addTaints(lane, lanes[lane].taints);
    if (lanes[lane].taints & taint::poison)
      tile.poisonSite = site;
  }
}

} // namespace tilecheck
