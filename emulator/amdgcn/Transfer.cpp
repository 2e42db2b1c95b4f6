#include "emulator/amdgcn/Transfer.h"

#include "llvm/ADT/StringSwitch.h"

namespace tilecheck::emulator::amdgcn {
namespace {

/// From the registers of a row to the bytes of its lanes, and back.
void readRow(const Vector *sources, unsigned row, Width width, LaneBytes &bytes) {
  LaneBytes words;
  inVectors([&, first = size_t{row} * rowLanes] {
    for (unsigned word = 0; word < width.words(); ++word)
      forEachLane([&](unsigned lane) {
        words.rows[word][lane] = sources[word][first + lane] >> width.shift;
      });
  });
  joinWords(words.rows.data(), width.bytes, bytes);
}

void writeRow(const std::byte *bytes, unsigned row, uint32_t lanes, Width width, Vector *targets) {
  LaneBytes words;
  splitIntoWords(bytes, width.bytes, words.rows.data());
  inVectors([&, width, lanes, first = size_t{row} * rowLanes] {
    for (unsigned word = 0; word < width.words(); ++word)
      forEachLane([&](unsigned lane) {
        uint32_t &target = targets[word][first + lane];
        target = hasLane(lanes, lane) ? width.extend(words.rows[word][lane]) : target;
      });
  });
}

} // namespace

std::optional<Width> Width::find(llvm::StringRef name) {
  return llvm::StringSwitch<std::optional<Width>>(name)
      .Cases({"byte", "ubyte", "b8", "u8"}, Width{1})
      .Cases({"sbyte", "i8"}, Width{1, true})
      .Cases({"short", "ushort", "b16", "u16"}, Width{2})
      .Cases({"sshort", "i16"}, Width{2, true})
      .Cases({"byte_d16_hi", "b8_d16_hi"}, Width{1, false, 16})
      .Cases({"short_d16_hi", "b16_d16_hi"}, Width{2, false, 16})
      .Cases({"dword", "b32"}, Width{4})
      .Cases({"dwordx2", "b64"}, Width{8})
      .Cases({"dwordx3", "b96"}, Width{12})
      .Cases({"dwordx4", "b128"}, Width{16})
      .Default(std::nullopt);
}

Transfer Transfer::operator+(uint32_t bytes) const {
  Transfer moved = *this;
  for (Addresses &row : moved.rows)
    for (unsigned lane = 0; lane < rowLanes; ++lane) {
      row.low[lane] += bytes;
      row.high[lane] += row.low[lane] < bytes;
    }
  return moved;
}

[[gnu::always_inline]] inline void Transfer::begin(RowStep &part, Access access) const {
  access.scope = ordering.scope;
  part.beginAccess(access, traffic == Traffic::Vector
                               ? std::optional(step.wave.endOf(Traffic::Vector))
                               : std::nullopt);
  if (traffic == Traffic::Lds)
    part.endAccessAt(step.wave.endOf(Traffic::Lds));
}

Status Transfer::load(Width width, Vector *targets) const {
  if (width.bytes == 12) {
    TILECHECK_TRY(load({8}, targets));
    return (*this + 8).load({4}, targets + 2);
  }
  bool isGuess = step.block.program.instructions[step.index].isGuess;
  bool isPoll = ordering.isStrong || isGuess;
  RowStep part = step.whole();
  begin(part, {.kind = isPoll ? Access::Kind::Poll : Access::Kind::Read,
               .mayBeWidened = isPoll && width.bytes == 4});
  for (unsigned row = 0; row < rowsPerWave; ++row) {
    if (lanesOfRow(lanes, row) == 0)
      continue;
    part.moveTo(lanesOfRow(lanes, row), row * rowLanes);
    Request request{rows[row], part.active, width.bytes, "reads", alignment, isPoll ? allLanes : 0};
    TILECHECK_TRY(part.locateEach(request, [&](const Places &places) -> Status {
      TILECHECK_TRY(ordering.isStrong
                        ? part.touchStrongly(places, ordering, RowStep::Strength::Load)
                        : part.touch(places));
      LaneBytes spare;
      writeRow(places.view(spare), row, places.lanes, width, targets);
      return {};
    }));
    if (ordering.isStrong) {
      part.noteStrongAccess(rows[row], ordering, {.hasResult = true});
      part.notePoll(rows[row]);
    }
  }
  return {};
}

Status Transfer::storeRow(RowStep &part, unsigned row, uint64_t active, Width width,
                          const Vector *sources) const {
  if (lanesOfRow(active, row) == 0)
    return {};
  LaneBytes values;
  readRow(sources, row, width, values);
  part.moveTo(lanesOfRow(active, row), row * rowLanes);
  Request request{rows[row], part.active, width.bytes, "writes", alignment};
  TILECHECK_TRY(part.locateEach(request, [&](Places &places) -> Status {
    TILECHECK_TRY(part.storeUpwards(places, values.data()));
    for (unsigned lane : Lanes(ordering.isStrong ? places.lanes : 0))
      part.release(places[lane], places.size, ordering, /*isAtomic=*/false);
    return {};
  }));
  if (ordering.isStrong)
    part.noteStrongAccess(rows[row], ordering, {.overwrites = true, .mayBePlain = mayBePlain()});
  return {};
}

/// Leaves out the lanes of the first row whose place one of the second has too.
uint64_t Transfer::withoutOverwritten() const {
  uint64_t kept = lanes;
  for (unsigned later : Lanes(lanesOfRow(lanes, 1)))
    kept &= ~uint64_t{lanesWhere([&](unsigned lane) { return rows[0][lane] == rows[1][later]; })};
  return kept;
}

// Of the lanes that store to one place the highest wins, and only its bytes count for races. Those
// of different rows are told apart only once a race shows, since that is slow.
Status Transfer::store(Width width, const Vector *sources) const {
  if (width.bytes == 12) {
    TILECHECK_TRY(store({8}, sources));
    return (*this + 8).store({4}, sources + 2);
  }
  RowStep part = step.whole();
  begin(part, {.kind = ordering.isStrong ? Access::Kind::Update : Access::Kind::Write});
  if (Status first = storeRow(part, 0, lanes, width, sources); !first) {
    uint64_t kept = withoutOverwritten();
    TILECHECK_TRY(kept == lanes ? first : storeRow(part, 0, kept, width, sources));
  }
  return storeRow(part, 1, lanes, width, sources);
}

Status Transfer::update(const Atomic &atomic, const Vector *values, const Vector *expected,
                        Vector *results) const {
  Device &device = step.block.device;
  Width width{atomic.bytes};
  device.record.dependsOnSchedule |= lanes != 0 && (!atomic.commutes || results);
  for (unsigned row = 0; row < rowsPerWave; ++row) {
    if (lanesOfRow(lanes, row) == 0)
      continue;
    LaneBytes operands, wanted, olds;
    readRow(values, row, width, operands);
    RowStep part = step.inRow(row, lanes);
    begin(part, {.kind = Access::Kind::Update, .mayBeWidened = expected && width.bytes == 4});
    Request request{rows[row], part.active, width.bytes, "updates"};
    if (expected) {
      readRow(expected, row, width, wanted);
      request.widenedLanes = part.lanesThatKeepRest(request, wanted.rows[0], operands.rows[0]);
    }
    TILECHECK_TRY(part.locateEach(request, [&](Places &places) -> Status {
      bool isGlobal = places.origin.space == Space::Global;
      if (device.claims && isGlobal)
        return results || expected ? RowStep::meetsOtherBlock()
                                   : part.defer(places, ordering, atomic, operands);
      TILECHECK_TRY(part.makeWritable(places.origin));
      TILECHECK_TRY(part.touchStrongly(places, ordering, RowStep::Strength::Atomic));
      Change change =
          atomic.update(places, operands.data(), expected ? wanted.data() : nullptr, olds);
      if (isGlobal && change != Change::None) {
        ++device.changes;
        device.takes += results || change == Change::Any ? 1 : 0;
      }
      if (results)
        writeRow(olds.data(), row, places.lanes, width, results);
      return {};
    }));
    if (traffic)
      continue;
    part.noteStrongAccess(rows[row], ordering,
                          {.hasResult = true, .overwrites = atomic.overwrites});
    if (results)
      part.notePoll(rows[row]);
  }
  return {};
}

} // namespace tilecheck::emulator::amdgcn
