#include "interp/explain/Origin.h"

#include "interp/engine/Observer.h"
#include "interp/explain/LaneFlow.h"
#include "interp/plan/Mention.h"
#include "interp/plan/Opcode.h"
#include "interp/range/IntRules.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

/// What is to be explained.
struct Question {
  Frame &frame;
  const Instruction &instruction;
  size_t operand;
  size_t lane;

  Register value() const { return instruction.operands[operand]; }
};

/// The instructions that `value` is computed from, without going through memory.
std::vector<bool> findSlice(const Plan &plan, Register value) {
  std::vector<llvm::SmallVector<Label, 1>> writers(plan.registers.size());
  for (auto [label, instruction] : llvm::enumerate(plan.code))
    for (Register result : instruction.results)
      writers[result].push_back(label);
  std::vector<bool> slice(plan.code.size());
  std::vector<Register> pending{value};
  while (!pending.empty()) {
    Register result = pending.back();
    pending.pop_back();
    for (Label label : std::exchange(writers[result], {})) {
      const Instruction &writer = plan.code[label];
      slice[label] = true;
      if (writer.opcode == Opcode::Move)
        pending.push_back(
            writer.operands[llvm::find(writer.results, result) - writer.results.begin()]);
      else if (!accessesMemory(writer.opcode))
        llvm::append_range(pending, writer.operands);
      else if (writer.opcode == Opcode::Load && writer.operands.size() > 2)
        pending.push_back(writer.operands[2]);
    }
  }
  return slice;
}

/// An atomic only reads, and a lock is always free.
Status leaveMemoryAlone(Frame &frame, const Instruction &instruction) {
  if (instruction.opcode == Opcode::AtomicCAS)
    frame.setResult(instruction, frame[instruction.operands[1]]);
  if (instruction.opcode != Opcode::AtomicRMW ||
      !frame.machine.executable.factsOf(instruction).isResultUsed)
    return {};
  const Memory &memory = frame.machine.memory;
  Tile pointer = frame.dense(instruction.operands[0]);
  Tile mask = instruction.operands.size() > 2 ? frame.dense(instruction.operands[2])
                                              : Tile::scalar(Scalar::I1, 1);
  Tile old =
      Tile::uninitialized(frame.resultType(instruction).element, pointer.varying, pointer.count);
  for (size_t lane = 0; lane < old.count; ++lane) {
    int64_t address = pointer.integer(lane);
    auto buffer = static_cast<uint64_t>(Memory::windowOf(address));
    size_t size = byteWidth(old.type);
    bool isHeld = buffer < memory.bufferCount() && memory.holds(buffer, address, size);
    old.setBits(lane, isHeld ? memory.readBits(Memory::placeOf(address), size) : 0);
    if (!mask.integer(lane % mask.count))
      old.addTaints(lane, taint::poison);
  }
  frame.setResult(instruction, std::move(old));
  return {};
}

/// Marks lanes with the number of their origin, until the lane in question comes by again.
class Replay : public Observer {
public:
  explicit Replay(const Question &question)
      : question(question), plan(question.frame.machine.plan),
        slice(findSlice(plan, question.value())), marks(plan),
        wanted(question.frame.dense(question.value())) {}

  std::optional<LaneOrigin> run() {
    const Machine &first = question.frame.machine;
    Executable executable = first.executable;
    for (auto [instruction, handler] : llvm::zip_equal(plan.code, executable.handlers))
      if (writesMemory(instruction.opcode))
        handler = leaveMemoryAlone;
    RunSettings settings{.maxSteps = std::min(first.settings.maxSteps, question.frame.stepCount()) +
                                     spareSteps,
                         .threadsPerProgram = first.settings.threadsPerProgram,
                         .laneOrder = first.settings.laneOrder,
                         .observer = this};
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): no handler is left that writes to it.
    Machine machine(executable, const_cast<Launch &>(first.launch), settings);
    // Other threads may be writing.
    machine.claims = first.claims;
    Frame frame(machine);
    frame.start(question.frame.program);
    for (;;)
      if (Result<Frame::State> state = frame.resume(); !state || *state != Frame::State::Ready)
        return answer;
  }

  Status before(Frame &frame, const Instruction &instruction) override {
    if (&instruction != &question.instruction)
      return {};
    Tile now = frame.dense(question.value());
    if (!isSame(now, wanted, question.lane % now.count))
      return {};
    if (uint32_t mark = markAt(marks[question.value()], question.lane))
      answer = describe(~mark);
    return inconclusive("", "the replay has seen enough");
  }

  Status after(Frame &frame, const Instruction &instruction) override {
    if (!slice[frame.machine.executable.labelOf(instruction)])
      return {};
    if (instruction.opcode == Opcode::Move) {
      marks.move(instruction);
      return {};
    }
    for (auto [index, result] : llvm::enumerate(instruction.results)) {
      Marks lanes = marks.flow(frame, instruction, index);
      update(frame, instruction, result, lanes);
      marks.set(result, std::move(lanes));
    }
    return {};
  }

protected:
  virtual bool isSame(const Tile &now, const Tile &then, size_t lane) const = 0;
  /// Adds the marks that begin at `instruction`, and clears those that end there. A mark is the
  /// complement of an origin's number, so that the earliest wins.
  virtual void update(Frame &frame, const Instruction &instruction, Register result,
                      Marks &lanes) = 0;
  virtual LaneOrigin describe(uint32_t number) const = 0;

  Question question;
  const Plan &plan;
  std::vector<bool> slice;

private:
  static constexpr uint64_t spareSteps = 100'000;

  MarkedRegisters marks;
  Tile wanted;
  std::optional<LaneOrigin> answer;
};

/// An origin's number is its site.
class TaintReplay : public Replay {
public:
  TaintReplay(const Question &question, Taints topic) : Replay(question), topic(topic) {}

  /// Most kernels have one candidate, and get this warning at every launch.
  std::optional<LaneOrigin> findOnlyLoad() const {
    std::optional<LaneOrigin> only;
    for (auto [instruction, isInSlice] : llvm::zip_equal(plan.code, slice)) {
      if (!isInSlice || instruction.opcode != Opcode::Load || instruction.operands.size() != 2)
        continue;
      if (only)
        return std::nullopt;
      only = {instruction.site};
    }
    return only;
  }

private:
  bool isSame(const Tile &now, const Tile &, size_t lane) const override {
    return now.taintsAt(lane) & topic;
  }

  void update(Frame &frame, const Instruction &instruction, Register result,
              Marks &lanes) override {
    if (!(frame[result].anyTaints() & topic)) {
      lanes.clear();
      return;
    }
    Tile tile = frame.dense(result);
    // An op with a body leaves the blame with the op inside it.
    uint32_t site = std::holds_alternative<Body>(instruction.attribute) && topic == taint::poison
                        ? tile.poisonSite
                        : instruction.site;
    bool isBlamed = instruction.opcode != Opcode::ReadOnChip && site < plan.sites.size();
    lanes.resize(tile.count);
    for (size_t lane = 0; lane < tile.count; ++lane)
      if (!(tile.taintsAt(lane) & topic))
        lanes[lane] = 0;
      else if (!lanes[lane] && isBlamed && (topic == taint::poison || isLoad(instruction)))
        lanes[lane] = ~site;
  }

  static bool isLoad(const Instruction &instruction) { return instruction.opcode == Opcode::Load; }
  LaneOrigin describe(uint32_t number) const override { return {number}; }

  Taints topic;
};

/// An origin is one lane of a load.
class UnwrittenReplay : public Replay {
public:
  using Replay::Replay;

  /// For a program that has since written what it read.
  std::optional<LaneOrigin> guess() const {
    const Machine &machine = question.frame.machine;
    for (auto [instruction, isInSlice] : llvm::zip_equal(plan.code, slice))
      if (auto read = question.frame.unwrittenReads.find(instruction.site);
          isInSlice && read != question.frame.unwrittenReads.end())
        return machine.describeUnwritten(read->first, read->second);
    return std::nullopt;
  }

private:
  static constexpr size_t maxReads = size_t{1} << 22;

  bool isSame(const Tile &now, const Tile &, size_t lane) const override {
    return now.taintsAt(lane) & taint::unwritten;
  }

  void update(Frame &frame, const Instruction &instruction, Register result,
              Marks &lanes) override {
    if (!(frame[result].anyTaints() & taint::unwritten)) {
      lanes.clear();
      return;
    }
    Tile tile = frame.dense(result);
    bool isLoad = instruction.opcode == Opcode::Load;
    Tile pointer = isLoad ? frame.dense(instruction.operands[0]) : Tile();
    lanes.resize(tile.count);
    for (size_t lane = 0; lane < tile.count; ++lane)
      if (!(tile.taintsAt(lane) & taint::unwritten)) {
        lanes[lane] = 0;
      } else if (isLoad && !lanes[lane] && reads.size() < maxReads) {
        lanes[lane] = ~static_cast<uint32_t>(reads.size());
        reads.emplace_back(instruction.site, pointer.integer(lane));
      }
  }

  LaneOrigin describe(uint32_t number) const override {
    auto [site, address] = reads[number];
    return question.frame.machine.describeUnwritten(site, Memory::placeOf(address));
  }

  std::vector<std::pair<uint32_t, int64_t>> reads;
};

class WrapReplay : public Replay {
public:
  using Replay::Replay;

  bool mayWrap() const {
    for (auto [instruction, isInSlice] : llvm::zip_equal(plan.code, slice))
      if (isInSlice && canWrap(instruction))
        return true;
    return false;
  }

private:
  struct Wrap {
    const Instruction *instruction;
    int64_t a, b, result;
  };

  static constexpr size_t maxWraps = size_t{1} << 22;

  bool canWrap(const Instruction &instruction) const {
    using enum Opcode;
    if (!llvm::is_contained({AddI, SubI, MulI, ShlI, TruncI}, instruction.opcode))
      return false;
    Scalar type = plan.registers[instruction.results[0]].element;
    return type != Scalar::I1 && type != Scalar::I64;
  }

  static Int128 exactResult(Opcode opcode, Int128 a, int64_t b) {
    switch (opcode) {
    case Opcode::AddI: return a + b;
    case Opcode::SubI: return a - b;
    case Opcode::MulI: return a * b;
    case Opcode::ShlI: return a * (Int128{1} << (b & 31));
    default: return a;
    }
  }

  bool isSame(const Tile &now, const Tile &then, size_t lane) const override {
    return now.integer(lane) == then.integer(lane);
  }

  void update(Frame &frame, const Instruction &instruction, Register result,
              Marks &lanes) override {
    using enum Opcode;
    // Hashes and unsigned arithmetic wrap on purpose, and end in one of these.
    if (llvm::is_contained({AndI, XorI, ShrUI, RemUI, DivUI, ExtUI}, instruction.opcode))
      lanes.clear();
    if (!canWrap(instruction))
      return;
    Tile a = frame.dense(instruction.operands.front());
    Tile b = frame.dense(instruction.operands.back());
    Tile tile = frame.dense(result);
    lanes.resize(tile.count);
    for (size_t lane = 0; lane < tile.count && wraps.size() < maxWraps; ++lane) {
      Wrap wrap{&instruction, a.integer(lane % a.count), b.integer(lane % b.count),
                tile.integer(lane)};
      if (lanes[lane] || exactResult(instruction.opcode, wrap.a, wrap.b) == wrap.result)
        continue;
      lanes[lane] = ~static_cast<uint32_t>(wraps.size());
      wraps.push_back(wrap);
    }
  }

  LaneOrigin describe(uint32_t number) const override {
    auto [instruction, a, b, result] = wraps[number];
    Opcode opcode = instruction->opcode;
    const char *sign = opcode == Opcode::AddI   ? " + "
                       : opcode == Opcode::SubI ? " - "
                       : opcode == Opcode::MulI ? " * "
                                                : " << ";
    return {instruction->site,
            concat(a, opcode == Opcode::TruncI ? "" : concat(sign, b), " is ", result, " in ",
                   nameOf(plan.registers[instruction->results[0]].element))};
  }

  std::vector<Wrap> wraps;
};

} // namespace

std::optional<LaneOrigin> findTaint(Frame &frame, const Instruction &instruction, size_t operand,
                                    size_t lane, Taints topic) {
  if (topic == taint::unwritten) {
    UnwrittenReplay replay({frame, instruction, operand, lane});
    std::optional<LaneOrigin> read = replay.run();
    return read ? read : replay.guess();
  }
  TaintReplay replay({frame, instruction, operand, lane}, topic);
  std::optional<LaneOrigin> only = topic == taint::maskedOff ? replay.findOnlyLoad() : std::nullopt;
  return only ? only : replay.run();
}

std::optional<LaneOrigin> findWrap(Frame &frame, const Instruction &access, size_t lane) {
  if (!frame.machine.findTaint || frame.isInBody())
    return std::nullopt;
  WrapReplay replay({frame, access, 0, lane});
  return replay.mayWrap() ? replay.run() : std::nullopt;
}

} // namespace tilecheck
