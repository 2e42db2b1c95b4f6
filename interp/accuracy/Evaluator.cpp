#include "interp/accuracy/Evaluator.h"

#include "interp/Handlers.h"
#include "interp/accuracy/Rounder.h"
#include "interp/engine/Observer.h"
#include "interp/engine/Scheduler.h"
#include "interp/ops/Elementwise.h"
#include "interp/plan/Opcode.h"
#include "interp/tile/Rearrange.h"
#include "support/SplitMix.h"
#include "support/Text.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Support/SaveAndRestore.h"

namespace tilecheck::accuracy {
namespace {

using Role = Step::Role;

/// A result that is this much smaller than its terms has cancelled.
constexpr double cancellation = 8, farCancellation = 1024;
constexpr uint64_t maxCells = uint64_t{1} << 26;
constexpr uint64_t maxTapeLanes = uint64_t{1} << 25;
constexpr uint64_t productsPerStep = 64;
constexpr uint32_t programsPerReport = 16;
/// Sums and products of a few such numbers are finite.
constexpr double huge = 1e100;

std::span<double> numbersOf(const Tile &tile) { return {tile.lanes<double>(), tile.count}; }

Tile withOwnValues(Tile tile) {
  Storage copy(tile.count * sizeof(double));
  std::ranges::copy(numbersOf(tile), copy.as<double>());
  tile.values = std::move(copy);
  return tile;
}

/// For each stored lane of the result, the size of the terms that it is the sum of.
Lanes termsOf(Frame &frame, const Instruction &instruction) {
  if (instruction.opcode == Opcode::Reduce) {
    const Shape &shape = frame.operandType(instruction, 0).shape;
    unsigned axis = instruction.get<Body>().axis;
    size_t inner = laneCount(Shape(shape.begin() + axis + 1, shape.end())), length = shape[axis];
    Tile terms = frame.dense(instruction.operands[0]);
    // Terms of either sign add up to about their 2-norm.
    Lanes norms(terms.count / length);
    for (auto [lane, term] : llvm::enumerate(numbersOf(terms)))
      norms[lane / (length * inner) * inner + lane % inner] += term * term;
    for (double &norm : norms)
      norm = std::sqrt(norm);
    return norms;
  }
  Elementwise in(frame, instruction);
  // A logarithm near 1 is its operand less 1.
  Lanes sizes(in.count(), 1);
  if (instruction.opcode != Opcode::Apply)
    for (auto [size, term] : llvm::zip_equal(sizes, numbersOf(in[in.size() - 1])))
      size = std::abs(term);
  return sizes;
}

/// For each store or atomic, the first program that writes a NaN or an infinity of either sign.
struct NonFiniteWriters : Observer {
  Status after(Frame &frame, const Instruction &instruction) override {
    if ((instruction.opcode != Opcode::Store && instruction.opcode != Opcode::AtomicRMW) ||
        !isFloat(frame.operandType(instruction, 1).element))
      return {};
    Tile values = frame.dense(instruction.operands[1]), mask;
    for (size_t lane = 0; lane < values.count; ++lane) {
      double value = values.number(lane);
      if (std::isfinite(value))
        continue;
      bool hasMask = instruction.operands.size() > 2;
      if (hasMask && !mask.values)
        mask = frame.dense(instruction.operands[2]);
      if (!hasMask || mask.integer(lane))
        programs.try_emplace({&instruction, (value > 0) - (value < 0)}, frame.program);
    }
    return {};
  }

  std::map<std::pair<const Instruction *, int>, uint32_t> programs;
};

} // namespace

class Evaluator::Run : public Interceptor {
public:
  Run(const Evaluator &evaluator, const Experiment &experiment)
      : evaluator(evaluator), experiment(experiment),
        outcome{.hasRounded = std::vector<bool>(experiment.rounds.size()),
                .watches = std::vector<Watch>(evaluator.executable.plan.code.size())} {
    for (Label label : experiment.recorded)
      outcome.tapes[label];
  }

  Status handle(Frame &frame, const Instruction &instruction) override {
    Label label = evaluator.executable.labelOf(instruction);
    const Step &step = evaluator.wide.steps[label];
    Rounder rounder(step, experiment.rounds, outcome.hasRounded);
    switch (step.role) {
    case Role::Function: call(frame, instruction, *step.function, rounder); break;
    case Role::Dot: multiply(frame, instruction, step, rounder); break;
    case Role::Recall: recall(frame, instruction, step); break;
    case Role::Keep:
    case Role::Update:
    case Role::Refresh: TILECHECK_TRY(write(frame, instruction, step, rounder)); break;
    default: TILECHECK_TRY(evaluator.executable.plainHandlers[label](frame, instruction));
    }
    if (step.role == Role::Restore || (step.role == Role::Round && !rounder.isIdle())) {
      Tile result = withOwnValues(frame.withValues(instruction.results[0]));
      for (double &lane : numbersOf(result))
        lane = step.role == Role::Round ? rounder.round(lane)
                                        : rounder.choose(step.original, lane, Step::Precision);
      frame.setResult(instruction, std::move(result));
    }
    if (step.hazard != Step::Hazard::None)
      watch(frame, instruction, step);
    ++outcome.watches[label].runs;
    return {};
  }

  uint64_t cells() const {
    uint64_t count = 0;
    for (const WideBuffer &buffer : llvm::make_second_range(outcome.memory))
      count += buffer.capacity;
    return count;
  }

  const Evaluator &evaluator;
  const Experiment &experiment;
  Evaluation outcome;
  /// That of the program which is running, unless all run.
  std::optional<uint32_t> group;

private:
  void call(Frame &frame, const Instruction &instruction, const Function &function,
            Rounder &rounder) {
    Elementwise in(frame, instruction);
    Tile result = in.result();
    std::vector<std::vector<float>> narrow;
    for (size_t index = 0; index < in.size() && !rounder.isIdle(); ++index) {
      auto &lanes = narrow.emplace_back(numbersOf(in[index]).begin(), numbersOf(in[index]).end());
      if (function.type != Scalar::F32)
        roundFloats(lanes.data(), lanes.size(), function.type);
    }
    std::vector<float> onTarget = narrow.empty() ? std::vector<float>() : function.onTarget(narrow);
    for (auto [lane, number] : llvm::enumerate(numbersOf(result))) {
      std::array<double, Function::maxOperands> point{}, near{};
      for (size_t index = 0; index < in.size(); ++index)
        point[index] = in[index].lanes<double>()[lane];
      number = function.exact(point.data());
      if (std::isinf(number) && std::isfinite(point[0]) && function.isExponential()) {
        Label label = evaluator.executable.labelOf(instruction);
        outcome.watches[label].hasOverflowed = true;
        number = experiment.saturated == label ? std::copysign(huge, number) : number;
      }
      for (size_t index = 0; index < narrow.size(); ++index)
        near[index] = narrow[index][lane];
      if (!narrow.empty())
        number = rounder.addError(number, near == point ? number : function.exact(near.data()),
                                  onTarget[lane]);
    }
    frame.setResult(instruction, std::move(result));
  }

  void multiply(Frame &frame, const Instruction &instruction, const Step &step, Rounder &rounder) {
    const DotModel &model = *step.dot;
    auto [m, n, k] = model.size;
    Tile a = frame.dense(instruction.operands[0]), b = frame.dense(instruction.operands[1]);
    Tile c = frame.dense(instruction.operands[2]);
    Tile result = Tile::uninitialized(Scalar::F64, c.varying, c.count);
    for (size_t batch = 0; batch < c.count / (m * n); ++batch) {
      auto matrixOf = [&](const Tile &tile, size_t count) {
        return Lanes(tile.lanes<double>() + batch * count,
                     tile.lanes<double>() + (batch + 1) * count);
      };
      Product product{matrixOf(a, m * k), matrixOf(b, k * n), matrixOf(c, m * n)};
      if (uint32_t source = step.sources[Step::Inputs]; experiment.rounds[source]) {
        Product cut = model.withCutFactors(product);
        outcome.hasRounded[source] = outcome.hasRounded[source] || cut != product;
        product = std::move(cut);
      }
      Lanes sums = model.exactly(product);
      if (!rounder.isIdle()) {
        Product narrow = model.narrowed(product);
        Lanes ofNarrow = narrow == product ? sums : model.exactly(narrow);
        for (auto [sum, near, onTarget] : llvm::zip_equal(sums, ofNarrow, model.onTarget(narrow)))
          sum = rounder.addError(sum, near, onTarget);
        outcome.work += model.usesTensorCores() ? m * n * k / productsPerStep : 0;
      }
      std::ranges::copy(sums, result.lanes<double>() + batch * m * n);
    }
    frame.setResult(instruction, std::move(result));
  }

  /// Calls `visit(lane, place)` for the lanes of an access that has been checked.
  static void forEachPlace(Frame &frame, const Instruction &instruction, auto visit) {
    Tile pointer = frame.dense(instruction.operands[0]),
         mask = frame.dense(instruction.operands[1]);
    for (size_t lane = 0; lane < pointer.count; ++lane)
      if (mask.integer(lane))
        visit(lane, Memory::placeOf(pointer.integer(lane)));
  }

  void recall(Frame &frame, const Instruction &instruction, const Step &step) {
    Tile result = frame.dense(instruction.operands[2]);
    if (result.type != Scalar::F64) {
      Storage numbers(result.count * sizeof(double));
      std::copy_n(result.lanes<float>(), result.count, numbers.as<double>());
      result.values = std::move(numbers);
      result.type = Scalar::F64;
    }
    uint32_t origin = frame[instruction.operands[0]].origin;
    if (origin == Tile::anyBuffer || !outputsIn(origin).empty())
      forEachPlace(frame, instruction, [&](size_t lane, Place place) {
        if (const WideBuffer::Cell *cell = cellAt(place, step.type))
          result.lanes<double>()[lane] = cell->value;
      });
    frame.setResult(instruction, std::move(result));
  }

  llvm::iterator_range<WideMemory::iterator> outputsIn(uint32_t buffer) {
    return {outcome.memory.lower_bound({buffer, {}, {}}),
            outcome.memory.lower_bound({buffer + 1, {}, {}})};
  }

  const WideBuffer::Cell *cellAt(Place place, Scalar type) {
    for (const auto &[output, cells] : outputsIn(place.buffer))
      if (output.type == type)
        if (const WideBuffer::Cell *cell = cells.find(place.offset / byteWidth(type)))
          return cell;
    return nullptr;
  }

  Output outputOf(const Step &step, uint32_t buffer) const {
    Output output{buffer, std::nullopt, step.type};
    Scalar declared = evaluator.launch.buffers[buffer].type;
    for (unsigned root : step.roots.set_bits())
      if (const Parameter &parameter = evaluator.executable.plan.signature.parameters[root];
          evaluator.launch.arguments[root].buffer == buffer && !parameter.name.empty()) {
        output.parameter = root;
        declared = parameter.type;
        break;
      }
    // `tl.atomic_max` writes floats as integers.
    if (!isFloat(step.type) && isFloat(declared))
      output.type = declared;
    return output;
  }

  /// The elements of `type` that the `size` bytes at `place` belong to.
  static auto elementsAt(Place place, size_t size, Scalar type) {
    return llvm::seq<uint64_t>(place.offset / byteWidth(type),
                               llvm::divideCeil(place.offset + size, byteWidth(type)));
  }

  /// Forgets what is about to be overwritten.
  void vacate(const Frame &frame, Place place, size_t size) {
    for (auto &[output, cells] : outputsIn(place.buffer))
      for (uint64_t index : elementsAt(place, size, output.type)) {
        if (const WideBuffer::Cell *last = cells.find(index); last && evaluator.meetings)
          evaluator.meetings->join(last->group, frame.program);
        cells.erase(index);
      }
  }

  /// Takes the elements that the `size` bytes at `place` belong to as memory has them.
  void refresh(const Frame &frame, Place place, size_t size, Scalar type, WideBuffer &cells) const {
    const Buffer &bytes = frame.machine.memory.buffer(place.buffer);
    size_t width = byteWidth(type);
    for (uint64_t index : elementsAt(place, size, type)) {
      if (index >= bytes.bytes.size() / width)
        break;
      uint64_t bits = bytes.bitsAt(index * width, width);
      cells.set(index,
                isFloat(type)      ? decodeFloat(bits, type)
                : bytes.isUnsigned ? static_cast<double>(bits)
                                   : static_cast<double>(signExtend(bits, 8 * width)),
                group.value_or(frame.program));
    }
  }

  Status write(Frame &frame, const Instruction &instruction, const Step &step, Rounder &rounder) {
    bool isUpdate = step.role == Role::Update;
    Tile values = step.role == Role::Refresh ? Tile() : frame.dense(instruction.operands[2]);
    Tile found = isUpdate ? frame.dense(instruction.operands[3]) : Tile();
    Tile olds = isUpdate ? withOwnValues(values) : Tile();
    size_t size = byteWidth(step.type);
    auto target = outcome.memory.end();
    forEachPlace(frame, instruction, [&](size_t lane, Place place) {
      if (target == outcome.memory.end() || target->first.buffer != place.buffer)
        target = outcome.memory.try_emplace(outputOf(step, place.buffer)).first;
      double value = step.role == Role::Refresh ? 0 : values.number(lane);
      if (isUpdate) {
        const WideBuffer::Cell *cell = cellAt(place, step.type);
        double old = olds.lanes<double>()[lane] = cell ? cell->value : found.number(lane);
        switch (instruction.get<AtomicKind>()) {
        case AtomicKind::FAdd:
          value = rounder.isIdle() ? old + value : rounder.round(old + value);
          break;
        case AtomicKind::FMax: value = std::fmax(old, value); break;
        case AtomicKind::FMin: value = std::fmin(old, value); break;
        default: break;
        }
      }
      vacate(frame, place, size);
      if (step.role == Role::Refresh)
        refresh(frame, place, size, target->first.type, target->second);
      else
        target->second.set(place.offset / size, value, group.value_or(frame.program));
    });
    if (isUpdate)
      frame.setResult(instruction, std::move(olds));
    if (cells() > maxCells)
      return frame.fail(Failure::Kind::Inconclusive, instruction,
                        concat("stores more than the limit of ", maxCells, " elements in f64"));
    return {};
  }

  void watch(Frame &frame, const Instruction &instruction, const Step &step) {
    Label label = evaluator.executable.labelOf(instruction);
    Watch &seen = outcome.watches[label];
    Tile result = frame.withValues(instruction.results[0]);
    if (auto tape = outcome.tapes.find(label);
        tape != outcome.tapes.end() && tapeLanes < maxTapeLanes) {
      tapeLanes += result.count + sizeof(Tile) / sizeof(double);
      tape->second.push_back(result);
    }
    const Tile *exact = nullptr;
    if (experiment.tape && label == experiment.mended && seen.runs < experiment.tape->size())
      exact = &(*experiment.tape)[seen.runs];
    if (exact && (exact->count != result.count || exact->varying != result.varying))
      exact = nullptr;

    if (step.hazard == Step::Hazard::Decides) {
      for (size_t lane = 0; lane < result.count; ++lane)
        seen.outcomes = scramble(seen.outcomes + 1 + result.bits(lane));
      if (exact)
        frame.setResult(instruction, *exact);
      return;
    }
    if (!exact && !experiment.countsCancellations)
      return;
    Lanes terms = termsOf(frame, instruction);
    if (terms.size() != result.count)
      return;
    result = withOwnValues(result);
    for (auto [lane, number] : llvm::enumerate(numbersOf(result))) {
      double right = exact ? exact->number(lane) : number;
      // Equal terms are mostly one value, as in `x - max(x)`.
      bool hasCancelled = right != 0 && std::abs(right) * cancellation < terms[lane];
      seen.lanes += right != 0 && std::isfinite(right);
      seen.cancelled += hasCancelled;
      seen.cancelledFar += hasCancelled && std::abs(right) * farCancellation < terms[lane];
      number = hasCancelled ? right : number;
    }
    frame.setResult(instruction, std::move(result));
  }

  uint64_t tapeLanes = 0;
};

Evaluator::Evaluator(const WidePlan &wide, const Launch &given, const RunSettings &limits)
    : wide(wide), executable(makeExecutable(wide.plan)), launch(given.share()),
      settings{.maxSteps = limits.maxSteps,
               .threadsPerProgram = limits.threadsPerProgram,
               .progress = limits.progress} {
  auto isOwn = [](const Step &step) {
    return step.role != Role::Plain || step.hazard != Step::Hazard::None || step.isOpaque;
  };
  for (auto [label, instruction] : llvm::enumerate(wide.plan.code)) {
    // The fast path of a combiner would pass over the handlers in its body.
    const auto *body = std::get_if<Body>(&instruction.attribute);
    if (std::any_of(&wide.steps[label], wide.steps.data() + (body ? body->end : label + 1), isOwn))
      executable.intercept(label);
  }
  Machine(executable, launch, settings).memory.copyWritten();
}

Result<std::vector<uint32_t>> Evaluator::findGroups() {
  // The budget would not allow more.
  constexpr uint64_t mostGroups = 1 << 20;
  TILECHECK_TRY(checkLaunch(Machine(executable, launch, settings)));
  uint64_t count = uint64_t{launch.grid[0]} * launch.grid[1] * launch.grid[2];
  if (wide.coupling == Coupling::Any)
    return std::vector<uint32_t>();
  if (wide.coupling == Coupling::Updates) {
    llvm::IntEqClasses classes(count);
    llvm::SaveAndRestore noting(meetings, &classes);
    TILECHECK_TRY(run({.rounds = std::vector<bool>(wide.sources.size())}));
    classes.compress();
    members.resize(classes.getNumClasses());
    for (uint32_t program = 0; program < count; ++program)
      members[classes[program]].push_back(program);
    count = members.size();
  }
  std::vector<uint32_t> groups = Random(0).permutation(std::min(count, mostGroups));
  for (uint32_t &group : groups)
    group = group * count / groups.size();
  return groups;
}

Result<std::set<uint32_t>> Evaluator::findNonFiniteGroups(const Plan &original) {
  backup.restore();
  NonFiniteWriters writers;
  RunSettings observed = settings;
  observed.observer = &writers;
  Executable narrow = makeExecutable(original);
  Machine machine(narrow, launch, observed);
  machine.memory.backup = &backup;
  TILECHECK_TRY(runPrograms(machine));
  std::set<uint32_t> groups;
  for (uint32_t program : llvm::make_second_range(writers.programs)) {
    auto group =
        llvm::find_if(members, [&](const auto &each) { return llvm::is_contained(each, program); });
    groups.insert(members.empty() ? program : group - members.begin());
  }
  return groups;
}

Result<Evaluation> Evaluator::run(const Experiment &chosen) {
  backup.restore();
  Run run(*this, chosen);
  Machine machine(executable, launch, settings);
  machine.memory.backup = &backup;
  machine.interceptor = &run;
  if (chosen.groups.empty())
    TILECHECK_TRY(runPrograms(machine));
  auto work = [&] { return machine.steps + run.outcome.work + run.cells(); };
  Frame frame(machine);
  for (uint32_t group : chosen.groups) {
    if (work() > chosen.budget)
      break;
    run.group = group;
    ++run.outcome.groups;
    for (uint32_t program :
         members.empty() ? llvm::ArrayRef(group) : llvm::ArrayRef(members[group])) {
      frame.start(program);
      TILECHECK_TRY(frame.resume());
      if (++machine.finishedPrograms % programsPerReport == 0)
        TILECHECK_TRY(machine.reportProgress());
    }
  }
  run.outcome.programs = machine.finishedPrograms;
  run.outcome.work = work();
  return std::move(run.outcome);
}

} // namespace tilecheck::accuracy
