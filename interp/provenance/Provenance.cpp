// The replays that one question takes.
#include "interp/provenance/Provenance.h"

#include "interp/provenance/Chain.h"

#include "interp/ops/Targets.h"
#include "interp/plan/Opcode.h"
#include "llvm/ADT/STLExtras.h"

namespace tilecheck::provenance {
namespace {

/// Each takes another replay.
constexpr size_t maxHopsBetweenPrograms = 2;
constexpr size_t maxPrograms = 6;
/// What a larger grid may spend beyond twice the launch.
constexpr uint64_t spareCost = 300'000;

class Search {
public:
  Search(const debug::Listing &listing, const Runner &run, const Launch &launch,
         const RunSettings &settings, const Element &element)
      : plan(listing.plan), lines(listing), run(run), launch(launch), settings(settings),
        element(element), request{Memory::addressOf(element.place), byteWidth(element.type)},
        found{plan.signature.name, launch.grid, element} {
    found.isOptimized = lines.isOptimized;
  }

  Result<Provenance> find() {
    Tape whole(plan, request);
    TILECHECK_TRY(whole.record(run, launch, settings));
    if (whole.isFull)
      return inconclusive("", "the element is written too often to keep track of");
    found.value = {element.type, whole.finalBits, element.isUnsigned};
    Sources roots;
    Remarks remarks;
    found.contents = Flow(whole, lines, launch)
                         .contentsOf(element.place, found.value, std::nullopt, roots, &remarks);
    if (whole.writes.empty()) {
      found.omission = explainOmission(whole);
      if (whole.maskedOff)
        remarks.wanted.push_back(whole.maskedOff->program);
    }
    Tape::Request next = request;
    next.length = whole.neededLength;
    for (size_t hop = 0; hop <= maxHopsBetweenPrograms && !found.isTooLarge; ++hop) {
      size_t known = next.programs.size();
      for (uint32_t program : std::exchange(remarks.wanted, {}))
        if (next.programs.size() < maxPrograms)
          next.programs.insert(program);
      if (next.programs.size() == known)
        break;
      TILECHECK_TRY(follow(next, remarks.wanted));
    }
    found.isTooLarge &= found.chain.empty();
    return std::move(found);
  }

private:
  Status follow(const Tape::Request &asked, std::vector<uint32_t> &wanted) {
    Tape tape(plan, asked);
    TILECHECK_TRY(tape.record(run, launch, settings));
    found.isTooLarge = tape.isFull;
    if (tape.isFull)
      return {};
    if (tape.finalBits != found.value.bits)
      return inconclusive("", "two replays of the launch have given different values");
    Flow flow(tape, lines, launch);
    Sources roots;
    found.contents = flow.contentsOf(element.place, found.value, std::nullopt, roots, nullptr);
    if (found.omission) {
      auto [label, program, step, index] = *tape.maskedOff;
      Lane mask = tape.operand(step, *maskIndexOf(plan.code[label]), index);
      found.omission->reasons = flow.reasonsFor(mask);
      while (std::optional<Source> original = flow.copiedFrom(mask))
        mask = original->lane;
      if (tape.instructionOf(mask.step))
        roots.push_back({mask});
    }
    found.chain = chainFrom(flow, roots, wanted);
    // The IR has no signs, and finds the atomic maximum of floats as that of integers.
    if (!found.chain.empty() && found.chain.front().isWrite && !found.contents.partial) {
      Value &written = found.chain.front().named.value;
      written = {element.type, written.bits, element.isUnsigned};
    }
    return {};
  }

  Omission explainOmission(const Tape &whole) const {
    Omission omission{.writingPrograms = whole.writingPrograms.size()};
    if (const std::optional<Tape::MaskedLane> &lane = whole.maskedOff) {
      omission.maskedOff =
          Flow(whole, lines, launch).writerOf(lane->label, lane->program, lane->index);
      omission.isBoundsCheck = lines.siteOf(lane->label).hasCoordinates;
    }
    llvm::SmallBitVector roots(plan.parameters.size(), true);
    for (std::optional<int64_t> address : {whole.below, whole.above})
      if (address)
        omission.neighbours.push_back(
            elementAt(Memory::placeOf(*address), element.type, roots, plan.signature, launch));

    std::vector<unsigned> axes;
    for (const Instruction &instruction : plan.code)
      if (instruction.opcode == Opcode::ProgramId &&
          !llvm::is_contained(axes, instruction.get<Axis>().index))
        axes.push_back(instruction.get<Axis>().index);
    // Each axis alone, and then all of them.
    for (uint32_t factor : {2, 32, 1024}) {
      for (size_t choice = 0; choice < axes.size() + (axes.size() > 1); ++choice) {
        Launch larger = launch.share();
        for (auto [index, axis] : llvm::enumerate(axes))
          if (choice == index || choice == axes.size())
            larger.grid[axis] = std::min<uint64_t>(uint64_t{factor} * larger.grid[axis], 1 << 28);
        if (std::optional<Writer> writer = findWriter(larger, 2 * whole.cost + spareCost)) {
          omission.largerGrid = {larger.grid, *writer};
          return omission;
        }
      }
      if (factor * whole.cost > spareCost)
        break;
    }
    return omission;
  }

  /// The further programs may well have faults, which only end the search.
  std::optional<Writer> findWriter(const Launch &larger, uint64_t cost) const {
    Tape::Request asked = request;
    asked.cost = cost;
    Tape tape(plan, asked);
    (void)tape.record(run, larger, settings);
    if (tape.writes.empty())
      return std::nullopt;
    WrittenLane first = tape.writesTo(request.address, request.size, 1).front();
    Writer writer =
        Flow(tape, lines, larger).writerOf(first.write->label, first.write->program, first.index);
    bool isNew = !std::ranges::equal(writer.program, launch.grid, std::less());
    return isNew ? std::optional(writer) : std::nullopt;
  }

  const Plan &plan;
  Lines lines;
  const Runner &run;
  const Launch &launch;
  const RunSettings &settings;
  const Element &element;
  Tape::Request request;
  Provenance found;
};

} // namespace

Result<Provenance> findProvenance(const debug::Listing &listing, const Runner &run,
                                  const Launch &launch, const RunSettings &settings,
                                  const Element &element) {
  return Search(listing, run, launch, settings, element).find();
}

} // namespace tilecheck::provenance
