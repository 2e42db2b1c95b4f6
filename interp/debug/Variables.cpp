// Triton gives every op of `x = ...` the name x, so a variable is the last value of its statement.
// It gives none to tuples and copies, which only the source shows.
#include "interp/debug/Variables.h"

#include "interp/debug/Copies.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace tilecheck::debug {
namespace {

/// The printer makes `%x_12` of a second `%x`.
std::string withoutNumber(llvm::StringRef spelling) {
  auto [stem, number] = spelling.rsplit('_');
  return (!number.empty() && llvm::all_of(number, llvm::isDigit) ? stem : spelling).str();
}

bool isNameless(llvm::StringRef spelling) {
  spelling.consume_front("arg");
  return llvm::all_of(spelling, llvm::isDigit);
}

} // namespace

Variables::Variables(const Listing &listing)
    : listing(listing), outline(listing.outline), bindings(outline.blocks.size()),
      isUsed(outline.values.size()) {
  for (const Outline::Op &op : outline.ops)
    for (uint32_t value : op.operands)
      isUsed[value] = true;
  for (const Outline::Block &block : outline.blocks)
    for (uint32_t value : block.yields)
      isUsed[value] = true;
  for (uint32_t op = 1; op < outline.ops.size(); ++op)
    if (!listing.blocks[outline.ops[op].block].isLibrary) {
      uint32_t &last = lastOps[{listing.ops[op].statement, listing.siteOf(op).callers}];
      last = last && outline.ops[op].results.empty() ? last : op;
    }
  for (uint32_t block : outline.ops[0].blocks)
    nameBlock(block);
}

void Variables::nameBlock(uint32_t block) {
  if (listing.blocks[block].isLibrary || listing.blocks[block].isInBody)
    return;
  std::span<const uint32_t> ops = outline.blocks[block].ops;
  size_t first = 0;
  for (auto [index, op] : llvm::enumerate(ops)) {
    if (listing.ops[op].beginsStatement) {
      first = index;
      nameCopiesAt(listing.positionOf(op));
    }
    for (uint32_t inner : outline.ops[op].blocks)
      nameBlock(inner);
    const Outline::Op &owner = outline.ops[op];
    const Site &site = listing.siteOf(op);
    if (site.op == "scf.for" || site.op == "scf.while" || site.op == "scf.if") {
      Names names = site.op == "scf.if" ? chosenBy(op) : carriedBy(op, owner.blocks.back());
      if (llvm::is_contained(names, ""))
        forgetCopiesIn(op, names);
      nameAll(block, index + 1, op, names, owner.results, site.callers);
    }
    if (index + 1 == ops.size() || listing.ops[ops[index + 1]].beginsStatement)
      nameStatement(ops.subspan(first, index + 1 - first));
  }
  nameCopiesAt({block, static_cast<uint32_t>(ops.size())});
  // What a loop carries may be known only by what its body assigns.
  auto assigned = std::ssize(bindings[block]);
  nameArguments(block);
  std::ranges::rotate(bindings[block], bindings[block].begin() + assigned);
}

void Variables::nameArguments(uint32_t block) {
  uint32_t owner = outline.blocks[block].owner;
  const Site &site = listing.siteOf(owner);
  const std::vector<uint32_t> &arguments = outline.blocks[block].arguments;
  Names names;
  Callers callers = site.callers;
  if (site.op == "scf.for" || site.op == "scf.while")
    names = carriedBy(owner, block);
  if (site.op == "scf.for") {
    const Statement *statement = listing.statementOf(owner);
    const Outline::Value &counter = outline.values[arguments[0]];
    names.insert(names.begin(), !counter.name.empty()                      ? counter.name
                                : statement && !statement->counter.empty() ? statement->counter
                                : isNameless(counter.spelling) ? ""
                                                               : withoutNumber(counter.spelling));
  }
  for (size_t index = names.size(); index < arguments.size(); ++index)
    names.push_back(block == 0 ? listing.plan.signature.parameters[index].name
                               : outline.values[arguments[index]].name);
  if (listing.isCall(owner))
    callers.insert(callers.begin(), site.place());
  nameAll(block, 0, owner, names, arguments, callers);
}

void Variables::nameAll(uint32_t block, uint32_t from, uint32_t op, const Names &names,
                        std::span<const uint32_t> values, const Callers &callers) {
  Line line = op ? listing.ops[op].statement : Line::of(listing.siteOf(0).place());
  // A descriptor is followed by its sizes and strides, under the same name.
  for (auto [index, name] : llvm::enumerate(names))
    if (!name.empty() && !llvm::is_contained(std::span(names).first(index), name))
      bindings[block].push_back(
          {from,
           {name, index < values.size() ? std::optional(values[index]) : std::nullopt, line},
           callers});
}

void Variables::nameCopiesAt(Position position) {
  std::optional<uint32_t> next = listing.opAt(position);
  std::optional<uint32_t> last =
      position.index ? listing.opAt({position.block, position.index - 1}) : std::nullopt;
  uint32_t op = next ? *next : last.value_or(0);
  const std::string &name = listing.ops[op].statement.file;
  const Callers &callers = listing.siteOf(op).callers;
  auto statementOf = [&](std::optional<uint32_t> other) {
    bool isHere = other && listing.ops[*other].statement.file == name &&
                  listing.siteOf(*other).callers == callers;
    return isHere ? listing.statementOf(*other) : nullptr;
  };
  auto madeOps = [&](const Statement &statement) {
    return lastOps.contains({{name, statement.firstLine}, callers});
  };
  for (auto [statement, hasRun] :
       findSilent(listing.sources[name], statementOf(last), statementOf(next), madeOps)) {
    if (statement->copied == statement->targets || (!hasRun && statement->copied.empty()))
      continue;
    for (auto [index, target] : llvm::enumerate(statement->targets))
      bindings[position.block].push_back(
          {position.index,
           {target, {}, {name, statement->firstLine}},
           callers,
           hasRun && !statement->copied.empty() ? statement->copied[index] : "",
           index > 0});
  }
}

/// A copy in an arm may change a variable, though no result has its name.
void Variables::forgetCopiesIn(uint32_t op, const Names &named) {
  const Statement *header = listing.statementOf(op);
  if (!header)
    return;
  Position position = listing.positionOf(op);
  for (const Statement &inner : bodyOf(listing.sources[listing.ops[op].statement.file], *header))
    for (auto [target, source] : llvm::zip(inner.targets, inner.copied))
      if (target != source && !llvm::is_contained(named, target))
        nameAll(position.block, position.index + 1, op, {target}, {}, listing.siteOf(op).callers);
}

void Variables::nameStatement(std::span<const uint32_t> run) {
  auto valued = llvm::find_if(llvm::reverse(run),
                              [&](uint32_t op) { return !outline.ops[op].results.empty(); });
  uint32_t last = valued == run.rend() ? run.back() : *valued;
  const Site &site = listing.siteOf(last);
  const Outline::Op &op = outline.ops[last];
  // Passes scatter a statement. Only the part that ends as its last part does gives its value.
  if (auto ending = lastOps.find({listing.ops[last].statement, site.callers});
      ending != lastOps.end() && listing.siteOf(ending->second).op != site.op)
    return;

  const Statement *statement = listing.statementOf(last);
  Names targets = statement ? statement->targets : Names();
  bool isControl = site.op.starts_with("scf.");
  if (targets.empty() && !site.variable.empty() && op.results.size() == 1 && !isControl)
    targets = {site.variable};
  std::vector<uint32_t> values = op.results;
  if (targets.size() > 1 && values.size() != targets.size())
    values = rootsOf(run);
  if (targets.size() > 1 && values.size() != targets.size())
    values.clear();
  nameAll(op.block, listing.ops[run.back()].index + 1, last, targets, values, site.callers);
}

/// The values of `a, b = x + 1, y * 2`: those that the statement itself does not use.
std::vector<uint32_t> Variables::rootsOf(std::span<const uint32_t> run) const {
  std::vector<uint32_t> roots;
  for (uint32_t op : run) {
    std::erase_if(
        roots, [&](uint32_t root) { return llvm::is_contained(outline.ops[op].operands, root); });
    llvm::append_range(roots, outline.ops[op].results);
  }
  // The frontend leaves constants behind, and the `andi` of each test for overflow.
  std::erase_if(roots, [&](uint32_t root) {
    const std::string &maker = listing.siteOf(outline.values[root].op.value_or(0)).op;
    return !isUsed[root] && (maker == "arith.constant" || maker == "arith.andi");
  });
  return roots;
}

void Variables::apply(std::span<const Binding> list, std::vector<Variable> &visible) {
  // `a, b = b, a` reads both before it assigns either.
  std::vector<Variable> before;
  for (const Binding &binding : list) {
    Variable variable = binding.variable;
    if (!binding.copied.empty() && !binding.isWithLast)
      before = visible;
    if (auto original = std::ranges::find(before, binding.copied, &Variable::name);
        original != before.end())
      variable.value = original->value;
    std::erase_if(visible, [&](const Variable &old) { return old.name == variable.name; });
    visible.push_back(std::move(variable));
  }
}

std::string Variables::nameIn(uint32_t block, uint32_t value) const {
  std::vector<Variable> assigned;
  apply(bindings[block], assigned);
  for (const Variable &variable : llvm::reverse(assigned))
    if (variable.value == value)
      return variable.name;
  return {};
}

/// The names of the arguments of a loop's block, without the counter.
Variables::Names Variables::carriedBy(uint32_t loop, uint32_t block) const {
  const Outline::Op &op = outline.ops[loop];
  const std::vector<uint32_t> &yields = outline.blocks[op.blocks.back()].yields;
  Names names;
  for (uint32_t argument :
       llvm::drop_begin(outline.blocks[block].arguments, op.blocks.size() == 1)) {
    const Outline::Value &value = outline.values[argument];
    std::string name = value.name;
    if (name.empty() && !isNameless(value.spelling))
      name = llvm::is_contained(op.names, value.spelling) ? value.spelling
                                                          : withoutNumber(value.spelling);
    if (name.empty() && names.size() < yields.size())
      name = nameIn(op.blocks.back(), yields[names.size()]);
    names.push_back(std::move(name));
  }
  return names;
}

/// The names of the results of an `scf.if`. Triton wraps the location of each yielded value in its.
Variables::Names Variables::chosenBy(uint32_t branch) const {
  const Outline::Op &op = outline.ops[branch];
  Names names(op.results.size());
  for (auto [index, name] : llvm::enumerate(names)) {
    for (uint32_t arm : op.blocks) {
      uint32_t value = outline.blocks[arm].yields[index];
      std::optional<uint32_t> maker = outline.values[value].op;
      if (!name.empty() || !maker || outline.ops[*maker].block != arm)
        continue;
      const Outline::Op &made = outline.ops[*maker];
      name = made.results.size() == 1 && made.names.size() > 1 ? made.names[1] : nameIn(arm, value);
    }
    std::optional<uint32_t> maker = outline.values[outline.blocks[op.blocks[0]].yields[index]].op;
    if (name.empty() && maker && outline.ops[*maker].results.size() == 1 &&
        outline.ops[*maker].names.size() == 2)
      name = outline.ops[*maker].names[1];
  }
  return names;
}

std::vector<Position> Variables::pathTo(const Scope &scope) const {
  std::vector<Position> path;
  for (Position at = scope.position;;) {
    path.push_back(at);
    uint32_t owner = outline.blocks[at.block].owner;
    const std::vector<uint32_t> &siblings = outline.ops[owner].blocks;
    // The second region of a `while` goes on from its first.
    bool follows = !outline.blocks[at.block].isEntry || listing.siteOf(owner).op == "scf.while";
    for (auto before = llvm::find(siblings, at.block); follows && before != siblings.begin();) {
      const Outline::Block &block = outline.blocks[*--before];
      if (block.isEntry || scope.hasRun(*before))
        path.push_back({*before, static_cast<uint32_t>(block.ops.size())});
      follows = !block.isEntry;
    }
    if (owner == 0)
      return path;
    at = listing.positionOf(owner);
  }
}

std::vector<Variable> Variables::visibleIn(const Scope &scope) const {
  std::vector<Binding> made;
  std::vector<Position> path = pathTo(scope);
  for (Position at : llvm::reverse(path))
    llvm::copy_if(bindings[at.block], std::back_inserter(made), [&](const Binding &binding) {
      return binding.from <= at.index && binding.callers == scope.callers;
    });
  std::vector<Variable> visible;
  apply(made, visible);
  return visible;
}

std::optional<uint32_t> Variables::findSpelling(const Scope &scope,
                                                std::string_view spelling) const {
  for (Position at : pathTo(scope)) {
    const Outline::Block &block = outline.blocks[at.block];
    std::vector<uint32_t> values = block.arguments;
    for (uint32_t op : std::span(block.ops).first(at.index))
      llvm::append_range(values, outline.ops[op].results);
    for (uint32_t value : values)
      if (llvm::StringRef own = outline.values[value].spelling;
          own == llvm::StringRef(spelling) ||
          (own.consume_back("#0") && own == llvm::StringRef(spelling)))
        return value;
  }
  return std::nullopt;
}

} // namespace tilecheck::debug
