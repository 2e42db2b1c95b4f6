// The debugger's commands.
#include "interp/debug/Debugger.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

namespace tilecheck::debug {

using llvm::StringRef;

struct Debugger::Command {
  /// The first is the full one.
  std::vector<StringRef> names;
  /// Empty if it takes none.
  StringRef operands;
  StringRef job;
  Reply (Debugger::*perform)(std::string_view);
};

template <Debugger::Goal Wanted>
Debugger::Reply Debugger::proceed(std::string_view count) {
  repeats = 1;
  if (!count.empty() && (StringRef(count).getAsInteger(10, repeats) || repeats == 0))
    return badInput("", concat("`", count, "` is not a positive count"));
  if (hasEnded)
    return badInput("", concat(hasFaulted ? "the launch cannot go on" : "the launch has ended",
                               "; use `restart` or `quit`"));
  goal = Wanted;
  goalDepth = inspector().backtrace().size() - 1 - depth;
  return true;
}

template <int Outward>
Debugger::Reply Debugger::climb(std::string_view) {
  if (depth + Outward >= inspector().backtrace().size())
    return badInput("", Outward > 0 ? "this is the kernel itself" : "this is the innermost call");
  depth += Outward;
  return where({});
}

std::span<const Debugger::Command> Debugger::commands() {
  static const std::vector<Command> all{
      {{"break", "b", "breakpoints"},
       "[PLACE]",
       "stop at 12, file.py:12, ir:40, tt.load or %x_3; alone, list them",
       &Debugger::addBreakpoint},
      {{"delete", "d"}, "[N]", "delete one breakpoint, or all", &Debugger::deleteBreakpoint},
      {{"program"},
       "[X,Y,Z|any]",
       "go to the start of a program, and stop only in it",
       &Debugger::chooseProgram},
      {{"continue", "c", "run", "r"},
       "[N]",
       "run to the next breakpoint or fault",
       &Debugger::proceed<Goal::Breakpoint>},
      {{"step", "s"},
       "[N]",
       "run one line, and stop inside a function that it calls",
       &Debugger::proceed<Goal::Line>},
      {{"next", "n"},
       "[N]",
       "run one line, with its calls",
       &Debugger::proceed<Goal::LineOfCaller>},
      {{"stepi", "si"}, "[N]", "run one op", &Debugger::proceed<Goal::Op>},
      {{"finish"}, "", "run to the end of this function", &Debugger::proceed<Goal::Return>},
      {{"restart"}, "", "start again from the inputs", &Debugger::restart},
      {{"where", "backtrace", "bt", "w"},
       "",
       "show the line, and the calls that led to it",
       &Debugger::where},
      {{"up"}, "", "use the caller's variables", &Debugger::climb<1>},
      {{"down"}, "", "use the callee's again", &Debugger::climb<-1>},
      {{"list", "l"}, "[LINE|ir]", "show the source, or the IR", &Debugger::list},
      {{"print", "p"}, "VALUE", "show x, x[0:4, -1] or %12", &Debugger::print},
      {{"variables", "vars", "locals"}, "", "list the variables", &Debugger::showVariables},
      {{"operands"}, "", "list the operands of the op that is next", &Debugger::showOperands},
      {{"memory", "mem", "x"},
       "[NAME]",
       "show a buffer, out[8:16], or what pointers lead to; alone, list them",
       &Debugger::showMemory},
      {{"save"}, "VALUE FILE", "write a value or a buffer as .npy", &Debugger::save},
      {{"help", "h", "?"}, "", "show this", &Debugger::help},
      {{"quit", "q", "exit"}, "", "leave", &Debugger::quit},
  };
  return all;
}

Debugger::Reply Debugger::perform(std::string_view line) {
  StringRef text = line;
  // `%9#1` is a value.
  text = text.take_front(std::min(text.find(" #"), text.find("\t#"))).trim();
  if (text.empty() || text.starts_with("#"))
    return false;
  auto [name, rest] = llvm::getToken(text);
  for (const Command &command : commands()) {
    if (!llvm::is_contained(command.names, name))
      continue;
    bool isNeeded = !command.operands.empty() && !command.operands.starts_with("[");
    if (rest.empty() ? isNeeded : command.operands.empty() && command.perform != &Debugger::help)
      return badInput("", concat("write `", command.names[0].str(), isNeeded ? " " : "",
                                 command.operands.str(), "`"));
    return (this->*command.perform)(rest.trim());
  }
  return badInput("", concat("`", name.str(), "` is not a command; see `help`"));
}

Debugger::Reply Debugger::help(std::string_view) {
  constexpr size_t column = 24;
  for (const Command &command : commands()) {
    std::string usage = command.names[0].str();
    if (command.names.size() > 1)
      usage += concat(", ", command.names[1].str());
    usage += concat(" ", command.operands.str());
    usage.resize(std::max(usage.size(), column), ' ');
    console.print(usage + command.job.str());
  }
  return false;
}

Debugger::Reply Debugger::addBreakpoint(std::string_view place) {
  auto show = [&](unsigned number) {
    console.print(concat("breakpoint ", number, " at ", breakpoints[number].name));
  };
  if (place.empty()) {
    for (unsigned number : llvm::make_first_range(breakpoints))
      show(number);
    if (breakpoints.empty())
      console.print("there are no breakpoints");
    return false;
  }
  // Passes leave some ops with no line of the source, but a number still means one.
  Line here = currentLine();
  bool isInIr = here.file == Line::of(listing.siteOf(0).ir).file;
  Breakpoint breakpoint = TILECHECK_GET(findBreakpoint(
      listing, place, isInIr ? Line::of(listing.siteOf(0).place()).file : here.file));
  breakpoints[++lastBreakpoint] = std::move(breakpoint);
  show(lastBreakpoint);
  return false;
}

Debugger::Reply Debugger::deleteBreakpoint(std::string_view text) {
  unsigned number = 0;
  if (text.empty())
    breakpoints.clear();
  else if (StringRef(text).getAsInteger(10, number) || !breakpoints.erase(number))
    return badInput("", concat("there is no breakpoint `", text, "`; `break` lists them"));
  return false;
}

Debugger::Reply Debugger::chooseProgram(std::string_view text) {
  if (text == "any")
    settings.program.reset();
  if (text.empty() || text == "any") {
    auto [x, y, z] = launch.grid;
    console.print(concat("this is program ", programName(snapshot.program, launch.grid), " of ", x,
                         " x ", y, " x ", z, "; breakpoints hold in ",
                         settings.program
                             ? concat("program ", programName(*settings.program, launch.grid))
                             : "any"));
    return false;
  }
  uint32_t program = TILECHECK_GET(readProgram(text, launch.grid));
  settings.program = program;
  if (hasEnded || program < startedPrograms)
    return restart({});
  goal = Goal::Entry;
  return true;
}

Debugger::Reply Debugger::restart(std::string_view) {
  goal = Goal::Restart;
  return true;
}

Debugger::Reply Debugger::quit(std::string_view) {
  goal = Goal::Quit;
  return true;
}

Debugger::Reply Debugger::where(std::string_view) {
  std::optional<uint32_t> op = listing.opAt(snapshot.position);
  console.print(concat("program ", programName(snapshot.program, launch.grid), ", ",
                       op ? concat("before ", listing.heading(*op), " at ",
                                   Line::of(listing.siteOf(*op).ir).shortName())
                          : "at the end"));
  for (auto [index, place] : llvm::enumerate(inspector().backtrace())) {
    Line line = Line::of(place);
    std::string text = listing.sources.textOf(line);
    console.print(concat(index == depth ? "> " : "  ", line.file, ':', line.number,
                         text.empty() ? "" : " | ", text));
  }
  return false;
}

Debugger::Reply Debugger::list(std::string_view which) {
  constexpr size_t reach = 5;
  Line here = currentLine();
  if (which == "ir")
    here = Line::of(listing.siteOf(listing.opAt(snapshot.position).value_or(0)).ir);
  size_t middle = here.number;
  if (which != "ir" && !which.empty() && StringRef(which).getAsInteger(10, middle))
    return badInput("", "write `list`, `list LINE` or `list ir`");
  const std::vector<std::string> &lines = listing.sources[here.file].lines;
  if (lines.empty())
    return badInput(here.file, "this file cannot be read; `list ir` shows the IR");
  if (middle > lines.size())
    return badInput(here.file, concat("this file has ", plural(lines.size(), "line")));
  size_t last = std::min(middle + reach, lines.size());
  for (size_t number = middle > reach ? middle - reach : 1; number <= last; ++number)
    console.print(concat(number == here.number ? "> " : "  ",
                         std::string(concat(last).size() - concat(number).size(), ' '), number,
                         " | ", lines[number - 1]));
  return false;
}

Debugger::Reply Debugger::print(std::string_view expression) {
  printAll(TILECHECK_GET(inspector().print(expression)));
  return false;
}

Debugger::Reply Debugger::showVariables(std::string_view) {
  printAll(inspector().listVariables());
  return false;
}

Debugger::Reply Debugger::showOperands(std::string_view) {
  Inspector::Lines lines = inspector().listOperands();
  printAll(lines.empty() ? Inspector::Lines{"there are no operands"} : lines);
  return false;
}

Debugger::Reply Debugger::showMemory(std::string_view expression) {
  printAll(TILECHECK_GET(expression.empty() ? inspector().listBuffers()
                                            : inspector().printMemory(expression)));
  return false;
}

Debugger::Reply Debugger::save(std::string_view words) {
  // The value ends at the first space outside brackets.
  size_t end = 0;
  for (bool isInside = false; end < words.size() && (isInside || !llvm::isSpace(words[end])); ++end)
    isInside = words[end] == '[' || (isInside && words[end] != ']');
  StringRef name = StringRef(words).substr(end).trim();
  if (name.size() > 1 && name.front() == name.back() && StringRef("'\"").contains(name.front()))
    name = name.drop_front().drop_back();
  if (name.empty())
    return badInput("", "write `save VALUE FILE`");
  std::string path = name.str();
  for (const std::string &input : settings.inputFiles)
    if (llvm::sys::fs::equivalent(path, input))
      return badInput(path, "this file is part of the input; give another name");

  Array array = TILECHECK_GET(inspector().contents(words.substr(0, end)));
  std::string dtype = TILECHECK_GET(writeNpy(array, path));
  size_t unsure = 0;
  array.forEach(
      [&](const Cell &cell) { unsure += (cell.taints & (taint::fatal | taint::maskedOff)) != 0; });
  console.print(concat("saved ", array.typeName(), " as ", dtype, " in ", path,
                       unsure ? concat("; it has ", plural(unsure, "masked-off or poisoned lane"),
                                       ", which the file does not mark")
                              : ""));
  return false;
}

} // namespace tilecheck::debug
