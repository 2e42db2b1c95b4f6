// What a check has found, as data. Render.h makes text and JSON of it, which no code reads back.
#pragma once

#include "compiler/kernel/CompiledKernel.h"
#include "oracle/verdict/Against.h"
#include "oracle/verdict/AssemblerTrial.h"
#include "oracle/verdict/Elements.h"
#include "oracle/verdict/LlvmTrial.h"

#include <memory>
#include <set>

namespace tilecheck {

struct Verdict;
using SharedVerdict = std::shared_ptr<const Verdict>;

/// Which part of the compiler is at fault.
struct Blame {
  enum class Culprit : uint8_t {
    Unknown,
    Pass,
    /// Every pass keeps the results legal.
    BelowTtgir,
    /// So they do, and the code is wrong in the emulator as on the GPU.
    WrongInEmulator,
    /// So they do, and the code is right in the emulator.
    RightInEmulator,
  };

  Culprit culprit = Culprit::Unknown;
  /// The guilty pass, or several of which one is guilty.
  std::vector<std::string> passes;
  /// Its input and, unless it failed, its output. Either may be empty.
  std::string irBefore;
  std::string irAfter;
  /// The step of the trace that gave `irAfter`.
  std::optional<size_t> step;
  /// For a failure on the GPU: Triton's own binary, and then the same PTX assembled in other ways.
  /// If these prove the fault to be ptxas's, that stands in `passes`.
  std::vector<AssemblerTrial> assemblers;
  /// For AMD code that is wrong in the emulator. It leaves the signature as it is.
  std::optional<LlvmTrial> llvm;

  /// Empty unless one pass is guilty.
  std::string pass() const { return passes.size() == 1 ? passes.front() : ""; }
};

/// Triton's stages, in their order. The last two make PTX and a cubin, or AMDGCN and an hsaco.
enum class Stage : uint8_t { Ttir, Ttgir, Llir, Assembly, Binary, End };

/// The stages of the compiler that a verdict speaks for.
struct CheckedStages {
  struct Passes {
    size_t run = 0;
    /// How many changed the IR and kept the results legal, and the last of those.
    size_t compared = 0;
    std::string last;
  };
  /// What is known of the code below TTGIR.
  enum class Code : uint8_t { Unchecked, Lowered, Emulated, Launched };

  /// Set once all were followed, and none is guilty.
  std::optional<Passes> passes;
  Code code = Code::Unchecked;
  /// Whether a compilation that was known to crash has now run to its end.
  bool compiles = false;
  /// The stages whose output was run and judged, from the first to before the end.
  Stage first = Stage::Ttir;
  Stage end = Stage::Ttir;
  /// It decides what the last two stages are called.
  bool isCuda = true;

  bool hasRunCode() const { return code >= Code::Emulated; }
  /// The names of the stages that are among those, or of the others.
  std::vector<std::string> namesOfStages(bool executed) const;
};

/// Why the compiler is not blamed for a result that is, or may be, wrong.
struct Excuse {
  enum class Kind : uint8_t {
    UnfixedOrder,
    /// The kernel gets away with `warning`.
    KernelWarning,
    FlushedDenormals,
    /// The IR differs before any pass.
    DiffersAsRead,
    /// What lost elements depend on, other results of the original kernel depend on too.
    OriginalDependsToo,
    /// Lost elements depend on the order of lanes, but none that was tried changes them.
    NoWrongOrder,
    /// The results are legal, but only the compiled IR has `warning`.
    NewWarning,
  };

  Kind kind = Kind::UnfixedOrder;
  Warning warning;
};

/// What other IR leaves open, though the reference determines it.
struct LostDeterminacy {
  std::vector<LostElements> buffers;
  std::string dependsOn;
  /// The mismatch that one legal order of lanes gives, if one was found.
  SharedVerdict wrongOrder;
};

/// A launch with other floats than the case's.
struct FurtherLaunch {
  /// Such as "small integers".
  std::string inputs;
  /// Only for the launch that a verdict comes from: its case, and the folder that has it, if any.
  std::shared_ptr<const Case> source;
  std::string folder;
  /// Whether the kernel is defined for these inputs, and the result could be judged.
  bool counts = false;
};

/// What the emulator ran, and what came of it.
struct Emulated {
  struct Completion {
    uint64_t instructions = 0;
    std::set<std::string> approximate;
    bool dependsOnSchedule = false;
    /// The buffers that the launch changed.
    std::vector<Buffer> outputs;
  };
  enum class File : uint8_t { None, Given, Written };

  Target::Backend backend = Target::Backend::Cuda;
  /// The PTX, or the disassembly of AMD's code object.
  std::string listing;
  /// That code object, unless the user has it.
  std::string codeObject;
  /// What the verdict calls the listing, and whether that can be opened.
  std::string path;
  File file = File::None;
  /// As for a case: no output may replace these.
  std::vector<std::string> sourceFiles;
  /// The line that the failure is at, or 0.
  unsigned citedLine = 0;
  std::optional<BugSignature> fault;
  double seconds = 0;
  double compileSeconds = 0;
  uint64_t instructionLimit = 0;
  /// Whether the emulator has been held against a GPU of this kind.
  bool isConfirmed = true;
  /// None if the launch did not end.
  std::optional<Completion> completion;

  const CodeNames &names() const { return codeNamesOf(backend); }
};

struct Verdict {
  enum class Kind : uint8_t { Agree, Mismatch, Crash, Error, Undefined, Inconclusive };

  Kind kind = Kind::Agree;
  Cause cause = Cause::Other;
  std::optional<Against> against;
  BugSignature signature;
  Blame blame;
  CheckedStages checked;
  std::vector<Warning> warnings;

  // What was found: a failure with its places, or a comparison.
  std::optional<Failure> failure;
  std::optional<Elements> elements;
  std::optional<LostDeterminacy> lost;
  /// Whether the compiler may be wrong, though the verdict is inconclusive.
  bool isSuspicious = false;
  std::optional<Excuse> excuse;

  /// Whose results they are.
  struct Source {
    /// The passes after which the IR was taken.
    std::vector<std::string> passes;
    /// The file of a second kernel.
    std::string kernel;
    std::optional<Recording> origin;
    /// Of the synthesized inputs, if they are not the first that were tried.
    std::optional<uint64_t> seed;
    std::optional<FurtherLaunch> further;
    /// The name and the place of an approximate op, which erred for them as far as it may.
    std::optional<std::pair<std::string, SourceLoc>> approximation;
  } source;
  std::shared_ptr<const Emulated> emulated;
  /// For a mismatch on hardware: all buffers after the launch.
  std::shared_ptr<const std::vector<Buffer>> outputs;
  std::optional<Result<GpuProfile>> profile;

  /// The other checks that it rests on. Each may be missing.
  struct Grounds {
    /// On the same launch as generated code.
    SharedVerdict passes;
    /// On the same launch as a GPU, or as passes whose verdict is given in its place.
    SharedVerdict emulator;
    /// On the IR after the first of several suspects.
    SharedVerdict obstacle;
    /// On other synthesized inputs, by their seed. Null for the first that time was too short for.
    std::map<uint64_t, SharedVerdict> launches;
    /// Those that were tried, of which none has failed.
    std::vector<FurtherLaunch> further;
  } grounds;

  static Verdict of(const Failure &failure);
  static Verdict of(Result<Verdict> result);

  bool isBug() const { return kind == Kind::Mismatch || kind == Kind::Crash; }
  /// Whether it has any bearing on the results, as that of an emulator which cannot serve has not.
  bool judgesResults() const { return isBug() || isSuspicious || elements; }
  /// Whether nothing was found wrong, though too little may have been checked.
  bool isClean() const {
    return kind == Kind::Agree || cause == Cause::Unchecked || cause == Cause::NothingToCompare;
  }
  /// The comparison that has its mismatches, or null.
  const Elements *wrongElements() const;
  /// The `file:line:column` that the cited line of code was compiled from. May be empty.
  std::string citedSource() const;
  /// Makes it inconclusive and suspicious.
  void withholdBlame(Excuse reason);
  SharedVerdict share() && { return std::make_shared<const Verdict>(std::move(*this)); }
};

/// `agree`, `mismatch` and so on.
std::string_view nameOf(Verdict::Kind kind);
std::optional<Verdict::Kind> verdictNamed(std::string_view name);
int exitCodeOf(Verdict::Kind kind);
/// Of several verdicts, that with the greatest speaks for all. A mismatch and a crash are equal.
int severityOf(Verdict::Kind kind);

} // namespace tilecheck
