#include "case/Case.h"
#include "case/TensorFile.h"
#include "support/File.h"
#include "support/List.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"

#include <cerrno>
#include <cmath>
#include <unistd.h>

namespace tilecheck {
namespace {

std::string jsonLiteral(std::string_view text) { return jsonText(jsonString(text)); }

std::string viewText(const TensorView &view) {
  return concat(", \"sizes\": ", indexText(view.sizes), ", \"strides\": ", indexText(view.strides),
                view.cut == TensorView::Cut::Part
                    ? ""
                    : concat(", \"cut\": ",
                             jsonLiteral(TensorView::cutNames[static_cast<size_t>(view.cut)])));
}

std::string im2colText(const Im2col &im2col) {
  return concat(R"(, "im2col": {"lower_corner": )", indexText(im2col.lowerCorner),
                ", \"upper_corner\": ", indexText(im2col.upperCorner),
                ", \"element_strides\": ", indexText(im2col.elementStrides), "}");
}

std::string argumentText(const CaseArgument &argument) {
  if (const auto *address = std::get_if<CaseArgument::Address>(&argument.value))
    return concat("{\"buffer\": ", jsonLiteral(address->buffer), ", \"offset\": ", address->offset,
                  address->padsWithNaN ? R"(, "padding": "nan")" : "",
                  address->im2col ? im2colText(*address->im2col) : "",
                  address->view ? viewText(*address->view) : "", "}");
  if (const auto *number = std::get_if<Number>(&argument.value))
    return concat("{\"value\": ",
                  std::isfinite(toDouble(*number)) ? spell(*number) : jsonLiteral(spell(*number)),
                  "}");
  return "null";
}

std::string recordingText(const Recording &recording) {
  return concat("{\"target\": ", jsonLiteral(recording.target),
                ", \"triton\": ", jsonLiteral(recording.triton),
                ", \"device\": ", jsonLiteral(recording.device), "}");
}

void setMember(std::vector<JsonMember> &members, const std::string &key, std::string text) {
  auto found = std::ranges::find(members, key, &JsonMember::key);
  if (found == members.end())
    members.push_back({key, std::move(text)});
  else
    found->text = std::move(text);
}

/// Adds those of `buffers` that are not the same in `before`.
Status addTensors(OutputFolder &folder, const std::string &name, std::span<const Buffer> buffers,
                  std::span<const Buffer> before = {}) {
  std::vector<const Buffer *> chosen;
  for (auto [index, buffer] : llvm::enumerate(buffers))
    if (index >= before.size() || buffer.bytes != before[index].bytes)
      chosen.push_back(&buffer);
  OutputFile *file = TILECHECK_GET(folder.add(name));
  return writeSafetensors(*file, chosen);
}

bool isSameCase(const Case &a, const Case &b) {
  auto identity = [](const Case &one) {
    return std::tie(one.kernelText, one.entry, one.grid, one.target, one.options, one.firstStage,
                    one.scratch);
  };
  auto isInOther = [&](const Buffer &buffer) {
    std::optional<size_t> index = b.findBuffer(buffer.name);
    return index && b.buffers[*index].bytes == buffer.bytes;
  };
  return identity(a) == identity(b) && llvm::all_of(a.buffers, isInOther) &&
         std::ranges::equal(a.arguments, b.arguments, {}, argumentText, argumentText);
}

} // namespace

std::string kernelFileName(const Case &source) {
  llvm::StringRef text = source.kernelText;
  bool hasLayouts = text.contains("#ttg.") || text.contains("#triton_gpu.");
  return hasLayouts || text.contains("#gluon.") || source.kernelPath.ends_with(".ttgir")
             ? "kernel.ttgir"
             : "kernel.ttir";
}

json::Object toJson(const CompileOptions &options) {
  json::Object object;
  for (const auto &[name, value] : options)
    object[name] = value;
  return object;
}

Status checkRecordable(const Case &source) {
  if (source.folder.empty())
    return badInput(source.kernelPath, "a recording is stored in a case; name a case folder");
  if (source.launchIsChanged)
    return badInput(source.folder, "a recording must be of the case's own grid and arguments; "
                                   "leave out --arg and --grid, or change the case itself");
  if (source.kernelIsChanged)
    return badInput(source.folder, "a recording must be of the case's own kernel; leave out "
                                   "--kernel and --entry, or change the case itself");
  return {};
}

Status storeRecording(const Case &source, const Recording &recording,
                      std::span<const Buffer> after) {
  TILECHECK_TRY(checkRecordable(source));
  JsonDocument document = TILECHECK_GET(readJson(joinPath(source.folder, caseFileName)));
  const json::Object *written = document.object.getObject("options");
  if (json::Object options = toJson(source.options);
      written ? *written != options : !options.empty())
    setMember(document.members, "options", jsonText(std::move(options)));
  setMember(document.members, "recorded", recordingText(recording));

  OutputFolder folder(source.folder);
  TILECHECK_TRY(addTensors(folder, outputsFileName, after, source.buffers));
  TILECHECK_TRY(folder.add(caseFileName, jsonText(document.members)));
  return folder.commit();
}

Status saveCase(const Case &source, const std::string &path, const std::vector<Buffer> *after) {
  std::string arguments;
  std::set<std::string> scratch;
  for (auto [index, argument] : llvm::enumerate(source.arguments)) {
    if (std::holds_alternative<CaseArgument::Missing>(argument.value))
      return badInput(path, concat("cannot save a case whose argument ", index, " has no value"));
    arguments += concat(index ? "," : "", "\n  ", argumentText(argument));
    if (const auto *address = std::get_if<CaseArgument::Address>(&argument.value);
        address && source.scratch.contains(address->buffer))
      scratch.insert(address->buffer);
  }
  std::string kernel = kernelFileName(source);
  std::vector<JsonMember> members{{"format", concat(caseFormat)}, {"kernel", jsonLiteral(kernel)}};
  if (!source.entry.empty())
    members.push_back({"entry", jsonLiteral(source.entry)});
  members.push_back(
      {"grid", concat("[", source.grid[0], ", ", source.grid[1], ", ", source.grid[2], "]")});
  members.push_back({"args", concat("[", arguments, "\n ]")});
  if (!scratch.empty())
    members.push_back({"scratch_buffers", jsonText(json::Array(scratch))});
  if (!source.target.empty())
    members.push_back({"target", jsonLiteral(source.target)});
  if (!source.options.empty())
    members.push_back({"options", jsonText(toJson(source.options))});
  if (!source.firstStage.empty())
    members.push_back({"first_stage", jsonLiteral(source.firstStage)});
  if (after && source.recorded)
    members.push_back({"recorded", recordingText(*source.recorded)});
  llvm::append_range(members, source.otherKeys);

  OutputFolder folder(path);
  TILECHECK_TRY(folder.add(kernel, source.kernelText));
  TILECHECK_TRY(addTensors(folder, inputsFileName, source.buffers));
  if (after)
    TILECHECK_TRY(addTensors(folder, outputsFileName, *after, source.buffers));
  TILECHECK_TRY(folder.add(caseFileName, jsonText(members)));
  TILECHECK_TRY(folder.commit());
  std::string stale = joinPath(path, outputsFileName);
  if (!after && ::unlink(stale.c_str()) != 0 && errno != ENOENT)
    return badInput(stale, concat("cannot remove this earlier recording: ", systemError(errno)));
  return {};
}

Status saveNewCase(const Case &source, const std::string &folder) {
  if (exists(joinPath(folder, caseFileName))) {
    if (Result<Case> old = loadCase(folder); old && isSameCase(source, *old))
      return {};
    return badInput(folder, "this folder holds another case; remove it, or name a new folder");
  }
  for (const std::string &name :
       std::array<std::string, 3>{kernelFileName(source), inputsFileName, outputsFileName})
    if (std::string path = joinPath(folder, name); exists(path))
      return badInput(path, "saving the case would replace this file; name a new folder");
  return saveCase(source, folder);
}

} // namespace tilecheck
