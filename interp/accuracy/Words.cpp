#include "interp/accuracy/Words.h"

#include "interp/accuracy/Advice.h"
#include "interp/debug/Sources.h"
#include "support/List.h"

#include "llvm/Support/Format.h"

namespace tilecheck::accuracy {
namespace {

/// The JSON has them all.
constexpr size_t mostLinesShown = 4;
constexpr double leastShareShown = 0.03;

std::string withDigits(double number, int digits) {
  std::string text;
  llvm::raw_string_ostream(text) << llvm::format("%.*g", digits, std::isnan(number) ? NAN : number);
  return text;
}
std::string errorText(double error) {
  std::string text;
  llvm::raw_string_ostream(text) << llvm::format("%.1e", error);
  return text;
}
std::string percent(double share) { return concat(std::lround(100 * share), "%"); }
std::string shortName(const SourceLoc &line) { return debug::Line::of(line).shortName(); }

json::Value jsonNumber(double number) {
  return std::isfinite(number) ? json::Value(number) : json::Value(toText(number));
}
json::Object toJson(const SourceLoc &line) {
  return json::Object{{"file", jsonString(line.file)}, {"line", line.line}};
}
json::Array toJson(const std::vector<SourceLoc> &lines) {
  json::Array array;
  for (const SourceLoc &line : lines)
    array.push_back(toJson(line));
  return array;
}

std::string causeOf(const Contribution &contribution) {
  Advice advice = adviceFor(contribution.source);
  std::string text = concat(advice.subject, " at ", shortName(contribution.source.line), ", which ",
                            advice.effect);
  auto nameBeside = [&](const SourceLoc &line) {
    return line.file == contribution.source.line.file ? concat("line ", line.line)
                                                      : shortName(line);
  };
  if (contribution.source.loss == Loss::Cancellation)
    text += concat(" and so magnifies the ", nameOf(contribution.source.type), " rounding at ",
                   listOf(contribution.magnified, nameBeside));
  if (!contribution.magnifier.empty())
    text += concat(", magnified by the cancellation at ", nameBeside(contribution.magnifier));
  if (!contribution.decision.empty())
    text += concat(", so that the comparison or the rounding to an integer at ",
                   nameBeside(contribution.decision), " goes another way");
  return text;
}

std::string headlineOf(const OutputError &output) {
  std::string name = concat("`", output.name, "`"), type(nameOf(output.type));
  std::string seen = output.isSampled ? "a sample of " + name : name;
  std::string some = concat(std::llround(output.error * static_cast<double>(output.elements)),
                            " of ", plural(output.elements, "element"));
  std::string error = concat(output.measure == Measure::Elementwise ? "an elementwise" : "a",
                             " relative error of ", errorText(output.error));
  if (output.kind == OutputError::Kind::Unknown)
    return concat(name, " cannot be judged",
                  output.type == Scalar::F64
                      ? ", since nothing more precise than its f64 is at hand"
                  : output.nans == output.elements
                      ? ""
                      : concat(", though no loss was found where it could be evaluated"));
  if (output.kind == OutputError::Kind::Accurate)
    return output.error == 0 ? seen + " is the same as in f64"
                             : concat(seen, " is as accurate as ", type, " allows, with ", error);
  if (output.kind == OutputError::Kind::Overflows)
    return concat(name, " needs a wider type, or a scale");
  if (output.kind == OutputError::Kind::Usual)
    return concat(seen, " has only the usual roundings of f32, with ", error);
  if (output.measure == Measure::NonFinite)
    return concat(name, " is infinite or NaN in ", some, " where it need not be");
  if (output.measure == Measure::Unequal)
    return concat(name, " differs from the result in f64 in ", some);
  return concat(name, " has ", error, ", where rounding to ", type, " alone gives ",
                errorText(output.unavoidable));
}

std::vector<std::string> notesOf(const OutputError &output) {
  std::vector<std::string> notes;
  if (output.nans && output.kind == OutputError::Kind::Unknown)
    notes.push_back(concat("in f64, too, there is no number for ", plural(output.nans, "element"),
                           "; `--check-nan` finds the op that makes a NaN"));
  if (output.tooLarge)
    notes.push_back(concat(nameOf(output.type), " is too narrow for the exact value of ",
                           plural(output.tooLarge, "element")));
  if (output.unmatched)
    notes.push_back(concat("a mask, an index or a branch goes another way in f64, so that only one "
                           "of the two runs stores ",
                           plural(output.unmatched, "element")));
  if (output.kind == OutputError::Kind::Loses && !output.contributions.empty())
    if (const Source &top = output.contributions[0].source;
        top.loss == Loss::Approximation || top.loss == Loss::DotAccumulator ||
        (top.loss == Loss::DotInputs && top.name != "tf32"))
      notes.emplace_back("that is the target's error; the interpreter's own results may have less");
  if (!output.addsUp)
    notes.emplace_back(output.contributions.empty()
                           ? "no single line could be shown to cause this"
                           : "the roundings act on each other, so the shares are not reliable");
  return notes;
}

} // namespace

std::string_view nameOf(OutputError::Kind kind) {
  return std::array{"accurate", "usual", "loses", "overflows",
                    "unknown"}[static_cast<size_t>(kind)];
}

std::string_view nameOf(Loss loss) {
  constexpr std::array names{"arithmetic", "function",   "approximation",   "accumulator",
                             "reduction",  "dot-inputs", "dot-accumulator", "atomic",
                             "memory",     "cast",       "constant",        "integer",
                             "overflow",   "underflow",  "cancellation"};
  static_assert(names.size() == static_cast<size_t>(Loss::Cancellation) + 1);
  return names[static_cast<size_t>(loss)];
}

std::string textOf(const OutputError &output) {
  std::string text = headlineOf(output) + "\n";
  debug::Sources files;
  for (auto [index, each] : llvm::enumerate(output.contributions)) {
    if (index == (output.kind == OutputError::Kind::Loses ? mostLinesShown : 1) ||
        (index > 0 && each.share < leastShareShown))
      break;
    text += concat("  ", percent(each.share), " comes from ", causeOf(each), "; ",
                   adviceFor(each.source).cure, "\n");
    if (std::string quote = files.quote({&each.source.line, 1}); !quote.empty())
      text += "    " + quote;
  }
  if (output.kind == OutputError::Kind::Loses) {
    if (!output.contributions.empty() && output.unavoidableShare >= leastShareShown)
      text += concat("  ", percent(output.unavoidableShare), " is the final rounding to ",
                     nameOf(output.type), ", which cannot be avoided\n");
    const auto &[index, value, exact, element] = output.worst;
    text += concat("  the worst element is ", element.text(), ": ", withDigits(value, 9),
                   std::isnan(exact) ? "" : " for " + withDigits(exact, 9), "\n");
  }
  for (const std::string &note : notesOf(output))
    text += concat("  ", note, "\n");
  return text;
}

json::Object toJson(const OutputError &output) {
  json::Array causes;
  for (const Contribution &each : output.contributions) {
    json::Object cause = toJson(each.source.line);
    cause["share"] = each.share;
    cause["kind"] = jsonString(nameOf(each.source.loss));
    cause["type"] = jsonString(nameOf(each.source.type));
    cause["cause"] = jsonString(causeOf(each));
    cause["cure"] = jsonString(adviceFor(each.source).cure);
    cause["magnifies"] = toJson(each.magnified);
    if (!each.magnifier.empty())
      cause["magnified_by"] = toJson(each.magnifier);
    if (!each.decision.empty())
      cause["changes"] = toJson(each.decision);
    causes.push_back(std::move(cause));
  }
  constexpr std::array measures{"norm", "elementwise", "non-finite", "unequal"};
  return json::Object{{"name", jsonString(output.name)},
                      {"type", jsonString(nameOf(output.type))},
                      {"verdict", jsonString(nameOf(output.kind))},
                      {"measure", measures[static_cast<size_t>(output.measure)]},
                      {"elements", output.elements},
                      {"error", jsonNumber(output.error)},
                      {"unavoidable_error", jsonNumber(output.unavoidable)},
                      {"unavoidable_share", jsonNumber(output.unavoidableShare)},
                      {"worst", json::Object{{"tensor", jsonString(output.worst.element.tensor)},
                                             {"index", json::Array(output.worst.element.index)},
                                             {"value", jsonNumber(output.worst.value)},
                                             {"exact", jsonNumber(output.worst.exact)}}},
                      {"causes", std::move(causes)},
                      {"notes", json::Array(notesOf(output))}};
}

std::vector<std::string> notesOf(const Result<Report> &result) {
  if (!result)
    return {"the launch cannot be judged: " + result.failure().summary()};
  const Report &report = *result;
  std::vector<std::string> notes;
  if (report.outputs.empty())
    notes.emplace_back("no number was stored");
  if (!report.decisions.empty())
    notes.push_back(concat("in f64, a comparison or a rounding to an integer goes another way at ",
                           listOf(report.decisions, shortName)));
  if (!report.constants.empty())
    notes.push_back(concat(
        "a 16-bit constant was taken as exact, since what it was rounded from is unknown, at ",
        listOf(report.constants, shortName)));
  if (!report.opaque.empty())
    notes.push_back(concat(
        "what cannot be evaluated in f64 ran in its own types, and a loss there is not seen: ",
        listOf(report.opaque, [](const auto &each) {
          return concat(each.second, " at ", shortName(each.first));
        })));
  for (auto [what, count] : {std::pair("errors", report.measured), {"shares", report.attributed}})
    if (count && count < report.programs)
      notes.push_back(concat("the ", what, " are those of a sample, ", count, " of the ",
                             report.programs, " programs"));
  return notes;
}

std::string textOf(const Result<Report> &report) {
  std::string text;
  if (report)
    for (const OutputError &output : report->outputs)
      text += textOf(output);
  for (const std::string &note : notesOf(report))
    text += note + "\n";
  return text;
}

json::Object toJson(const Result<Report> &report) {
  json::Array outputs, notes;
  for (const std::string &note : notesOf(report))
    notes.push_back(jsonString(note));
  if (!report)
    return json::Object{{"outputs", std::move(outputs)}, {"notes", std::move(notes)}};
  for (const OutputError &output : report->outputs)
    outputs.push_back(toJson(output));
  return json::Object{{"outputs", std::move(outputs)},
                      {"notes", std::move(notes)},
                      {"programs_measured", report->measured},
                      {"programs_attributed", report->attributed},
                      {"decisions", toJson(report->decisions)}};
}

} // namespace tilecheck::accuracy
