// A kernel that is read once and launched many times, on memory that belongs to Python.
#pragma once

#include "case/Case.h"
#include "interp/Interpreter.h"
#include "oracle/check/Checker.h"

#include <atomic>
#include <memory>
#include <mutex>

namespace tilecheck::python {

/// Those that the process may use.
unsigned coreCount();

/// The engine lets a pointer of unknown origin reach the buffers of all parameters, so each buffer
/// is given one that the code never uses.
Plan withParameterForEachBuffer(Plan plan, Launch &launch);

/// The position of a parameter, its name and its type. Before Triton 3.5 the IR has no names.
using Names = std::vector<std::tuple<size_t, std::string, std::string>>;
Plan withNames(Plan plan, const Names &names);

struct Kernel {
  /// `text` may be as pasted. `release` is that of the Triton that wrote it, or empty. `options`
  /// are compile options, as `--option` spells them. `firstStage` is empty where the text tells.
  static Result<Kernel> read(std::string_view text, const std::string &path,
                             const std::string &entry, const std::string &target,
                             std::string_view release, std::span<const std::string> options,
                             const std::string &firstStage);

  /// Buffers that no argument points into can be reached by their addresses.
  Result<RunReport> run(Launch &launch, RunSettings settings) const;

  /// It has no grid, arguments or buffers.
  Case source;
  Plan plan;
  /// For each parameter, whether a load or a store may go through it. An atomic is both.
  std::vector<bool> mayBeRead, mayBeWritten;
  /// Whether it makes pointers of integers, or loads them.
  bool takesAddresses = false;
};

struct Report {
  Verdict verdict;
  std::vector<std::string> notes;
  /// The name of the check whose waiver would have let the launch go on.
  std::string_view check;
};

/// Lets another thread end a check whose verdict nobody waits for any more.
struct Stop {
  std::atomic<bool> isAsked = false;
};

/// Holds a compiler's results against the legal ones. It keeps Triton running between launches.
class Judge {
public:
  Judge(Against against, const std::string &python);

  /// Leaves the buffers as they are. The case's arguments are those of `launch`.
  /// The buffers that are named in `scratch` are not compared.
  Report check(const Kernel &kernel, Launch launch, const std::vector<std::string> &scratch,
               bool isStrict, const Stop *stop);
  /// Why the kernel's target cannot launch it. Empty if it can, or if compiling fails otherwise.
  std::string misfitOf(const Kernel &kernel);

private:
  std::mutex mutex;
  Notes notes;
  Against against;
  Checker checker;
};

} // namespace tilecheck::python
