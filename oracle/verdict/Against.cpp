#include "oracle/verdict/Against.h"

#include "support/List.h"

#include <array>

namespace tilecheck {
namespace {

struct Row {
  Against against;
  std::string_view name;
  unsigned commands;
};

using enum Command::Bit;

constexpr std::array rows{
#define TILECHECK_AGAINST(name, spelling, commands) Row{Against::name, spelling, commands},
#include "oracle/verdict/Against.def"
};

} // namespace

std::string_view nameOf(Against against) { return rows[static_cast<size_t>(against)].name; }

std::string_view nameOf(std::optional<Against> against) { return against ? nameOf(*against) : ""; }

std::optional<Against> againstNamed(std::string_view name) {
  const auto *row = std::ranges::find(rows, name, &Row::name);
  return row == rows.end() ? std::nullopt : std::optional(row->against);
}

Result<Against> parseAgainst(std::string_view name, Command::Bit command, const SourceLoc &place) {
  std::vector<std::string> names;
  for (const Row &row : rows) {
    if (!(row.commands & command))
      continue;
    if (row.name == name)
      return row.against;
    names.emplace_back(row.name);
  }
  return badInput(place,
                  concat("`", printable(name), "` is neither ",
                         listOf(std::span(names).first(names.size() - 1)), " or ", names.back()));
}

} // namespace tilecheck
