// A Python script that shows the failure with Triton alone.
#include "fuzz/reduce/Output.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"

#include <Embedded.h>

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
  if (!verdict.wrongElements())
    return elements;
  for (const BufferMismatch &mismatch : verdict.wrongElements()->mismatches) {
    const Buffer &buffer = source.buffers[source.findBuffer(mismatch.buffer).value()];
    for (const IllegalElement &wrong : {mismatch.first, mismatch.worst}) {
      json::Object element = toJson(wrong);
      element["buffer"] = jsonString(buffer.name);
      element["byte"] = wrong.index * byteWidth(buffer.type);
      element["dtype"] = torchType(nameOf(wrong.type), buffer.isUnsigned);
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
  const Verdict &verdict = summary.reproduction.verdict;
  std::vector<JsonMember> members;
  auto add = [&](const char *key, const json::Value &value) {
    members.push_back({key, jsonText(value)});
  };
  bool hasLayouts = StringRef(source.kernelText).contains("ttg.num-warps");
  add("target", jsonString(source.target));
  add("warp_size", targetNamed(source.target).value_or(Target()).info().warpSize);
  add("options", toJson(source.options));
  add("first_stage", source.firstStage == "ttgir" || source.isGluon() ? "ttgir"
                     : hasLayouts                                     ? "llir"
                                                                      : "ttir");
  add("language", source.isGluon() ? "GLUON" : "TRITON");
  if (finding.isCrash()) {
    add("signature", jsonString(verdict.signature.text()));
    add("last_stage", summary.passes.empty() ? json::Value(nullptr) : "llir");
    add("hang_seconds", finding.isHang() ? summary.hangSeconds : 0);
    return members;
  }

  json::Array elements = elementsOf(source, verdict);
  bool isFault = verdict.kind == Verdict::Kind::Crash;
  bool takesDescriptors =
      StringRef(source.kernelText).split("tt.func").second.split('\n').first.contains("tensordesc");
  add("can_launch", (!elements.empty() || isFault) && !takesDescriptors);
  add("message", jsonString(messageOf(verdict)));
  add("grid", json::Array(source.grid));
  members.push_back({"arguments", argumentsOf(source)});
  add("elements", std::move(elements));
  json::Object buffers;
  for (const Buffer &buffer : source.buffers)
    buffers[buffer.name] = llvm::toHex(
        StringRef(reinterpret_cast<const char *>(buffer.bytes.data()), buffer.bytes.size()), true);
  add("buffers", std::move(buffers));
  add("ir_before", jsonString(verdict.blame.irBefore));
  add("ir_after", jsonString(verdict.blame.irAfter));
  const Emulated *emulated = verdict.emulated.get();
  bool isPtx = emulated && emulated->backend == Target::Backend::Cuda;
  add("ptx", jsonString(isPtx ? emulated->listing : ""));
  add("hsaco", llvm::toHex(emulated ? emulated->codeObject : "", /*LowerCase=*/true));
  return members;
}

} // namespace

std::string reproText(const Finding &finding, const Summary &summary) {
  std::string text;
  for (StringRef line : llvm::split(embedded::common_py, '\n')) {
    if (line.starts_with("KERNEL = "))
      text += concat("KERNEL = ", literal(summary.source.kernelText), "\n");
    else if (line.starts_with("CASE: "))
      text += concat("CASE = json.loads(", literal(jsonText(caseOf(finding, summary))), ")\n");
    else
      text += concat(line.str(), "\n");
  }
  text += '\n';
  for (StringRef line : llvm::split(
           StringRef(finding.isCrash() ? embedded::crash_py : embedded::wrong_py).rtrim(), '\n'))
    if (!line.starts_with("from .common") &&
        !(line.contains("import ") &&
          StringRef(embedded::common_py).contains(concat("\n", line.str(), "\n"))))
      text += concat(line.str(), "\n");
  return text;
}

} // namespace tilecheck::reduce
