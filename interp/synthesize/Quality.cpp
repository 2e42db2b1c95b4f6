#include "interp/synthesize/Quality.h"

#include "interp/plan/Opcode.h"
#include "interp/synthesize/Fit.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::inputs {
namespace {

/// What each lack costs. Where it concerns some of several instructions, it costs their share.
namespace points {
constexpr int64_t fault = 10'000'000;
/// For a kernel that has stores, doing nothing is no way out of a fault, which tells the user more.
constexpr int64_t doingNothing = 2 * fault;
constexpr int64_t faultBeforeAnyStore = 1'000'000;
constexpr int64_t brokenAssertion = 200'000;
constexpr int64_t unreachedStore = 10'000;
constexpr int64_t unreachedCode = 6000;
constexpr int64_t idleLoad = 4000;
constexpr int64_t nonFinite = 4000;
constexpr int64_t undetermined = 4000;
constexpr int64_t duplicateAddress = 3000;
constexpr int64_t brokenHint = 1500;
constexpr int64_t singleProgram = 1200;
constexpr int64_t shortLoop = 1000;
constexpr int64_t unusedGivenData = 5000;
constexpr int64_t fullMask = 500;
constexpr int64_t spill = 300;
constexpr int64_t pointerInsideBuffer = 300;
/// For each doubling past what is comfortable.
constexpr int64_t tooLarge = 600;
} // namespace points

/// One more than the stages of Triton's longest usual pipeline.
constexpr uint32_t enoughTrips = 5;
constexpr uint64_t comfortableBytes = uint64_t{4} << 20;
constexpr int64_t whole = 1024;

/// The mean of some shares. It is kept in integers, so that every machine ranks guesses alike.
class Lack {
public:
  Lack(Quality &quality, int64_t points) : quality(quality), points(points) {}
  Lack(const Lack &) = delete;
  ~Lack() { quality.penalty += count ? points * sum / (count * whole) : 0; }

  void add(uint64_t part, uint64_t of, const Sources &causes) {
    ++count;
    if (part == 0)
      return;
    sum += std::max<int64_t>(static_cast<int64_t>(part * whole / of), 1);
    quality.suspects |= causes;
  }

private:
  Quality &quality;
  int64_t points;
  int64_t sum = 0;
  int64_t count = 0;
};

class Assessment {
public:
  Assessment(const Problem &problem, const Guess &guess, const Observation &seen)
      : problem(problem), flow(problem.flow), guess(guess), seen(seen),
        quality{.suspects = flow.none()} {}

  Quality run(const Sources &gridSuspects) {
    rateAccesses();
    rateCode();
    rateBuffers();
    Lack(quality, points::undetermined)
        .add(seen.undeterminedElements, seen.boundedElements, problem.read);
    for (unsigned axis = 0; axis < axisCount; ++axis)
      if (problem.isGridMissing && problem.reads(programAlong(axis)) && guess.grid[axis] == 1)
        charge(points::singleProgram, gridSuspects | flow.steering);
    if (quality.stores != 0 && quality.reachedStores == 0)
      charge(seen.fault ? points::faultBeforeAnyStore : points::doingNothing, flow.steering);
    if (seen.fault)
      charge(points::fault, seen.fault->label && !seen.fault->isLimit
                                ? flow.inputsOf(*seen.fault->label)
                                : flow.steering);
    quality.suspects &= problem.missing;
    return quality;
  }

private:
  void charge(int64_t points, const Sources &causes) {
    quality.penalty += points;
    quality.suspects |= causes;
  }

  void rateAccesses() {
    Lack unreached(quality, points::unreachedStore), idle(quality, points::idleLoad),
        nonFinite(quality, points::nonFinite), duplicate(quality, points::duplicateAddress),
        full(quality, points::fullMask);
    for (auto [label, instruction, tally] : llvm::enumerate(problem.plan.code, seen.tallies)) {
      if (!accessesMemory(instruction.opcode))
        continue;
      Sources place = flow.placeOf(label);
      if (instruction.opcode == Opcode::Spill) {
        if (tally.activeLanes != 0)
          charge(points::spill, place);
        continue;
      }
      if (std::optional<Register> mask = maskOf(instruction))
        full.add(tally.maskedLanes == 0, 1, flow[*mask].sources);
      if (!writesMemory(instruction.opcode)) {
        idle.add(tally.activeLanes == 0, 1, place);
        continue;
      }
      ++quality.stores;
      quality.reachedStores += tally.activeLanes != 0;
      unreached.add(tally.activeLanes == 0, 1, place);
      nonFinite.add(tally.nonFiniteLanes, tally.activeLanes, flow.inputsOf(label));
      duplicate.add(tally.duplicateLanes, tally.activeLanes, place);
    }
  }

  void rateCode() {
    Lack unreached(quality, points::unreachedCode), shortLoop(quality, points::shortLoop);
    for (auto [label, instruction, tally] : llvm::enumerate(problem.plan.code, seen.tallies)) {
      if (problem.facts[label].isDead || flow.isInBody(label))
        continue;
      if (isPure(instruction.opcode) || accessesMemory(instruction.opcode)) {
        const Sources &control = flow.controlOf(label);
        unreached.add(tally.runs == 0, 1, control);
        quality.wantsMorePrograms |= tally.runs == 0 && problem.hasSignals;
        for (unsigned axis = 0; axis < axisCount && tally.runs == 0; ++axis)
          quality.wantsMorePrograms |= control.test(flow.bit(programAlong(axis)));
      }
      if (tally.isBroken)
        charge(instruction.opcode == Opcode::Hint ? points::brokenHint : points::brokenAssertion,
               flow.inputsOf(label));
      if (problem.trips == Trips::Many && instruction.results.size() == 1 &&
          flow[instruction.results[0]].isLoopCondition)
        shortLoop.add(enoughTrips - std::min(enoughTrips, tally.mostTrips), enoughTrips,
                      flow.inputsOf(label));
    }
    rateSize(seen.steps, comfortableSteps);
  }

  void rateBuffers() {
    Lack unused(quality, points::unusedGivenData);
    uint64_t bytes = 0;
    for (auto [position, argument] : llvm::enumerate(problem.given.arguments)) {
      if (!argument.buffer)
        continue;
      uint64_t extent = seen.extents[*argument.buffer];
      uint64_t size = problem.given.buffers[*argument.buffer].bytes.size();
      if (problem.missing.test(position))
        bytes += extent;
      else
        unused.add(size - extent, size, flow.steering);
      if (guess.leads[position] != 0)
        charge(points::pointerInsideBuffer, flow.steering);
    }
    rateSize(bytes, comfortableBytes);
  }

  void rateSize(uint64_t size, uint64_t comfortable) {
    for (; size > comfortable; size /= 2)
      charge(points::tooLarge, flow.steering);
  }

  const Problem &problem;
  const DataFlow &flow;
  const Guess &guess;
  const Observation &seen;
  Quality quality;
};

} // namespace

Quality assess(const Problem &problem, const Guess &guess, const Observation &seen,
               const Sources &gridSuspects) {
  return Assessment(problem, guess, seen).run(gridSuspects);
}

} // namespace tilecheck::inputs
