#include "case/Case.h"
#include "case/TensorFile.h"
#include "support/File.h"
#include "support/List.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <cmath>

namespace tilecheck {
namespace {

/// llvm::json hands out a whole double as an integer too, so go by how the value prints.
std::optional<Number> numberOf(const json::Value &value) {
  if (std::optional<llvm::StringRef> text = value.getAsString()) {
    std::optional<Number> number = parseNumber(*text);
    return number && !std::isfinite(toDouble(*number)) ? number : std::nullopt;
  }
  return parseNumber(jsonText(value));
}

/// Reads case.json into a Case, one method to a key.
class CaseReader {
public:
  CaseReader(Case &result, const std::string &path, JsonDocument document)
      : result(result), path(path), document(std::move(document)) {}

  Status read() {
    TILECHECK_TRY(readFormat());
    TILECHECK_TRY(readKernel());
    TILECHECK_TRY(readString(take("entry"), "entry", result.entry));
    TILECHECK_TRY(readString(take("target"), "target", result.target));
    TILECHECK_TRY(readFirstStage());
    TILECHECK_TRY(readGrid());
    TILECHECK_TRY(readOptions());
    TILECHECK_TRY(readRecorded());
    TILECHECK_TRY(readArguments());
    TILECHECK_TRY(readScratch());
    result.otherKeys = std::move(document.members);
    return {};
  }

private:
  /// The value of a key that we know. Null counts as absent.
  const json::Value *take(llvm::StringRef key) {
    llvm::erase_if(document.members, [&](const JsonMember &member) { return member.key == key; });
    const json::Value *value = document.object.get(key);
    return value && !value->getAsNull() ? value : nullptr;
  }

  Failure expected(const std::string &key, std::string_view what, const json::Value *found) const {
    return badInput(concat(path, ": ", key),
                    found ? concat("expected ", what, ", but found ", excerpt(*found))
                          : concat("this key is missing; give ", what));
  }

  Status readString(const json::Value *value, const std::string &key, std::string &text) const {
    if (!value || value->getAsNull())
      return {};
    if (!value->getAsString() || value->getAsString()->contains('\0'))
      return expected(key, "a string", value);
    text = value->getAsString()->str();
    return {};
  }

  Status readFormat() {
    const json::Value *format = take("format");
    if (!format || !format->getAsInteger())
      return expected("format", concat("the number ", caseFormat), format);
    if (format->getAsInteger() != caseFormat)
      return badInput(path + ": format",
                      concat("format ", excerpt(*format),
                             " is unknown: this tilecheck reads format ", caseFormat,
                             "; use the tilecheck that wrote the case, or a newer one"));
    return {};
  }

  Status readKernel() {
    const json::Value *kernel = take("kernel");
    std::string name;
    if (!readString(kernel, "kernel", name) || name.empty())
      return expected("kernel", "the name of the IR file, such as \"kernel.ttir\"", kernel);
    result.kernelPath = joinPath(result.folder, name);
    return {};
  }

  Status readFirstStage() {
    const json::Value *stage = take("first_stage");
    if (stage && !llvm::is_contained(firstStages, stage->getAsString().value_or("")))
      return expected("first_stage", R"("ttir", "ttgir", "glir" or "llir")", stage);
    return readString(stage, "first_stage", result.firstStage);
  }

  Status readScratch() {
    const json::Value *given = take("scratch_buffers");
    if (!given)
      return {};
    if (!given->getAsArray())
      return expected("scratch_buffers", R"(a list of names such as ["workspace"])", given);
    for (const json::Value &name : *given->getAsArray()) {
      if (llvm::none_of(result.arguments, [&](const CaseArgument &argument) {
            const auto *address = std::get_if<CaseArgument::Address>(&argument.value);
            return address && name.getAsString() == address->buffer;
          }))
        return expected("scratch_buffers", "the name of a buffer that `args` has", &name);
      result.scratch.insert(name.getAsString()->str());
    }
    return {};
  }

  Status readGrid() {
    const json::Value *grid = take("grid");
    const json::Array *sizes = grid ? grid->getAsArray() : nullptr;
    if (!sizes || sizes->empty() || sizes->size() > result.grid.size())
      return expected("grid", "a list of one to three sizes, such as [4, 1, 1]", grid);
    for (auto [axis, value] : llvm::enumerate(*sizes)) {
      std::optional<int64_t> size = value.getAsInteger();
      if (!size || *size < 0 || *size > maxGrid[axis])
        return expected(concat("grid[", axis, "]"),
                        concat("a whole number from 0 to ", maxGrid[axis]), &value);
      result.grid[axis] = *size;
    }
    return {};
  }

  Status readOptions() {
    const json::Value *options = take("options");
    if (!options)
      return {};
    if (!options->getAsObject())
      return expected("options", "an object such as {\"num_warps\": 4}", options);
    for (const auto &[name, value] : *options->getAsObject())
      result.options.emplace(name.str(), value);
    return {};
  }

  Status readRecorded() {
    const json::Value *recorded = take("recorded");
    if (!recorded)
      return {};
    const json::Object *fields = recorded->getAsObject();
    if (!fields)
      return expected("recorded", "an object with \"target\", \"triton\" and \"device\"", recorded);
    Recording &recording = result.recorded.emplace();
    TILECHECK_TRY(readString(fields->get("target"), "recorded.target", recording.target));
    TILECHECK_TRY(readString(fields->get("triton"), "recorded.triton", recording.triton));
    return readString(fields->get("device"), "recorded.device", recording.device);
  }

  Status readArguments() {
    const json::Value *arguments = take("args");
    if (!arguments || !arguments->getAsArray())
      return expected("args", "a list with one entry for each parameter of the kernel", arguments);
    for (auto [index, value] : llvm::enumerate(*arguments->getAsArray())) {
      std::string key = concat("args[", index, "]");
      CaseArgument &argument = result.arguments.emplace_back();
      argument.place = concat(path, ": ", key);
      TILECHECK_TRY(readArgument(value, key, argument));
    }
    return {};
  }

  Status readArgument(const json::Value &entry, const std::string &key, CaseArgument &argument) {
    const json::Object *fields = entry.getAsObject();
    const json::Value *value = fields ? fields->get("value") : nullptr;
    if (entry.getAsNull() || (value && value->getAsNull() && !fields->get("buffer"))) {
      argument.value = CaseArgument::Null{};
      return {};
    }
    if (!fields || !value == !fields->get("buffer"))
      return expected(key, R"(either {"buffer": NAME, "offset": BYTES} or {"value": NUMBER})",
                      &entry);
    // A misspelt "offset" would launch something else than was recorded.
    for (const auto &[name, unused] : *fields)
      if (!llvm::is_contained<llvm::StringRef>(
              {"buffer", "offset", "sizes", "strides", "cut", "padding", "im2col", "value", "name"},
              llvm::StringRef(name)))
        return badInput(concat(path, ": ", key),
                        concat("the key \"", printable(name.str()),
                               R"(" is unknown; use "buffer", "offset", "sizes", "strides", )",
                               R"("cut", "padding", "im2col" or "value")"));
    if (!value)
      return readAddress(*fields, key, argument.value.emplace<CaseArgument::Address>());
    std::optional<Number> number = numberOf(*value);
    if (!number)
      return expected(key + ".value", R"(a number, true, false, "inf", "-inf" or "nan")", value);
    argument.value = *number;
    return {};
  }

  Status readAddress(const json::Object &fields, const std::string &key,
                     CaseArgument::Address &address) {
    if (!fields.getString("buffer"))
      return expected(key + ".buffer", "the name of a buffer", fields.get("buffer"));
    address.buffer = fields.getString("buffer")->str();
    if (const json::Value *offset = fields.get("offset")) {
      if (offset->getAsInteger().value_or(-1) < 0)
        return expected(key + ".offset", "a count of bytes, 0 or more", offset);
      address.offset = *offset->getAsInteger();
    }
    if (const json::Value *padding = fields.get("padding")) {
      if (*padding != "nan" && *padding != "zero")
        return expected(key + ".padding", R"("zero" or "nan")", padding);
      address.padsWithNaN = *padding == "nan";
    }
    if (const json::Value *im2col = fields.get("im2col"))
      TILECHECK_TRY(readIm2col(*im2col, key + ".im2col", address.im2col.emplace()));
    if (fields.get("sizes") || fields.get("strides") || fields.get("cut"))
      return readView(fields, key, address.view.emplace());
    return {};
  }

  Status readIm2col(const json::Value &value, const std::string &key, Im2col &im2col) {
    json::Path::Root root;
    json::ObjectMapper fields(value, root);
    if (!fields || !fields.map("lower_corner", im2col.lowerCorner) ||
        !fields.map("upper_corner", im2col.upperCorner) ||
        !fields.map("element_strides", im2col.elementStrides))
      return expected(key, R"(the lists "lower_corner", "upper_corner" and "element_strides")",
                      &value);
    return {};
  }

  Status readView(const json::Object &fields, const std::string &key, TensorView &view) {
    auto read = [&](llvm::StringRef name, std::vector<int64_t> &numbers) {
      json::Path::Root root;
      return fields.get(name) && json::fromJSON(*fields.get(name), numbers, root);
    };
    if (!read("sizes", view.sizes) || llvm::any_of(view.sizes, [](int64_t n) { return n < 0; }))
      return expected(key + ".sizes", "a list of counts, 0 or more", fields.get("sizes"));
    if (!read("strides", view.strides) || view.strides.size() != view.sizes.size())
      return expected(key + ".strides", "a whole number for each size", fields.get("strides"));
    const json::Value *cut = fields.get("cut");
    auto name =
        cut ? llvm::find(TensorView::cutNames, std::string_view(cut->getAsString().value_or("")))
            : TensorView::cutNames.begin();
    if (name == TensorView::cutNames.end())
      return expected(key + ".cut", R"("part", "first_slice" or "unpadded")", cut);
    view.cut = static_cast<TensorView::Cut>(name - TensorView::cutNames.begin());
    return {};
  }

  Case &result;
  const std::string &path;
  JsonDocument document;
};

Status readFolder(Case &result) {
  std::string path = joinPath(result.folder, caseFileName);
  if (!exists(path))
    return badInput(result.folder, concat("this folder is not a case: it has no ", caseFileName,
                                          "; name a case folder or an IR file"));
  JsonDocument document = TILECHECK_GET(readJson(path));
  TILECHECK_TRY(CaseReader(result, path, std::move(document)).read());

  std::string inputs = joinPath(result.folder, inputsFileName);
  bool needsInputs = llvm::any_of(result.arguments, [](const CaseArgument &argument) {
    return std::holds_alternative<CaseArgument::Address>(argument.value);
  });
  if (!needsInputs && !exists(inputs))
    return {};
  result.buffers = TILECHECK_GET(readSafetensors(inputs));
  for (const CaseArgument &argument : result.arguments)
    if (const auto *address = std::get_if<CaseArgument::Address>(&argument.value))
      TILECHECK_TRY(result.locate(*address, argument.place));
  return {};
}

} // namespace

Case Case::withoutBuffers() const {
  return {.folder = folder,
          .kernelPath = kernelPath,
          .kernelText = kernelText,
          .entry = entry,
          .grid = grid,
          .arguments = arguments,
          .target = target,
          .options = options,
          .firstStage = firstStage,
          .recorded = recorded,
          .scratch = scratch,
          .sourceFiles = sourceFiles};
}

Case Case::share() const {
  Case copy = withoutBuffers();
  copy.buffers = tilecheck::share(buffers);
  copy.otherKeys = otherKeys;
  copy.launchIsChanged = launchIsChanged;
  copy.kernelIsChanged = kernelIsChanged;
  return copy;
}

std::optional<size_t> Case::findBuffer(std::string_view name) const {
  for (auto [index, buffer] : llvm::enumerate(buffers))
    if (buffer.name == name)
      return index;
  return std::nullopt;
}

Result<size_t> Case::locate(const CaseArgument::Address &address, const std::string &place) const {
  std::optional<size_t> index = findBuffer(address.buffer);
  if (!index)
    return badInput(place, concat(inputsFileName, " has no buffer \"", printable(address.buffer),
                                  "\"; add it, or name one of: ", listOf(buffers, &Buffer::name)));
  size_t size = buffers[*index].bytes.size();
  if (address.offset < 0 || static_cast<size_t>(address.offset) > size)
    return badInput(place, concat("the offset ", address.offset, " is outside \"",
                                  printable(address.buffer), "\"; give a count of bytes from 0 to ",
                                  size));
  return *index;
}

Result<Case> loadCase(const std::string &input, const std::string &kernel) {
  Case result;
  if (input != "-" && isFolder(input))
    result.folder = input;
  else if (llvm::sys::path::filename(input) == caseFileName && exists(input))
    result.folder = input == caseFileName ? "." : llvm::sys::path::parent_path(input).str();
  else if (input != "-" && !exists(input))
    return badInput(input, "there is no such file or folder; name a case folder or an IR file");
  if (result.folder.empty())
    result.kernelPath = input;
  else
    TILECHECK_TRY(readFolder(result));

  std::string path = kernel.empty() ? result.kernelPath : kernel;
  result.kernelText = TILECHECK_GET(readFile(path, maxKernelBytes));
  if (!result.folder.empty())
    result.kernelIsChanged = !llvm::sys::fs::equivalent(path, result.kernelPath);
  result.sourceFiles = {path, result.kernelPath};
  for (const char *name : {caseFileName, inputsFileName, outputsFileName})
    if (!result.folder.empty())
      result.sourceFiles.push_back(joinPath(result.folder, name));
  result.kernelPath = displayName(path);
  return result;
}

bool hasOutputs(const Case &source) {
  return !source.folder.empty() && exists(joinPath(source.folder, outputsFileName));
}

Result<std::vector<Buffer>> readOutputs(const Case &source) {
  if (source.folder.empty())
    return badInput(source.kernelPath, "a bare kernel has no recording; name a case folder");
  std::string path = joinPath(source.folder, outputsFileName);
  if (!hasOutputs(source))
    return badInput(path, "the case has no recording; make one with `diff --against gpu --record`");
  if (source.launchIsChanged)
    return badInput(path, "the recording is of the case's own grid and arguments; leave out --arg "
                          "and --grid, or compare against something else");
  std::vector<Buffer> changed = TILECHECK_GET(readSafetensors(path));

  std::vector<Buffer> after = share(source.buffers);
  for (Buffer &buffer : changed) {
    std::string place = concat(path, ": ", printable(buffer.name));
    std::optional<size_t> index = source.findBuffer(buffer.name);
    if (!index)
      return badInput(place,
                      concat(inputsFileName, " has no such buffer (it has ",
                             listOf(source.buffers, &Buffer::name), "); record the case again"));
    const Buffer &before = source.buffers[*index];
    if (dtypeOf(before) != dtypeOf(buffer) || before.bytes.size() != buffer.bytes.size())
      return badInput(place, concat("this is ", buffer.elementCount(), " x ", dtypeOf(buffer),
                                    ", but in ", inputsFileName, " it is ", before.elementCount(),
                                    " x ", dtypeOf(before), "; record the case again"));
    after[*index] = std::move(buffer);
  }
  return after;
}

} // namespace tilecheck
