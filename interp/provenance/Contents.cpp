// What the stores and atomics on a tape have left in an element.
#include "interp/plan/Opcode.h"
#include "interp/provenance/Flow.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::provenance {
namespace {

bool replaces(const Instruction &write) {
  return write.opcode != Opcode::AtomicRMW || write.get<AtomicKind>() == AtomicKind::Swap;
}

} // namespace

Writer Flow::writerOf(Label label, uint32_t program, size_t index) const {
  const Shape &shape = tape.plan.registers[tape.plan.code[label].operands[0]].shape;
  return {lines.siteOf(label).op, lines.lineOf(label), programId(program, launch.grid),
          coordinatesOf(index, shape)};
}

Contents Flow::contentsOf(Place place, Value value, std::optional<Lane> reader, Sources &sources,
                          Remarks *remarks) const {
  size_t size = byteWidth(value.type);
  int64_t address = Memory::addressOf(place);
  size_t count = reader ? tape.steps[reader->step].earlierWrites : tape.writes.size();
  // A lane of an atomic sees those before it.
  bool isOwn = reader && count < tape.writes.size() && tape.writes[count].step == reader->step;
  std::vector<WrittenLane> all = tape.writesTo(address, size, count + isOwn);
  std::erase_if(all, [&](const WrittenLane &lane) {
    return isOwn && lane.write->step == reader->step && lane.index >= reader->index;
  });
  auto isWhole = [&](const WrittenLane &lane) { return tape.sizeOf(*lane.write) == size; };
  auto isTerm = [&](const WrittenLane &lane) {
    return isWhole(lane) && !replaces(tape.plan.code[lane.write->label]);
  };
  auto termOf = [&](const WrittenLane &lane) {
    const Tile &terms = lane.write->terms;
    return Value{value.type, terms.bits(terms.count > 1 ? lane.index : 0), value.isUnsigned};
  };
  auto follow = [&](const WrittenLane &lane, Value written) {
    const Write &write = *lane.write;
    Writer writer = writerOf(write.label, write.program, lane.index);
    writer.value = written;
    if (write.step != noStep) {
      uint32_t result = tape.steps[write.step].results.size() - 1;
      sources.push_back({{write.step, result, lane.index}});
      writer.value.bits = tape.bitsOf(sources.back().lane);
    } else if (remarks) {
      remarks->wanted.push_back(write.program);
    }
    return writer;
  };

  Contents contents;
  auto firstTerm = std::find_if_not(all.rbegin(), all.rend(), isTerm).base();
  std::span<const WrittenLane> terms(firstTerm, all.end());
  if (!terms.empty()) {
    std::vector<double> numbers;
    std::set<uint32_t> programs;
    for (const WrittenLane &term : terms) {
      numbers.push_back(termOf(term).number());
      programs.insert(term.write->program);
    }
    auto [index, pick] = pickTerm(numbers, value.number());
    contents.atomics = terms.size();
    contents.programs = programs.size();
    contents.term = follow(terms[index], termOf(terms[index]));
    contents.pick = pick;
  }
  if (firstTerm == all.begin()) {
    const Buffer &buffer = launch.buffers[place.buffer];
    contents.initial = {value.type, buffer.bitsAt(place.offset, size), value.isUnsigned};
    if (buffer.written.hasUnwritten(place.offset, size))
      contents.unwrittenSince = buffer.allocatedAt;
  } else if (const WrittenLane &last = firstTerm[-1]; isWhole(last)) {
    contents.store = follow(last, value);
    contents.overwritten = firstTerm - all.begin() - 1;
  } else {
    contents.partial = follow(last, {accessType(tape.plan, tape.plan.code[last.write->label])});
  }
  return contents;
}

} // namespace tilecheck::provenance
