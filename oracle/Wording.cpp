#include "oracle/Wording.h"

#include "support/List.h"

#include "llvm/ADT/StringExtras.h"

namespace tilecheck {
namespace {

std::string numberText(double value, Scalar type) {
  return type == Scalar::F64 ? toText(value) : toText(static_cast<float>(value));
}

/// The ends of a legal range as text: none, or the lowest and the highest.
std::vector<std::string> endsOf(const StoredValue &value, bool isUnsigned) {
  if (const auto *range = std::get_if<IntRange>(&value.legal))
    return {valueText(range->lo, value.type, isUnsigned),
            valueText(range->hi, value.type, isUnsigned)};
  const auto &interval = std::get<Interval>(value.legal);
  if (!interval.hasNumbers())
    return {};
  return {numberText(interval.lo, value.type), numberText(interval.hi, value.type)};
}

bool mayBeNaN(const StoredValue &value) {
  const auto *interval = std::get_if<Interval>(&value.legal);
  return interval && interval->mayBeNaN;
}

class ElementReport {
public:
  ElementReport(const WrongElement &element, const Buffer &buffer, const Subject &subject)
      : element(element), value(element.expected), buffer(buffer), subject(subject),
        ends(endsOf(value, buffer.isUnsigned)),
        actual(valueText(element.actualBits, value.type, buffer.isUnsigned)) {}

  /// "out[3] is 5, but must be 4".
  std::string statement() const {
    std::string text = concat(printable(buffer.name), "[", index(), "]");
    if (value.type != std::max(buffer.type, Scalar::I8))
      text += concat(" (the ", nameOf(value.type), " at byte ", value.offset, ")");
    text += concat(" is ", actual, ", but must ", element.isStored ? "be " : "stay ");
    if (ends.empty())
      return text + "nan";
    text += ends[0] == ends[1] ? ends[0] : concat("in [", ends[0], ", ", ends[1], "]");
    if (mayBeNaN(value))
      return text + " or nan";
    const auto *range = std::get_if<IntRange>(&value.legal);
    bool isWithinEnds = range && !range->isPoint() && element.distance == 0;
    return isWithinEnds ? text + " with other bits" : text;
  }

  std::string origin() const {
    if (!element.isStored)
      return "the kernel does not store there";
    const Site &site = subject.plan.sites[value.site];
    return concat("stored by ", site.op, " at ", site.place(), ", in program ",
                  programName(value.program, subject.launch.grid));
  }

  /// Numbers are strings, since JSON has no infinity and loses large integers.
  json::Object toJson() const {
    json::Object object{
        {"index", index()},           {"type", jsonString(nameOf(value.type))}, {"actual", actual},
        {"legal", json::Array(ends)}, {"nan_is_legal", mayBeNaN(value)},        {"store", nullptr}};
    if (element.isStored)
      object["store"] = jsonString(subject.plan.sites[value.site].place());
    return object;
  }

private:
  uint64_t index() const { return value.offset / byteWidth(buffer.type); }

  const WrongElement &element;
  const StoredValue &value;
  const Buffer &buffer;
  const Subject &subject;
  std::vector<std::string> ends;
  std::string actual;
};

void describeMismatch(const Comparison &comparison, const Subject &subject, Verdict &verdict) {
  uint64_t total = 0;
  std::string example;
  json::Array list;
  for (const WrongBuffer &wrong : comparison.wrong) {
    const Buffer &buffer = subject.launch.buffers[wrong.buffer];
    ElementReport first(wrong.first, buffer, subject);
    ElementReport worst(wrong.worst, buffer, subject);
    if (total == 0)
      example = first.statement();
    total += wrong.count;
    verdict.detail += concat(printable(buffer.name), ": ", wrong.count, " wrong of ",
                             plural(buffer.elementCount(), "element"), "\n");
    for (auto [title, report] : {std::pair("first", &first), std::pair("worst", &worst)})
      verdict.detail +=
          concat("  ", title, ": ", report->statement(), "\n         ", report->origin(), "\n");
    list.push_back(json::Object{{"buffer", jsonString(buffer.name)},
                                {"count", wrong.count},
                                {"first", first.toJson()},
                                {"worst", worst.toJson()}});
  }
  verdict.kind = Verdict::Kind::Mismatch;
  verdict.message = concat(plural(total, "wrong element"), "; ", example);
  verdict.fields["signature"] = "wrong result";
  verdict.fields["mismatches"] = std::move(list);
}

} // namespace

std::string valueText(uint64_t bits, Scalar type, bool isUnsigned) {
  if (isFloat(type))
    return numberText(decodeFloat(bits, type), type);
  unsigned width = byteWidth(type) * 8;
  return isUnsigned ? concat(zeroExtend(bits, width)) : concat(signExtend(bits, width));
}

void addOnce(Notes &notes, const std::string &note) {
  if (!llvm::is_contained(notes, note))
    notes.push_back(note);
}

std::string replaced(std::string_view text, std::string_view old, std::string_view now) {
  llvm::SmallVector<llvm::StringRef> parts;
  llvm::StringRef(text).split(parts, old);
  return llvm::join(parts, now);
}

void noteOrigin(Verdict &verdict, const Recording &origin) {
  std::string text;
  json::Object fields;
  for (const auto &[key, value] :
       {std::pair("device", origin.device), std::pair("target", origin.target),
        std::pair("triton", origin.triton)}) {
    if (value.empty())
      continue;
    fields[key] = jsonString(value);
    text += concat(text.empty() ? "" : ", ", key, " ", value);
  }
  verdict.fields["origin"] = std::move(fields);
  if (!text.empty())
    verdict.detail += concat("results from ", text, "\n");
}

Verdict describe(const Comparison &comparison, const Subject &subject) {
  auto [exact, bounded, undetermined] = comparison.counts;
  Verdict verdict;
  verdict.fields["elements"] =
      json::Object{{"exact", exact}, {"bounded", bounded}, {"undetermined", undetermined}};
  std::string counts =
      concat(exact, " exact, ", bounded, " bounded, ", undetermined, " undetermined");
  std::vector<std::string> unchecked;
  std::string causes;
  for (const UndeterminedBuffer &each : comparison.undetermined) {
    const std::string &name = subject.launch.buffers[each.buffer].name;
    if (each.isWhole)
      unchecked.push_back(name);
    causes += concat(printable(name), ": ", each.count, " undetermined, depending on ",
                     doubt::describe(each.doubts), "\n");
  }

  if (!comparison.wrong.empty()) {
    describeMismatch(comparison, subject, verdict);
    verdict.detail += concat("elements: ", counts, "\n");
  } else if (undetermined ? !comparison.showsWork : exact + bounded == 0) {
    verdict.kind = Verdict::Kind::Inconclusive;
    verdict.message =
        concat("nothing to compare: ", undetermined ? "all that the kernel changes is undetermined"
                                                    : "the kernel stores nothing");
  } else {
    verdict.message = concat("every comparable element is legal: ", counts);
    if (!unchecked.empty())
      verdict.message += concat("; nothing was checked in ", listOf(unchecked));
  }

  if (bounded) {
    auto median = static_cast<uint64_t>(comparison.medianWidth);
    auto largest = static_cast<uint64_t>(comparison.largestWidth);
    verdict.fields["width_ulps"] = json::Object{{"median", median}, {"max", largest}};
    verdict.detail += concat("bounded ranges are ", plural(median, "ulp"),
                             " wide at the median, and ", largest, " at most\n");
  }
  verdict.detail += causes;
  return verdict;
}

} // namespace tilecheck
