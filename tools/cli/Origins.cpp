#include "tools/cli/Origins.h"

#include "support/Text.h"

namespace tilecheck {

Result<Origins> Origins::find(const RunOptions &options, const Subject &subject,
                              const RunSettings &settings) {
  Origins origins;
  if (options.origins.empty())
    return origins;
  std::vector<provenance::Element> elements;
  for (const std::string &text : options.origins) {
    auto element = provenance::readElement(text, subject.plan.signature, subject.launch);
    if (!element)
      return badInput("--origin", element.failure().message);
    elements.push_back(*element);
  }
  debug::Sources sources;
  debug::Listing listing = TILECHECK_GET(listingOf(options, subject, sources));
  provenance::Runner run = [&](Launch &launch, const RunSettings &own) {
    return interpret(subject.plan, launch, own);
  };
  for (const provenance::Element &element : elements)
    origins.found.push_back(findProvenance(listing, run, subject.launch, settings, element));
  return origins;
}

void Origins::addTo(Answer &answer, const Launch &finished) const {
  json::Array list;
  for (const Result<provenance::Provenance> &each : found) {
    auto isAsStored = [&] {
      auto [buffer, offset] = each->element.place;
      return finished.buffers[buffer].bitsAt(offset, byteWidth(each->element.type)) ==
             each->value.bits;
    };
    if (each && isAsStored()) {
      answer.detail += textOf(*each);
      list.push_back(toJson(*each));
      continue;
    }
    answer.kind = Verdict::Kind::Inconclusive;
    answer.message += concat("; --origin cannot tell where an element came from: ",
                             each ? "the replay gives another value" : each.failure().summary());
    list.push_back(nullptr);
  }
  if (!found.empty())
    answer.json["origins"] = std::move(list);
}

} // namespace tilecheck
