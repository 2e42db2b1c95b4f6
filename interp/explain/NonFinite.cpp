#include "interp/explain/NonFinite.h"

#include "interp/plan/Mention.h"
#include "interp/plan/Opcode.h"
#include "support/Vectors.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace tilecheck {
namespace {

/// A mark is the number of an event, counted down from here so that the earliest wins. A lane that
/// is not finite has `stillSo` too, and so wins over one that is.
constexpr uint32_t firstMark = (1U << 31) - 1;
constexpr uint32_t stillSo = 1U << 31;
/// Past this many in one program, an op records one lane for all that it makes.
constexpr size_t manyEvents = size_t{1} << 20;

/// 0 if it is finite, 1 for an infinity and 2 for a NaN.
uint32_t gradeOf(double value) { return std::isnan(value) ? 2 : std::isinf(value); }

bool hasNonFinite(const Tile &tile) {
  return isFloat(tile.type) && tile.values && withFloatLanes(tile.type, [&]<typename T>() {
           return !allLanes(tile.count, [lanes = tile.lanes<T>()](size_t i) {
             return std::abs(lanes[i]) <= std::numeric_limits<T>::max();
           });
         });
}

/// Whether each lane of an elementwise result that is not finite has such a lane in the same
/// operand, as those of a mask do.
bool passesGradesOn(Frame &frame, const Instruction &instruction, const Tile &result) {
  return isElementwise(instruction.opcode) && laneBytes(result.type) == sizeof(float) &&
         llvm::any_of(instruction.operands, [&](Register operand) {
           const Tile &tile = frame[operand];
           return tile.type == result.type && tile.varying == result.varying &&
                  tile.count == result.count &&
                  allLanes(tile.count,
                           [from = tile.lanes<float>(), to = result.lanes<float>()](size_t i) {
                             return (std::abs(to[i]) < HUGE_VALF) |
                                    (std::abs(to[i]) == std::abs(from[i])) | std::isnan(from[i]);
                           });
         });
}

/// For each lane of a result, the worst grade among the lanes that it comes from.
Marks inheritedGrades(Frame &frame, const Instruction &instruction, size_t index) {
  std::vector<Marks> grades(instruction.operands.size());
  llvm::SmallVector<const Marks *, 4> operands;
  for (auto [operand, lanes] : llvm::zip_equal(instruction.operands, grades)) {
    operands.push_back(&lanes);
    if (!hasNonFinite(frame[operand]))
      continue;
    Tile tile = frame.dense(operand);
    for (size_t lane = 0; lane < tile.count; ++lane)
      lanes.push_back(gradeOf(tile.number(lane)));
  }
  return flowMarks(frame, instruction, index, operands);
}

bool computesFloats(Opcode opcode) {
  using enum Opcode;
  return (isElementwise(opcode) && opcode != Bitcast && opcode != Select) ||
         llvm::is_contained({Dot, DotScaled, Reduce, Scan, Map}, opcode);
}

std::string shortText(double value) {
  if (std::isnan(value))
    return "nan";
  auto narrow = static_cast<float>(value);
  return narrow == value ? toText(narrow) : toText(value);
}

std::string making(double result, llvm::ArrayRef<double> operands) {
  return concat("makes ", shortText(result), operands.empty() ? "" : " from ",
                llvm::join(llvm::map_range(operands, shortText), " and "));
}

std::string laneOf(const Frame &frame, Register value, size_t lane) {
  return frame.describeLane({.varying = allDimensions(frame.typeOf(value).shape)}, value, lane);
}

std::string elementAt(const Frame &frame, int64_t address) {
  Place place = Memory::placeOf(address);
  return elementName(frame.machine.memory.buffer(place.buffer), static_cast<int64_t>(place.offset));
}

Tile maskOf(Frame &frame, const Instruction &write) {
  bool hasMask = write.opcode != Opcode::AtomicCAS && write.operands.size() > 2;
  return hasMask ? frame.dense(write.operands[2]) : Tile::scalar(Scalar::I1, 1);
}

} // namespace

NonFiniteFinder::Program &NonFiniteFinder::stateOf(const Frame &frame) {
  auto known = programs.find(frame.program);
  if (known == programs.end())
    known = programs.emplace(frame.program, Program{MarkedRegisters(frame.machine.plan)}).first;
  return known->second;
}

Status NonFiniteFinder::before(Frame &frame, const Instruction &instruction) {
  if (instruction.opcode == Opcode::Return)
    programs.erase(frame.program);
  return next ? next->before(frame, instruction) : Status();
}

Status NonFiniteFinder::after(Frame &frame, const Instruction &instruction) {
  Opcode opcode = instruction.opcode;
  if (opcode == Opcode::Move) {
    stateOf(frame).marks.move(instruction);
  } else if (opcode == Opcode::WriteOnChip) {
    Program &program = stateOf(frame);
    for (uint32_t mark : program.marks[instruction.operands[1]])
      program.onChipMark = std::max(program.onChipMark, mark & stillSo ? mark : 0);
  } else if (writesMemory(opcode) && opcode != Opcode::Spill) {
    TILECHECK_TRY(checkWrite(frame, instruction));
    TILECHECK_TRY(checkAtomicSum(frame, instruction));
  } else if (!frame.machine.executable.factsOf(instruction).isDead) {
    for (size_t index = 0; index < instruction.results.size(); ++index)
      markResult(frame, instruction, index);
  }
  return next ? next->after(frame, instruction) : Status();
}

void NonFiniteFinder::fail(Frame &frame, const Failure &failure) {
  if (next)
    next->fail(frame, failure);
}

void NonFiniteFinder::markResult(Frame &frame, const Instruction &instruction, size_t index) {
  Program &program = stateOf(frame);
  Register result = instruction.results[index];
  // A kernel that compares with such a lane has seen to it.
  Marks lanes =
      instruction.opcode == Opcode::CmpF ? Marks() : program.marks.flow(frame, instruction, index);
  auto mayGetMarks = [&] {
    return (computesFloats(instruction.opcode) || instruction.opcode == Opcode::ReadOnChip) &&
           hasNonFinite(frame[result]) && !passesGradesOn(frame, instruction, frame[result]);
  };
  if (!isFloat(frame[result].type) || (lanes.empty() && !mayGetMarks())) {
    program.marks.set(result, std::move(lanes));
    return;
  }

  Tile tile = frame.dense(result);
  bool mayMake = computesFloats(instruction.opcode) && hasNonFinite(tile);
  Marks inherited = mayMake ? inheritedGrades(frame, instruction, index) : Marks();
  std::vector<Tile> operands;
  if (mayMake && isElementwise(instruction.opcode))
    for (Register operand : instruction.operands)
      operands.push_back(frame.dense(operand));
  lanes.resize(tile.count);
  bool hasRecorded = false;
  for (uint32_t lane = 0; lane < tile.count; ++lane) {
    uint32_t grade = gradeOf(tile.number(lane));
    uint32_t &mark = lanes[lane];
    if (grade && instruction.opcode == Opcode::ReadOnChip) {
      mark = program.onChipMark;
    } else if (!mayMake || grade <= markAt(inherited, lane) || (mark & stillSo) ||
               frame.isWaived(Check::NonFinite, instruction)) {
      mark = grade ? mark : mark & ~stillSo;
    } else {
      if (!std::exchange(hasRecorded, true) || program.events.size() < manyEvents) {
        program.events.push_back({&instruction, lane, tile.number(lane)});
        for (const Tile &operand : operands)
          program.events.back().operands.push_back(
              isFloat(operand.type) ? operand.number(lane % operand.count)
                                    : static_cast<double>(operand.integer(lane % operand.count)));
      }
      mark = stillSo | (firstMark - static_cast<uint32_t>(program.events.size() - 1));
    }
  }
  program.marks.set(result, std::move(lanes));
}

Status NonFiniteFinder::checkWrite(Frame &frame, const Instruction &instruction) {
  const Program &program = stateOf(frame);
  Register value = instruction.operands[instruction.opcode == Opcode::AtomicCAS ? 2 : 1];
  const Marks &marks = program.marks[value];
  if (marks.empty())
    return {};
  Tile mask = maskOf(frame, instruction);
  Tile pointer = frame.dense(instruction.operands[0]);
  uint32_t worst = 0;
  size_t worstLane = 0;
  for (size_t lane = 0; lane < pointer.count; ++lane)
    if (mask.integer(lane % mask.count) && markAt(marks, lane) > worst) {
      worst = markAt(marks, lane);
      worstLane = lane;
    }
  if (!worst)
    return {};

  const Event &event = program.events[firstMark - (worst & ~stillSo)];
  Tile stored = frame.dense(value);
  bool isFault = (worst & stillSo) && isFloat(stored.type);
  if (!isFault && !frame.machine.isNewWarning(event.maker->site, Check::NonFinite))
    return {};
  Phrase what(making(event.result, event.operands), ", and so the ",
              mention(frame.machine.plan.sites[instruction.site]), " writes ",
              isFault ? shortText(stored.number(worstLane % stored.count))
                      : "a value that depends on it",
              " to ", elementAt(frame, pointer.integer(worstLane)));
  std::string where = laneOf(frame, event.maker->results[0], event.lane);
  if (isFault)
    return frame.waivableAs(Check::NonFinite,
                            frame.fail(Failure::Kind::Undefined, *event.maker, what, where));
  frame.warn(Check::NonFinite, *event.maker, what, where);
  return {};
}

Status NonFiniteFinder::checkAtomicSum(Frame &frame, const Instruction &instruction) {
  const auto *kind = std::get_if<AtomicKind>(&instruction.attribute);
  // The sums in a journal are looked at when it is flushed.
  if (!kind || *kind != AtomicKind::FAdd || frame.machine.journal)
    return {};
  Tile mask = maskOf(frame, instruction);
  Tile value = frame.dense(instruction.operands[1]);
  Tile old = frame.dense(instruction.results[0]);
  for (size_t lane = 0; lane < old.count; ++lane) {
    double a = old.number(lane);
    double b = value.number(lane % value.count);
    double sum = roundTo(a + b, old.type);
    if (mask.integer(lane % mask.count) && gradeOf(sum) > std::max(gradeOf(a), gradeOf(b)) &&
        !frame.isWaived(Check::NonFinite, instruction))
      return frame.waivableAs(
          Check::NonFinite,
          frame.fail(Failure::Kind::Undefined, instruction,
                     concat(making(sum, {a, b}), " at ",
                            elementAt(frame, frame.dense(instruction.operands[0]).integer(lane))),
                     laneOf(frame, instruction.results[0], lane)));
  }
  return {};
}

} // namespace tilecheck
