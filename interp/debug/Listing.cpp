#include "interp/debug/Listing.h"

#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck::debug {

Listing::Listing(const Plan &plan, Outline whole, Sources &sources)
    : plan(plan), outline(std::move(whole)), sources(sources), ops(outline.ops.size()),
      blocks(outline.blocks.size()), owners(plan.code.size()), beginnings(plan.code.size()),
      endings(plan.code.size()) {
  std::vector<bool> isInBody(plan.code.size());
  std::vector<Label> lastBefore(plan.code.size() + 1);
  for (Label label = 0; label < plan.code.size(); ++label) {
    if (isInBody[label])
      continue;
    const auto *body = std::get_if<Body>(&plan.code[label].attribute);
    Label end = body ? body->end : label + 1;
    std::fill(isInBody.begin() + label + 1, isInBody.begin() + end, true);
    lastBefore[end] = label;
  }
  // An owner comes before its blocks.
  for (auto [index, block] : llvm::enumerate(outline.blocks)) {
    bool callsLibrary =
        isCall(block.owner) && !block.ops.empty() && outline.ops[block.ops[0]].isInLibrary;
    blocks[index] = {callsLibrary ||
                         (block.owner && blocks[outline.ops[block.owner].block].isLibrary),
                     isInBody[block.begin]};
  }
  for (uint32_t index = 1; index < outline.ops.size(); ++index) {
    const Outline::Op &op = outline.ops[index];
    if (blocks[op.block].isInBody)
      continue;
    std::fill(owners.begin() + op.begin, owners.begin() + op.end, index);
    beginnings[op.begin].push_back(index);
    if (std::vector<uint32_t> &ending = endings[lastBefore[op.end]]; !isEmpty(index))
      ending.insert(ending.begin(), index);
  }
  findChangedFiles();
  for (uint32_t block = 0; block < blocks.size(); ++block)
    findStatements(block);
}

/// A file that was edited after the IR was made would give variables the wrong names.
void Listing::findChangedFiles() {
  for (auto [index, op] : llvm::enumerate(outline.ops)) {
    if (op.names.size() != 1 || !op.blocks.empty() || op.isInLibrary)
      continue;
    Line line = Line::of(siteOf(index).source);
    const Statement *statement = sources[line.file].statementAt(line.number);
    trust[line.file] += statement && llvm::is_contained(statement->targets, op.names[0]) ? 1 : -4;
  }
}

const Statement *Listing::statementOf(uint32_t op) const {
  Line line = Line::of(siteOf(op).source);
  auto votes = trust.find(line.file);
  return votes != trust.end() && votes->second < 0 ? nullptr
                                                   : sources[line.file].statementAt(line.number);
}

void Listing::findStatements(uint32_t block) {
  std::span<const uint32_t> list = outline.blocks[block].ops;
  uint32_t owner = outline.blocks[block].owner;
  for (auto [index, op] : llvm::enumerate(list)) {
    ops[op] = {static_cast<uint32_t>(index), Line::of(siteOf(op).place())};
    if (const Statement *statement = statementOf(op))
      ops[op].statement.number = statement->firstLine;
  }
  while (!list.empty()) {
    auto isAnother = [&](uint32_t op) {
      return ops[op].statement != ops[list[0]].statement ||
             siteOf(op).callers != siteOf(list[0]).callers;
    };
    std::span<const uint32_t> run(list.begin(), llvm::find_if(list, isAnother));
    list = list.subspan(run.size());
    for (size_t period = periodOf(run); !run.empty(); run = run.subspan(period)) {
      ops[run[0]].beginsStatement = true;
      // A `while` stops at its condition, and `a if c else b` only before it.
      bool isArm = siteOf(owner).op == "scf.if" && ops[owner].statement == ops[run[0]].statement;
      ops[run[0]].isLineStop =
          !blocks[block].isLibrary && !isArm && siteOf(run[0]).op != "scf.while";
    }
  }
}

/// `tl.static_range` writes the ops of a statement several times in a row.
size_t Listing::periodOf(std::span<const uint32_t> run) const {
  auto isLike = [&](uint32_t a, uint32_t b) {
    return siteOf(a).op == siteOf(b).op && siteOf(a).source == siteOf(b).source;
  };
  for (size_t period = 1; period <= run.size() / 2; ++period)
    if (run.size() % period == 0 && siteOf(run[period - 1]).op != "arith.constant" &&
        std::ranges::equal(run.subspan(period), run.first(run.size() - period), isLike))
      return period;
  return run.size();
}

std::optional<uint32_t> Listing::opAt(Position position) const {
  const std::vector<uint32_t> &list = outline.blocks[position.block].ops;
  return position.index < list.size() ? std::optional(list[position.index]) : std::nullopt;
}

bool Listing::isOptimized() const {
  auto isMoved = [&](uint32_t op) {
    return siteOf(op).source.empty() || !siteOf(op).callers.empty();
  };
  return !siteOf(0).source.empty() &&
         (plan.threads || llvm::any_of(outline.blocks[0].ops, isMoved));
}

std::string Listing::heading(uint32_t op) const {
  const std::vector<uint32_t> &results = outline.ops[op].results;
  std::string name = results.empty() ? "" : outline.values[results[0]].spelling;
  name = name.substr(0, name.find('#'));
  return concat(name.empty() ? "" : concat("%", name, " = "), siteOf(op).op);
}

} // namespace tilecheck::debug
