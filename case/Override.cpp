#include "case/Override.h"

#include "case/InlineBuffer.h"
#include "case/TensorFile.h"
#include "support/List.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"

namespace tilecheck {
namespace {

using llvm::StringRef;
using Address = CaseArgument::Address;

std::string flagPlace(std::string_view flag, StringRef text) {
  constexpr size_t longest = 80;
  return concat(flag, " ", printable(text.take_front(longest)), text.size() > longest ? "..." : "");
}

Result<size_t> findParameter(const Signature &signature, StringRef name, const std::string &place) {
  name.consume_front("%");
  for (auto [index, parameter] : llvm::enumerate(signature.parameters))
    if (parameter.name == name)
      return index;
  name.consume_front("arg");
  if (size_t index = 0; !name.getAsInteger(10, index) && index < signature.parameters.size())
    return index;
  return badInput(place, concat(printable(signature.name),
                                " has no such parameter; give a position from 0, or one of: ",
                                listOf(signature.parameters, &Parameter::name)));
}

/// One `--arg` for a pointer or a descriptor.
class BufferOverride {
public:
  BufferOverride(Case &target, const Parameter &parameter, size_t position, std::string place)
      : target(target), parameter(parameter), position(position), place(std::move(place)) {
    if (const auto *address = std::get_if<Address>(&target.arguments[position].value)) {
      before = *address;
      replaced = target.findBuffer(address->buffer);
    }
  }

  Status apply(StringRef value) {
    Buffer buffer = TILECHECK_GET(make(value));
    // The other arguments that point into a shared buffer keep it.
    bool reusesSlot = replaced && !isShared();
    uint64_t total = buffer.bytes.size();
    for (auto [index, other] : llvm::enumerate(target.buffers))
      total += reusesSlot && index == replaced ? 0 : other.bytes.size();
    TILECHECK_TRY(checkBufferBytes(total, place));

    buffer.name = reusesSlot ? before.buffer : target.freshBufferName(parameter.name);
    target.arguments[position] = {Address{buffer.name, 0, before.padsWithNaN, {}, before.im2col},
                                  place};
    target.launchIsChanged |=
        !reusesSlot || before.offset != 0 || target.buffers[*replaced].bytes != buffer.bytes;
    (reusesSlot ? target.buffers[*replaced] : target.buffers.emplace_back()) = std::move(buffer);
    return {};
  }

private:
  /// A file of other numbers would be read as garbage. NumPy has no bf16 or fp8, so those come as
  /// integers, and bytes stand for anything.
  Result<Buffer> fromFile(const std::string &path, Result<Buffer> buffer) const {
    TILECHECK_TRY(buffer);
    target.sourceFiles.push_back(path);
    Scalar type = buffer->type;
    bool isRaw = type == Scalar::I8 || parameter.type == Scalar::I8 ||
                 (type == Scalar::I16 && parameter.type == Scalar::BF16);
    if (type != parameter.type && !isRaw)
      return badInput(place, concat(describe(parameter), " is given a buffer of ", dtypeOf(*buffer),
                                    "; convert it to ", nameOf(parameter.type),
                                    ", or store it as U8 if its bytes are meant"));
    return buffer;
  }

  Result<Buffer> make(StringRef value) const {
    std::string path = value.str();
    if (value.ends_with_insensitive(".npy"))
      return fromFile(path, readNpy(path));
    if (value.ends_with_insensitive(".safetensors"))
      return fromFile(
          path,
          readSafetensor(path, std::array{parameter.name, before.buffer, concat("arg", position)},
                         IfUnnamed::TakeOnlyTensor));
    if (auto [stem, tensor] = value.rsplit(".safetensors:"); stem.size() < value.size()) {
      path = stem.str() + ".safetensors";
      return fromFile(path, readSafetensor(path, std::array{tensor.str()}, IfUnnamed::Fail));
    }

    InlineBufferContext context{.type = parameter.type, .defaultSeed = position};
    if (replaced) {
      const Buffer &old = target.buffers[*replaced];
      context.isUnsigned = old.isUnsigned && old.type == parameter.type;
      context.defaultSize = (old.bytes.size() - before.offset) / byteWidth(parameter.type);
    }
    Result<Buffer> buffer = makeInlineBuffer(value, context);
    if (!buffer)
      return Failure{buffer.failure().kind,
                     concat(describe(parameter), ": ", buffer.failure().message), place};
    if (replaced && byteCountOf(*buffer) == target.buffers[*replaced].bytes.size() &&
        buffer->type == target.buffers[*replaced].type)
      buffer->shape = target.buffers[*replaced].shape;
    return buffer;
  }

  bool isShared() const {
    return llvm::count_if(target.arguments, [&](const CaseArgument &argument) {
             const auto *address = std::get_if<Address>(&argument.value);
             return address && address->buffer == before.buffer;
           }) > 1;
  }

  Case &target;
  const Parameter &parameter;
  size_t position;
  std::string place;
  Address before;
  std::optional<size_t> replaced;
};

} // namespace

std::string Case::freshBufferName(const std::string &wanted) const {
  std::string name = wanted;
  for (int serial = 2; findBuffer(name) || name == "__metadata__"; ++serial)
    name = concat(wanted, "_", serial);
  return name;
}

Status applyArgument(Case &target, const Signature &signature, std::string_view assignment) {
  std::string place = flagPlace("--arg", assignment);
  auto [name, value] = StringRef(assignment).split('=');
  if (name.empty() || value.empty())
    return badInput(place, "expected NAME=VALUE, such as n=64 or x=input.npy");
  size_t position = TILECHECK_GET(findParameter(signature, name.trim(), place));
  const Parameter &parameter = signature.parameters[position];
  if (target.arguments.size() < signature.parameters.size())
    target.arguments.resize(signature.parameters.size());

  std::optional<Number> number = parseNumber(value);
  CaseArgument given{CaseArgument::Null{}, place};
  if (parameter.kind == Parameter::Kind::Value) {
    if (!number)
      return badInput(place, concat(describe(parameter), " takes a number"));
    given.value = *number;
  } else if (value != "null" && number != Number(int64_t{0})) {
    return BufferOverride(target, parameter, position, place).apply(value);
  }
  target.launchIsChanged |= target.arguments[position].value != given.value;
  target.arguments[position] = std::move(given);
  return {};
}

Status applyScratch(Case &target, const Signature &signature, const std::string &name) {
  std::string place = flagPlace("--scratch", name);
  Result<size_t> position = findParameter(signature, name, place);
  const Address *address = position && *position < target.arguments.size()
                               ? std::get_if<Address>(&target.arguments[*position].value)
                               : nullptr;
  if (!address && !target.findBuffer(name))
    return position ? badInput(place, concat(describe(signature.parameters[*position]),
                                             " is given no buffer"))
                    : position.failure();
  target.scratch.insert(address ? address->buffer : name);
  return {};
}

Status applyGrid(Case &target, std::string_view sizes) {
  llvm::SmallVector<StringRef> items;
  StringRef(sizes).split(items, ',');
  Grid grid{1, 1, 1};
  for (auto [axis, item] : llvm::enumerate(items))
    if (axis >= grid.size() || item.trim().getAsInteger(10, grid[axis]) ||
        grid[axis] > maxGrid[axis])
      return badInput(flagPlace("--grid", sizes),
                      concat("expected X, X,Y or X,Y,Z, with X up to ", maxGrid[0],
                             " and the others up to ", maxGrid[1]));
  target.launchIsChanged |= grid != target.grid;
  target.grid = grid;
  return {};
}

Status applyOption(Case &target, std::string_view assignment) {
  auto [name, text] = StringRef(assignment).split('=');
  name = name.trim();
  if (name.empty() || text.empty() || !json::isUTF8(name))
    return badInput(flagPlace("--option", assignment), "expected NAME=VALUE, such as num_warps=8");
  json::Value value = jsonString(text);
  if (text.equals_insensitive("true") || text.equals_insensitive("false"))
    value = text.equals_insensitive("true");
  else if (text == "None")
    value = nullptr;
  else if (Result<JsonDocument> parsed = parseJson(concat("{\"v\":", text.str(), "}"), "");
           parsed && parsed->members.size() == 1)
    value = *parsed->object.get("v");
  target.options.insert_or_assign(name.str(), std::move(value));
  return {};
}

Result<CompileOptions> parseCompileOptions(std::span<const std::string> assignments) {
  Case holder;
  for (const std::string &assignment : assignments)
    TILECHECK_TRY(applyOption(holder, assignment));
  return std::move(holder.options);
}

} // namespace tilecheck
