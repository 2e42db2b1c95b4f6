#include "support/Text.h"
#include "case/Number.h"
#include "interp/provenance/Words.h"
#include "support/FloatFormat.h"

#include "support/List.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace tilecheck::provenance {
namespace {

using Words = std::vector<std::string>;

std::string textOf(const Grid &id) { return concat("(", id[0], ", ", id[1], ", ", id[2], ")"); }

std::string textOf(const debug::Line &line, const debug::Line &here) {
  return line.file == here.file ? concat("line ", line.number) : printable(line.shortName());
}

std::string textOf(const Writer &writer) {
  return concat(writer.op, " at ", printable(writer.line.shortName()), ", in program ",
                textOf(writer.program), writer.lane.empty() ? "" : ", lane ",
                writer.lane.empty() ? "" : indexText(writer.lane));
}

std::string textOf(const Comparisons &reasons, const debug::Line &here) {
  auto side = [](const NamedValue &named) {
    return named.name.empty() ? named.value.text() : concat(named.name, " (", named.value, ")");
  };
  Words parts;
  for (const Comparison &reason : reasons)
    parts.push_back(concat(side(reason.left), " ", reason.sign, " ", side(reason.right), " is ",
                           reason.holds ? "true" : "false",
                           reason.line == here ? "" : concat(" on ", textOf(reason.line, here))));
  return parts.empty() ? "" : concat(": ", llvm::join(parts, ", and "));
}

std::string_view textOf(Pick pick) {
  return pick == Pick::Largest ? "the largest"
         : pick == Pick::Equal ? "the one that it equals"
                               : "the first that is not finite";
}

/// What follows the element and its value.
std::string textOf(const Contents &contents) {
  std::string start;
  if (contents.partial)
    start = concat("written in part or with its neighbours, last as ",
                   nameOf(contents.partial->value.type), " by ", textOf(*contents.partial));
  else if (contents.store)
    start = concat("stored by ", textOf(*contents.store));
  else if (contents.unwrittenSince)
    start =
        concat("which nothing had written since it was allocated",
               contents.unwrittenSince->empty() ? "" : " at ", printable(*contents.unwrittenSince));
  if (contents.overwritten)
    start += concat(", over ", plural(contents.overwritten, "earlier write"), " of this launch");
  if (!contents.term)
    return start;
  std::string base = contents.initial
                         ? concat("the ", *contents.initial, " that it held before the launch",
                                  start.empty() ? "" : ", ", start)
                         : concat("a value ", start);
  return concat("after ", plural(contents.atomics, "atomic update"), " by ",
                plural(contents.programs, "program"), ", on top of ", base, "; of their terms, ",
                textOf(contents.pick), " is ", contents.term->value, ", from ",
                textOf(*contents.term));
}

struct NoteWords {
  const debug::Line &here;

  std::string operator()(const Loaded &note) const {
    std::string contents = textOf(note.contents);
    return concat("loads ", note.element, " = ", note.value, contents.empty() ? "" : ", ",
                  contents);
  }
  std::string operator()(const Filled &note) const {
    std::string reasons = textOf(note.reasons, here);
    if (note.kind == Filled::Kind::Padding)
      return concat("the lane is outside the tensor's bounds, and is padded with ", note.value,
                    reasons);
    if (note.kind == Filled::Kind::Other)
      return concat("the lane is masked off, and takes the `other` value ", note.value, reasons);
    return concat("the lane is masked off and there is no `other`, so it is undefined, and ",
                  note.value, " here", reasons);
  }
  std::string operator()(const Unmasked &note) const {
    return concat("the mask is true", textOf(note.reasons, here));
  }
  std::string operator()(const Selected &note) const {
    return concat("the condition is ", note.isTrue ? "true" : "false", ", so it takes the ",
                  note.isTrue ? "first" : "second", " value, ", note.taken, ", and not ", note.left,
                  textOf(note.reasons, here));
  }
  std::string operator()(const Terms &note) const {
    Words factors;
    for (const auto &[lane, value] : note.followed)
      factors.push_back(concat(value, " in lane ", indexText(lane)));
    std::string text = plural(note.count, note.areProducts ? "product" : "term");
    if (note.nonFinite)
      text += concat(", ", note.nonFinite, " not finite");
    text += concat("; ", textOf(note.pick), " is ", llvm::join(factors, " times "));
    if (note.masked)
      text += concat("; masked-off lanes of a load give ", note.masked, " of the terms, such as ",
                     note.firstMasked);
    return text;
  }
  std::string operator()(const Branched &note) const {
    return concat("it runs because the condition on ", textOf(note.line, here), " is ",
                  note.isTrue ? "true" : "false", textOf(note.reasons, note.line));
  }
  std::string operator()(const Ended &note) const {
    switch (note.kind) {
    case Ended::Kind::Op: return concat("the chain ends here: it does not go through ", note.op);
    case Ended::Kind::Stray: return "the chain ends here: the lane is out of bounds";
    case Ended::Kind::Program: return "the chain ends here: it follows no further program";
    case Ended::Kind::Limit: break;
    }
    return "the chain is too long, and some of its lines are left out";
  }
};

std::string textOf(const Fold &fold) {
  return concat("it ran ", fold.count, " times on this lane; run ", fold.shown,
                fold.isLargest ? " changed it most, " : " was the last to change it, ",
                fold.before ? concat("from ", *fold.before, " ") : "", "to ", fold.after);
}

std::string textOf(const Input &input, const debug::Line &here) {
  constexpr std::array kinds{"", "argument", "constant", "loop counter"};
  std::string origin = input.kind == Input::Kind::Line ? textOf(input.line, here)
                                                       : kinds[static_cast<size_t>(input.kind)];
  return concat(input.named.name, input.named.name.empty() ? "" : " = ", input.named.value, " (",
                origin, input.isAddress ? ", for the address" : "", ")");
}

Words linesOf(const Entry &entry) {
  constexpr size_t mostInputs = 8, mostNotes = 8;
  Words inputs, where;
  for (const Input &input : entry.inputs)
    if (std::string text = textOf(input, entry.line); !llvm::is_contained(inputs, text))
      inputs.push_back(std::move(text));
  if (size_t count = inputs.size(); count > mostInputs) {
    inputs.resize(mostInputs);
    inputs.push_back(concat("and ", count - mostInputs, " more"));
  }
  for (const auto &[loop, iteration] : entry.iterations)
    where.push_back(concat("iteration ", iteration, " of ", textOf(loop, entry.line)));
  for (const debug::Line &caller : entry.callers)
    where.push_back(concat("called from ", textOf(caller, entry.line)));
  std::string rest = concat(where.empty() ? "" : concat(" (", llvm::join(where, ", "), ")"),
                            inputs.empty() ? "" : ", from ", llvm::join(inputs, ", "));

  const auto &[name, value] = entry.named;
  Words lines{concat(entry.isWrite  ? "writes "
                     : name.empty() ? "gives "
                                    : concat(name, " = "),
                     value, entry.lane.empty() ? "" : concat(" in lane ", indexText(entry.lane)),
                     entry.fold ? "" : rest)};
  if (entry.fold)
    lines.push_back(textOf(*entry.fold) + rest);
  size_t left = 0, first = lines.size();
  for (const Note &note : entry.notes)
    if (std::string text = sentenceOf(note, entry.line); !llvm::is_contained(lines, text)) {
      if (lines.size() < first + mostNotes || std::holds_alternative<Ended>(note))
        lines.push_back(std::move(text));
      else
        ++left;
    }
  if (left)
    lines.push_back(concat("and ", left, " more"));
  return lines;
}

void describe(const Omission &omission, const Grid &grid, Words &lines) {
  if (omission.largerGrid)
    lines.push_back(concat("the grid ", textOf(grid), " leaves it out: with a grid of ",
                           textOf(omission.largerGrid->first), " it is written by ",
                           textOf(omission.largerGrid->second)));
  if (omission.maskedOff)
    lines.push_back(concat(omission.isBoundsCheck ? "a check of bounds" : "a mask",
                           omission.largerGrid ? " also keeps it from " : " leaves it out of ",
                           textOf(*omission.maskedOff),
                           textOf(omission.reasons, omission.maskedOff->line)));
  if (!omission.largerGrid && !omission.maskedOff)
    lines.emplace_back("no lane of a store points to it, not even one that is masked off");
  if (uint64_t total = uint64_t{grid[0]} * grid[1] * grid[2]; omission.writingPrograms < total)
    lines.push_back(concat(total - omission.writingPrograms, " of ", plural(total, "program"),
                           " reached no store to this buffer"));
  Words neighbours;
  for (const Element &neighbour : omission.neighbours)
    neighbours.push_back(neighbour.text());
  if (!neighbours.empty())
    lines.push_back(
        concat("nearest to it in memory, the launch wrote ", llvm::join(neighbours, " and ")));
}

} // namespace

double Value::number() const {
  if (isFloat(type))
    return decodeFloat(bits, type);
  return isUnsigned || type == Scalar::I1 ? static_cast<double>(bits)
                                          : static_cast<double>(signExtend(bits, bitWidth(type)));
}

std::string Value::text() const {
  return type != Scalar::I1 ? valueText(bits, type, isUnsigned) : bits ? "true" : "false";
}

std::string sentenceOf(const Note &note, const debug::Line &here) {
  return std::visit(NoteWords{here}, note);
}

Words summaryOf(const Provenance &provenance) {
  std::string contents = textOf(provenance.contents);
  Words lines{
      concat(provenance.element, " = ", provenance.value, contents.empty() ? "" : ", ", contents)};
  if (provenance.omission) {
    lines[0] += concat(": no store of ", printable(provenance.kernel), " wrote it");
    describe(*provenance.omission, provenance.grid, lines);
  }
  if (provenance.isTooLarge)
    lines.emplace_back("there is no chain: the values of that program take more than 1 GiB");
  if (provenance.isOptimized && !provenance.chain.empty())
    lines.emplace_back(
        "passes have merged and moved ops, so a name may stand for a part of its line");
  return lines;
}

std::string textOf(const Provenance &provenance) {
  std::string text = llvm::join(summaryOf(provenance), "\n") + "\n";
  const Writer *writer = provenance.contents.term    ? &*provenance.contents.term
                         : provenance.contents.store ? &*provenance.contents.store
                                                     : nullptr;
  std::optional<Grid> program = writer ? std::optional(writer->program) : std::nullopt;
  for (const Entry &entry : provenance.chain) {
    if (std::exchange(program, entry.program) != entry.program)
      text += concat("in program ", textOf(entry.program), ":\n");
    text += concat("  ", printable(entry.line.shortName()), entry.source.empty() ? "" : " | ",
                   entry.source, "\n");
    for (const std::string &line : linesOf(entry))
      text += concat("      ", line, "\n");
  }
  return text;
}

} // namespace tilecheck::provenance
