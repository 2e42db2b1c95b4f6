// Which earlier lanes on a tape each lane was made from.
#pragma once

#include "interp/provenance/Lines.h"
#include "interp/provenance/Provenance.h"

namespace tilecheck::provenance {

struct Source {
  enum class Role : uint8_t { Value, Condition, Address };

  Lane lane;
  /// What the user of the lane calls it. None if it came through memory.
  std::optional<Register> operand;
  Role role = Role::Value;
};
using Sources = llvm::SmallVector<Source, 3>;

/// What a step says of itself, beside its sources.
struct Remarks {
  std::vector<Note> notes;
  /// The programs whose stores could be followed if they were on the tape.
  std::vector<uint32_t> wanted;
};

class Flow {
public:
  /// `launch` is as it was before it ran.
  Flow(const Tape &tape, const Lines &lines, const Launch &launch);

  /// Of the terms of a reduction or a dot, only one is a source. `remarks` may be null.
  Sources sourcesOf(Lane lane, Remarks *remarks) const;
  /// The writes behind the `value` that an element had for `reader`, or else at the end. Adds their
  /// lanes to `sources`.
  Contents contentsOf(Place place, Value value, std::optional<Lane> reader, Sources &sources,
                      Remarks *remarks) const;
  Comparisons reasonsFor(Lane condition) const;
  Writer writerOf(Label label, uint32_t program, size_t index) const;

  Value valueOf(Lane lane) const { return {tape.typeOf(lane).element, tape.bitsOf(lane)}; }
  /// The lane that `lane` is a copy of, if its step only moves lanes.
  std::optional<Source> copiedFrom(Lane lane) const;
  /// The name that the step of `user` has for `source`.
  NamedValue named(Lane user, const Source &source) const;

  const Tape &tape;
  const Lines &lines;
  const Launch &launch;

private:
  class Inquiry;

  Source operand(Lane user, size_t operand, size_t index,
                 Source::Role role = Source::Role::Value) const;
  /// `tl.sort` and `tl.flip` exchange two lanes as `a ^ (a ^ b)`, where the second is a reduction.
  std::optional<Source> findPartner(Lane lane) const;
  std::optional<Source> findOnChip(Lane read) const;

  std::vector<InstructionFacts> facts;
  /// The steps that write each allocation of shared or tensor memory, by program.
  std::map<std::pair<uint32_t, Label>, std::vector<uint32_t>> onChipWrites;
};

/// The term that explains `result` best: one that is not finite as it is not, or one that it
/// equals, or the largest.
std::pair<size_t, Pick> pickTerm(std::span<const double> terms, double result);

} // namespace tilecheck::provenance
