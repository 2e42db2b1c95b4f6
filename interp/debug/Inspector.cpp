#include "interp/debug/Inspector.h"

#include "support/List.h"

#include "llvm/ADT/StringExtras.h"

namespace tilecheck::debug {
namespace {

using llvm::StringRef;
using TileIn = llvm::function_ref<const Tile &(Register)>;

struct Expression {
  std::string name;
  std::vector<std::string> subscripts;

  static Result<Expression> read(StringRef text) {
    StringRef name = text.take_front(text.find('['));
    Expression expression{name.trim().str()};
    for (text = text.drop_front(name.size()).trim(); !text.empty();) {
      if (!text.consume_front("[") || !text.contains(']'))
        return badInput("", "write a name and then indices in brackets, as in `x[0:4, -1]`");
      auto [inside, rest] = text.split(']');
      expression.subscripts.push_back(inside.str());
      text = rest.trim();
    }
    if (expression.name.empty())
      return badInput("", "a name is missing");
    return expression;
  }

  Result<Array> applyTo(Array array) const {
    for (const std::string &subscript : subscripts)
      TILECHECK_TRY(array.slice(subscript));
    return array;
  }
};

bool isComputed(const Outline::Value &value, TileIn tileIn) {
  return !value.parts.empty() && llvm::all_of(value.parts, [&](Register part) {
    return tileIn(part).values || tileIn(part).affine;
  });
}

Array arrayOf(const Outline::Value &value, size_t part, const Plan &plan, TileIn tileIn,
              std::span<const Buffer> buffers) {
  Register held = value.parts[part];
  Array array = Array::ofTile(tileIn(held), plan.registers[held].shape, buffers);
  if (part == 0)
    array.pointee = value.pointee;
  return array;
}

/// The parts of a block pointer or a descriptor are those of `lower::Window`.
std::string windowText(const Outline::Value &value, const Plan &plan, TileIn tileIn,
                       std::span<const Buffer> buffers) {
  size_t rank = value.window.size();
  auto parts = [&](size_t first, size_t count) {
    std::vector<std::string> texts;
    for (size_t part = first; part < first + count; ++part)
      texts.push_back(summaryOf(arrayOf(value, part, plan, tileIn, buffers)));
    return llvm::join(texts, ", ");
  };
  Array base = arrayOf(value, 0, plan, tileIn, buffers);
  if (auto [buffer, address] = base.locate(base.cell(0)); !buffer && address < 0)
    return "a tensor map in scratch memory";
  bool hasOffsets = plan.registers[value.parts.back()].element == Scalar::I64;
  auto sizes = llvm::map_range(value.window, [](int64_t size) { return concat(size); });
  return concat(hasOffsets ? "block pointer" : "descriptor", " = ", parts(0, 1), ", shape [",
                parts(1, rank), "], strides [", parts(1 + rank, rank), "], ",
                hasOffsets ? concat("offsets [", parts(1 + 2 * rank, rank), "], ") : "", "block [",
                llvm::join(sizes, ", "), "]");
}

Inspector::Lines layOut(std::string_view expression, const Array &array) {
  std::string heading = concat(StringRef(expression).trim().str(), ": ", array.typeName(), " =");
  Inspector::Lines lines = linesOf(array);
  if (lines.size() == 1)
    return {concat(heading, " ", lines[0])};
  lines.insert(lines.begin(), heading);
  return lines;
}

} // namespace

std::string summarize(const Outline::Value &value, const Plan &plan, TileIn tileIn,
                      std::span<const Buffer> buffers) {
  if (value.isOnChip)
    return "a token, or a view of shared or tensor memory";
  if (!isComputed(value, tileIn))
    return "not computed";
  if (!value.window.empty())
    return windowText(value, plan, tileIn, buffers);
  Array array = arrayOf(value, 0, plan, tileIn, buffers);
  return concat(array.typeName(), " = ", summaryOf(array));
}

Inspector::Inspector(const Listing &listing, const Variables &variables, const Launch &launch,
                     const Snapshot &snapshot, size_t depth)
    : listing(listing), variables(variables), launch(launch), snapshot(snapshot) {
  std::vector<SourceLoc> places = backtrace();
  scope.position = snapshot.position;
  scope.callers.assign(places.begin() + static_cast<ptrdiff_t>(depth) + 1, places.end());
  scope.hasRun = [&outline = listing.outline, &ranAt = snapshot.ranAt](uint32_t index) {
    const Outline::Block &block = outline.blocks[index];
    return ranAt[block.begin] > ranAt[outline.blocks[outline.ops[block.owner].blocks[0]].begin];
  };
}

std::vector<SourceLoc> Inspector::backtrace() const {
  const Outline::Block &block = listing.outline.blocks[snapshot.position.block];
  std::optional<uint32_t> op = listing.opAt(snapshot.position);
  const Site &site = listing.siteOf(op ? *op : block.ops.empty() ? block.owner : block.ops.back());
  std::vector<SourceLoc> places{site.place()};
  llvm::append_range(places, site.callers);
  return places;
}

std::string Inspector::summaryOfValue(uint32_t value) const {
  auto tileIn = [&](Register held) -> const Tile & { return snapshot.registers[held]; };
  return summarize(listing.outline.values[value], listing.plan, tileIn, launch.buffers);
}

Inspector::Lines Inspector::listVariables() const {
  Lines lines;
  for (const Variable &variable : variables.visibleIn(scope))
    lines.push_back(concat(variable.name, ": ",
                           variable.value ? summaryOfValue(*variable.value) : "not in the IR"));
  return lines.empty() ? Lines{"no variable has a name here"} : lines;
}

Inspector::Lines Inspector::listOperands() const {
  Lines lines;
  if (std::optional<uint32_t> op = listing.opAt(snapshot.position))
    for (uint32_t value : listing.outline.ops[*op].operands)
      lines.push_back(
          concat("%", listing.outline.values[value].spelling, ": ", summaryOfValue(value)));
  return lines;
}

Inspector::Lines Inspector::listBuffers() const {
  Lines lines;
  for (const Buffer &buffer : launch.buffers) {
    Array array = Array::ofBuffer(buffer, buffer.type, 0);
    lines.push_back(concat(buffer.name, ": ", array.typeName(), " = ", summaryOf(array)));
  }
  return lines.empty() ? Lines{"the launch has no buffers"} : lines;
}

Result<Variable> Inspector::find(std::string_view name) const {
  if (name.starts_with('%')) {
    if (std::optional<uint32_t> value = variables.findSpelling(scope, name.substr(1)))
      return Variable{std::string(name), value};
    return badInput("", concat("no value `", name, "` has been computed here"));
  }
  std::vector<std::string> names;
  for (const Variable &variable : variables.visibleIn(scope)) {
    names.push_back(variable.name);
    if (variable.name != name)
      continue;
    if (variable.value)
      return variable;
    return badInput("", concat("the IR does not say which value `", name, "` got at ",
                               variable.line.shortName()));
  }
  return badInput("", concat("no variable `", name, "` has been set here",
                             findBuffer(name) ? concat("; for the buffer, use `memory ", name, "`")
                                              : concat("; those that have: ", listOf(names))));
}

const Buffer *Inspector::findBuffer(std::string_view name) const {
  auto found = std::ranges::find(launch.buffers, name, &Buffer::name);
  return found == launch.buffers.end() ? nullptr : &*found;
}

Result<Array> Inspector::evaluate(std::string_view text) const {
  Expression expression = TILECHECK_GET(Expression::read(text));
  Variable variable = TILECHECK_GET(find(expression.name));
  uint32_t index = variable.value.value_or(0);
  const Outline::Value &value = listing.outline.values[index];
  auto tileIn = [&](Register held) -> const Tile & { return snapshot.registers[held]; };
  if (value.isOnChip || !isComputed(value, tileIn))
    return badInput("", concat("`", expression.name, "` is ", summaryOfValue(index)));
  return expression.applyTo(arrayOf(value, 0, listing.plan, tileIn, launch.buffers));
}

Result<Inspector::Lines> Inspector::print(std::string_view expression) const {
  if (Result<Variable> whole = find(expression); whole)
    if (uint32_t value = whole->value.value_or(0); !listing.outline.values[value].window.empty())
      return Lines{concat(expression, ": ", summaryOfValue(value))};
  return layOut(expression, TILECHECK_GET(evaluate(expression)));
}

Result<Array> Inspector::memory(std::string_view text) const {
  Expression expression = TILECHECK_GET(Expression::read(text));
  const Buffer *buffer = findBuffer(expression.name);
  Array array;
  if (buffer) {
    array = Array::ofBuffer(*buffer, buffer->type, 0);
  } else {
    Result<Array> pointers = evaluate(expression.name);
    if (!pointers || !pointers->pointee)
      return badInput("", concat("`", expression.name,
                                 "` is neither a buffer nor a pointer; the buffers: ",
                                 listOf(launch.buffers, &Buffer::name)));
    if (!pointers->view.axes.empty())
      return expression.applyTo(pointers->pointees());
    auto [home, offset] = pointers->locate(pointers->cell(0));
    if (!home || offset < 0 || static_cast<uint64_t>(offset) > home->bytes.size())
      return badInput("", concat("`", expression.name, "` is ", summaryOf(*pointers),
                                 ", outside every buffer"));
    array = Array::ofBuffer(*home, pointers->pointee.value_or(home->type), offset);
  }
  // Reports count the elements of a buffer in one row.
  if (!expression.subscripts.empty() && !StringRef(expression.subscripts[0]).contains(','))
    array.view.axes = {{static_cast<int64_t>(array.view.count()), 1}};
  return expression.applyTo(std::move(array));
}

Result<Inspector::Lines> Inspector::printMemory(std::string_view expression) const {
  return layOut(expression, TILECHECK_GET(memory(expression)));
}

Result<Array> Inspector::contents(std::string_view text) const {
  Expression expression = TILECHECK_GET(Expression::read(text));
  Result<Array> whole = evaluate(expression.name);
  bool isMemory =
      whole ? whole->pointee && whole->view.axes.empty() : findBuffer(expression.name) != nullptr;
  return isMemory ? memory(text) : evaluate(text);
}

} // namespace tilecheck::debug
