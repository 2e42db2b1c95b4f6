// How far a launch's results are from those of the same kernel in f64, and which lines cause that.
#pragma once

#include "interp/Interpreter.h"
#include "interp/provenance/Element.h"
#include "support/Target.h"

namespace tilecheck::accuracy {

enum class Loss : uint8_t {
  Arithmetic,
  Function,
  Approximation,
  /// A value that a loop carries.
  Accumulator,
  /// The combiner of a reduction or a scan.
  Reduction,
  DotInputs,
  DotAccumulator,
  Atomic,
  /// A value that is stored to a buffer which the kernel also loads from.
  Memory,
  Cast,
  Constant,
  Integer,
  Overflow,
  Underflow,
  Cancellation,
};

/// The roundings of one kind on one line.
struct Source {
  Loss loss = Loss::Arithmetic;
  /// It has no column.
  SourceLoc line;
  /// What is rounded to. For a dot's accumulator of few bits, the type of the factors.
  Scalar type = Scalar::F32;
  /// The function that is computed or whose result cancels, a dot's input precision, or the unit
  /// that adds its products.
  std::string name;
  /// For a constant: what it stands for, if that is known.
  std::optional<double> number;

  auto operator<=>(const Source &) const = default;
  /// Whether PyTorch, too, would round so.
  bool isOrdinary() const;
};

struct Contribution {
  Source source;
  /// Of the output's squared error.
  double share = 0;
  /// For a cancellation: the lines whose roundings it magnifies, the worst first.
  std::vector<SourceLoc> magnified;
  /// For another loss: the cancellation that makes it matter, or the decision that it changes.
  SourceLoc magnifier, decision;
};

enum class Measure : uint8_t {
  /// The 2-norm of the errors over that of the exact values.
  Norm,
  /// The root mean square of each element's relative error, for errors that the norm would hide.
  Elementwise,
  /// The fraction of the elements that are infinite or NaN, and need not be.
  NonFinite,
  /// The fraction of the integers that differ.
  Unequal,
};

/// What is stored in one type through one parameter. The views of one allocation are judged apart.
struct Output {
  uint32_t buffer = 0;
  /// None for memory that is reached by its address.
  std::optional<uint32_t> parameter;
  Scalar type = Scalar::F32;

  auto operator<=>(const Output &) const = default;
};

struct OutputError : Output {
  enum class Kind : uint8_t {
    Accurate,
    /// It has the small errors that any long computation in f32 has.
    Usual,
    Loses,
    /// The exact values are too large for its type.
    Overflows,
    Unknown,
  };
  struct Worst {
    /// It counts from the start of the buffer.
    uint64_t index = 0;
    double value = 0, exact = 0;
    provenance::Element element;
  };

  Kind kind = Kind::Accurate;
  std::string name;
  Measure measure = Measure::Norm;
  uint64_t elements = 0;
  double error = 0;
  /// What rounding the exact values to `type` gives.
  double unavoidable = 0;
  double unavoidableShare = 0;
  Worst worst;
  /// Elements that are NaN in f64 too, that `type` cannot hold, and that only one run stores.
  uint64_t nans = 0, tooLarge = 0, unmatched = 0;
  /// The worst line first.
  std::vector<Contribution> contributions;
  /// Whether the errors of the lines, each taken alone, make up the whole.
  bool addsUp = true;
  /// Whether only some of the programs were evaluated.
  bool isSampled = false;
};

struct Report {
  uint64_t programs = 0;
  /// How many programs the errors and the shares come from.
  uint64_t measured = 0, attributed = 0;
  std::vector<OutputError> outputs;
  /// The comparisons, and the conversions to whole numbers, that go another way in f64.
  std::vector<SourceLoc> decisions;
  /// The 16-bit constants that were taken as exact, though they look rounded.
  std::vector<SourceLoc> constants;
  /// Bit casts, assembly and the like, which were evaluated in their own types.
  std::vector<std::pair<SourceLoc, std::string>> opaque;
};

struct Settings {
  Target target;
  /// Its limit, its threads for a program and its `progress` count.
  RunSettings run;
  /// What constants may stand for, beside the numbers on their source lines.
  std::vector<double> numbers;
};

/// `launch` is as it was before it ran, and stays so. A failure says why nothing can be told.
Result<Report> evaluate(const Plan &plan, const Launch &launch, const Settings &settings);

} // namespace tilecheck::accuracy
