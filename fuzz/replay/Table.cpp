#include "fuzz/replay/Table.h"

#include "oracle/check/Files.h"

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

/// In the order of `FindingStatus`.
constexpr std::array statusNames{"same", "different", "fixed", "unknown"};

const char *nameOf(FindingStatus status) { return statusNames[static_cast<size_t>(status)]; }

std::string statusOf(const Cell &cell) { return cell.status ? nameOf(*cell.status) : ""; }

const GpuProfile *profileOf(const Cell &cell) {
  const std::optional<Result<GpuProfile>> &profile = cell.verdict.profile;
  return profile && *profile ? &**profile : nullptr;
}

/// The time in `column` over that in the first.
std::optional<double> ratioOf(const Row &row, size_t column) {
  const GpuProfile *first = profileOf(row.cells.front()), *own = profileOf(row.cells[column]);
  if (column == 0 || !own || !first || first->microseconds <= 0)
    return std::nullopt;
  return own->microseconds / first->microseconds;
}

std::string spell(std::optional<double> value, int decimals) {
  return value ? llvm::formatv(concat("{0:F", decimals, "}").c_str(), *value).str() : "";
}

void addFigures(Line &line, const Cell &cell) {
  if (const GpuProfile *profile = profileOf(cell))
    llvm::append_values(line, spell(profile->microseconds, 2), concat(profile->usage.registers),
                        concat(profile->usage.localBytes), concat(profile->usage.sharedBytes));
  else
    line.resize(line.size() + figures.size());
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
    Line &line = lines.emplace_back(Line{row.name, std::string(nameOf(row.against)), row.target});
    for (const Cell &cell : row.cells) {
      std::string pass = cell.verdict.blame.pass();
      llvm::append_values(line,
                          concat(nameOf(cell.verdict.kind), pass.empty() ? "" : " (" + pass + ")"),
                          statusOf(cell));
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
      if (profileOf(cell))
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

/// "2 agree, 1 crash", in the order of the enum.
template <typename Enum>
std::string countsOf(const std::map<Enum, size_t> &counts) {
  Line parts;
  for (auto [value, count] : counts)
    parts.push_back(concat(count, " ", nameOf(value)));
  return llvm::join(parts, ", ");
}

json::Value textOrNull(std::string_view text) { return text.empty() ? nullptr : jsonString(text); }

void addJson(json::Object &fields, const Outcome &outcome) {
  json::Array tritons, cases;
  for (const Column &column : outcome.columns)
    tritons.push_back(json::Object{{"label", column.label},
                                   {"python", textOrNull(column.python)},
                                   {"triton", textOrNull(column.triton)}});
  for (const Row &row : outcome.rows) {
    json::Array results;
    for (auto [index, cell] : llvm::enumerate(row.cells)) {
      Answer answer = render(cell.verdict);
      answer.detail += savedCodeLine(cell.verdict);
      answer.notes = cell.notes;
      json::Object result = toJson(answer);
      if (cell.status)
        result["status"] = statusOf(cell);
      if (std::optional<double> ratio = ratioOf(row, index))
        result["ratio"] = *ratio;
      results.push_back(std::move(result));
    }
    cases.push_back(json::Object{{"case", jsonString(row.name)},
                                 {"against", textOrNull(nameOf(row.against))},
                                 {"target", textOrNull(row.target)},
                                 {"finding", textOrNull(row.finding)},
                                 {"results", std::move(results)}});
  }
  fields["tritons"] = std::move(tritons);
  fields["cases"] = std::move(cases);
}

} // namespace

Answer summarize(const Outcome &outcome) {
  auto rank = [](Verdict::Kind kind) {
    return std::pair(severityOf(kind), kind == Verdict::Kind::Mismatch);
  };
  Answer summary{.message = concat("replayed ", plural(outcome.rows.size(), "case"))};
  for (auto [index, column] : llvm::enumerate(outcome.columns)) {
    std::map<Verdict::Kind, size_t> verdicts;
    std::map<FindingStatus, size_t> statuses;
    for (const Row &row : outcome.rows) {
      const Cell &cell = row.cells[index];
      ++verdicts[cell.verdict.kind];
      if (cell.status)
        ++statuses[*cell.status];
      summary.kind = std::ranges::max(summary.kind, cell.verdict.kind, {}, rank);
    }
    if (!verdicts.empty())
      summary.message += concat("; ", column.label, ": ", countsOf(verdicts));
    if (!statuses.empty())
      summary.message += concat(" (findings: ", countsOf(statuses), ")");
  }
  addJson(summary.json, outcome);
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
      if (cell.verdict.kind != Verdict::Kind::Agree && cell.status != FindingStatus::Same)
        output.push_back(printable(start + messageOf(cell.verdict)));
      if (cell.verdict.profile && !profileOf(cell))
        output.push_back(
            printable(concat(start, "not timed: ", cell.verdict.profile->failure().summary())));
    }
  std::map<std::string, size_t> covers;
  for (const Row &row : outcome.rows)
    for (const Cell &cell : row.cells)
      if (cell.verdict.kind == Verdict::Kind::Agree)
        ++covers[coverOf(cell.verdict)];
  for (const auto &[cover, count] : covers)
    output.push_back(concat("of ", count, count == 1 ? " that agrees, " : " that agree, ", cover));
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
    Line &line = lines.emplace_back(
        Line{row.name, std::string(nameOf(row.against)), row.target, row.finding});
    for (auto [index, cell] : llvm::enumerate(row.cells)) {
      llvm::append_values(line, outcome.columns[index].triton,
                          std::string(nameOf(cell.verdict.kind)), cell.verdict.blame.pass(),
                          statusOf(cell), messageOf(cell.verdict));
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

} // namespace tilecheck::replay
