// Runs a launch under the user's commands. docs/debugging.md describes them.
#pragma once

#include "interp/Interpreter.h"
#include "interp/debug/Breakpoints.h"
#include "interp/debug/Inspector.h"
#include "interp/engine/Observer.h"

namespace tilecheck::debug {

struct Console {
  /// The next command, or none at the end of the input.
  std::function<std::optional<std::string>()> read;
  std::function<void(std::string_view)> print;
  /// Takes what is wrong with a command.
  std::function<void(std::string_view)> complain;
  /// Whether the user has asked to stop since the last call.
  std::function<bool()> wantsPause;
};

struct DebugSettings {
  RunSettings run;
  /// Whether a warning is a fault.
  bool isStrict = false;
  std::optional<uint32_t> program;
  /// What `save` must not replace.
  std::vector<std::string> inputFiles;
};

class Debugger : private Observer {
public:
  Debugger(const Listing &listing, const Launch &start, DebugSettings settings, Console console);

  /// What `interpret` gives, or none if the user quits before the launch ends. At the end of the
  /// input, the launch runs on to its end.
  std::optional<Result<RunReport>> run();
  const Launch &finalLaunch() const { return launch; }

private:
  /// What the launch runs until.
  enum class Goal : uint8_t {
    Entry,
    Op,
    Line,
    LineOfCaller,
    Return,
    Breakpoint,
    Restart,
    Quit,
    End
  };
  /// Whether the launch is to go on after a command.
  using Reply = Result<bool>;
  struct Command;

  bool needsEveryValue() const override { return true; }
  Status before(Frame &frame, const Instruction &instruction) override;
  Status after(Frame &frame, const Instruction &instruction) override;
  void fail(Frame &frame, const Failure &failure) override;

  /// Why to stop at `op`, which may be empty; none to go on.
  std::optional<std::string> reasonToStop(uint32_t program, uint32_t op);
  Position positionOf(uint32_t program, Label label) const;
  void remember(Frame &frame, Position position);
  /// Takes commands. Fails if the run is to be abandoned.
  Status stop(Frame &frame, Position position, const std::string &reason);
  void converse();
  void showPlace(const std::string &reason);
  void printAll(const std::vector<std::string> &lines) const;
  void printFailure(const Failure &failure) const;
  Inspector inspector() const { return {listing, variables, launch, snapshot, depth}; }
  Line currentLine() const { return Line::of(inspector().backtrace()[depth]); }

  // Commands.cpp has the rest.
  static std::span<const Command> commands();
  Reply perform(std::string_view line);
  Reply addBreakpoint(std::string_view place);
  Reply deleteBreakpoint(std::string_view number);
  Reply chooseProgram(std::string_view text);
  template <Goal Wanted>
  Reply proceed(std::string_view count);
  Reply restart(std::string_view);
  Reply quit(std::string_view);
  Reply where(std::string_view);
  template <int Outward>
  Reply climb(std::string_view);
  Reply list(std::string_view which);
  Reply print(std::string_view expression);
  Reply showVariables(std::string_view);
  Reply showOperands(std::string_view);
  Reply showMemory(std::string_view expression);
  Reply save(std::string_view words);
  Reply help(std::string_view);

  const Listing &listing;
  const Launch &start;
  DebugSettings settings;
  Console console;
  Variables variables;
  std::map<unsigned, Breakpoint> breakpoints;
  unsigned lastBreakpoint = 0;

  Launch launch;
  /// The op that the start of a program was shown before. A step goes past it.
  std::optional<uint32_t> shownAtStart;
  Goal goal = Goal::Entry;
  /// How many more times the goal is to be met.
  uint64_t repeats = 1;
  /// How many calls deep the op was that the goal was set at.
  size_t goalDepth = 0;
  bool hasEnded = false;
  bool hasFaulted = false;
  /// `Snapshot::ranAt` for each program that is under way.
  std::map<uint32_t, std::vector<uint64_t>> running;
  std::optional<uint32_t> finished;
  uint64_t clock = 0;
  Label lastLabel = 0;
  /// Programs start in the order of their numbers.
  uint32_t startedPrograms = 0;
  Snapshot snapshot;
  /// How many calls out the user has gone.
  size_t depth = 0;
};

} // namespace tilecheck::debug
