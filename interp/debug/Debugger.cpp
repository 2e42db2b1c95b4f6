// When the debugger stops, and what it says there.
#include "interp/debug/Debugger.h"

#include "interp/engine/Frame.h"
#include "interp/plan/Opcode.h"
#include "support/Text.h"

namespace tilecheck::debug {

Debugger::Debugger(const Listing &listing, const Launch &start, DebugSettings settings,
                   Console console)
    : listing(listing), start(start), settings(std::move(settings)), console(std::move(console)),
      variables(listing) {
  this->settings.run.observer = this;
}

std::optional<Result<RunReport>> Debugger::run() {
  if (listing.isOptimized())
    console.print(
        "passes have run on this IR: a name may be missing, or stand for a part of its line");
  if (Line source = Line::of(listing.siteOf(0).source); source.number && !listing.statementOf(0))
    console.print(concat(source.file, " cannot be read, or has changed: after `a, b = ...` or "
                                      "`y = x`, a name may show its earlier value"));
  for (;;) {
    launch = start;
    goal = Goal::Entry;
    hasEnded = hasFaulted = false;
    running.clear();
    finished.reset();
    startedPrograms = 0;
    snapshot = {.registers = std::vector<Tile>(listing.plan.registers.size()),
                .ranAt = std::vector<uint64_t>(listing.plan.code.size())};
    Result<RunReport> report = interpret(listing.plan, launch, settings.run);
    if (goal == Goal::Quit && !hasFaulted)
      return std::nullopt;
    if (goal != Goal::Restart && goal != Goal::End && !hasFaulted) {
      hasEnded = true;
      depth = 0;
      if (report)
        console.print("the launch has finished");
      else
        printFailure(report.failure());
      converse();
    }
    if (goal != Goal::Restart)
      return report;
  }
}

Status Debugger::before(Frame &frame, const Instruction &instruction) {
  if (goal == Goal::End)
    return {};
  uint32_t program = frame.program;
  Label label = lastLabel = frame.machine.executable.labelOf(instruction);
  auto [ranAt, isNew] = running.try_emplace(program, listing.plan.code.size());
  ranAt->second[label] = ++clock;
  if (isNew) {
    // A program can still fail once it has returned, if it left work unfinished.
    if (finished)
      running.erase(*finished);
    finished.reset();
    startedPrograms = program + 1;
    if (goal == Goal::Entry && program == settings.program.value_or(program)) {
      TILECHECK_TRY(stop(frame, {}, "at the start"));
      shownAtStart = listing.opAt({});
    }
  }
  for (uint32_t op : listing.beginningAt(label))
    if (std::optional<std::string> reason = reasonToStop(program, op))
      TILECHECK_TRY(stop(frame, listing.positionOf(op), *reason));
  if (instruction.opcode != Opcode::Return)
    return {};

  if (program == snapshot.program && goal != Goal::Entry) {
    Position end = positionOf(program, label);
    if (goal < Goal::Breakpoint)
      TILECHECK_TRY(stop(frame, end, "at the end"));
    else
      remember(frame, end);
    // A step off the end of one program leads to the next.
    if (goal > Goal::Entry && goal < Goal::Breakpoint)
      goal = settings.program ? Goal::Breakpoint : Goal::Entry;
  }
  finished = program;
  return {};
}

std::optional<std::string> Debugger::reasonToStop(uint32_t program, uint32_t op) {
  if (goal == Goal::End)
    return std::nullopt;
  if (console.wantsPause && console.wantsPause())
    return "interrupted";
  if (goal == Goal::Entry || program != settings.program.value_or(program))
    return std::nullopt;
  for (const auto &[number, breakpoint] : breakpoints)
    if (std::ranges::binary_search(breakpoint.ops, op))
      return goal == Goal::Breakpoint && --repeats > 0
                 ? std::nullopt
                 : std::optional(concat("breakpoint ", number));
  size_t calls = listing.siteOf(op).callers.size();
  bool isLine = listing.ops[op].isLineStop;
  bool isMet = goal == Goal::Op || (goal == Goal::Line && isLine) ||
               (goal == Goal::LineOfCaller && isLine && calls <= goalDepth) ||
               (goal == Goal::Return && calls < goalDepth);
  if (std::exchange(shownAtStart, std::nullopt) == op || !isMet || program != snapshot.program)
    return std::nullopt;
  goalDepth = calls;
  return --repeats > 0 ? std::nullopt : std::optional("");
}

Status Debugger::after(Frame &frame, const Instruction &) {
  if (!settings.isStrict || frame.machine.warnings.empty())
    return {};
  return frame.machine.warnings.front().asFailure();
}

void Debugger::fail(Frame &frame, const Failure &failure) {
  if (goal > Goal::Breakpoint)
    return;
  hasEnded = hasFaulted = true;
  printFailure(failure);
  remember(frame, positionOf(frame.program, lastLabel));
  showPlace("stopped by it");
  for (const std::string &operand : inspector().listOperands())
    console.print(concat("    ", operand));
  converse();
}

/// An instruction of a function that belongs to none of its ops is from the end of a block.
Position Debugger::positionOf(uint32_t program, Label label) const {
  uint32_t op = listing.ownerOf(label);
  const Outline &outline = listing.outline;
  if (op != 0 && !listing.isCall(op))
    return listing.positionOf(op);
  const std::vector<uint64_t> &ranAt = running.at(program);
  uint32_t last = std::ranges::max(outline.ops[op].blocks, {}, [&](uint32_t block) {
    return ranAt[outline.blocks[block].begin];
  });
  return {last, label < outline.blocks[last].begin
                    ? 0
                    : static_cast<uint32_t>(outline.blocks[last].ops.size())};
}

void Debugger::remember(Frame &frame, Position position) {
  snapshot.program = frame.program;
  snapshot.position = position;
  snapshot.ranAt = running.at(frame.program);
  for (auto [index, tile] : llvm::enumerate(snapshot.registers))
    tile = frame[index];
  depth = 0;
}

Status Debugger::stop(Frame &frame, Position position, const std::string &reason) {
  remember(frame, position);
  showPlace(reason);
  converse();
  if (goal == Goal::Restart || goal == Goal::Quit)
    return inconclusive("", "the debugger has left the run");
  return {};
}

void Debugger::converse() {
  for (;;) {
    std::optional<std::string> line = console.read();
    if (!line) {
      goal = Goal::End;
      return;
    }
    Reply goesOn = perform(*line);
    if (!goesOn)
      console.complain(goesOn.failure().summary());
    else if (*goesOn)
      return;
  }
}

void Debugger::showPlace(const std::string &reason) {
  std::optional<uint32_t> op = listing.opAt(snapshot.position);
  std::string heading = concat("program ", programName(snapshot.program, launch.grid),
                               reason.empty() ? "" : ", ", reason);
  if (!op) {
    console.print(heading);
    return;
  }
  Line line = Line::of(listing.siteOf(*op).place());
  if (listing.ops[*op].beginsStatement)
    line = listing.ops[*op].statement;
  console.print(concat(heading, ": ", line.shortName(), ", before ", listing.heading(*op)));
  if (std::string text = listing.sources.textOf(line); !text.empty())
    console.print(concat("  ", line.number, " | ", text));
}

void Debugger::printAll(const std::vector<std::string> &lines) const {
  for (const std::string &line : lines)
    console.print(line);
}

void Debugger::printFailure(const Failure &failure) const {
  console.print(concat(failure.kind == Failure::Kind::Undefined ? "undefined: " : "inconclusive: ",
                       failure.summary()));
}

} // namespace tilecheck::debug
