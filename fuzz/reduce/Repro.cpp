// A Python script that shows the failure with Triton alone.
#include "fuzz/reduce/Output.h"
#include "fuzz/reduce/ReproParts.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"

namespace tilecheck::reduce {
namespace {

using llvm::StringRef;

/// A Python literal. It is raw and in triple quotes, so that it can be read, unless that would end
/// early.
std::string literal(StringRef text) {
  if (text.contains(R"(""")") || text.contains('\r'))
    return jsonText(jsonString(text));
  return concat("r\"\"\"\n", text.trim().str(), "\n\"\"\"");
}

std::string torchType(StringRef type, bool isUnsigned) {
  if (type.consume_front("i"))
    return concat(isUnsigned ? "uint" : "int", type == "1" ? "8" : type.str());
  if (type.consume_front("f8"))
    return "float8_" + type.lower();
  return type == "bf16" ? "bfloat16" : concat("float", type.drop_front().str());
}

/// The first and the worst wrong element of each buffer.
json::Array elementsOf(const Case &source, const Verdict &verdict) {
  json::Array elements;
  const json::Array *mismatches = verdict.fields.getArray("mismatches");
  for (const json::Value &value : mismatches ? *mismatches : json::Array()) {
    const json::Object &mismatch = *value.getAsObject();
    const Buffer &buffer =
        source.buffers[source.findBuffer(mismatch.getString("buffer").value_or("")).value()];
    for (const char *which : {"first", "worst"}) {
      json::Object element = *mismatch.getObject(which);
      element["buffer"] = jsonString(buffer.name);
      element["byte"] = element.getInteger("index").value_or(0) * byteWidth(buffer.type);
      element["dtype"] = torchType(element.getString("type").value_or(""), buffer.isUnsigned);
      if (!llvm::is_contained(elements, json::Value(json::Object(element))))
        elements.push_back(std::move(element));
    }
  }
  return elements;
}

/// Python's JSON has the numbers that are not finite.
std::string argumentsOf(const Case &source) {
  std::vector<std::string> parts;
  for (const CaseArgument &argument : source.arguments) {
    const auto *number = std::get_if<Number>(&argument.value);
    double real = number ? toDouble(*number) : 0;
    if (const auto *address = std::get_if<CaseArgument::Address>(&argument.value))
      parts.push_back(jsonText(json::Array{jsonString(address->buffer), address->offset}));
    else if (!std::isfinite(real))
      parts.emplace_back(std::isnan(real) ? "NaN" : real > 0 ? "Infinity" : "-Infinity");
    else
      parts.push_back(number ? spell(*number) : "0");
  }
  return concat("[", llvm::join(parts, ", "), "]");
}

std::vector<JsonMember> caseOf(const Finding &finding, const Summary &summary) {
  const Case &source = summary.source;
  const Verdict &verdict = summary.showing.verdict;
  std::vector<JsonMember> members;
  auto add = [&](const char *key, const json::Value &value) {
    members.push_back({key, jsonText(value)});
  };
  bool hasLayouts = StringRef(source.kernelText).contains("ttg.num-warps");
  add("target", jsonString(source.target));
  add("options", toJson(source.options));
  add("first_stage", source.firstStage == "ttgir" ? "ttgir" : hasLayouts ? "llir" : "ttir");
  if (finding.kind == Finding::Kind::Crash) {
    add("signature", jsonString(verdict.field("signature")));
    add("last_stage", summary.passes.empty() ? json::Value(nullptr) : "llir");
    add("hang_seconds", finding.isHang() ? summary.hangSeconds : 0);
    return members;
  }

  json::Array elements = elementsOf(source, verdict);
  bool isFault = verdict.kind == Verdict::Kind::Crash;
  bool takesDescriptors =
      StringRef(source.kernelText).split("tt.func").second.split('\n').first.contains("tensordesc");
  add("can_launch", (!elements.empty() || isFault) && !takesDescriptors);
  add("message", jsonString(verdict.message));
  add("grid", json::Array(source.grid));
  members.push_back({"arguments", argumentsOf(source)});
  add("elements", std::move(elements));
  json::Object buffers;
  for (const Buffer &buffer : source.buffers)
    buffers[buffer.name] = llvm::toHex(
        StringRef(reinterpret_cast<const char *>(buffer.bytes.data()), buffer.bytes.size()), true);
  add("buffers", std::move(buffers));
  add("ir_before", jsonString(verdict.field("ir_before")));
  add("ir_after", jsonString(verdict.field("ir_after")));
  add("ptx", jsonString(verdict.emulated ? verdict.emulated->ptx : ""));
  return members;
}

} // namespace

std::string reproText(const Finding &finding, const Summary &summary) {
  std::string text;
  for (StringRef line : llvm::split(commonPart, '\n')) {
    if (line.starts_with("KERNEL = "))
      text += concat("KERNEL = ", literal(summary.source.kernelText), "\n");
    else if (line.starts_with("CASE: "))
      text += concat("CASE = json.loads(", literal(jsonText(caseOf(finding, summary))), ")\n");
    else
      text += concat(line.str(), "\n");
  }
  text += '\n';
  for (StringRef line : llvm::split(
           StringRef(finding.kind == Finding::Kind::Crash ? crashPart : wrongPart).rtrim(), '\n'))
    if (!line.starts_with("from .common") &&
        !(line.contains("import ") &&
          StringRef(commonPart).contains(concat("\n", line.str(), "\n"))))
      text += concat(line.str(), "\n");
  return text;
}

} // namespace tilecheck::reduce
