#include "interp/debug/Breakpoints.h"

#include "support/List.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <set>

namespace tilecheck::debug {
namespace {

using llvm::StringRef;

/// The ops for which `isWanted` holds. The debugger cannot stop inside a combiner.
Result<std::vector<uint32_t>> findOps(const Listing &listing,
                                      llvm::function_ref<bool(uint32_t)> isWanted) {
  std::vector<uint32_t> ops;
  bool isInBody = false;
  for (uint32_t op = 1; op < listing.ops.size(); ++op) {
    if (!isWanted(op))
      continue;
    if (listing.blocks[listing.outline.ops[op].block].isInBody)
      isInBody = true;
    else
      ops.push_back(op);
  }
  if (ops.empty() && isInBody)
    return badInput("", "that runs only inside a reduction or a scan, which is one step");
  return ops;
}

bool namesFile(StringRef given, StringRef file) {
  given = llvm::sys::path::remove_leading_dotslash(given);
  return file == given || file.ends_with(concat("/", given.str())) ||
         llvm::sys::fs::equivalent(given, file);
}

Result<Breakpoint> atIrLine(const Listing &listing, unsigned number) {
  auto ops = TILECHECK_GET(findOps(
      listing, [&](uint32_t op) { return Line::of(listing.siteOf(op).ir).number == number; }));
  if (ops.empty())
    return badInput("", concat("the kernel has no op to stop at in line ", number, " of the IR"));
  return Breakpoint{Line::of(listing.siteOf(ops.front()).ir).shortName(), std::move(ops)};
}

/// A line that makes no op stands for the next that does.
Result<Breakpoint> atSourceLine(const Listing &listing, StringRef file, unsigned number) {
  std::set<std::string> files;
  std::set<Line> lines;
  std::optional<Line> exact;
  Line definition = Line::of(listing.siteOf(0).source);
  for (uint32_t op = 1; op < listing.ops.size(); ++op) {
    Line line = Line::of(listing.siteOf(op).source);
    if (line.number == 0 || listing.blocks[listing.outline.ops[op].block].isLibrary)
      continue;
    files.insert(line.file);
    if (line.number == number && namesFile(file, line.file))
      exact = listing.ops[op].statement;
    lines.insert(listing.ops[op].statement);
  }
  std::erase_if(lines, [&](const Line &line) { return !namesFile(file, line.file); });
  if (lines.empty())
    return badInput("", concat("the kernel has no code from `", file.str(),
                               "`; its files: ", listOf(std::vector(files.begin(), files.end()))));
  Line wanted{lines.begin()->file, number};
  if (const Statement *around = listing.sources[wanted.file].statementAt(number);
      around && !listing.sources.textOf(wanted).empty() &&
      !listing.sources.textOf(wanted).starts_with('#'))
    wanted.number = around->firstLine;
  auto next = lines.lower_bound(exact.value_or(wanted));
  unsigned first =
      std::min(lines.begin()->number, definition.file == wanted.file ? definition.number : ~0U);
  if (next == lines.end() || number < first)
    return badInput("", concat("the kernel has no code at line ", number, "; it has some from ",
                               lines.begin()->shortName(), " to ", lines.rbegin()->number));
  auto ops = TILECHECK_GET(findOps(listing, [&](uint32_t op) {
    return listing.ops[op].isLineStop && listing.ops[op].statement == *next;
  }));
  return Breakpoint{next->shortName(), std::move(ops)};
}

Result<Breakpoint> atOp(const Listing &listing, StringRef name) {
  auto ops = TILECHECK_GET(findOps(listing, [&](uint32_t op) {
    StringRef own = listing.siteOf(op).op;
    return own == name || own.split('.').second == name ||
           listing.heading(op).starts_with(concat(name.str(), " = "));
  }));
  if (ops.empty())
    return badInput("", concat("the kernel has no op `", name.str(),
                               "`; give a line, file.py:LINE, ir:LINE or an op such as tt.load"));
  return Breakpoint{name.str(), std::move(ops)};
}

} // namespace

Result<Breakpoint> findBreakpoint(const Listing &listing, std::string_view place,
                                  const std::string &file) {
  StringRef given = place;
  StringRef name = file;
  unsigned number = 0;
  // A place that was copied from a message ends in a column.
  if (StringRef start = given.rsplit(':').first;
      !start.rsplit(':').second.getAsInteger(10, number) && number)
    given = start;
  if (given.contains(':'))
    std::tie(name, given) = given.rsplit(':');
  if (given.getAsInteger(10, number))
    return atOp(listing, place);
  if (name == "ir" || namesFile(name, Line::of(listing.siteOf(0).ir).file))
    return atIrLine(listing, number);
  return atSourceLine(listing, name, number);
}

Result<uint32_t> readProgram(std::string_view text, const Grid &grid) {
  llvm::SmallVector<StringRef> parts;
  llvm::SplitString(text, parts, ", ()");
  Grid id{};
  bool isValid = !parts.empty() && parts.size() <= id.size();
  for (auto [part, index, size] : llvm::zip(parts, id, grid))
    isValid = isValid && !part.getAsInteger(10, index) && index < size;
  if (!isValid)
    return badInput("", concat("`", text, "` is not a program of the grid of ", grid[0], " x ",
                               grid[1], " x ", grid[2], "; write X,Y,Z, counting from 0"));
  return id[0] + grid[0] * (id[1] + grid[1] * id[2]);
}

} // namespace tilecheck::debug
