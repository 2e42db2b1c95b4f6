#include "fuzz/generate/TextDraft.h"

#include <charconv>
#include <ranges>
#include <set>

namespace tilecheck::generate {
namespace {

template <typename Visit>
void forEachId(const std::string &text, Visit visit) {
  for (size_t at = text.find("%v"); at != std::string::npos; at = text.find("%v", at + 2)) {
    size_t id = 0;
    std::from_chars(text.data() + at + 2, text.data() + text.size(), id);
    visit(id);
  }
}

/// `lines` without the pure ops whose results nothing uses.
std::vector<const Line *> liveLines(const std::vector<Line> &lines, size_t valueCount) {
  std::vector<bool> isLive(valueCount);
  std::vector<const Line *> live;
  for (const Line &line : std::views::reverse(lines)) {
    if (line.kind == Line::Kind::Pure && !isLive[line.value])
      continue;
    forEachId(line.text, [&](size_t id) { isLive[id] = true; });
    live.push_back(&line);
  }
  std::ranges::reverse(live);
  return live;
}

} // namespace

size_t TextDraft::callDepth() const {
  return std::ranges::count(blocks, Block::Kind::Callee, &Block::kind);
}

Value TextDraft::declare(Type type, Facts facts) {
  types.push_back(type);
  used.push_back(false);
  callDepths.push_back(callDepth());
  return {types.size() - 1, std::move(type), facts};
}

void TextDraft::noteUses(const std::string &text) {
  forEachId(text, [&](size_t id) { used[id] = true; });
}

Value TextDraft::pure(Type type, const std::string &op, Facts facts) {
  Value value = declare(std::move(type), facts);
  write(op, {value});
  block().lines.back().kind = Line::Kind::Pure;
  block().lines.back().value = value.id;
  return value;
}

void TextDraft::write(const std::string &op, const Values &results) {
  noteUses(op);
  // The interpreter keeps these compact.
  if (!op.starts_with("arith.constant") && !op.starts_with("tt.splat") &&
      !op.starts_with("tt.broadcast") && !op.starts_with("tt.addptr") && !op.starts_with("scf."))
    for (const Value &result : results)
      work += result.type.lanes() * repeats();
  opCount += !op.starts_with('}') && !op.starts_with('^');
  block().lines.push_back({results.empty() ? op : concat(namesOf(results), " = ", op)});
}

void TextDraft::write(const Block &body) {
  for (const Line &line : body.lines)
    block().lines.push_back({"  " + line.text, line.kind, line.value});
}

Value TextDraft::offer(Value value) {
  watch(value);
  used[value.id] = false;
  block().data.push_back(value);
  return value;
}

void TextDraft::watch(const Value &value) {
  block().lines.push_back({concat("tt.print \"", value.id, "\" {hex = false, isSigned = ",
                                  "array<i32: 1>} : ", value.name(), " : ", value.type.text()),
                           Line::Kind::Watch, value.id});
}

Block TextDraft::nest(Block inner, const std::function<void()> &fill) {
  blocks.push_back(std::move(inner));
  fill();
  Block filled = std::move(blocks.back());
  blocks.pop_back();
  return filled;
}

Value TextDraft::outside(const std::function<Value()> &fill) {
  TILECHECK_ASSERT(depth() > 0);
  Block inner = std::move(blocks.back());
  blocks.pop_back();
  Value value = fill();
  blocks.push_back(std::move(inner));
  return value;
}

Values TextDraft::visible(Values Block::*list) const {
  Values values;
  for (const Block &around : blocks)
    values.insert(values.end(), (around.*list).begin(), (around.*list).end());
  return values;
}

std::vector<Trips> TextDraft::loops() const {
  std::vector<Trips> all;
  for (const Block &around : blocks)
    if (around.trips)
      all.push_back(*around.trips);
  return all;
}

int64_t TextDraft::repeats() const {
  int64_t count = 1;
  for (const Block &around : blocks)
    count *= around.trips ? around.trips->most : 1;
  return count;
}

Values TextDraft::call(const Block &body, const Values &results) {
  TILECHECK_ASSERT(body.kind == Block::Kind::Callee);
  std::vector<const Line *> live = liveLines(body.lines, types.size());
  std::set<size_t> seen;
  Values passed;
  for (const Line *line : live)
    forEachId(line->text, [&](size_t id) {
      if (seen.insert(id).second && (callDepths[id] <= callDepth() || inputs.isParameter(id)))
        passed.push_back({id, types[id]});
    });
  // The frontend keeps only a function of scalars out of line.
  auto isScalar = [](const Value &value) {
    return !value.type.isTile() && value.type.opaque.empty();
  };
  bool staysOutOfLine = std::ranges::all_of(passed, isScalar) &&
                        std::ranges::all_of(results, isScalar) && random.percent(60);
  std::string name = concat("@callee", types.size());
  callees.push_back(
      {concat("tt.func private ", name, "(", declarationsOf(passed), ") -> (", typesOf(results),
              ") attributes {noinline = ", staysOutOfLine ? "true" : "false", "} {")});
  for (const Line *line : live)
    callees.push_back({"  " + line->text, line->kind, line->value});
  callees.push_back({"}"});

  Values returned;
  for (const Value &result : results)
    returned.push_back(declare(result.type, result.facts));
  // The last id names the function, so the next one must differ.
  declare({});
  write(concat("tt.call ", name, "(", namesOf(passed), ") : (", typesOf(passed), ") -> (",
               typesOf(results), ")"),
        returned);
  return returned;
}

void TextDraft::forgetWatches() {
  TILECHECK_ASSERT(depth() == 0);
  for (std::vector<Line> *lines : {&blocks.front().lines, &callees})
    std::erase_if(*lines, [](const Line &line) { return line.kind == Line::Kind::Watch; });
}

std::vector<size_t> TextDraft::watched() const {
  TILECHECK_ASSERT(depth() == 0);
  std::vector<size_t> ids;
  for (const std::vector<Line> *lines : {&blocks.front().lines, &callees})
    for (const Line &line : *lines)
      if (line.kind == Line::Kind::Watch)
        ids.push_back(line.value);
  return ids;
}

std::string TextDraft::text() const {
  TILECHECK_ASSERT(depth() == 0);
  std::string text;
  for (size_t index = 0; index < aliases.size(); ++index)
    text += concat("#layout", index, " = ", aliases[index], "\n");
  text += "module ";
  if (has(Feature::Layouts))
    text += concat(R"(attributes {"ttg.num-ctas" = 1 : i32, "ttg.num-warps" = )", profile.warps(),
                   " : i32, ttg.target = \"", profile.target.name(),
                   R"(", "ttg.threads-per-warp" = )", profile.warpSize(), " : i32} ");
  text += concat("{\n  tt.func public @kernel(", inputs.signature(),
                 ") attributes {noinline = false} {\n");
  for (const Line *line : liveLines(blocks.front().lines, types.size()))
    text += concat("    ", line->text, "\n");
  text += "    tt.return\n  }\n";
  for (const Line &line : callees)
    text += concat("  ", line.text, "\n");
  return text + "}\n";
}

} // namespace tilecheck::generate
