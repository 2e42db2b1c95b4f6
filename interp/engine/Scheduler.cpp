#include "interp/engine/Scheduler.h"

#include "interp/engine/Frame.h"
#include "interp/engine/Observer.h"
#include "interp/plan/Opcode.h"

#include "llvm/Support/SaveAndRestore.h"

namespace tilecheck {
namespace {

constexpr uint64_t maxPrograms = uint64_t{1} << 28;
/// More than any GPU holds at once, so a kernel that needs more would hang there too.
constexpr size_t maxResident = 16384;
/// How many programs a random schedule interleaves when none has to wait.
constexpr size_t interleaved = 4;
/// What programs may spend on polling while nothing changes. A poll can have a time-out.
constexpr uint64_t maxIdleSteps = 10'000'000;

/// The kernel's promises about its arguments, on which the compiler bases vector accesses.
Status checkArguments(const Plan &plan, const Launch &launch) {
  for (auto [parameter, argument] : llvm::zip_equal(plan.signature.parameters, launch.arguments)) {
    bool isValue = parameter.kind == Parameter::Kind::Value;
    auto divisor = static_cast<int64_t>(
        isValue ? parameter.divisibility : std::min(parameter.divisibility, Buffer::alignment));
    int64_t value = isValue ? signExtend(argument.bits, bitWidth(parameter.type)) : argument.offset;
    if (divisor > 1 && !(isValue && isFloat(parameter.type)) && value % divisor != 0)
      return Failure{
          Failure::Kind::Undefined,
          concat("argument `", parameter.name, "` is ", isValue ? "" : "misaligned: its offset is ",
                 value, ", but tt.divisibility promises a multiple of ", parameter.divisibility),
          concat("@", plan.signature.name)};
  }
  return {};
}

/// Whether some read of on-chip memory can be under way while the program goes on.
bool mayOverwriteReads(const Plan &plan) {
  return llvm::any_of(plan.code, [](const Instruction &instruction) {
    return instruction.opcode == Opcode::Spawn ||
           (instruction.opcode == Opcode::ReadOnChip &&
            instruction.get<Transfer>().unit != Unit::Threads);
  });
}

class Scheduler {
public:
  explicit Scheduler(Machine &machine) : machine(machine) {
    if (isRandom())
      order = machine.random.permutation(total);
  }

  Status run() {
    llvm::SaveAndRestore canceller(machine.cancelNext, {[this]() -> std::optional<uint32_t> {
                                     if (started == total)
                                       return std::nullopt;
                                     ++machine.finishedPrograms;
                                     return takeNext();
                                   }});
    while (started < total || !suspended.empty()) {
      std::unique_ptr<Frame> frame = shouldStartAnother() ? startNext() : takeSuspended();
      uint64_t version = machine.memory.version;
      Result<Frame::State> state = frame->resume();
      if (!state)
        return blame(*frame, state.failure());
      bool isFinished = *state == Frame::State::Finished;
      bool hasChangedMemory = machine.memory.version != version;
      if (isFinished) {
        ++machine.finishedPrograms;
        stepsAtFinish = machine.steps;
        spare = std::move(frame);
      } else if (isRandom() && *state == Frame::State::Ready) {
        suspended.push_front(std::move(frame));
        ++toRetry;
      } else {
        suspended.push_back(std::move(frame));
      }
      if (isFinished || hasChangedMemory)
        stepsAtProgress = machine.steps;
      if (isFinished || (isRandom() && hasChangedMemory))
        toRetry = suspended.size();
      TILECHECK_TRY(checkProgress(*state));
      if (machine.steps - stepsAtReport >= Machine::stepsPerReport) {
        stepsAtReport = machine.steps;
        TILECHECK_TRY(machine.reportProgress());
      }
    }
    return {};
  }

private:
  bool isRandom() const { return machine.schedule.kind == Schedule::Kind::Random; }
  bool canStartAnother() const { return started < total && suspended.size() < maxResident; }

  bool shouldStartAnother() const {
    return canStartAnother() && (toRetry == 0 || (isRandom() && suspended.size() < interleaved));
  }

  uint32_t takeNext() {
    uint32_t index = started++;
    bool isBackward = machine.schedule.kind == Schedule::Kind::Backward;
    return isRandom() ? order[index] : isBackward ? total - 1 - index : index;
  }

  std::unique_ptr<Frame> startNext() {
    std::unique_ptr<Frame> frame = spare ? std::move(spare) : std::make_unique<Frame>(machine);
    frame->start(takeNext());
    return frame;
  }

  std::unique_ptr<Frame> takeSuspended() {
    if (isRandom())
      std::swap(suspended.front(),
                suspended[machine.random.below(toRetry ? toRetry : suspended.size())]);
    toRetry -= toRetry > 0;
    std::unique_ptr<Frame> frame = std::move(suspended.front());
    suspended.pop_front();
    return frame;
  }

  Failure blame(Frame &frame, const Failure &failure) const {
    if (machine.settings.observer)
      machine.settings.observer->fail(frame, failure);
    return failure;
  }

  Status checkProgress(Frame::State last) const {
    if (machine.steps > machine.schedule.maxSteps)
      return inconclusive("", "this schedule takes too many steps");
    if (last == Frame::State::Waiting && !canStartAnother() &&
        machine.steps - stepsAtProgress >= std::min(maxIdleSteps, machine.settings.maxSteps / 2)) {
      Frame &frame = *suspended.back();
      return blame(frame, frame.fail(Failure::Kind::Inconclusive, frame.lastPoll(),
                                     concat("waits for a value that no program writes, with ",
                                            plural(suspended.size(), "program"), " waiting")));
    }
    if (machine.steps - stepsAtFinish > machine.settings.maxSteps)
      return Failure{.kind = Failure::Kind::Inconclusive,
                     .message =
                         concat("none of ", plural(suspended.size(), "program"),
                                " has finished after ", machine.settings.maxSteps,
                                " steps in all; they may loop for ever, or raise --max-steps"),
                     .place = concat("@", machine.plan.signature.name),
                     .cause = Cause::StepLimit};
    return {};
  }

  Machine &machine;
  uint32_t total = machine.programCount();
  uint32_t started = 0;
  std::vector<uint32_t> order;
  std::deque<std::unique_ptr<Frame>> suspended;
  /// A finished frame, whose registers the next program reuses.
  std::unique_ptr<Frame> spare;
  /// How many at the front of `suspended` are worth a turn before another program starts.
  size_t toRetry = 0;
  uint64_t stepsAtProgress = machine.steps;
  uint64_t stepsAtFinish = machine.steps;
  uint64_t stepsAtReport = machine.steps;
};

} // namespace

Status checkLaunch(const Machine &machine) {
  TILECHECK_TRY(checkArguments(machine.plan, machine.launch));
  auto [x, y, z] = machine.launch.grid;
  if (double(x) * y * z > maxPrograms)
    return inconclusive("", concat("the grid of ", x, " x ", y, " x ", z,
                                   " has more than the limit of ", maxPrograms, " programs"));
  return {};
}

Status runPrograms(Machine &machine) {
  TILECHECK_ASSERT(!machine.shadow || machine.history);
  TILECHECK_ASSERT(!machine.claims && !machine.memory.isFrozen);
  TILECHECK_TRY(checkLaunch(machine));
  if (!mayOverwriteReads(machine.plan))
    return Scheduler(machine).run();

  // That a read is overwritten shows only after its value has gone on. Whether that matters takes
  // a second run, in which the value is poison.
  Launch untouched = machine.launch.share();
  RunSettings quiet = unseen(machine.settings);
  Machine again(machine.executable, untouched, quiet, machine.schedule);
  again.memory.copyWritten();
  if (machine.settings.observer) {
    // The run that is observed has to be the second.
    if (Scheduler(again).run())
      machine.onChipLog.overwrites = again.onChipLog.overwrites.asForesight();
    return Scheduler(machine).run();
  }
  TILECHECK_TRY(Scheduler(machine).run());
  if (machine.onChipLog.overwrites.empty())
    return {};
  again.onChipLog.overwrites = machine.onChipLog.overwrites.asForesight();
  return Scheduler(again).run();
}

} // namespace tilecheck
