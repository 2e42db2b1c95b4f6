#include "interp/synthesize/Fit.h"

#include "interp/engine/Machine.h"
#include "interp/plan/Opcode.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::inputs {
namespace {

/// Programs along an axis that nothing in the kernel ends.
constexpr Grid usualCounts{4, 3, 2};

/// How far an axis is searched for its end.
constexpr uint32_t maxCount = 4096;
/// How many programs in a row must store nothing new for that to count as the end.
constexpr uint32_t maxIdlePrograms = 12;
constexpr unsigned maxShrinks = 12;
/// Rows start at multiples of this many elements, which suits descriptors and vector accesses.
constexpr uint64_t rowAlignment = 16;

class Fitter {
public:
  Fitter(Trials &trials, Guess &guess)
      : trials(trials), problem(trials.problem), flow(problem.flow), guess(guess),
        suspects(flow.none()) {
    for (unsigned position : problem.missing.set_bits())
      if (std::holds_alternative<FittedStride>(guess.values[position]))
        strides.push_back(position);
  }

  Sources run() {
    guess.grid = problem.given.grid;
    zeroStrides(strides);
    if (problem.isGridMissing)
      chooseGrid();
    if (strides.empty())
      return suspects;
    fitStrides();
    if (problem.isGridMissing && shrinkGrid())
      fitStrides();
    return suspects;
  }

private:
  void zeroStrides(llvm::ArrayRef<size_t> positions) {
    sketch.isAliased.assign(problem.given.buffers.size(), false);
    for (size_t stride : positions) {
      guess.values[stride] = Number(int64_t{0});
      for (size_t root : llvm::make_first_range(problem.uses[stride].strideIn))
        if (std::optional<size_t> buffer = problem.given.arguments[root].buffer)
          sketch.isAliased[*buffer] = true;
    }
  }

  //===--- The grid --------------------------------------------------------------------------===//

  /// Whether a program far enough along the axis may store nothing.
  bool mayEnd(unsigned axis) const {
    unsigned program = flow.bit(programAlong(axis));
    auto countsPrograms = [&](Register value) {
      return flow[value].index.byProgram && flow[value].sources.test(program);
    };
    if (llvm::none_of(problem.plan.code, [&](const Instruction &instruction) {
          return instruction.opcode == Opcode::CmpI &&
                 llvm::any_of(instruction.operands, countsPrograms);
        }))
      return false;
    for (auto [label, instruction] : llvm::enumerate(problem.plan.code)) {
      if (!writesMemory(instruction.opcode))
        continue;
      std::optional<Register> mask = maskOf(instruction);
      if (flow.controlOf(label).test(program) || (mask && flow[*mask].sources.test(program)))
        return true;
    }
    return false;
  }

  /// Whether the programs of the axis share out the trips of a loop, however many they are.
  bool isPersistent(unsigned axis) const {
    return llvm::any_of(problem.plan.code, [&](const Instruction &instruction) {
      if (instruction.opcode != Opcode::Branch)
        return false;
      const RegisterFlow &condition = flow[instruction.operands[0]];
      return condition.isLoopCondition && condition.sources.test(flow.bit(gridAlong(axis))) &&
             !problem.hasSignals;
    });
  }

  uint32_t countAlong(unsigned axis) {
    if (!problem.reads(programAlong(axis)))
      return 1;
    if (isPersistent(axis))
      return std::max(guess.openCount, 2U);
    uint32_t usual = guess.openCount ? guess.openCount : usualCounts[axis];
    guess.grid = {1, 1, 1};
    bool isSearched = mayEnd(axis);
    guess.grid[axis] = isSearched ? maxCount : usual;
    TrialSettings search = sketch;
    search.maxIdlePrograms = maxIdlePrograms;
    search.enoughSteps = comfortableSteps;
    Observation seen = trials.run(guess, search);
    stepsPerProgram = std::max(stepsPerProgram, seen.steps / std::max(seen.startedPrograms, 1U));

    uint32_t useful = seen.usefulPrograms;
    if (seen.fault && seen.fault->program != 0 && !seen.fault->isLimit) {
      if (useful >= seen.fault->program)
        noteCause(*seen.fault);
      if (isSearched && isOverrun(*seen.fault))
        guess.overrun = seen.fault->failure;
      return std::min(useful ? useful : usual, seen.fault->program);
    }

    bool hasEnded = useful < seen.startedPrograms && !(seen.fault && seen.fault->isLimit);
    guess.stopsShort |= !hasEnded && isSearched && (!seen.fault || seen.fault->isLimit);
    return hasEnded && useful ? useful : usual;
  }

  void chooseGrid() {
    Grid grid;
    for (unsigned axis = 0; axis < axisCount; ++axis)
      grid[axis] = countAlong(axis);
    uint64_t mostSteps = (guess.openCount ? 4 : 2) * comfortableSteps;
    while (programCount(grid) * stepsPerProgram > mostSteps) {
      uint32_t &longest = *llvm::max_element(grid);
      if (longest <= 2)
        break;
      longest = std::max(2U, longest * 2 / 3);
      guess.stopsShort = true;
    }
    guess.grid = grid;
    if (programCount(grid) > *llvm::max_element(grid))
      shrinkGrid();
  }

  bool isOverrun(const Fault &fault) const {
    return fault.label && !fault.rival && !fault.poisonSite &&
           problem.facts[*fault.label].roots.test(problem.missing);
  }

  void noteCause(const Fault &fault) {
    if (!fault.label)
      suspects |= flow.steering;
    else if (fault.rival)
      suspects |= flow.placeOf(*fault.label);
    else
      suspects |= flow.inputsOf(*fault.label);
  }

  /// Takes away programs until the rest neither fail nor race. Gives whether it took any.
  bool shrinkGrid() {
    Grid before = guess.grid;
    for (unsigned round = 0; round < maxShrinks && programCount(guess.grid) > 1; ++round) {
      std::optional<Fault> fault = trials.run(guess, sketch).fault;
      if (!fault || fault->program == 0)
        break;
      noteCause(*fault);
      exclude(programId(fault->program, guess.grid),
              programId(fault->rival.value_or(0), guess.grid));
    }
    return guess.grid != before;
  }

  void exclude(const Grid &late, const Grid &early) {
    // An earlier program that is further along some axis has run past the end of its row.
    for (unsigned axis = 0; axis < axisCount; ++axis)
      if (early[axis] > late[axis]) {
        guess.grid[axis] = early[axis];
        return;
      }
    for (unsigned axis = axisCount; axis-- > 0;)
      if (late[axis] > early[axis]) {
        guess.grid[axis] = late[axis];
        return;
      }
  }

  //===--- Strides ---------------------------------------------------------------------------===//

  /// With the outer strides at zero, a buffer's extent is that of one row, and so the next stride.
  /// Later parameters are taken for the inner ones, but one that may be 1 goes before all.
  void fitStrides() {
    std::vector<size_t> left(strides.rbegin(), strides.rend());
    std::ranges::stable_partition(
        left, [&](size_t stride) { return problem.parameter(stride).divisibility == 1; });
    while (!left.empty()) {
      zeroStrides(left);
      Observation seen = trials.run(guess, sketch);
      llvm::SmallBitVector taken(problem.uses.size());
      std::vector<size_t> later;
      for (size_t stride : left) {
        llvm::SmallBitVector roots(taken.size());
        for (size_t root : llvm::make_first_range(problem.uses[stride].strideIn))
          roots.set(root);
        if (roots.anyCommon(taken))
          later.push_back(stride);
        else
          guess.values[stride] = Number(strideOver(stride, seen));
        taken |= roots;
      }
      left = std::move(later);
    }
    zeroStrides({});
  }

  int64_t strideOver(size_t stride, const Observation &seen) const {
    uint64_t row = 1;
    bool isTight = false;
    for (auto [root, scale] : problem.uses[stride].strideIn) {
      std::optional<size_t> buffer = problem.given.arguments[root].buffer;
      if (!buffer)
        continue;
      isTight |= !problem.missing.test(root);
      row = std::max(row, llvm::divideCeil(seen.extents[*buffer],
                                           scale * byteWidth(problem.parameter(root).type)));
    }
    // A gap after each row, not the same in all buffers, shows a stride taken for a size.
    if (row > 1 && !isTight)
      row =
          llvm::alignTo(row, rowAlignment) + rowAlignment * (row > rowAlignment) * (1 + stride % 2);
    const Parameter &parameter = problem.parameter(stride);
    row = llvm::alignTo(row, std::max<uint64_t>(parameter.divisibility, 1));
    return row <= uint64_t(llvm::maxIntN(bitWidth(parameter.type))) ? int64_t(row) : 0;
  }

  Trials &trials;
  const Problem &problem;
  const DataFlow &flow;
  Guess &guess;
  std::vector<size_t> strides;
  TrialSettings sketch{.isSketch = true};
  uint64_t stepsPerProgram = 0;
  Sources suspects;
};

} // namespace

Sources fit(Trials &trials, Guess &guess) { return Fitter(trials, guess).run(); }

uint64_t programCount(const Grid &grid) { return uint64_t{grid[0]} * grid[1] * grid[2]; }

} // namespace tilecheck::inputs
