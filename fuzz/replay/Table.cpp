#include "fuzz/replay/Table.h"

#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Unicode.h"

namespace tilecheck::replay {
namespace {

using Line = std::vector<std::string>;

struct Figure {
  const char *key;
  const char *heading;
};

constexpr std::array figures{Figure{"time_us", "time (us)"}, Figure{"registers", "registers"},
                             Figure{"spill_bytes", "spills (B)"},
                             Figure{"shared_bytes", "shared (B)"}};

std::optional<double> figureOf(const Cell &cell, llvm::StringRef key) {
  const json::Object *profile = cell.verdict.fields.getObject("profile");
  return profile ? profile->getNumber(key) : std::nullopt;
}

/// The time in `column` over that in the first.
std::optional<double> ratioOf(const Row &row, size_t column) {
  std::optional<double> first = figureOf(row.cells.front(), "time_us");
  std::optional<double> time = figureOf(row.cells[column], "time_us");
  return column > 0 && time && first && *first > 0 ? std::optional(*time / *first) : std::nullopt;
}

std::string spell(std::optional<double> value, int decimals) {
  return value ? llvm::formatv(concat("{0:F", decimals, "}").c_str(), *value).str() : "";
}

void addFigures(Line &line, const Cell &cell) {
  for (const Figure &figure : figures)
    line.push_back(spell(figureOf(cell, figure.key), &figure == figures.data() ? 2 : 0));
}

size_t widthOf(const std::string &text) {
  int width = llvm::sys::unicode::columnWidthUTF8(text);
  return width < 0 ? text.size() : width;
}

/// The first line is the headings. A column with nothing under its heading is left out.
void appendAligned(std::vector<std::string> &output, const std::vector<Line> &lines) {
  std::vector<std::string> texts(lines.size());
  for (size_t column = 0; column < lines.front().size(); ++column) {
    if (llvm::all_of(llvm::drop_begin(lines),
                     [&](const Line &line) { return line[column].empty(); }))
      continue;
    Line cells;
    size_t width = 0;
    for (const Line &line : lines) {
      cells.push_back(line[column].empty() ? "-" : printable(line[column]));
      width = std::max(width, widthOf(cells.back()));
    }
    for (auto [text, cell] : llvm::zip(texts, cells))
      text += cell + std::string(width - widthOf(cell) + 2, ' ');
  }
  for (const std::string &text : texts)
    output.push_back(llvm::StringRef(text).rtrim(' ').str());
  output.emplace_back();
}

std::vector<Line> verdictLines(const Outcome &outcome) {
  std::vector<Line> lines{{"case", "against", "target"}};
  for (const Column &column : outcome.columns)
    llvm::append_values(lines.front(), concat("verdict ", column.label),
                        concat("finding ", column.label));
  for (const Row &row : outcome.rows) {
    Line &line = lines.emplace_back(Line{row.name, row.against, row.target});
    for (const Cell &cell : row.cells) {
      std::string pass = cell.verdict.field("pass");
      llvm::append_values(line, concat(cell.verdict.name(), pass.empty() ? "" : " (" + pass + ")"),
                          cell.status);
    }
  }
  return lines;
}

std::vector<Line> profileLines(const Outcome &outcome) {
  std::vector<Line> lines{{"case", "Triton", "ratio"}};
  for (const Figure &figure : figures)
    lines.front().emplace_back(figure.heading);
  for (const Row &row : outcome.rows)
    for (auto [index, cell] : llvm::enumerate(row.cells))
      if (figureOf(cell, "time_us"))
        addFigures(lines.emplace_back(
                       Line{row.name, outcome.columns[index].label, spell(ratioOf(row, index), 3)}),
                   cell);
  return lines;
}

std::string csvCell(const std::string &raw) {
  std::string text = printable(raw);
  // A spreadsheet runs a cell that starts so, even in quotes.
  if (llvm::StringRef start = llvm::StringRef(text).ltrim(' ').take_front();
      start.find_first_of("=+-@") == 0)
    text.insert(0, "'");
  // Some spreadsheets split at semicolons.
  if (text.find_first_of("\",;") == std::string::npos)
    return text;
  std::string quoted = "\"";
  for (char c : text)
    quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

/// "2 agree, 1 crash", in the order of `names`.
std::string countsOf(const Line &found, std::initializer_list<const char *> names) {
  Line parts;
  for (const char *name : names)
    if (ptrdiff_t count = llvm::count(found, name))
      parts.push_back(concat(count, " ", name));
  return llvm::join(parts, ", ");
}

json::Value textOrNull(const std::string &text) {
  return text.empty() ? nullptr : jsonString(text);
}

} // namespace

Verdict summarize(const Outcome &outcome) {
  using enum Verdict::Kind;
  constexpr std::array byGravity{Agree, Inconclusive, Undefined, Error, Crash, Mismatch};
  Verdict summary;
  summary.message = concat("replayed ", plural(outcome.rows.size(), "case"));
  for (auto [index, column] : llvm::enumerate(outcome.columns)) {
    Line verdicts, statuses;
    for (const Row &row : outcome.rows) {
      const Cell &cell = row.cells[index];
      verdicts.emplace_back(cell.verdict.name());
      statuses.push_back(cell.status);
      if (llvm::find(byGravity, cell.verdict.kind) > llvm::find(byGravity, summary.kind))
        summary.kind = cell.verdict.kind;
    }
    if (verdicts.empty())
      continue;
    std::string findings = countsOf(statuses, {"same", "different", "fixed", "unknown"});
    summary.message += concat(
        "; ", column.label, ": ",
        countsOf(verdicts, {"agree", "mismatch", "crash", "error", "undefined", "inconclusive"}),
        findings.empty() ? "" : concat(" (findings: ", findings, ")"));
  }
  return summary;
}

std::vector<std::string> tableOf(const Outcome &outcome) {
  std::vector<std::string> output;
  for (const Column &column : outcome.columns)
    if (!column.python.empty())
      output.push_back(
          printable(concat(column.label, ": Triton ", column.triton, " (", column.python, ")")));
  if (!output.empty())
    output.emplace_back();
  for (const std::vector<Line> &lines : {verdictLines(outcome), profileLines(outcome)})
    if (lines.size() > 1)
      appendAligned(output, lines);

  // What the table leaves unexplained.
  size_t before = output.size();
  for (const Row &row : outcome.rows)
    for (auto [column, cell] : llvm::zip(outcome.columns, row.cells)) {
      std::string start = concat(row.name, ", ", column.label, ": ");
      if (cell.verdict.exitCode() != 0 && cell.status != "same")
        output.push_back(printable(start + cell.verdict.message));
      for (const Warning &warning : cell.verdict.warnings)
        if (warning.place == "timing")
          output.push_back(printable(concat(start, "not timed: ", warning.message)));
    }
  if (output.size() > before)
    output.emplace_back();
  return output;
}

std::vector<std::string> csvOf(const Outcome &outcome) {
  std::vector<Line> lines{{"case", "against", "target", "finding"}};
  for (auto [index, column] : llvm::enumerate(outcome.columns)) {
    Line keys{"triton", "verdict", "pass", "status", "message"};
    for (const Figure &figure : figures)
      keys.emplace_back(figure.key);
    if (index > 0)
      keys.emplace_back("ratio");
    for (const std::string &key : keys)
      lines.front().push_back(concat(key, "_", column.label));
  }
  for (const Row &row : outcome.rows) {
    Line &line = lines.emplace_back(Line{row.name, row.against, row.target, row.finding});
    for (auto [index, cell] : llvm::enumerate(row.cells)) {
      llvm::append_values(line, outcome.columns[index].triton, std::string(cell.verdict.name()),
                          cell.verdict.field("pass"), cell.status, cell.verdict.message);
      addFigures(line, cell);
      if (index > 0)
        line.push_back(spell(ratioOf(row, index), 3));
    }
  }
  std::vector<std::string> output;
  output.reserve(lines.size());
  for (const Line &line : lines)
    output.push_back(llvm::join(llvm::map_range(line, csvCell), ","));
  return output;
}

void addJson(json::Object &fields, const Outcome &outcome) {
  json::Array tritons, cases;
  for (const Column &column : outcome.columns)
    tritons.push_back(json::Object{{"label", column.label},
                                   {"python", textOrNull(column.python)},
                                   {"triton", textOrNull(column.triton)}});
  for (const Row &row : outcome.rows) {
    json::Array results;
    for (auto [index, cell] : llvm::enumerate(row.cells)) {
      json::Object result = cell.verdict.toJson();
      if (!cell.status.empty())
        result["status"] = cell.status;
      if (std::optional<double> ratio = ratioOf(row, index))
        result["ratio"] = *ratio;
      results.push_back(std::move(result));
    }
    cases.push_back(json::Object{{"case", jsonString(row.name)},
                                 {"against", textOrNull(row.against)},
                                 {"target", textOrNull(row.target)},
                                 {"finding", textOrNull(row.finding)},
                                 {"results", std::move(results)}});
  }
  fields["tritons"] = std::move(tritons);
  fields["cases"] = std::move(cases);
}

} // namespace tilecheck::replay
