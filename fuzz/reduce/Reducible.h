// A case as the search sees it: its size, and the smaller cases that each rewrite makes of it.
#pragma once

#include "case/Case.h"
#include "ir/text/Release.h"

#include <functional>
#include <memory>

namespace tilecheck::reduce {

/// Every step makes this smaller, so the search ends.
struct Size {
  uint64_t ops = 0;
  /// Of what the ops carry: operands, arguments, attributes, dimensions, unusual types, layouts.
  uint64_t detail = 0;
  uint64_t lanes = 0;
  uint64_t options = 0;
  uint64_t programs = 0;
  uint64_t bytes = 0;
  /// Of the bits that are set in the arguments and buffers.
  uint64_t bits = 0;

  auto operator<=>(const Size &) const = default;
};

/// How much of a case the failure needs.
enum class Needs : uint8_t {
  /// The launch is only kept in step with the parameters.
  Kernel,
  KernelAndLaunch,
  /// What is left must compute what it did: only whole stores and programs may go.
  SameValues,
};

struct Constraints {
  Needs needs = Needs::Kernel;
  /// The one whose syntax candidates are written in.
  Release release = pinnedRelease;
};

struct Proposal {
  /// After a success, the rewrite goes on with the new case's proposals of this rank and above.
  uint64_t rank = 0;
  /// None unless the result is valid IR, and smaller.
  std::function<std::optional<Case>()> make;
};

/// The fine rewrites are tried only once the coarse ones have done all that they can.
enum class Grain : uint8_t { Coarse, Fine };

/// The names of the rewrites of that grain that suit `needs`, the largest cuts first.
std::vector<std::string_view> rewritesFor(Needs needs, Grain grain);

class Snapshot;

class Reducible {
public:
  /// If the failure needs no launch, `source` gets placeholders for one.
  static Result<Reducible> open(Case source, Constraints constraints);

  const Case &source() const;
  Size size() const;
  /// The same case as candidates are written: with plain names and no locations.
  Result<Case> tidied() const;
  /// By rank. They may be used as long as this object lives.
  std::vector<Proposal> propose(std::string_view rewrite) const;

private:
  explicit Reducible(std::shared_ptr<const Snapshot> snapshot) : snapshot(std::move(snapshot)) {}

  std::shared_ptr<const Snapshot> snapshot;
};

} // namespace tilecheck::reduce
