#include "interp/provenance/Words.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"

namespace tilecheck::provenance {
namespace {

json::Value jsonOf(const Value &value) {
  if (value.type == Scalar::I1)
    return value.bits != 0;
  if (isFloat(value.type))
    return std::isfinite(value.number()) ? json::Value(value.number()) : value.text();
  return value.isUnsigned ? json::Value(value.bits) : signExtend(value.bits, bitWidth(value.type));
}

json::Value nameOrNull(const std::string &name) {
  return name.empty() ? nullptr : jsonString(name);
}

json::Object jsonOf(const debug::Line &line) {
  return json::Object{{"file", jsonString(line.file)}, {"line", line.number}};
}

json::Value jsonOf(const std::optional<Writer> &writer) {
  if (!writer)
    return nullptr;
  json::Object object = jsonOf(writer->line);
  object["op"] = writer->op;
  object["program"] = json::Array(writer->program);
  object["lane"] = json::Array(writer->lane);
  return object;
}

json::Object jsonOf(const Element &element, const Value &value, const Contents &contents) {
  const std::optional<Writer> &writer = contents.term    ? contents.term
                                        : contents.store ? contents.store
                                                         : contents.partial;
  return json::Object{{"tensor", jsonString(element.tensor)},
                      {"index", json::Array(element.index)},
                      {"is_outside_view", element.isOutside},
                      {"value", jsonOf(value)},
                      {"store", jsonOf(writer)},
                      {"atomics", contents.atomics},
                      {"atomic_programs", contents.programs}};
}

json::Object jsonOf(const Note &note, const debug::Line &here) {
  constexpr std::array kinds{"load", "masked-off", "mask", "where", "terms", "if", "end"};
  static_assert(kinds.size() == std::variant_size_v<Note>);
  json::Object object;
  if (const auto *loaded = std::get_if<Loaded>(&note))
    object = jsonOf(loaded->element, loaded->value, loaded->contents);
  if (const auto *filled = std::get_if<Filled>(&note))
    object["value"] = jsonOf(filled->value);
  if (const auto *selected = std::get_if<Selected>(&note))
    object["condition"] = selected->isTrue;
  if (const auto *branched = std::get_if<Branched>(&note))
    object["condition"] = branched->isTrue;
  if (const auto *terms = std::get_if<Terms>(&note))
    object = json::Object{
        {"count", terms->count}, {"non_finite", terms->nonFinite}, {"masked_off", terms->masked}};
  object["kind"] = kinds[note.index()];
  object["text"] = jsonString(sentenceOf(note, here));
  return object;
}

json::Object jsonOf(const Input &input) {
  constexpr std::array kinds{"line", "argument", "constant", "counter"};
  json::Object object = input.kind == Input::Kind::Line ? jsonOf(input.line) : json::Object();
  object["kind"] = kinds[static_cast<size_t>(input.kind)];
  object["name"] = nameOrNull(input.named.name);
  object["value"] = jsonOf(input.named.value);
  return object;
}

json::Object jsonOf(const Entry &entry) {
  json::Array callers, iterations, inputs, notes;
  for (const debug::Line &caller : entry.callers)
    callers.push_back(jsonOf(caller));
  for (const auto &[loop, iteration] : entry.iterations)
    iterations.push_back(iteration);
  for (const Input &input : entry.inputs)
    inputs.push_back(jsonOf(input));
  for (const Note &note : entry.notes)
    notes.push_back(jsonOf(note, entry.line));
  json::Object object = jsonOf(entry.line);
  object["source"] = jsonString(entry.source);
  object["callers"] = std::move(callers);
  object["name"] = nameOrNull(entry.named.name);
  object["value"] = jsonOf(entry.named.value);
  object["program"] = json::Array(entry.program);
  object["lane"] = json::Array(entry.lane);
  object["iterations"] = std::move(iterations);
  object["runs"] = entry.fold ? entry.fold->count : 1;
  object["inputs"] = std::move(inputs);
  object["notes"] = std::move(notes);
  return object;
}

} // namespace

json::Object toJson(const Provenance &provenance) {
  json::Object object = jsonOf(provenance.element, provenance.value, provenance.contents);
  object["kernel"] = jsonString(provenance.kernel);
  object["summary"] = jsonString(llvm::join(summaryOf(provenance), "\n"));
  const std::optional<Omission> &omission = provenance.omission;
  object["masked_off"] = omission ? jsonOf(omission->maskedOff) : nullptr;
  object["outside_grid"] =
      omission && omission->largerGrid ? jsonOf(omission->largerGrid->second) : nullptr;
  json::Array chain;
  for (const Entry &entry : provenance.chain)
    chain.push_back(jsonOf(entry));
  object["chain"] = std::move(chain);
  return object;
}

} // namespace tilecheck::provenance
