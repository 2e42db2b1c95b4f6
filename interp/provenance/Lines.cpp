#include "interp/provenance/Lines.h"

#include "interp/plan/Opcode.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::provenance {

Lines::Lines(const debug::Listing &listing)
    : listing(listing), variables(listing), firstOps(listing.ops.size()) {
  std::map<std::tuple<SourceLoc, std::string, debug::Callers>, uint32_t> numbers;
  for (Label label = 0; label < listing.plan.code.size(); ++label) {
    const Site &site = siteOf(label);
    kinds.push_back(
        numbers.try_emplace({site.place(), site.op, site.callers}, numbers.size()).first->second);
  }
  for (const Outline::Block &block : listing.outline.blocks)
    for (auto [index, op] : llvm::enumerate(block.ops))
      firstOps[op] = listing.ops[op].beginsStatement ? op : firstOps[block.ops[index - 1]];
}

uint32_t Lines::opOf(Label label) const {
  uint32_t op = listing.ownerOf(label);
  while (listing.blocks[listing.outline.ops[op].block].isLibrary)
    op = listing.outline.blocks[listing.outline.ops[op].block].owner;
  return op;
}

std::string Lines::sourceOf(Label label) const {
  constexpr size_t longest = 200;
  debug::Line line = lineOf(label);
  if (!siteOf(label).source.empty() && !listing.statementOf(opOf(label)))
    return {};
  std::string text = listing.sources.textOf(line);
  auto isOpen = [&] {
    return llvm::count(text, '(') > llvm::count(text, ')') || text.ends_with('\\');
  };
  const debug::SourceFile &file = listing.sources[line.file];
  const debug::Statement *statement = file.statementAt(line.number);
  while (statement && isOpen() && text.size() <= longest &&
         file.statementAt(++line.number) == statement)
    text += concat(text.ends_with('(') ? "" : " ", listing.sources.textOf(line));
  return printable(text.size() > longest ? text.substr(0, longest) + "..." : text);
}

bool Lines::isPartOf(Label part, Label root, bool isCarried) const {
  if (lineOf(part) != lineOf(root) || siteOf(part).callers != siteOf(root).callers)
    return false;
  bool isEarlier = part < root && !isCarried;
  // Pipelining moves the loads of a statement to earlier iterations.
  if (kindOf(part) != kindOf(root))
    return isEarlier || isOptimized;
  return isEarlier && firstOps[opOf(part)] == firstOps[opOf(root)];
}

std::string Lines::nameBefore(Label label, Register value) const {
  return nameAt(listing.positionOf(opOf(label)), label, value);
}

std::string Lines::nameAfter(Label label, Register value) const {
  // A function of Triton's own may move its result as it returns.
  for (Label next = label + 1; next < listing.outline.ops[opOf(label)].end; ++next)
    if (const Instruction &move = listing.plan.code[next]; move.opcode == Opcode::Move)
      if (auto source = llvm::find(move.operands, value); source != move.operands.end())
        value = move.results[source - move.operands.begin()];
  debug::Position position = listing.positionOf(opOf(label));
  do
    ++position.index;
  while (listing.opAt(position) && !listing.ops[*listing.opAt(position)].beginsStatement);
  if (!hasSeveralStatements(lineOf(label)))
    return nameAt(position, label, value);
  return listing.plan.code[label].opcode == Opcode::Constant ? "" : siteOf(label).variable;
}

bool Lines::hasSeveralStatements(const debug::Line &line) const {
  std::string text = listing.sources.textOf(line);
  return text.find(';') < text.find('#');
}

std::string Lines::nameAt(debug::Position position, Label label, Register value) const {
  auto holds = [&](const Outline::Value &held) {
    return llvm::equal(held.parts, std::array{value});
  };
  debug::Scope scope{position, siteOf(label).callers, [](uint32_t) { return true; }};
  // Of several names for one value, the statement's own is best.
  std::string name, source = sourceOf(label);
  auto fit = [&](const std::string &word) {
    return source.find(word) == std::string::npos ? 0 : word.size();
  };
  for (const debug::Variable &variable : variables.visibleIn(scope))
    if (variable.value && holds(listing.outline.values[*variable.value]) &&
        !hasSeveralStatements(variable.line) && (name.empty() || fit(variable.name) > fit(name)))
      name = variable.name;
  if (!name.empty() || !siteOf(label).source.empty() || !listing.siteOf(0).source.empty())
    return name;
  auto found = llvm::find_if(listing.outline.values, holds);
  return found == listing.outline.values.end() ? "" : concat("%", found->spelling);
}

} // namespace tilecheck::provenance
