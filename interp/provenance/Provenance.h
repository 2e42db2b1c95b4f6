// Where an element of a buffer came from: the store, and the chain of source lines behind it.
#pragma once

#include "interp/debug/Listing.h"
#include "interp/provenance/Element.h"
#include "interp/provenance/Tape.h"
#include "support/Json.h"

namespace tilecheck::provenance {

struct Value {
  Scalar type = Scalar::I32;
  uint64_t bits = 0;
  bool isUnsigned = false;

  double number() const;
  std::string text() const;
};

struct NamedValue {
  /// Empty if no variable holds it.
  std::string name;
  Value value;
};

/// One that decides a mask or a condition.
struct Comparison {
  NamedValue left, right;
  std::string_view sign;
  bool holds = false;
  debug::Line line;
};
using Comparisons = std::vector<Comparison>;

/// One lane of a store or an atomic.
struct Writer {
  std::string op;
  debug::Line line;
  Grid program{};
  Shape lane;
  Value value;
};

/// Which term of a reduction, a dot or a series of atomics the chain follows.
enum class Pick : uint8_t { Largest, Equal, NonFinite };

/// What the launch had written to an element, by some time.
struct Contents {
  /// The last store, or atomic exchange.
  std::optional<Writer> store;
  /// How many stores and atomics came before `store`.
  uint64_t overwritten = 0;
  /// What the element held before the launch, if that is known and counts.
  std::optional<Value> initial;
  /// Where it was allocated, if nothing had written `initial`.
  std::optional<std::string> unwrittenSince;
  /// The atomics after `store`.
  uint64_t atomics = 0, programs = 0;
  std::optional<Writer> term;
  Pick pick = Pick::Largest;
  /// The last write, if it had another width than the element. The chain ends there.
  std::optional<Writer> partial;
};

// The notes of an entry.

struct Loaded {
  Element element;
  Value value;
  Contents contents;
};
/// A lane of a load that has read nothing.
struct Filled {
  enum class Kind : uint8_t { Other, Padding, Undefined };
  Kind kind = Kind::Other;
  Value value;
  Comparisons reasons;
};
/// A lane of an access that its mask let through.
struct Unmasked {
  Comparisons reasons;
};
struct Selected {
  bool isTrue = false;
  Value taken, left;
  Comparisons reasons;
};
struct Terms {
  bool areProducts = false;
  uint64_t count = 0, nonFinite = 0;
  Pick pick = Pick::Largest;
  /// One for a reduction, and the two factors for a dot.
  std::vector<std::pair<Shape, Value>> followed;
  /// The terms that come from masked-off lanes of loads alone, and the first of them.
  uint64_t masked = 0;
  Value firstMasked;
};
/// The line lies in an arm of an `if`.
struct Branched {
  debug::Line line;
  bool isTrue = false;
  Comparisons reasons;
};
struct Ended {
  enum class Kind : uint8_t { Op, Stray, Program, Limit };
  Kind kind = Kind::Op;
  /// For `Op`: the op that is not followed.
  std::string op;
};
using Note = std::variant<Loaded, Filled, Unmasked, Selected, Terms, Branched, Ended>;

struct Input {
  enum class Kind : uint8_t { Line, Argument, Constant, Counter };
  Kind kind = Kind::Line;
  NamedValue named;
  /// For `Line`: where it was made.
  debug::Line line;
  /// It decides only where a load or a store goes.
  bool isAddress = false;
};

/// A line whose result fed its own next execution.
struct Fold {
  uint64_t count = 0;
  /// The execution that the entry describes, from 1, with the values before and after it.
  uint64_t shown = 0;
  std::optional<Value> before;
  Value after;
  /// Whether it made the largest change. Otherwise it made the last.
  bool isLargest = false;
};

/// What one source line made of one lane.
struct Entry {
  debug::Line line;
  /// Innermost first.
  std::vector<debug::Line> callers;
  std::string source;
  NamedValue named;
  bool isWrite = false;
  Grid program{};
  Shape lane;
  /// The loops around it, outermost first, each with the iteration, from 1.
  std::vector<std::pair<debug::Line, uint32_t>> iterations;
  std::optional<Fold> fold;
  std::vector<Input> inputs;
  std::vector<Note> notes;
};

/// Why no store wrote the element.
struct Omission {
  /// A lane that pointed to it, and was masked off.
  std::optional<Writer> maskedOff;
  Comparisons reasons;
  bool isBoundsCheck = false;
  /// A larger grid, and its program that writes it.
  std::optional<std::pair<Grid, Writer>> largerGrid;
  std::vector<Element> neighbours;
  uint64_t writingPrograms = 0;
};

struct Provenance {
  std::string kernel;
  Grid grid{};
  Element element;
  /// At the end of the replay.
  Value value;
  Contents contents;
  std::optional<Omission> omission;
  /// From the store backwards.
  std::vector<Entry> chain;
  /// Whether the values of a program were too many to keep, so that there is no chain.
  bool isTooLarge = false;
  /// Whether passes have moved and merged the ops of lines.
  bool isOptimized = false;
};

/// Replays `launch`, which is as it was before it ran and is left so. `listing` is of the plan that
/// `run` interprets.
Result<Provenance> findProvenance(const debug::Listing &listing, const Runner &run,
                                  const Launch &launch, const RunSettings &settings,
                                  const Element &element);

/// Lines, each with its end.
std::string textOf(const Provenance &provenance);
json::Object toJson(const Provenance &provenance);

} // namespace tilecheck::provenance
