// A verdict as JSON. docs/cli.md lists the keys.
#include "oracle/verdict/Render.h"
#include "support/Text.h"

namespace tilecheck {
namespace {

void addText(json::Object &object, const char *key, std::string_view text) {
  if (!text.empty())
    object[key] = jsonString(text);
}

void addMismatches(json::Object &object, const Elements &elements) {
  json::Array list;
  for (const BufferMismatch &wrong : elements.mismatches)
    list.push_back(json::Object{{"buffer", jsonString(wrong.buffer)},
                                {"count", wrong.count},
                                {"first", toJson(wrong.first)},
                                {"worst", toJson(wrong.worst)}});
  if (!list.empty())
    object["mismatches"] = std::move(list);
}

void add(json::Object &object, const Elements &elements) {
  auto [exact, bounded, undetermined] = elements.counts;
  object["elements"] =
      json::Object{{"exact", exact}, {"bounded", bounded}, {"undetermined", undetermined}};
  if (bounded)
    object["width_ulps"] = json::Object{{"median", elements.medianUlps}, {"max", elements.maxUlps}};
  json::Array unchecked;
  for (const UncheckedElements &each : elements.unchecked)
    if (!each.offsets.empty())
      unchecked.push_back(json::Object{{"buffer", jsonString(each.buffer)},
                                       {"count", each.offsets.size()},
                                       {"stored", each.stored},
                                       {"depends_on", each.dependsOn}});
  if (!unchecked.empty())
    object["unchecked"] = std::move(unchecked);
  if (!elements.scratch.empty())
    object["scratch"] = json::Array(elements.scratch);
}

void add(json::Object &object, const FurtherLaunch &further) {
  json::Object launch{{"inputs", jsonString(further.inputs)}};
  addText(launch, "case", further.folder);
  object["launch"] = std::move(launch);
}

void add(json::Object &object, const LostDeterminacy &lost) {
  json::Array list;
  for (const LostElements &each : lost.buffers)
    list.push_back(
        json::Object{{"buffer", jsonString(each.buffer)},
                     {"count", each.count},
                     {"first", json::Object{{"index", each.firstIndex},
                                            {"store", jsonString(each.firstStore.text())}}}});
  object["undetermined"] = std::move(list);
}

void add(json::Object &object, const Blame &blame) {
  addText(object, "pass", blame.pass());
  if (blame.passes.size() > 1)
    object["suspects"] = json::Array(blame.passes);
  addText(object, "ir_before", blame.irBefore);
  addText(object, "ir_after", blame.irAfter);
  if (!blame.assemblers.empty())
    object["ptxas"] = toJson(blame.assemblers);
  if (blame.culprit >= Blame::Culprit::BelowTtgir)
    object["below_ttgir"] = true;
  if (blame.llvm)
    object["llvm"] = toJson(*blame.llvm);
}

void add(json::Object &object, const Emulated &emulated) {
  json::Object figures{{"seconds", emulated.seconds},
                       {"compile_seconds", emulated.compileSeconds},
                       {"instruction_limit", emulated.instructionLimit},
                       {"held_against_hardware", emulated.isConfirmed}};
  if (const std::optional<Emulated::Completion> &completion = emulated.completion) {
    figures["instructions"] = completion->instructions;
    figures["approximate"] = json::Array(completion->approximate);
    figures["depends_on_schedule"] = completion->dependsOnSchedule;
  }
  object["emulator"] = std::move(figures);
  if (emulated.fault)
    object["fault"] = emulated.fault->text();
  if (emulated.citedLine)
    object[concat(emulated.names().stage, "_line")] = emulated.citedLine;
  if (emulated.citedLine || emulated.file == Emulated::File::Written)
    object[concat(emulated.names().stage, "_file")] = jsonString(emulated.path);
}

void add(json::Object &object, const Recording &origin) {
  json::Object known;
  addText(known, "device", origin.device);
  addText(known, "target", origin.target);
  addText(known, "triton", origin.triton);
  object["origin"] = std::move(known);
}

void add(json::Object &object, const GpuProfile &profile) {
  object["profile"] = json::Object{{"time_us", profile.microseconds},
                                   {"launches", profile.launches},
                                   {"registers", profile.usage.registers},
                                   {"spill_bytes", profile.usage.localBytes},
                                   {"shared_bytes", profile.usage.sharedBytes}};
}

} // namespace

/// Numbers are strings, since JSON has no infinity and loses large integers.
json::Object toJson(const IllegalElement &element) {
  return json::Object{{"index", element.index},
                      {"type", jsonString(nameOf(element.type))},
                      {"actual", element.actual},
                      {"legal", json::Array(element.legal)},
                      {"nan_is_legal", element.mayBeNaN},
                      {"store", element.store ? jsonString(element.store->place.text()) : nullptr}};
}

json::Object toJson(const CheckedStages &checked) {
  return json::Object{{"executed", json::Array(checked.namesOfStages(true))},
                      {"not_executed", json::Array(checked.namesOfStages(false))}};
}

Answer render(const Verdict &verdict) {
  Answer answer{verdict.kind, messageOf(verdict), detailOf(verdict), verdict.warnings};
  json::Object &object = answer.json;
  auto addIfAny = [&](const auto &part) {
    if (part)
      add(object, *part);
  };
  addText(object, "against", nameOf(verdict.against));
  addText(object, "signature", verdict.signature.text());
  if (verdict.failure)
    addText(object, "place", verdict.failure->place.text());
  addText(object, "source_line", verdict.citedSource());
  add(object, verdict.blame);
  if (const SharedVerdict &consulted = verdict.grounds.emulator;
      verdict.blame.culprit > Blame::Culprit::BelowTtgir)
    object[consulted->emulated->names().stage] = consulted->isBug() ? "wrong" : "right";
  addIfAny(verdict.elements);
  if (const Elements *wrong = verdict.wrongElements())
    addMismatches(object, *wrong);
  addIfAny(verdict.lost);
  addIfAny(verdict.emulated);
  addIfAny(verdict.source.origin);
  if (verdict.source.seed)
    object["seed"] = *verdict.source.seed;
  addIfAny(verdict.source.further);
  json::Array launches;
  for (const FurtherLaunch &each : verdict.grounds.further)
    launches.push_back(json::Object{{"inputs", jsonString(each.inputs)}, {"counts", each.counts}});
  if (!launches.empty())
    object["further_launches"] = std::move(launches);
  if (verdict.kind == Verdict::Kind::Agree && verdict.elements && verdict.against)
    object["stages"] = toJson(verdict.checked);
  if (verdict.isSuspicious)
    object["suspicious"] = true;
  if (const std::optional<CheckedStages::Passes> &passes = verdict.checked.passes)
    object["passes"] = json::Object{{"run", passes->run}, {"compared", passes->compared}};
  if (verdict.checked.compiles)
    object["compiles"] = true;
  if (verdict.profile && *verdict.profile)
    add(object, **verdict.profile);
  else if (verdict.profile)
    answer.warnings.push_back({"timing", verdict.profile->failure().summary()});
  return answer;
}

json::Object toJson(const Answer &answer) {
  json::Object object = answer.json;
  object["verdict"] = jsonString(nameOf(answer.kind));
  object["message"] = printable(answer.message);
  addText(object, "detail", answer.detail);
  json::Array warnings, notes;
  for (const Warning &warning : answer.warnings)
    warnings.push_back(json::Object{{"place", jsonString(warning.place.text())},
                                    {"message", jsonString(warning.message)}});
  for (const std::string &note : answer.notes)
    notes.push_back(jsonString(note));
  object["warnings"] = std::move(warnings);
  object["notes"] = std::move(notes);
  return object;
}

} // namespace tilecheck
